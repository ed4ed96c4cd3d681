"""Journeys: a path from one track to another in even steps, found by dynamic programming."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.autoqueue.artist_spacing import ARTIST_GAP
from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.autoqueue.constraints import DiversityConstraints
from oddly.core.autoqueue.duplicates import DuplicateSet
from oddly.core.autoqueue.pick import Pick
from oddly.core.autoqueue.reasons import describe_similarity
from oddly.core.autoqueue.step_costs import compute_pairwise_costs
from oddly.core.errors import OddlyError
from oddly.core.library.track import Track
from oddly.core.store.schemas.history import Play

MAX_PATH_LENGTH = 500
WAYPOINT_COUNT = 9
MIN_CANDIDATE_COUNT = 720
# The weight of deviating from even progress along the line, relative to the cost of a step.
PROGRESS_WEIGHT = 8.0


def plan_path(
    pool: CandidatePool, origin: Track, goal: Track, length: int, plays: Sequence[Play] = ()
) -> list[Pick]:
    """Return `length` tracks including both ends, or fewer if `pool` has too few recordings."""
    if not 2 <= length <= MAX_PATH_LENGTH:
        raise OddlyError(f"a journey has from 2 to {MAX_PATH_LENGTH} tracks, not {length}")
    for track in origin, goal:
        pool.require_analysed([track])
    if goal in DuplicateSet(pool, [origin]):
        raise OddlyError("a journey needs two different recordings for its ends")
    end_rows, stage_count = pool.get_rows([origin, goal]), length - 2
    start, end = pool.space.project_rows(end_rows)
    rows, tracks = _find_candidates(pool, start, end, max(MIN_CANDIDATE_COUNT, 2 * length))
    # Squaring the costs makes two even steps far cheaper than a short one and a long one.
    all_costs = np.square(compute_pairwise_costs(pool.statistics, [*rows, *end_rows]))
    step_costs, next_costs, final_costs = all_costs[:-2, :-2], *all_costs[-2:, :-2]
    np.fill_diagonal(step_costs, np.inf)
    progress_costs = _compute_progress_costs(pool, rows, start, end, stage_count)
    costs_to_go = _compute_costs_to_go(step_costs, progress_costs, final_costs)
    constraints = DiversityConstraints(pool, [origin], plays, length - 1)
    goal_duplicates = DuplicateSet(pool, [goal])
    for stage in range(stage_count):
        ranking = np.argsort(next_costs + progress_costs[stage] + costs_to_go[stage]).tolist()
        if stage_count - stage <= ARTIST_GAP:
            ranking.sort(key=lambda index: not set(goal.artists).isdisjoint(tracks[index].artists))
        allowed_indices = (
            index
            for constraint in constraints.iter_relaxations(allow_repeats=False)
            for index in ranking
            if constraint.allows_track(tracks[index]) and tracks[index] not in goal_duplicates
        )
        if (selected_index := next(allowed_indices, None)) is None:
            break
        constraints.add_track(tracks[selected_index])
        next_costs = step_costs[selected_index]
    path = [*constraints.history, goal]
    return [Pick(origin, "the start")] + [
        Pick(track, f"step {step} of {len(path) - 1}: {describe_similarity(pool, previous, track)}")
        for step, (previous, track) in enumerate(pairwise(path), 1)
    ]


def _find_candidates(
    pool: CandidatePool, start: Floats, end: Floats, count: int
) -> tuple[list[int], list[Track]]:
    """Return the rows and tracks of about `count` candidates near the line `start` to `end`."""
    candidates: dict[int, Track] = {}
    for waypoint, fraction in enumerate(np.linspace(0, 1, WAYPOINT_COUNT).tolist(), 1):
        squared = pool.space.compute_squared_distances(start + fraction * (end - start))
        for row in map(int, np.argsort(np.where(pool.candidate_mask, squared, np.inf))):
            if len(candidates) >= count * waypoint / WAYPOINT_COUNT or not pool.candidate_mask[row]:
                break
            if track := pool.get_eligible_track(row):
                candidates[row] = track
    return list(candidates), list(candidates.values())


def _compute_progress_costs(
    pool: CandidatePool, rows: list[int], start: Floats, end: Floats, stage_count: int
) -> Floats:
    """Return (stage_count, len(rows)): the cost of each row's progress at each stage."""
    direction, points = end - start, pool.space.project_rows(rows)
    squared_length = max(float(direction @ direction), 1e-12)
    progress = (points - start) @ direction / squared_length
    # In high dimensions even the ends' neighbours project well inside, so they set the range.
    first, last = np.clip(np.quantile(progress, (0.01, 0.99)), 0, 1) if rows else (0, 1)
    target_progress = np.linspace(first, last, stage_count + 2)[1:-1, None]
    weight = PROGRESS_WEIGHT * squared_length / pool.statistics.mean_squared_distance
    return np.asarray(weight * np.square(progress - target_progress), np.float32)


def _compute_costs_to_go(step_costs: Floats, progress_costs: Floats, final_costs: Floats) -> Floats:
    """Return (n_stages, n_rows): the minimum cost from each row and stage to the goal."""
    costs_to_go = np.empty_like(progress_costs)
    costs_to_go[-1:] = final_costs
    for stage in range(len(costs_to_go) - 2, -1, -1):
        remaining = progress_costs[stage + 1] + costs_to_go[stage + 1]
        costs_to_go[stage] = (step_costs + remaining).min(axis=1, initial=np.inf)
    return costs_to_go
