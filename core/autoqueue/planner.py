"""Selects tracks for a live queue, from the library as it is at the time of each call."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice, takewhile
from typing import Protocol

import numpy as np

from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.autoqueue.constraints import DiversityConstraints
from oddly.core.autoqueue.pick import Pick
from oddly.core.autoqueue.selector import TrackSelector
from oddly.core.autoqueue.space_statistics import SpaceStatistics
from oddly.core.autoqueue.steering import SteeringState
from oddly.core.library.track import Track
from oddly.core.metric.space import MetricSpace
from oddly.core.store.schemas.history import Play

MAX_RECENT_ENTRIES = 300
# During analysis, the plan is redone whenever the number of analysed tracks grows by this factor.
REPLAN_GROWTH_FACTOR = 1.5


class QueuedTrack(Protocol):
    """What the planner reads of a queue entry."""

    @property
    def track(self) -> Track: ...

    @property
    def is_automatic(self) -> bool: ...

    @property
    def id(self) -> int: ...


class Planner:
    """Not thread-safe. Any method may load the metric space, which can take seconds."""

    def __init__(
        self,
        create_pool: Callable[[SteeringState, frozenset[str]], CandidatePool],
        get_space: Callable[[], MetricSpace],
        get_plays: Callable[[], Sequence[Play]],
    ) -> None:
        """`create_pool` takes the steering state, and further track ids to exclude."""
        self._create_pool, self._get_space, self._get_plays = create_pool, get_space, get_plays
        self._session_seed = int(np.random.default_rng().integers(2**32))
        self._statistics: SpaceStatistics | None = None
        self._strided_rows: list[int] = []  # Rows of the space that `_statistics` describes.
        self._replan_threshold = 0.0  # A number of analysed tracks.
        # The queue forgets old entries, so the tracks that it has played are kept here.
        self._played_ids: set[str] = set()
        self._last_entry_id = 0

    def is_plan_outdated(self) -> bool:
        """Whether so many more tracks are analysed that the last continuation should be redone."""
        return len(self._get_space().ids) > self._replan_threshold

    def plan_continuation(
        self,
        entries: Sequence[QueuedTrack],
        current_index: int,
        steering: SteeringState,
        wander: float,
        count: int,
        excluded_ids: frozenset[str] = frozenset(),
    ) -> list[Pick]:
        """Select up to `count` tracks to follow `entries`, of which `current_index` is playing.

        A track of this queue repeats only after all others have played.
        """
        recent = entries[-MAX_RECENT_ENTRIES:]
        if all(entry.id > self._last_entry_id for entry in entries[:1]):
            self._played_ids.clear()  # The queue was replaced.
        self._last_entry_id = max((entry.id for entry in recent), default=0)
        self._played_ids.update(entry.track.id for entry in entries[: current_index + 1])
        recent_ids = {entry.track.id for entry in recent}
        select = partial(self._select_tracks, entries, current_index, steering, wander, count)
        if forgotten_ids := self._played_ids - recent_ids:
            picks = select(excluded_ids | forgotten_ids)
            if new_picks := list(takewhile(lambda pick: pick.track.id not in recent_ids, picks)):
                return new_picks
            self._played_ids.clear()
        return select(excluded_ids)

    def _select_tracks(
        self,
        entries: Sequence[QueuedTrack],
        current_index: int,
        steering: SteeringState,
        wander: float,
        count: int,
        excluded_ids: frozenset[str],
    ) -> list[Pick]:
        pool = self._create_pool(steering, excluded_ids)
        if pool.statistics is not self._statistics:
            self._statistics, self._strided_rows = pool.statistics, []
        rows, recent = pool.space.rows, entries[-MAX_RECENT_ENTRIES:]
        skipped_ids = {penalty.track.id for penalty in steering.skip_penalties}
        # Selection continues from the last entry that is analysed and was not skipped.
        anchors = [
            entry
            for entry in recent
            if entry.id > steering.since_entry_id
            and entry.track.id not in skipped_ids
            and entry.track.id in rows
        ]
        seeds = steering.seeds or [entry.track for entry in anchors if not entry.is_automatic][-1:]
        constraints = DiversityConstraints(pool, (e.track for e in recent), self._get_plays())
        # The noise is fixed per mix, so that replanning changes only the picks that it must.
        rng = np.random.default_rng([self._session_seed, abs(hash(seeds[0].id if seeds else 0))])
        selector = TrackSelector(pool, constraints, seeds, wander, rng)
        selector.restore_state(
            anchors[-1].track if anchors else None,
            steering.step_count + len(entries) - 1 - current_index,
            steering.skip_penalties,
            self._strided_rows,
        )
        picks = list(islice(selector, count))
        self._strided_rows = selector.strided_rows
        track_ids = [e.track.id for e in entries[current_index:]] + [p.track.id for p in picks]
        is_all_analysed = all(track_id in rows for track_id in track_ids)
        self._replan_threshold = len(rows) * (REPLAN_GROWTH_FACTOR if is_all_analysed else 1)
        return picks
