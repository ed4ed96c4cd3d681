"""The queue as a numbered list, which is how MPD clients see and edit it."""

import threading
import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal, NamedTuple

from oddly.core.api import PlaybackState, QueueChanged
from oddly.core.event_bus import EventBus
from oddly.core.executor import SerialExecutor
from oddly.core.library.track import Track
from oddly.core.playback import positional_edits
from oddly.core.playback.engine import PlaybackEngine, QueueEdit
from oddly.core.playback.play_queue import PlayQueue, QueueEntry
from oddly.core.playback.position_versions import PositionVersions

# A client edits in several steps, with positions that it read before the first. Replanning would
# shift them, so it waits for this long after the last edit.
REPLAN_DELAY_SECONDS = 0.5

type SingleMode = Literal["off", "on", "oneshot"]


class QueueView(NamedTuple):
    """The queue at one instant. Indices refer to `entries`, which shuffling does not reorder."""

    queue: PlayQueue  # In the order of playback.
    versions: PositionVersions
    current: QueueEntry | None  # None before the start and after the end.
    state: PlaybackState
    position_seconds: float

    @property
    def entries(self) -> tuple[QueueEntry, ...]:
        return self.versions.entries

    @property
    def current_index(self) -> int | None:
        return None if self.current is None else self.get_index(self.queue.index)

    def get_index(self, queue_index: int) -> int:
        """Return the index in `entries` of `queue.entries[queue_index]`."""
        if not self.queue.is_shuffled:
            return queue_index
        entry, get_key = self.queue.entries[queue_index], positional_edits.get_position_key
        return self.entries.index(entry, bisect_left(self.entries, get_key(entry), key=get_key))

    @property
    def is_repeating(self) -> bool:
        return self.queue.repeat != "off"

    @property
    def single_mode(self) -> SingleMode:
        if self.queue.stops_after_current:
            return "on" if self.queue.is_stop_persistent else "oneshot"
        return "on" if self.queue.repeat == "one" else "off"


class PositionalQueueService:
    """Thread-safe. Edits name positions by entry ids: see `positional_edits`."""

    def __init__(self, engine: PlaybackEngine, events: EventBus) -> None:
        self._engine, self._events = engine, events
        self._lock = threading.Lock()
        self._versions, self._versioned_queue = PositionVersions(), PlayQueue()
        self._replan_executor = SerialExecutor("replan-timer", events.report_error)
        self._replan_time = 0.0
        self._removed_track_ids: set[str] = set()

    def get_view(self) -> QueueView:
        with self._lock:
            queue, state, position_seconds, _ = self._engine.get_snapshot()
            previous, self._versioned_queue = self._versioned_queue, queue
            if queue.entries is not previous.entries or queue.is_shuffled != previous.is_shuffled:
                entries = positional_edits.list_by_position(queue)
                self._versions = self._versions.update_entries(entries)
            current = None if self._engine.is_queue_exhausted else queue.current
            return QueueView(queue, self._versions, current, state, position_seconds)

    def load_entry(
        self, entry_id: int, state: PlaybackState, position_seconds: float | None = None
    ) -> None:
        with self._keep_unplayed_entries():
            self._engine.load_entry(entry_id, state, position_seconds)

    def play_entry(self, entry_id: int) -> None:
        with self._keep_unplayed_entries():
            self._engine.play_entry(entry_id)

    def set_random(self, is_shuffled: bool) -> None:
        if is_shuffled != self._engine.queue.is_shuffled:
            self._edit_entries(lambda queue: positional_edits.set_random(queue, is_shuffled))

    def insert_tracks(self, tracks: Sequence[Track], before_id: int | None) -> int:
        """Return the id of the first new entry."""
        first_id = 0

        def insert(queue: PlayQueue) -> PlayQueue:
            nonlocal first_id
            first_id = queue.last_entry_id + 1
            return positional_edits.insert_tracks(queue, tracks, before_id)

        self._edit_entries(insert)
        return first_id

    def move_entries(self, entry_ids: Set[int], before_id: int | None) -> None:
        self._edit_entries(lambda queue: positional_edits.move_entries(queue, entry_ids, before_id))

    def permute_entries(self, entry_ids: Sequence[int]) -> None:
        self._edit_entries(lambda queue: positional_edits.permute_entries(queue, entry_ids))

    def remove_entries(self, entry_ids: Set[int]) -> None:
        """If the current entry is removed, its successor plays, or becomes current if paused."""
        view = self.get_view()
        queue = view.queue
        if queue.current and queue.current.id in entry_ids:
            has_successor = view.state != "stopped" and (
                queue.repeat != "one" or queue.is_consuming
            )
            candidates = (*queue.upcoming, *(queue.entries if view.is_repeating else ()))
            successor_ids = (e.id for e in candidates if has_successor and e.id not in entry_ids)
            state: PlaybackState = "playing" if view.state == "playing" else "stopped"
            self._engine.load_entry(next(successor_ids, None), state)
        with self._lock:
            self._removed_track_ids |= {e.track.id for e in queue.entries if e.id in entry_ids}

        def remove(queue: PlayQueue) -> PlayQueue:
            # Playback may have reached one of the entries since it was read above.
            return queue.remove_entries(entry_ids - {queue.current and queue.current.id})

        self._edit_entries(remove)

    def set_modes(self, is_repeating: bool, single_mode: SingleMode) -> None:
        """Single mode "on" repeats the entry if `is_repeating`, and otherwise stops after each."""
        is_single = single_mode == "on"
        is_stop_persistent = is_single and not is_repeating
        self._engine.edit_queue(
            lambda queue: replace(
                queue,
                repeat=("one" if is_single else "all") if is_repeating else "off",
                stops_after_current=is_stop_persistent or single_mode == "oneshot",
                is_stop_persistent=is_stop_persistent,
            ),
            is_manual=False,
        )

    def set_consuming(self, is_consuming: bool) -> None:
        self._engine.edit_queue(lambda q: replace(q, is_consuming=is_consuming), is_manual=False)

    def close(self) -> None:
        self._replan_executor.close(0)

    @contextmanager
    def _keep_unplayed_entries(self) -> Iterator[None]:
        """In a shuffled queue, the entries that the block jumps over stay upcoming."""
        view = self.get_view()
        yield
        if view.queue.is_shuffled:
            played = view.queue.entries[: view.queue.index + 1] if view.current else ()
            played_ids = {entry.id for entry in played}
            self._edit_entries(lambda q: positional_edits.requeue_earlier_entries(q, played_ids))

    def _edit_entries(self, edit: QueueEdit) -> None:
        self._engine.edit_queue(edit, is_manual=False)
        self._replan_time = time.monotonic() + REPLAN_DELAY_SECONDS
        self._replan_executor.submit(self._publish_manual_edit)

    def _publish_manual_edit(self) -> None:
        while (delay_seconds := self._replan_time - time.monotonic()) > 0:
            time.sleep(delay_seconds)
        with self._lock:
            removed_ids, self._removed_track_ids = frozenset(self._removed_track_ids), set()
        self._events.publish(QueueChanged(self._engine.queue.version, True, removed_ids))
