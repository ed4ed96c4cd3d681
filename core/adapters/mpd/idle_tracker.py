"""Translates the services' events into the subsystems that `idle` reports."""

from collections.abc import Callable

from oddly.core import api
from oddly.core.services.playback import PlaybackService
from oddly.core.services.positional_queue import PositionalQueueService

SUBSYSTEMS = (
    *("database", "stored_playlist", "playlist", "player", "mixer", "output", "options"),
    *("sticker", "update", "subscription", "message", "neighbor", "mount", "partition"),
)
_SUBSYSTEMS_BY_EVENT: dict[type[api.Event], set[str]] = {
    api.LibraryChanged: {"database"},
    api.RootsChanged: {"database"},
    api.PlaylistsChanged: {"stored_playlist"},
    api.MarksChanged: {"sticker"},  # Also published for ratings.
    api.TrackStarted: {"player"},
    api.Seeked: {"player"},
}
EVENT_TYPES: tuple[type[api.Event], ...] = api.PlaybackEvent, *_SUBSYSTEMS_BY_EVENT


class IdleTracker:
    """Use only on the event loop. Each of `listeners` receives the subsystems that changed."""

    def __init__(self, queue: PositionalQueueService, playback: PlaybackService) -> None:
        self._queue, self._playback = queue, playback
        self.listeners: set[Callable[[set[str]], None]] = set()
        self._states = self._read_states()

    def handle_event(self, event: api.Event) -> None:
        self.notify_listeners(*_SUBSYSTEMS_BY_EVENT.get(type(event), ()))

    def notify_listeners(self, *subsystems: str) -> None:
        """Report `subsystems`, and those whose state differs from that at the last call."""
        previous, self._states = self._states, self._read_states()
        changed = {name for name, state in self._states.items() if state != previous[name]}
        if changed := changed.union(subsystems):
            for listener in self.listeners:
                listener(changed)

    def _read_states(self) -> dict[str, object]:
        view, status = self._queue.get_view(), self._playback.get_status()
        queue = view.queue
        return {
            "playlist": view.versions.version,
            "player": (view.state, view.current and view.current.id),
            "mixer": status.volume,
            "output": status.device_id,
            "options": (queue.repeat, queue.is_shuffled, queue.is_consuming, view.single_mode),
        }
