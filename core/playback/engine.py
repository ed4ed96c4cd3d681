"""The playback state machine: which entry plays, from where, and what happens when it ends."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, wraps
from typing import Concatenate

from oddly.core.api import (
    EndReason,
    OutputFormat,
    PlaybackState,
    PositionAdvanced,
    QueueChanged,
    Seeked,
    StatusChanged,
    TrackEnded,
    TrackStarted,
)
from oddly.core.event_bus import EventBus
from oddly.core.library.track import Track
from oddly.core.playback.bookmarks import Bookmarks, update_bookmarks
from oddly.core.playback.output import AudioOutput
from oddly.core.playback.play_queue import PlayQueue, QueueEntry
from oddly.core.playback.playhead import Playhead
from oddly.core.playback.stream import PcmSignal, PcmStream, TimedBoundary
from oddly.core.playback.transitions import MixerConfig, TransitionPolicy
from oddly.core.playback.undo_stack import PlaybackSnapshot, UndoStack

STALL_TIMEOUT_SECONDS = 15.0
MAX_CONSECUTIVE_FAILURES = 10
POSITION_EVENT_INTERVAL_SECONDS = 5.0
# Later than this in a track, "previous" restarts the track.
RESTART_THRESHOLD_SECONDS = 3.0
# A track counts as skipped if less than half of it, and less than this, was played.
SKIP_THRESHOLD_SECONDS = 240.0

type QueueEdit = Callable[[PlayQueue], PlayQueue]


def _synchronised[**Parameters, Result](
    method: Callable[Concatenate[PlaybackEngine, Parameters], Result],
) -> Callable[Concatenate[PlaybackEngine, Parameters], Result]:
    @wraps(method)
    def call_with_lock(
        engine: PlaybackEngine, /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Result:
        with engine._lock:
            return method(engine, *args, **kwargs)

    return call_with_lock


class PlaybackEngine:
    """Owns the queue snapshot and the playhead, and publishes each change of either.

    Thread-safe; no method blocks. Each start or seek creates a new `PcmStream`, which continues
    through the following entries, and a pause discards it.
    """

    def __init__(self, output: AudioOutput, config: MixerConfig, events: EventBus) -> None:
        self._output, self._events = output, events
        self._lock = threading.RLock()
        self._queue = PlayQueue()
        self._bookmarks: Bookmarks = {}
        self._policy = TransitionPolicy(config, lambda: self._queue, lambda: self._bookmarks)
        self._playhead = Playhead()
        self._undo_stack = UndoStack()
        self._state: PlaybackState = "stopped"
        self._output_format: OutputFormat | None = None
        self._is_interrupted = False
        self._is_queue_exhausted = False
        self._failed_track_ids: frozenset[str] = frozenset()
        self._consecutive_failure_count = 0
        self._last_position_event_time = time.monotonic()

    @property
    def queue(self) -> PlayQueue:
        return self._queue

    @property
    def is_queue_exhausted(self) -> bool:
        """Whether playback stopped because no entry followed the current one."""
        return self._is_queue_exhausted

    @property
    def failed_track_ids(self) -> frozenset[str]:
        """The tracks that could not be played since the last `update_tracks`."""
        return self._failed_track_ids

    @property
    def buffered_entry_ids(self) -> set[int]:
        """The upcoming entries that are already mixed into the stream."""
        stream = self._playhead.stream
        return {timed.boundary.entry.id for timed in tuple(stream.boundaries)} if stream else set()

    @property
    def output_format(self) -> OutputFormat | None:
        """How the current track is sent, or was before a pause. None until it has played."""
        return self._output_format

    @_synchronised
    def get_snapshot(self) -> PlaybackSnapshot:
        entry, playhead = self._queue.current, self._playhead
        position = (
            min(playhead.position_seconds, entry.track.duration or math.inf) if entry else 0.0
        )
        return PlaybackSnapshot(self._queue, self._state, position, playhead.listened_seconds)

    @_synchronised
    def get_bookmarks(self) -> Bookmarks:
        """The bookmarks, including the position in the current track."""
        if (entry := self._queue.current) and self._playhead.listened_seconds:
            return update_bookmarks(self._bookmarks, entry.track, self._playhead.position_seconds)
        return self._bookmarks

    def set_bookmarks(self, bookmarks: Bookmarks) -> None:
        self._bookmarks = bookmarks

    # Transport

    @_synchronised
    def resume(self) -> None:
        if self._queue.upcoming_count and (self._is_queue_exhausted or not self._queue.current):
            self._advance("playing", "interrupted")
        elif self._state != "playing":
            self._set_state("playing")

    @_synchronised
    def resume_if_exhausted(self) -> None:
        """Play the next entry if playback stopped only because the queue had ended."""
        if self._is_queue_exhausted and self._queue.upcoming_count:
            self._advance("playing", "finished")

    @_synchronised
    def pause(self) -> None:
        self._is_interrupted = False
        self._suspend()

    @_synchronised
    def stop(self) -> None:
        self._is_interrupted = False
        self._stop("interrupted")

    @_synchronised
    def restart_stream(self) -> None:
        """Continue in a new stream, so that a change of output device takes effect."""
        self._set_state(self._state)

    @_synchronised
    def play_entry(self, entry_id: int) -> None:
        """An unknown `entry_id` is ignored."""
        if (index := self._queue.find_index(entry_id)) is not None:
            self._load(self._queue.select_index(index), "playing")

    @_synchronised
    def load_entry(
        self, entry_id: int | None, state: PlaybackState, position_seconds: float | None = None
    ) -> None:
        """Make `entry_id` current, in `state`. With None or an unknown id, no entry is current."""
        queue = self._queue
        index = None if entry_id is None else queue.find_index(entry_id)
        queue = replace(queue, index=-1) if index is None else queue.select_index(index)
        self._load(queue, state, position_seconds=position_seconds)

    @_synchronised
    def skip_to_next(self, *, keeps_state: bool, substitute: QueueEntry | None = None) -> None:
        """`substitute` replaces the next entry if that is automatic."""
        if substitute and self._queue.is_next_automatic:
            self._set_queue(self._queue.replace_next(substitute))
        self._advance(self._state if keeps_state else "playing", "interrupted")

    @_synchronised
    def skip_to_previous(self, *, keeps_state: bool) -> None:
        queue = self._queue
        index = queue.index - 1
        if index < 0 and queue.repeat == "all":
            index = len(queue.entries) - 1
        if index >= 0 and self._playhead.position_seconds <= RESTART_THRESHOLD_SECONDS:
            self._load(queue.select_index(index), self._state if keeps_state else "playing")
        elif not (keeps_state and self._state == "stopped"):
            self.seek_to(0.0)

    @_synchronised
    def seek_to(self, position_seconds: float) -> None:
        """A position past the end of the track finishes it. NaN is ignored."""
        if (entry := self._queue.current) and not math.isnan(position_seconds):
            state: PlaybackState = "playing" if self._state == "playing" else "paused"
            if position_seconds >= (entry.track.duration or math.inf):
                self._advance(state, "finished")
            else:
                position_seconds = max(0.0, position_seconds)
                self._set_state(state, position_seconds)
                self._events.publish(Seeked(position_seconds))

    @contextmanager
    def interrupt_playback(self) -> Iterator[None]:
        """Pause, and hold the lock while the caller starts its own stream on the output."""
        with self._lock:
            self._is_interrupted |= self._state == "playing"
            self._suspend()
            yield

    @_synchronised
    def end_interruption(self) -> None:
        """Resume if `interrupt_playback` paused, unless `pause` or `stop` was called since."""
        was_interrupted, self._is_interrupted = self._is_interrupted, False
        if was_interrupted and self._state != "playing":
            self._set_state("playing")

    # Queue edits. An `edit` runs under the lock, so it must be a quick, pure function.

    @_synchronised
    def edit_queue(self, edit: QueueEdit, *, is_manual: bool) -> bool:
        """Apply an `edit` that keeps the current entry. Returns whether it changed the queue."""
        queue = edit(self._queue)
        if is_changed := queue is not self._queue:
            self._set_queue(queue, is_manual=is_manual)
        return is_changed

    @_synchronised
    def remove_entries(self, entry_ids: Set[int]) -> None:
        """If the current entry is removed, the next one takes over; without one, playback stops."""
        current = self._queue.current
        track_ids = frozenset(e.track.id for e in self._queue.entries if e.id in entry_ids)
        queue = self._queue.remove_entries(entry_ids)
        if current and current.id in entry_ids:
            state = self._state if queue.upcoming_count else "stopped"
            queue = queue.select_index(queue.index + 1) if queue.upcoming_count else queue
            self._load(queue, state, removed_track_ids=track_ids)
        elif track_ids:
            self._set_queue(queue, is_manual=True, removed_track_ids=track_ids)

    @_synchronised
    def replace_queue(
        self, edit: QueueEdit, *, expected_generation: int | None = None
    ) -> int | None:
        """Apply `edit` undoably, and play the resulting current entry if it is a different one.

        Returns the new generation, or None, with no change, if `expected_generation` is outdated.
        """
        if expected_generation not in (None, self._queue.generation):
            return None
        queue = edit(self._queue)
        if self._queue.entries and queue.entries != self._queue.entries:
            self._undo_stack.push(self.get_snapshot())
        self._start_generation(replace(queue, origin=queue.generation + 1), "playing")
        return self._queue.generation

    @_synchronised
    def clear_queue(self) -> None:
        """Remove every entry, except the current one while it is playing."""
        playing = self._queue.current if self._state == "playing" else None
        entry_ids = {entry.id for entry in self._queue.entries if entry is not playing}
        self.replace_queue(lambda queue: queue.remove_entries(entry_ids))

    @_synchronised
    def undo_replacement(self, resolve_track: Callable[[Track], Track]) -> bool:
        """Revert the last `replace_queue`, with its current entry and position. False if none.

        It never starts audio while the player is silent. If the restored current entry is still
        current, playback is not interrupted.
        """
        if not (snapshot := self._undo_stack.pop()):
            return False
        is_silenced = snapshot.state == "playing" and self._state != "playing"
        queue = self._queue.revert_to(snapshot.queue).update_tracks(resolve_track)
        state = "paused" if is_silenced else snapshot.state
        self._start_generation(queue, state, snapshot.position_seconds)
        return True

    @_synchronised
    def restore_queue(
        self,
        entries: Sequence[QueueEntry],
        index: int,
        position_seconds: float,
        listened_seconds: float,
    ) -> None:
        """Load a stored queue, paused. If tracks are already queued, it becomes an undo step."""
        queue = self._queue.load_entries(entries, index)
        if not queue.current:
            position_seconds = listened_seconds = 0.0
        if self._queue.entries:
            self._undo_stack.push(PlaybackSnapshot(queue, "paused", position_seconds))
            self._set_queue(replace(self._queue, last_entry_id=queue.last_entry_id))
        else:
            self._load(queue, "paused", position_seconds=position_seconds)
            self._playhead.start_track(position_seconds, listened_seconds=listened_seconds)

    @_synchronised
    def update_tracks(self, resolve_track: Callable[[Track], Track]) -> None:
        """Follow moved and retagged files, and allow tracks that failed to be selected again."""
        self._failed_track_ids = frozenset()
        self.edit_queue(lambda queue: queue.update_tracks(resolve_track), is_manual=False)

    # State transitions. Callers hold the lock.

    def _set_queue(
        self,
        queue: PlayQueue,
        *,
        is_manual: bool = False,
        removed_track_ids: frozenset[str] = frozenset(),
    ) -> None:
        self._queue = replace(queue, version=self._queue.version + 1)
        is_manual |= bool(removed_track_ids)
        self._events.publish(QueueChanged(self._queue.version, is_manual, removed_track_ids))

    def _start_generation(
        self, queue: PlayQueue, state: PlaybackState, position_seconds: float | None = None
    ) -> None:
        current = self._queue.current
        queue = replace(queue, generation=queue.generation + 1)
        if current and queue.current and current.id == queue.current.id:
            self._set_queue(queue)
        else:
            self._load(queue, state, position_seconds=position_seconds)

    def _load(
        self,
        queue: PlayQueue,
        state: PlaybackState,
        reason: EndReason = "interrupted",
        *,
        position_seconds: float | None = None,
        removed_track_ids: frozenset[str] = frozenset(),
    ) -> None:
        """End the current track for `reason`, and enter `state` on the current entry of `queue`."""
        self._close_stream()
        self._end_track(reason, self._playhead.listened_seconds)
        self._set_queue(queue, removed_track_ids=removed_track_ids)
        self._rewind(position_seconds)
        self._publish_track_started()
        self._set_state(state)

    def _advance(self, state: PlaybackState, reason: EndReason) -> None:
        index = self._queue.get_next_index(self._queue.index, is_skip=reason != "finished")
        consumed_ids = self._get_consumed_ids()
        if index is None:
            self._stop(reason)
            self._is_queue_exhausted = True
            self.edit_queue(lambda queue: queue.remove_entries(consumed_ids), is_manual=False)
        else:
            self._load(self._queue.select_index(index).remove_entries(consumed_ids), state, reason)

    def _get_consumed_ids(self) -> set[int]:
        """The ids to remove when playback leaves the current entry."""
        entry = self._queue.current
        is_consumed = self._queue.is_consuming and not self._is_queue_exhausted
        return {entry.id} if entry and is_consumed else set()

    def _stop(self, reason: EndReason) -> None:
        self._close_stream()
        self._end_track(reason, self._playhead.listened_seconds)
        self._rewind()
        self._set_state("stopped")

    def _suspend(self) -> None:
        self._set_state("paused" if self._state == "playing" else self._state)

    def _set_state(self, state: PlaybackState, position_seconds: float | None = None) -> None:
        self._close_stream()
        if position_seconds is not None:
            self._playhead.seek_to(position_seconds)
        entry, previous_state = self._queue.current, self._state
        self._state, self._is_queue_exhausted = (state if entry else "stopped"), False
        if entry and state == "playing":
            mix = partial(_mix_queue, self._policy, entry, self._playhead.position_seconds)
            self._playhead.set_stream(self._output.play(mix, self))
        if self._state != previous_state:
            self._events.publish(StatusChanged())

    def _rewind(self, position_seconds: float | None = None) -> None:
        """Start the current track at `position_seconds`, by default at its bookmark or 0."""
        if position_seconds is None and (entry := self._queue.current):
            position_seconds = self._policy.get_start_seconds(entry)
        self._playhead.start_track(position_seconds or 0.0)
        self._output_format = None

    def _close_stream(self) -> None:
        self._playhead.set_stream(None)
        self._output.stop()

    def _publish_track_started(self) -> None:
        if entry := self._queue.current:
            self._events.publish(TrackStarted(entry.id, entry.track.id))

    def _end_track(self, reason: EndReason, listened_seconds: float) -> None:
        if reason != "failed":
            self._consecutive_failure_count = 0
        if (entry := self._queue.current) and listened_seconds:
            track = entry.track
            position = 0.0 if reason == "finished" else self._playhead.position_seconds
            self._bookmarks = update_bookmarks(self._bookmarks, track, position)
            is_brief = listened_seconds < min(SKIP_THRESHOLD_SECONDS, track.duration / 2)
            reason = "skipped" if reason == "interrupted" and is_brief else reason
            self._events.publish(
                TrackEnded(
                    track.id,
                    reason,
                    listened_seconds,
                    entry.is_automatic,
                    self._playhead.started_at,
                )
            )

    # The `StreamListener` protocol, called on the output thread.

    @_synchronised
    def handle_tick(self, stream: PcmStream) -> None:
        while stream is self._playhead.stream and (timed := stream.pop_passed_boundary()):
            self._cross_boundary(timed)
        if stream is self._playhead.stream:
            self._check_stream(stream)
        if time.monotonic() - self._last_position_event_time > POSITION_EVENT_INTERVAL_SECONDS:
            self._last_position_event_time = time.monotonic()
            self._events.publish(PositionAdvanced(self._playhead.position_seconds))

    @_synchronised
    def handle_output_error(self, stream: PcmStream, message: str) -> None:
        if stream is self._playhead.stream:
            self._suspend()
            self._events.report_error(message)

    def _cross_boundary(self, timed: TimedBoundary) -> None:
        queue, (stream_seconds, (entry, offset_seconds)) = self._queue, timed
        successor = queue.current and self._policy.get_successor(queue.current)
        if not successor or successor.id != entry.id:
            self._set_state("playing")  # The queue changed after this transition was mixed.
            return
        self._end_track("finished", self._playhead.get_listened_until(stream_seconds))
        queue = queue.select_index(queue.find_index(entry.id) or 0)
        self._set_queue(queue.remove_entries(self._get_consumed_ids()))
        self._playhead.start_track(offset_seconds, stream_seconds=stream_seconds)
        self._publish_track_started()

    def _check_stream(self, stream: PcmStream) -> None:
        if (output_format := self._output.get_format(stream)) not in (None, self._output_format):
            self._output_format = output_format
            self._events.publish(StatusChanged())
        underrun_seconds = self._playhead.update_underrun()
        if stream.has_ended and stream.error:
            self._skip_failed_track(stream.error)
        elif stream.has_ended and self._queue.stops_after_current:
            queue = self._queue
            self._set_queue(replace(queue, stops_after_current=queue.is_stop_persistent))
            self._advance("stopped", "finished")
            self._is_queue_exhausted = False
        elif stream.has_ended:
            self._advance("playing", "finished")
        elif underrun_seconds > STALL_TIMEOUT_SECONDS:
            self._skip_failed_track("the file stopped responding")

    def _skip_failed_track(self, error: str) -> None:
        assert self._queue.current
        track = self._queue.current.track
        self._events.report_error(f"Skipped {track.label}: {error}.")
        self._failed_track_ids |= {track.id}
        if self._playhead.listened_seconds > 1:
            self._consecutive_failure_count = 0
        self._consecutive_failure_count += 1
        if self._consecutive_failure_count < MAX_CONSECUTIVE_FAILURES:
            self._advance("playing", "failed")
        else:
            self._stop("interrupted")
            self._events.report_error(
                f"Stopped: {MAX_CONSECUTIVE_FAILURES} tracks in a row cannot be played. "
                "Is a drive unmounted?"
            )


def _mix_queue(policy: TransitionPolicy, entry: QueueEntry, offset_seconds: float) -> PcmSignal:
    from oddly.core.playback.mixer import mix_queue  # Loads FFmpeg, on the stream's thread.

    return mix_queue(policy, entry, offset_seconds)
