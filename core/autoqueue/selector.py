"""Selecting the next track: a walk through the metric space, controlled by `wander`."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.autoqueue.constraints import Constraint, DiversityConstraints
from oddly.core.autoqueue.neighbour_search import NeighbourSearch
from oddly.core.autoqueue.pick import Pick
from oddly.core.autoqueue.reasons import describe_similarity
from oddly.core.autoqueue.steering import SkipPenalty
from oddly.core.autoqueue.step_costs import StepCosts
from oddly.core.library.track import Track
from oddly.core.metric.distances import compute_squared_distances
from oddly.core.metric.space import MetricSpace

# Wander 0 selects the nearest to the seed, CHAIN_WANDER the nearest to the previous track, and 1
# every m-th track of that chain.
CHAIN_WANDER = 0.75
WANDER_KNOTS = (0.0, 0.25, 0.5, CHAIN_WANDER)
SEED_WEIGHT_AT_KNOTS = (1.0, 0.5, 0.1, 0.0)
MAX_SHORTLIST_SIZE = 48
# A shorter shortlist in a small library keeps the metric dominant over the penalties.
MAX_SHORTLIST_FRACTION = 0.15
MAX_STRIDE = 24
MAX_STRIDED_ROWS = 2000
# With several seeds, each anchors one segment, whose first steps weigh it enough to reach it.
DEFAULT_SEGMENT_LENGTH = 8
TRANSITION_SEED_WEIGHTS = (0.6, 1.0)
TRANSITION_PENALTY_WEIGHT = 0.2
MIN_SEGMENT_LENGTH = 6
MAX_SEGMENTS = 8
MAX_TOUR_SEEDS = 200
MAX_TOTAL_SKIP_WEIGHT = 0.6
# A longer mix of a large library searches approximately, and has penalties only for this many
# steps: they take half of its time, and such a mix exhausts hubs and isolated artists anyway.
MAX_EXACT_LENGTH = 200


def compute_stride(wander: float, track_count: int) -> int:
    """Return m, the chain steps per selected track. It grows as a library gets denser."""
    max_stride = min(MAX_STRIDE, max(2.0, math.sqrt(track_count) / 12))
    return round(float(np.interp(wander, (CHAIN_WANDER, 1), (1, max_stride))))


class TrackSelector:
    """An endless iterator of picks, each of which costs one NeighbourSearch query.

    Minimising (1 − w)·d²(x, previous) + w·d²(x, seed) is finding the track nearest to one target
    point between the two, so the modes differ only in their target.
    """

    def __init__(
        self,
        pool: CandidatePool,
        constraints: DiversityConstraints,
        seeds: Sequence[Track],
        wander: float,
        rng: np.random.Generator,
        length: int = 0,
        has_penalties: bool = True,
    ) -> None:
        """`length`, if known, gives several seeds segments of equal length."""
        self.pool, self.constraints = pool, constraints
        # The last selected track that is analysed.
        self.previous_track = next((seed for seed in seeds[:1] if seed.id in pool.space.rows), None)
        self.step_count = 0
        self.skip_penalties: Sequence[SkipPenalty] = ()
        self.strided_rows: list[int] = []  # The chain rows that a stride omitted.
        self._shortlist_size = min(
            MAX_SHORTLIST_SIZE, math.ceil(MAX_SHORTLIST_FRACTION * len(pool.tracks))
        )
        self._rng = rng
        self._costs = StepCosts(pool.statistics, rng)
        self._penalty_weight = min(1.0, wander / WANDER_KNOTS[1]) if has_penalties else 0.0
        segment_count = max(2, length // MIN_SEGMENT_LENGTH) if length else MAX_SEGMENTS
        self._anchor_rows = _select_anchor_rows(
            pool.space, pool.get_rows(seeds), min(MAX_SEGMENTS, segment_count)
        )
        self._segment_length = (
            math.ceil(length / max(1, len(self._anchor_rows))) or DEFAULT_SEGMENT_LENGTH
        )
        self._seed_weight = float(np.interp(wander, WANDER_KNOTS, SEED_WEIGHT_AT_KNOTS))
        self._stride = compute_stride(wander, len(pool.tracks))
        self._search = NeighbourSearch(pool, is_approximate=length > MAX_EXACT_LENGTH)
        self._unanalysed_ids: list[str] | None = None

    def restore_state(
        self,
        previous_track: Track | None,
        step_count: int,
        skip_penalties: Sequence[SkipPenalty],
        strided_rows: list[int],
    ) -> None:
        """Continue from the state of an earlier selector with the same seeds."""
        self.previous_track, self.step_count = previous_track or self.previous_track, step_count
        self.skip_penalties, self.strided_rows = skip_penalties, strided_rows

    def __iter__(self) -> Iterator[Pick]:
        return iter(self.select_next, None)

    def select_next(
        self, *, allow_repeats: bool = True, max_seconds: float = math.inf
    ) -> Pick | None:
        """Like `select_track`, with the reason."""
        previous_track = self.previous_track
        track = self.select_track(allow_repeats=allow_repeats, max_seconds=max_seconds)
        return track and Pick(track, describe_similarity(self.pool, previous_track, track))

    def select_track(
        self, *, allow_repeats: bool = True, max_seconds: float = math.inf
    ) -> Track | None:
        """Return None if no allowed track fits in `max_seconds`."""
        if (target := self._compute_target()) is not None:
            self._search.set_target(target, self.constraints.selected.row_mask)
            if self._stride > 1:
                self.strided_rows = self._search.follow_chain(
                    self._stride - 1, self.constraints.selected.row_mask, self.strided_rows
                )[-MAX_STRIDED_ROWS:]
        for constraint in self.constraints.iter_relaxations(allow_repeats=allow_repeats):
            candidates = self._iter_unranked(only_unanalysed=target is not None)
            if target is not None:
                candidates = chain(self._iter_ranked(constraint), candidates)
            for track in candidates:
                if track.duration <= max_seconds and constraint.allows_track(track):
                    self.constraints.add_track(track)
                    if track.id in self.pool.space.rows:
                        self.previous_track = track
                    self.step_count += 1
                    return track
        return None

    @property
    def _anchor_row(self) -> int:
        """The row of the current segment's seed, or without seeds that of the previous track."""
        rows = self._anchor_rows or self.pool.get_rows(filter(None, [self.previous_track]))
        return rows[(self.step_count + 1) // self._segment_length % len(rows)]

    @property
    def _transition_seed_weight(self) -> float:
        """0, except in the first steps of a segment after the first."""
        segment, step = divmod(self.step_count + 1, self._segment_length)
        if len(self._anchor_rows) > 1 and segment and step < len(TRANSITION_SEED_WEIGHTS):
            return TRANSITION_SEED_WEIGHTS[step]
        return 0.0

    def _compute_target(self) -> Floats | None:
        """Return (n_features,), or None if no seed or selected track is analysed."""
        origin = self.pool.get_features(self.previous_track) if self.previous_track else None
        if self._anchor_rows:
            anchor = self.pool.space.features[self._anchor_row]
            weight = max(self._seed_weight, self._transition_seed_weight)
            origin = anchor if origin is None else origin + weight * (anchor - origin)
        if origin is None:
            return None
        target, total_weight = origin, sum(penalty.weight for penalty in self.skip_penalties)
        for track, weight in self.skip_penalties:
            if (skipped := self.pool.get_features(track)) is not None:
                scale = min(1, MAX_TOTAL_SKIP_WEIGHT / total_weight)
                target = target + weight * scale * (origin - skipped)
        return target

    def _iter_ranked(self, constraint: Constraint) -> Iterator[Track]:
        """Yield the shortlist by cost, and then the other analysed tracks by distance."""
        masks = [excluded.row_mask for excluded in constraint.excluded_sets]
        # The nearest tracks are often all by the previous artist, so filter before shortlisting.
        candidates = (
            (row, distance, track)
            for row, distance in self._search.iter_nearest(masks)
            if (track := self.pool.get_eligible_track(row)) and constraint.allows_artists(track)
        )
        weight = self._penalty_weight
        if self._search.is_approximate and self.step_count >= MAX_EXACT_LENGTH:
            weight = 0
        weight *= TRANSITION_PENALTY_WEIGHT if self._transition_seed_weight else 1
        if weight and (shortlist := list(islice(candidates, self._shortlist_size))):
            rows, distances, tracks = zip(*shortlist, strict=True)
            penalties = self._costs.compute_penalties(
                np.array(rows), self._anchor_row, distances[0]
            )
            yield from (tracks[index] for index in np.argsort(distances + weight * penalties))
        yield from (track for _, _, track in candidates)

    def _iter_unranked(self, *, only_unanalysed: bool) -> Iterator[Track]:
        """Yield the eligible tracks in random order, the analysed ones first."""
        tracks, rows = self.pool.tracks, self.pool.space.rows
        if self._unanalysed_ids is None:
            self._unanalysed_ids = [track_id for track_id in tracks if track_id not in rows]
        analysed_ids = [] if only_unanalysed else [key for key in tracks if key in rows]
        for ids in filter(None, (analysed_ids, self._unanalysed_ids)):
            shuffled = (tracks[ids[index]] for index in self._rng.permutation(len(ids)))
            yield from filter(self.pool.is_eligible, shuffled)


def _select_anchor_rows(space: MetricSpace, seed_rows: list[int], count: int) -> list[int]:
    """Return up to `count` of `seed_rows`, evenly spaced along their nearest-neighbour chain."""
    rows = seed_rows[:: math.ceil(len(seed_rows) / MAX_TOUR_SEEDS) or 1]
    points = space.project_rows(rows)
    squared, order = compute_squared_distances(points, points), [0][: len(rows)]
    while len(order) < len(rows):
        squared[:, order[-1]] = np.inf
        order.append(int(squared[order[-1]].argmin()))
    return [rows[index] for index in order[:: math.ceil(len(order) / count) or 1]]
