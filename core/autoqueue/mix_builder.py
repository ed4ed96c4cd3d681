"""Mixes of a fixed length, selected by the same code as the live queue."""

import math
import statistics
from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice

import numpy as np

from oddly.core.autoqueue.album_mix import generate_album_mix
from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.autoqueue.constraints import DiversityConstraints
from oddly.core.autoqueue.duplicates import iter_distinct_tracks
from oddly.core.autoqueue.ordering import order_distinct_tracks
from oddly.core.autoqueue.path_planner import MAX_PATH_LENGTH, plan_path
from oddly.core.autoqueue.pick import Pick
from oddly.core.autoqueue.reasons import describe_similarity
from oddly.core.autoqueue.selector import TrackSelector
from oddly.core.library.track import Track
from oddly.core.store.schemas.history import Play


@dataclass
class MixBuilder:
    """Each mix has at most `count` tracks, and lasts at most `seconds`."""

    pool: CandidatePool
    count: int
    seconds: float = math.inf
    wander: float = 0.5
    plays: Sequence[Play] = ()
    rng: np.random.Generator = field(default_factory=np.random.default_rng)

    def build_from_seeds(self, seeds: Sequence[Track]) -> list[Pick]:
        """Return the first seed, followed by tracks near each seed in turn."""
        self.pool.require_analysed(seeds)
        length = self._estimate_length()
        constraints = DiversityConstraints(self.pool, seeds[:1], self.plays, length)
        selector = TrackSelector(self.pool, constraints, seeds, self.wander, self.rng, length)
        picks, seconds_left = [Pick(seeds[0], "the seed")], self.seconds - seeds[0].duration
        while len(picks) < self.count:
            # Few tracks fit in less than the median duration, so the step to one would be long.
            if seconds_left < math.inf and seconds_left < self._compute_median_seconds(picks):
                break
            if not (pick := selector.select_next(max_seconds=seconds_left)):
                break
            picks.append(pick)
            seconds_left -= pick.track.duration
        return picks

    def build_path(self, origin: Track, goal: Track) -> list[Pick]:
        get_path = cache(lambda length: plan_path(self.pool, origin, goal, length, self.plays))
        if self.seconds == math.inf:
            return get_path(self.count)
        lengths = range(3, min(self.count, 2 * self._estimate_length(), MAX_PATH_LENGTH) + 1)
        fitting_count = bisect(lengths, self.seconds, key=lambda n: _sum_seconds(get_path(n)))
        return get_path(2 + fitting_count)

    def build_album_mix(
        self, albums: Sequence[Sequence[Track]], seeds: Sequence[Track]
    ) -> list[Pick]:
        """Here `count` is a number of albums. The first is kept even if it exceeds `seconds`."""
        picks: list[Pick] = []
        ordered = generate_album_mix(self.pool, albums, seeds, self.wander, self.rng, self.plays)
        for album in islice(ordered, self.count):
            if picks and _sum_seconds(picks + album) > self.seconds:
                break
            picks += album
        return picks

    def reorder_tracks(self, tracks: Sequence[Track]) -> list[Pick]:
        """Order the eligible ones of `tracks` by similarity, with each recording once."""
        pool = self.pool
        eligible = (
            track for track in tracks if track.id in pool.tracks and pool.is_eligible(track)
        )
        distinct_tracks = list(iter_distinct_tracks(pool, eligible))
        picks: list[Pick] = []
        seconds_left = self.seconds
        for track in order_distinct_tracks(distinct_tracks, pool.space)[: self.count]:
            if (seconds_left := seconds_left - track.duration) < 0:
                break
            reason = describe_similarity(pool, picks[-1].track, track) if picks else "the first"
            picks.append(Pick(track, reason))
        return picks

    def _estimate_length(self) -> int:
        if self.seconds == math.inf:
            return self.count
        return min(self.count, int(self.seconds / self._compute_median_seconds()))

    def _compute_median_seconds(self, picks: Sequence[Pick] = ()) -> float:
        """Of the last 20 `picks` after the seed, or of a sample of the pool if there are none."""
        recent = [pick.track for pick in picks[max(1, len(picks) - 20) :]]
        tracks = recent or islice(self.pool.iter_eligible_tracks(), 100)
        return max(1.0, statistics.median([track.duration for track in tracks] or [0]))


def _sum_seconds(picks: Iterable[Pick]) -> float:
    return sum(pick.track.duration for pick in picks)
