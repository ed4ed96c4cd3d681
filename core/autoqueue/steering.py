"""The listener's feedback on the auto-queue: seeds, preferences, skips and removals."""

from collections.abc import Set
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from oddly.core.library.track import Track

SKIP_WEIGHT = 0.4
# Each completed track multiplies a skip's weight by this, until it is below MIN_SKIP_WEIGHT.
SKIP_DECAY_FACTOR = 0.75
MIN_SKIP_WEIGHT = 0.05
MAX_SKIP_PENALTIES = 8


class SkipPenalty(NamedTuple):
    """A skipped track. The selector rewards distance from it, multiplied by `weight`."""

    track: Track
    weight: float


class Preference(NamedTuple):
    """Tracks should have `sign` × score ≥ `limit` for `attribute`. `label` is for the listener."""

    attribute: str
    sign: int
    limit: float
    label: str


@dataclass(frozen=True)
class SteeringState:
    """If `seeds` is empty, the seed is the last track that the listener selected."""

    seeds: tuple[Track, ...] = ()
    since_entry_id: int = 0  # Entries up to this id were queued before `seeds` was set.
    step_count: int = 0
    skip_penalties: tuple[SkipPenalty, ...] = ()
    declined_ids: frozenset[str] = frozenset()  # The tracks that the listener removed.
    preferences: tuple[Preference, ...] = ()
    within_query: str | None = None
    includes_excluded: bool = False

    def decline_tracks(self, track_ids: Set[str]) -> Self:
        return replace(self, declined_ids=self.declined_ids | track_ids)

    def record_skip(self, track: Track) -> Self:
        penalties = (*self.skip_penalties, SkipPenalty(track, SKIP_WEIGHT))
        return replace(self, skip_penalties=penalties[-MAX_SKIP_PENALTIES:])

    def record_listen(self) -> Self:
        penalties = tuple(
            SkipPenalty(track, weight * SKIP_DECAY_FACTOR)
            for track, weight in self.skip_penalties
            if weight * SKIP_DECAY_FACTOR >= MIN_SKIP_WEIGHT
        )
        return replace(self, step_count=self.step_count + 1, skip_penalties=penalties)
