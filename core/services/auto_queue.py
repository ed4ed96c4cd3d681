"""Keeps automatic entries at the end of the queue, and starts and steers mixes."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from oddly.core.api import (
    LibraryChanged,
    MarksChanged,
    PositionAdvanced,
    QueueChanged,
    ScanFinished,
    ScanProgressed,
    SpaceChanged,
    StatusChanged,
    SteeringDirection,
    TasteChanged,
    TrackEnded,
)
from oddly.core.autoqueue.moods import MOODS
from oddly.core.autoqueue.steering import SteeringState
from oddly.core.errors import OddlyError
from oddly.core.event_bus import EventBus
from oddly.core.executor import SerialExecutor
from oddly.core.library.track import Track
from oddly.core.playback.engine import PlaybackEngine, QueueEdit
from oddly.core.playback.play_queue import PlayQueue, QueueEntry
from oddly.core.playback.undo_stack import MAX_DEPTH

if TYPE_CHECKING:  # These import numpy.
    from oddly.core.autoqueue.pick import Pick
    from oddly.core.autoqueue.planner import Planner
    from oddly.core.services.mix import MixRequest, MixService

UPCOMING_ENTRY_COUNT = 10
# A skip before this time, and before half of the track, steers the auto-queue away from it.
EARLY_SKIP_SECONDS = 30.0


class AutoQueueService:
    """Thread-safe; no method blocks. The two getters are called on the planning thread.

    Planning holds no lock. Its result is applied only if the queue snapshot and the steering state
    are still the ones that it read; otherwise it runs again.
    """

    def __init__(
        self,
        engine: PlaybackEngine,
        get_planner: Callable[[], Planner],
        get_mixes: Callable[[], MixService],
        events: EventBus,
    ) -> None:
        self._engine, self._events = engine, events
        self._get_planner, self._get_mixes = get_planner, get_mixes
        self._executor = SerialExecutor("planner", events.report_error)
        self._lock = threading.RLock()
        self._is_enabled, self._wander = True, 0.5
        self._steering = SteeringState()
        self._origin = 0  # That of the queue that `_steering` applies to.
        self._earlier_steerings: dict[int, SteeringState] = {}  # By origin, for an undo.
        self._is_stale = self._has_planned = self._is_scanning = False
        self._pending_request: object = None
        # By the current entry's id: what replaces the next entry after an early skip.
        self._skip_substitutes: dict[int, QueueEntry] = {}
        events.subscribe(QueueChanged, self._handle_queue_change)
        events.subscribe(TrackEnded, self._handle_track_end)
        events.subscribe((MarksChanged, TasteChanged), lambda _: self._replan())
        events.subscribe((LibraryChanged, SpaceChanged), lambda _: self._handle_library_change())
        events.subscribe(ScanProgressed, self._handle_scan_event)
        events.subscribe(ScanFinished, self._handle_scan_event)
        events.subscribe(PositionAdvanced, lambda _: self._executor.submit(self._review_plan))

    @property
    def is_enabled(self) -> bool:
        return self._is_enabled

    @property
    def wander(self) -> float:
        return self._wander

    @property
    def steering_description(self) -> str:
        """For the listener, such as "calmer, without vocals". Empty if nothing limits the mix."""
        origin = self._engine.queue.origin
        steering = self._steering if origin == self._origin else self._earlier_steerings.get(origin)
        if not steering:
            return ""
        labels = [preference.label for preference in steering.preferences]
        return ", ".join(filter(None, [steering.within_query, *labels]))

    def set_enabled(self, is_enabled: bool) -> None:
        self._is_enabled = is_enabled
        self._replan()
        self._events.publish(StatusChanged())

    def set_wander(self, wander: float) -> None:
        """`wander` is clamped to between 0, which stays close to the seed, and 1."""
        self._wander = min(1.0, max(0.0, wander))
        self._replan()
        self._events.publish(StatusChanged())

    def start_mix(self, seeds: Sequence[Track]) -> None:
        """Play the first seed, unless it is already playing, and continue around all `seeds`."""
        if not seeds:
            return
        queue, state, *_ = self._engine.get_snapshot()
        steering = SteeringState(tuple(seeds))
        if state == "playing" and queue.current and queue.current.track == seeds[0]:
            self._replace_queue(lambda q: q.remove_upcoming(lambda e: not e.is_manual), steering)
        else:
            self._replace_queue(lambda q: q.play_tracks(seeds[:1]), steering)
        self._activate()

    def steer_towards(self, track: Track) -> None:
        """Continue around `track`, after the current entry and the manual ones."""
        queue, state, *_ = self._engine.get_snapshot()
        if state == "stopped":
            self.start_mix([track])
            return
        self._replace_queue(
            lambda q: q.remove_upcoming(lambda entry: not (entry.is_manual or entry.is_automatic)),
            SteeringState((track,), since_entry_id=queue.last_entry_id),
        )
        self._activate()

    def steer(self, direction: SteeringDirection) -> None:
        """Move the upcoming automatic entries one step in `direction`, for the rest of the mix."""

        def apply_direction() -> None:
            with self._lock:
                entry, steering = self._engine.queue.current, self._get_steering()
            current_id = entry.track.id if entry else ""
            limits = self._get_mixes().apply_direction(steering.preferences, direction, current_id)
            self._replan(lambda current: replace(current, preferences=limits))
            self._activate()

        self._executor.submit(apply_direction)

    def play_mix(self, request: MixRequest) -> None:
        """Play the mix, and continue it with the same mood and query. It can be undone."""
        self._request_mix(lambda: request)

    def start_journey(self, origin: Track, destination: Track, step_count: int) -> None:
        """Play `origin`, then `step_count` more tracks, of which the last is `destination`."""
        self._request_mix(partial(_make_request, [origin], goal=destination, count=step_count + 1))

    def start_automatic_mix(self, mood: str | None = None) -> None:
        """Start a mix that keeps to `mood`, or by default from a seed for the time of day."""
        if mood is not None and mood not in MOODS:
            raise OddlyError(f"'{mood[:40]}' is not a mood: choose from {', '.join(MOODS)}")
        self._request_mix(partial(_make_request, mood=mood))

    def record_skip(self) -> QueueEntry | None:
        """Call before skipping the current entry, to penalise it if it is automatic and just began.

        Returns the substitute for the next entry, which was selected for resembling this one.
        """
        with self._lock:
            queue, _, position_seconds, _ = self._engine.get_snapshot()
            if not (entry := queue.current) or not entry.is_automatic:
                return None
            if position_seconds >= min(EARLY_SKIP_SECONDS, entry.track.duration / 2):
                return None
            substitute = self._skip_substitutes.get(entry.id)
            self._replan(lambda steering: steering.record_skip(entry.track))
            return substitute

    def close(self) -> None:
        """Discard the plan in progress, without waiting for it."""
        with self._lock:
            self._pending_request, self._steering = None, SteeringState()
            self._executor.close(0)

    def _handle_queue_change(self, event: QueueChanged) -> None:
        if event.is_manual:
            self._replan(lambda steering: steering.decline_tracks(event.removed_track_ids))
        else:
            self._executor.submit(self._fill_queue)

    def _handle_track_end(self, event: TrackEnded) -> None:
        with self._lock:
            if event.is_automatic and event.reason in ("finished", "interrupted"):
                self._steering = self._get_steering().record_listen()

    def _handle_library_change(self) -> None:
        """A scan changes the library every second, which must not keep changing the next tracks."""
        if not (self._is_scanning and self._engine.queue.upcoming_count):
            self._replan()

    def _handle_scan_event(self, event: ScanProgressed | ScanFinished) -> None:
        self._is_scanning = isinstance(event, ScanProgressed)
        if isinstance(event, ScanFinished) and event.processed_count:
            self._replan()

    def _activate(self) -> None:
        self._engine.edit_queue(lambda queue: replace(queue, repeat="off"), is_manual=False)
        self.set_enabled(True)

    def _get_steering(self) -> SteeringState:
        """Requires the lock. A new queue resets the steering, and an undo restores it."""
        if (origin := self._engine.queue.origin) != self._origin:
            self._switch_steering(origin, self._earlier_steerings.pop(origin, SteeringState()))
        return self._steering

    def _switch_steering(self, origin: int, steering: SteeringState) -> None:
        """Requires the lock."""
        earlier = [*self._earlier_steerings.items(), (self._origin, self._steering)]
        self._earlier_steerings = dict(earlier[-MAX_DEPTH:])
        self._origin, self._steering = origin, steering

    def _replan(self, update: Callable[[SteeringState], SteeringState] = replace) -> None:
        """Redo the upcoming automatic entries. The new steering object cancels a running plan."""
        with self._lock:
            self._steering, self._is_stale = update(self._get_steering()), True
            self._skip_substitutes = {}
        self._executor.submit(self._fill_queue)

    def _replace_queue(
        self, edit: QueueEdit, steering: SteeringState, expected_generation: int | None = None
    ) -> None:
        with self._lock:
            generation = self._engine.replace_queue(edit, expected_generation=expected_generation)
            if generation is not None:
                self._switch_steering(generation, steering)
                self._replan()

    def _request_mix(self, get_request: Callable[[], MixRequest]) -> None:
        """Play the mix, unless the listener has played something else by the time it is built."""
        generation = self._engine.queue.generation

        def play_entries() -> None:
            request = get_request()
            # An endless mix needs only its seed: the auto-queue selects the rest as it goes.
            is_endless = request.is_endless
            mix = self._get_mixes().create_mix(replace(request, count=1) if is_endless else request)
            is_automatic = is_endless and not request.seeds
            entries = [QueueEntry(track, is_automatic, reason) for track, reason in mix.picks]
            for warning in mix.warnings:
                self._events.report_error(warning)
            with self._lock:
                if entries and self._pending_request is get_request:
                    self._replace_queue(lambda q: q.play_entries(entries), mix.steering, generation)
                    if request.wander is not None:
                        self.set_wander(request.wander)
                    if is_endless:
                        self._activate()

        self._pending_request = get_request
        self._executor.submit(play_entries)

    # Jobs of the planning thread.

    def _review_plan(self) -> None:
        if self._has_planned and self._get_planner().is_plan_outdated():
            self._has_planned = False
            self._replan()

    def _fill_queue(self) -> None:
        with self._lock:
            queue, steering = self._engine.queue, self._get_steering()
            is_active = self._is_enabled and queue.repeat != "all"
            is_stale = self._is_stale or not is_active
        # Replacing an entry that is already in the stream would be audible.
        buffered_ids = self._engine.buffered_entry_ids if is_active else set()
        outdated = [
            entry
            for entry in (queue.upcoming if is_stale else ())
            if entry.is_automatic and entry.id not in buffered_ids
        ]
        outdated_ids = {entry.id for entry in outdated}
        kept = queue.remove_entries(outdated_ids)
        count = UPCOMING_ENTRY_COUNT - kept.upcoming_count if is_active and kept.entries else 0
        planned = self._plan_entries(kept.entries, kept.index, steering, count)
        with self._lock:
            if self._steering is not steering or (
                is_active and outdated_ids & self._engine.buffered_entry_ids
            ):
                self._executor.submit(self._fill_queue)
                return
            if [entry._replace(id=0) for entry in outdated] != planned:
                edit = partial(_replace_if_unchanged, queue, kept.append_entries(planned))
                if not self._engine.edit_queue(edit, is_manual=False):
                    return  # The other edit's `QueueChanged` schedules this job again.
                self._engine.resume_if_exhausted()
            self._is_stale = False
        self._executor.submit(self._plan_skip_substitute)

    def _plan_skip_substitute(self) -> None:
        """Planned in advance, so that a skip takes effect without waiting for the planner."""
        with self._lock:
            queue, steering = self._engine.queue, self._get_steering()
        entry = queue.current
        is_needed = entry and entry.is_automatic and queue.is_next_automatic
        if entry and is_needed and entry.id not in self._skip_substitutes:
            played = queue.entries[: queue.index + 1]
            planned = self._plan_entries(played, queue.index, steering.record_skip(entry.track), 1)
            with self._lock:
                if planned and self._steering is steering:
                    self._skip_substitutes = {entry.id: planned[0]}

    def _plan_entries(
        self, entries: Sequence[QueueEntry], index: int, steering: SteeringState, count: int
    ) -> list[QueueEntry]:
        if count <= 0:
            return []
        picks = self._get_planner().plan_continuation(
            entries, index, steering, self._wander, count, self._engine.failed_track_ids
        )
        self._has_planned = True
        return [_make_automatic_entry(pick) for pick in picks]


def _make_request(*arguments: Any, **options: Any) -> MixRequest:
    from oddly.core.services.mix import MixRequest  # Imports numpy, on the planning thread.

    return MixRequest(*arguments, **options)


def _make_automatic_entry(pick: Pick) -> QueueEntry:
    return QueueEntry(pick.track, is_automatic=True, reason=pick.reason)


def _replace_if_unchanged(expected: PlayQueue, edited: PlayQueue, queue: PlayQueue) -> PlayQueue:
    return edited if queue is expected else queue
