"""The MPRIS interfaces, through which media keys, desktops and playerctl control the player."""

import math
import os
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from dbus_fast import DBusError, ErrorType, PropertyAccess, Variant
from dbus_fast.annotations import (
    DBusBool,
    DBusDict,
    DBusDouble,
    DBusInt64,
    DBusObjectPath,
    DBusStr,
)
from dbus_fast.service import ServiceInterface, dbus_method, dbus_property, dbus_signal

from oddly.core.api import QuitRequested, RepeatMode
from oddly.core.audio.effect_parameters import MAX_SPEED, MIN_SPEED
from oddly.core.errors import OddlyError
from oddly.core.event_bus import EventBus
from oddly.core.executor import run_in_daemon_thread
from oddly.core.library.query.presentation import get_mpris_values
from oddly.core.library.track import Track
from oddly.core.services.library import LibraryService
from oddly.core.services.playback import PlaybackService
from oddly.core.services.queue import QueueService
from oddly.core.text import sanitise_text

NO_TRACK_PATH = "/org/mpris/MediaPlayer2/TrackList/NoTrack"
MICROSECONDS_PER_SECOND = 1_000_000
LOOP_STATUSES: dict[RepeatMode, str] = {"off": "None", "all": "Playlist", "one": "Track"}
MIME_TYPES = [
    *("audio/mpeg", "audio/flac", "audio/ogg", "audio/mp4", "audio/aac", "audio/x-wav"),
    *("audio/x-aiff", "audio/x-ms-wma", "audio/x-wavpack", "audio/x-ape", "audio/x-matroska"),
]
_SIGNATURES: dict[type, str] = {str: "s", int: "i", float: "d", list: "as"}

_read_only_property = dbus_property(PropertyAccess.READ)


def _make_constant_property(name: str, signature: str, value: object) -> object:
    def get_value(self: ServiceInterface) -> object:
        return value

    get_value.__name__, get_value.__annotations__ = name, {"return": signature}
    return _read_only_property(get_value)


class MprisApplication(ServiceInterface):
    Identity = _make_constant_property("Identity", "s", "Oddly")
    CanQuit = _make_constant_property("CanQuit", "b", True)
    CanRaise = _make_constant_property("CanRaise", "b", False)
    HasTrackList = _make_constant_property("HasTrackList", "b", False)
    SupportedUriSchemes = _make_constant_property("SupportedUriSchemes", "as", ["file"])
    SupportedMimeTypes = _make_constant_property("SupportedMimeTypes", "as", MIME_TYPES)

    def __init__(self, events: EventBus) -> None:
        super().__init__("org.mpris.MediaPlayer2")
        self._events = events

    @dbus_method()
    def Raise(self) -> None:
        """Does nothing, as CanRaise declares: a terminal program cannot raise its window."""

    @dbus_method()
    def Quit(self) -> None:
        self._events.publish(QuitRequested())


class MprisPlayer(ServiceInterface):
    """Skips keep the playback state, as the specification requires."""

    CanControl = _make_constant_property("CanControl", "b", True)
    MinimumRate = _make_constant_property("MinimumRate", "d", MIN_SPEED)
    MaximumRate = _make_constant_property("MaximumRate", "d", MAX_SPEED)

    def __init__(
        self, playback: PlaybackService, queue: QueueService, library: LibraryService
    ) -> None:
        super().__init__("org.mpris.MediaPlayer2.Player")
        self._playback, self._queue, self._library = playback, queue, library
        self._cover_paths: dict[Track, Path] = {}

    def set_cover(self, track: Track, cover_path: Path) -> None:
        self._cover_paths = {track: cover_path}

    @dbus_signal()
    def Seeked(self, position_seconds: float) -> DBusInt64:
        return _to_microseconds(position_seconds)

    @dbus_method()
    def Next(self) -> None:
        if self.CanGoNext:
            self._playback.skip_to_next(keeps_state=True)

    @dbus_method()
    def Previous(self) -> None:
        if self.CanGoPrevious:
            self._playback.skip_to_previous(keeps_state=True)

    @dbus_method()
    def Pause(self) -> None:
        self._playback.pause()

    @dbus_method()
    def PlayPause(self) -> None:
        if not self.CanPause:
            raise DBusError(ErrorType.NOT_SUPPORTED, "there is nothing to play")
        self._playback.toggle_pause()

    @dbus_method()
    def Stop(self) -> None:
        self._playback.stop()

    @dbus_method()
    def Play(self) -> None:
        if self.CanPlay:
            self._playback.resume()

    @dbus_method()
    def Seek(self, offset: DBusInt64) -> None:
        seconds = self._playback.get_status().position_seconds + offset / MICROSECONDS_PER_SECOND
        if seconds >= self._get_duration_seconds():
            self._playback.skip_to_next(keeps_state=True)  # `seek_to` would obey repeat "one".
        else:
            self._playback.seek_to(seconds)

    @dbus_method()
    def SetPosition(self, track_id: DBusObjectPath, position: DBusInt64) -> None:
        seconds = position / MICROSECONDS_PER_SECOND
        is_current = track_id == _get_object_path(self._playback.get_status().entry_id)
        if is_current and 0 <= seconds <= self._get_duration_seconds():
            self._playback.seek_to(seconds)

    @dbus_method()
    async def OpenUri(self, uri: DBusStr) -> None:
        try:
            await run_in_daemon_thread(partial(self._play_uri, uri))
        except (OddlyError, OSError, ValueError) as error:
            raise DBusError(ErrorType.INVALID_ARGS, sanitise_text(str(error))) from None

    @_read_only_property
    def PlaybackStatus(self) -> DBusStr:
        return self._playback.get_status().state.title()

    @dbus_property()
    def LoopStatus(self) -> DBusStr:
        return LOOP_STATUSES[self._queue.snapshot.repeat]

    @LoopStatus.setter
    def _set_loop_status(self, status: DBusStr) -> None:
        for repeat, name in LOOP_STATUSES.items():
            if name == status:
                self._queue.set_repeat(repeat)
                return
        raise DBusError(ErrorType.INVALID_ARGS, f"use one of {', '.join(LOOP_STATUSES.values())}")

    @dbus_property()
    def Rate(self) -> DBusDouble:
        return self._playback.get_status().speed

    @Rate.setter
    def _set_rate(self, rate: DBusDouble) -> None:
        if rate == 0:
            self._playback.pause()
        elif rate > 0:
            self._playback.set_speed(rate)

    @dbus_property()
    def Shuffle(self) -> DBusBool:
        return self._queue.snapshot.is_shuffled

    @Shuffle.setter
    def _set_shuffle(self, is_shuffled: DBusBool) -> None:
        self._queue.set_shuffle(is_shuffled)

    @dbus_property()
    def Volume(self) -> DBusDouble:
        return self._playback.get_status().volume / 100

    @Volume.setter
    def _set_volume(self, volume: DBusDouble) -> None:
        if not math.isnan(volume):
            self._playback.set_volume(100 * volume)

    @_read_only_property
    def Position(self) -> DBusInt64:
        return _to_microseconds(self._playback.get_status().position_seconds)

    @_read_only_property
    def Metadata(self) -> DBusDict:
        entry = self._queue.snapshot.current
        metadata = {"mpris:trackid": Variant("o", _get_object_path(entry.id if entry else None))}
        if not entry:
            return metadata
        track = entry.track
        values = get_mpris_values(track, self._library.context)
        metadata |= {key: Variant(_SIGNATURES[type(value)], value) for key, value in values.items()}
        metadata["xesam:url"] = Variant("s", Path(track.path).as_uri())
        if track.duration:
            metadata["mpris:length"] = Variant("x", _to_microseconds(track.duration))
        if cover_path := self._cover_paths.get(track):
            metadata["mpris:artUrl"] = Variant("s", cover_path.as_uri())
        return metadata

    @_read_only_property
    def CanGoNext(self) -> DBusBool:
        return self._playback.has_next_track()

    @_read_only_property
    def CanGoPrevious(self) -> DBusBool:
        return self._playback.current_track is not None

    @_read_only_property
    def CanPlay(self) -> DBusBool:
        return bool(self._queue.snapshot.entries) or not self._library.snapshot.is_empty

    @_read_only_property
    def CanPause(self) -> DBusBool:
        """PlayPause depends on this property, and must also be able to start playback."""
        return bool(self.CanPlay)

    @_read_only_property
    def CanSeek(self) -> DBusBool:
        return self._playback.current_track is not None

    def _get_duration_seconds(self) -> float:
        """Infinite if the duration is unknown, or there is no current track."""
        track = self._playback.current_track
        return (track.duration if track else 0) or math.inf

    def _play_uri(self, uri: str) -> None:
        parts = urlsplit(uri)
        path = unquote(parts.path, errors="surrogateescape")
        is_local = parts.netloc.lower() in ("", "localhost", os.uname().nodename.lower())
        if parts.scheme != "file" or not is_local or not os.path.isabs(path):
            raise OddlyError("only file:// URIs on this computer can be played")
        if not os.path.exists(path):  # `add_references` would treat it as a query.
            raise OddlyError(f"{path} does not exist")
        self._queue.add_references([path], "now")


def _get_object_path(entry_id: int | None) -> str:
    return NO_TRACK_PATH if entry_id is None else f"/oddly/queue/{entry_id}"


def _to_microseconds(seconds: float) -> int:
    return round(seconds * MICROSECONDS_PER_SECOND)
