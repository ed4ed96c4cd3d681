"""Keeps the MPRIS interfaces on the session bus, and turns events into their signals."""

import asyncio
import logging
import time
from contextlib import suppress
from functools import partial

from oddly.core.adapters.cover_cache import CoverCache
from oddly.core.adapters.mpris import MprisApplication, MprisPlayer
from oddly.core.adapters.session_bus import serve_interfaces
from oddly.core.api import Event, LibraryChanged, PlaybackEvent, Seeked, Status
from oddly.core.event_bus import EventBus, subscribe_on_loop
from oddly.core.executor import run_in_daemon_thread
from oddly.core.library.track import Track
from oddly.core.services.playback import PlaybackService

# A stall changes the position without an event.
POLL_INTERVAL_SECONDS = 2.0
# Clients extrapolate the position, and get a Seeked signal when they would be this far off.
MAX_DRIFT_SECONDS = 1.0
# A new track's signal waits this long for its cover, so that a notification can show it.
COVER_TIMEOUT_SECONDS = 0.2
SIGNALLED_PROPERTIES = (
    *("PlaybackStatus", "LoopStatus", "Shuffle", "Metadata", "Volume", "Rate"),
    *("CanGoNext", "CanGoPrevious", "CanPlay", "CanPause", "CanSeek"),
)

log = logging.getLogger(__name__)


class MprisServer:
    def __init__(
        self, player: MprisPlayer, playback: PlaybackService, covers: CoverCache, events: EventBus
    ) -> None:
        self._player, self._playback, self._covers, self._events = player, playback, covers, events
        self._wakeup = asyncio.Event()
        self._has_seeked = False
        self._cover_track: Track | None = None
        self._cover_task: asyncio.Task[None] | None = None
        self._last_properties: dict[str, object] = {}
        self._last_status, self._last_status_time = playback.get_status(), time.monotonic()

    async def serve(self) -> None:
        """Serve until cancelled. Returns at once if there is no session bus."""
        interfaces = [MprisApplication(self._events), self._player]
        event_types = PlaybackEvent, LibraryChanged
        try:
            with subscribe_on_loop(self._events, event_types, self._handle_event):
                await serve_interfaces(interfaces, self._signal_changes)
        finally:
            if self._cover_task:
                self._cover_task.cancel()

    def _handle_event(self, event: Event) -> None:
        self._has_seeked |= isinstance(event, Seeked)
        self._wakeup.set()

    async def _signal_changes(self) -> None:
        """Signal what has changed since the last call, then wait for an event."""
        if (track := self._playback.current_track) and track != self._cover_track:
            if self._cover_task:
                self._cover_task.cancel()
            self._cover_track, self._cover_task = (
                track,
                asyncio.create_task(self._load_cover(track)),
            )
            await asyncio.wait([self._cover_task], timeout=COVER_TIMEOUT_SECONDS)
        self._signal_properties()
        self._signal_position()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._wakeup.wait(), POLL_INTERVAL_SECONDS)
        self._wakeup.clear()

    async def _load_cover(self, track: Track) -> None:
        try:
            cover_path = await run_in_daemon_thread(partial(self._covers.get_cover_path, track))
        except Exception:  # Covers are optional, whatever a corrupt tag causes in its parser.
            log.info("cannot load the cover of %s", track.path, exc_info=True)
            return
        if cover_path:
            self._player.set_cover(track, cover_path)
            self._wakeup.set()

    def _signal_properties(self) -> None:
        properties = {name: getattr(self._player, name) for name in SIGNALLED_PROPERTIES}
        previous, self._last_properties = self._last_properties, properties
        if changed := {name: v for name, v in properties.items() if v != previous.get(name)}:
            self._player.emit_properties_changed(changed)

    def _signal_position(self) -> None:
        status, now = self._playback.get_status(), time.monotonic()
        expected = _extrapolate_position(self._last_status, now - self._last_status_time, status)
        has_drifted = abs(status.position_seconds - expected) > MAX_DRIFT_SECONDS
        if self._has_seeked or (has_drifted and status.state != "stopped"):
            self._player.Seeked(status.position_seconds)
        self._last_status, self._last_status_time, self._has_seeked = status, now, False


def _extrapolate_position(previous: Status, elapsed_seconds: float, current: Status) -> float:
    """The position in seconds that a client which last saw `previous` would assume."""
    if current.entry_id != previous.entry_id or previous.state == "stopped":
        return 0.0
    return previous.position_seconds + elapsed_seconds * previous.position_rate
