"""Records each play and skip in the listening history."""

from functools import partial

from oddly.core.api import HistoryChanged, TrackEnded
from oddly.core.event_bus import EventBus
from oddly.core.executor import SerialExecutor
from oddly.core.library.history import HistoryStore


class HistoryService:
    """Writes on `executor`, and publishes `HistoryChanged` after each write."""

    def __init__(self, store: HistoryStore, executor: SerialExecutor, events: EventBus) -> None:
        self._store, self._executor, self._events = store, executor, events

    def start_recording(self) -> None:
        self._events.subscribe(TrackEnded, self._handle_track_end)

    def _handle_track_end(self, event: TrackEnded) -> None:
        if event.reason != "failed":
            self._executor.submit(partial(self._record_play, event))

    def _record_play(self, event: TrackEnded) -> None:
        self._store.record_play(event.track_id, event.listened_seconds, event.reason == "skipped")
        self._events.publish(HistoryChanged())
