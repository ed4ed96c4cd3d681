"""Turns playback events into listens, for the services that the user has logged in to."""

import logging
from collections.abc import Mapping
from functools import partial

from msgspec.structs import replace

from oddly.core.api import StatusChanged, TrackEnded, TrackStarted
from oddly.core.errors import AudioError
from oddly.core.event_bus import EventBus
from oddly.core.executor import SerialExecutor
from oddly.core.library.track import Track
from oddly.core.scrobbling.protocol import PROVIDERS
from oddly.core.scrobbling.sender import ListenSender
from oddly.core.scrobbling.store import ScrobbleStore
from oddly.core.services.playback import PlaybackService
from oddly.core.services.queue import QueueService
from oddly.core.store.schemas.scrobbling import Listen

SENDER_CLOSE_TIMEOUT_SECONDS = 0.5

log = logging.getLogger(__name__)


class Scrobbler:
    """Without an account, it starts no thread and imports no HTTP or tag code.

    Excerpts are not queue entries, and so publish none of these track events.
    """

    def __init__(
        self,
        stores: Mapping[str, ScrobbleStore],
        playback: PlaybackService,
        queue: QueueService,
        events: EventBus,
        legacy_encoding: str | None,
    ) -> None:
        self._stores, self._playback, self._queue, self._events = stores, playback, queue, events
        self._legacy_encoding = legacy_encoding
        self._senders = {
            name: ListenSender(name, store, events.report_error) for name, store in stores.items()
        }
        self._executor = SerialExecutor("scrobbling", events.report_error)
        self._track: Track | None = None
        self._is_announced = False
        # Read when the track starts, since its file may be moved before it ends.
        self._cached_listen: tuple[Track, Listen | None] | None = None

    def start(self) -> None:
        """Subscribe, and send what an earlier run left in the outboxes."""
        self._events.subscribe(TrackStarted, self._handle_track_start)
        self._events.subscribe(StatusChanged, lambda _: self._announce_if_playing())
        self._events.subscribe(TrackEnded, self._handle_track_end)
        for name in self._list_active_services():
            self._senders[name].wake()

    def close(self, timeout_seconds: float) -> None:
        self._executor.close(timeout_seconds)
        for sender in self._senders.values():
            sender.close(SENDER_CLOSE_TIMEOUT_SECONDS)

    def _list_active_services(self) -> list[str]:
        return [name for name, store in self._stores.items() if store.has_account]

    def _handle_track_start(self, event: TrackStarted) -> None:
        queue = self._queue.snapshot
        index = queue.find_index(event.entry_id)
        self._track = None if index is None else queue.entries[index].track
        self._is_announced = False
        self._announce_if_playing()

    def _announce_if_playing(self) -> None:
        if self._is_announced or not (self._track and self._list_active_services()):
            return
        if self._playback.get_status().state == "playing":
            self._is_announced = True
            self._executor.submit(partial(self._announce_track, self._track))

    def _handle_track_end(self, event: TrackEnded) -> None:
        self._is_announced = False
        if (track := self._track) and track.id == event.track_id:
            for name in self._list_active_services():
                if PROVIDERS[name].is_listen_complete(track.duration, event.listened_seconds):
                    self._executor.submit(partial(self._add_listen, name, track, event.started_at))

    def _announce_track(self, track: Track) -> None:
        if listen := self._get_listen(track):
            for name in self._list_active_services():
                self._senders[name].wake(now_playing=listen)

    def _add_listen(self, service_name: str, track: Track, started_at: float) -> None:
        if listen := self._get_listen(track):
            self._stores[service_name].add_listen(replace(listen, started_at=int(started_at)))
            self._senders[service_name].wake()

    def _get_listen(self, track: Track) -> Listen | None:
        from oddly.core.scrobbling.listens import read_listen  # Imports mutagen and FFmpeg.

        if not self._cached_listen or self._cached_listen[0] != track:
            try:
                self._cached_listen = track, read_listen(track, self._legacy_encoding)
            except (AudioError, OSError) as error:
                log.info("cannot read the tags of %s to scrobble it: %s", track.path, error)
                return None
        return self._cached_listen[1]
