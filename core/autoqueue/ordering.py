"""Ordering a given list of tracks so that successive ones are similar."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from oddly.core.arrays import Floats, Indices
from oddly.core.autoqueue.artist_spacing import (
    ARTIST_GAP,
    can_separate_artists,
    count_artist_conflicts,
    get_artist_key,
)
from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.autoqueue.constraints import DiversityConstraints
from oddly.core.autoqueue.duplicates import iter_distinct_tracks
from oddly.core.autoqueue.selector import CHAIN_WANDER, TrackSelector
from oddly.core.autoqueue.step_costs import compute_pairwise_costs
from oddly.core.library.track import Track
from oddly.core.metric.space import MetricSpace

# Longer lists keep their nearest-neighbour order, since 2-opt needs all pairwise costs.
MAX_TWO_OPT_TRACKS = 2000
MAX_TWO_OPT_PASSES = 8
MAX_REVERSAL_CANDIDATES = 12


def order_by_similarity(tracks: Sequence[Track], space: MetricSpace) -> list[Track]:
    """Return a permutation of `tracks` that keeps the first and separates artists where it can.

    Duplicate recordings and unanalysed tracks come last.
    """
    analysed = {track.id: track for track in reversed(tracks) if track.id in space.rows}
    if not analysed:
        return list(tracks)
    candidates = [tracks[0], *(track for track in tracks if track.id in analysed)]
    distinct_tracks = list(iter_distinct_tracks(CandidatePool(space, analysed), candidates))
    order = order_distinct_tracks(distinct_tracks, space)
    return order + list((Counter(tracks) - Counter(order)).elements())


def order_distinct_tracks(tracks: Sequence[Track], space: MetricSpace) -> list[Track]:
    """Like `order_by_similarity`, for `tracks` of which no two are one recording."""
    analysed = {track.id: track for track in tracks if track.id in space.rows}
    if not analysed:
        return list(tracks)
    track_ids = list(analysed)
    features = space.features[[space.rows[track_id] for track_id in track_ids]]
    pool = CandidatePool(MetricSpace(track_ids, features, space.facets, space.transform), analysed)
    pool.is_deduplicated = True
    track_counts = Counter(map(get_artist_key, analysed.values()))
    gap = next(
        gap
        for gap in range(ARTIST_GAP, -1, -1)
        if can_separate_artists(track_counts, [], len(track_ids), gap)
    )
    constraints = DiversityConstraints(pool, tracks[:1], length=len(track_ids), gap=gap)
    rng = np.random.default_rng(0)
    selector = TrackSelector(
        pool, constraints, tracks[:1], CHAIN_WANDER, rng, len(track_ids), has_penalties=False
    )
    while selector.select_track(allow_repeats=False):
        pass
    order = constraints.history
    if len(order) <= MAX_TWO_OPT_TRACKS:
        prefix = order[: order[0].id not in analysed]
        order = prefix + _apply_two_opt(order[len(prefix) :], pool, gap)
    return order + [track for track in tracks[1:] if track.id not in analysed]


def _apply_two_opt(tracks: list[Track], pool: CandidatePool, gap: int) -> list[Track]:
    """Reverse each segment whose reversal lowers the cost and adds no artist conflict."""
    # A sentinel at cost 0 from every track leaves the end of the path free.
    costs = np.pad(compute_pairwise_costs(pool.statistics, pool.get_rows(tracks)), (0, 1))
    order = np.arange(len(tracks) + 1)
    for _ in range(MAX_TWO_OPT_PASSES):
        were_reversed = [
            _reverse_best_segment(first, order, costs, tracks, gap)
            for first in range(1, len(tracks) - 1)
        ]
        if not any(were_reversed):
            break
    return [tracks[index] for index in order[:-1]]


def _reverse_best_segment(
    first: int, order: Indices, costs: Floats, tracks: list[Track], gap: int
) -> bool:
    """Reverse, in place, the best segment of `order` that starts at `first`, if one helps."""

    def count_conflicts(path: Indices, last: int) -> int:
        windows = (path[:-1][max(0, cut - gap) : cut + gap].tolist() for cut in (first, last + 1))
        return sum(
            count_artist_conflicts([tracks[index] for index in window], gap) for window in windows
        )

    predecessor, head = order[first - 1], order[first]
    tails, successors = order[first:-1], order[first + 1 :]
    savings = (
        costs[predecessor, head]
        + costs[tails, successors]
        - costs[predecessor].take(tails)
        - costs[head].take(successors)
    )
    offsets = np.flatnonzero(savings > 1e-6 * costs[predecessor, head])
    for offset in offsets[np.argsort(-savings[offsets])][:MAX_REVERSAL_CANDIDATES].tolist():
        last, new_order = first + offset, order.copy()
        new_order[first : last + 1] = order[first : last + 1][::-1]
        conflict_count = count_conflicts(new_order, last)
        if not conflict_count or conflict_count <= count_conflicts(order, last):
            order[:] = new_order
            return True
    return False
