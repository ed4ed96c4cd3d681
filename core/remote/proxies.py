"""Proxies of the daemon's services, with the same public methods and properties."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_origin

import msgspec

from oddly.core.api import Status
from oddly.core.errors import OddlyError
from oddly.core.event_bus import EventBus
from oddly.core.library.library import Library
from oddly.core.library.track import Track
from oddly.core.playback.excerpt_player import ExcerptProgress
from oddly.core.playback.play_queue import PlayQueue
from oddly.core.remote.interface import (
    TRACK_LIST,
    find_remote_method,
    get_signature,
    get_wire_types,
    list_copied_properties,
)
from oddly.core.remote.link import DaemonLink
from oddly.core.remote.mirror import StateMirror
from oddly.core.remote.queue_codec import encode_tracks

UNREACHABLE_MESSAGE = "The player's daemon is not responding."


class ServiceProxy:
    """Properties are read from `mirror`. A method returns once its effect has reached `mirror`.

    While the daemon is unreachable, a method without a result publishes `ErrorReported`, and any
    other raises OddlyError.
    """

    def __init__(
        self,
        service: str,
        link: DaemonLink,
        mirror: StateMirror,
        get_library: Callable[[], Library],
        events: EventBus,
    ) -> None:
        self._service, self._link, self._mirror = service, link, mirror
        self._get_library, self._events = get_library, events

    def __getattr__(self, name: str) -> Any:
        if name in list_copied_properties(self._service):
            return self._mirror.get_property(self._service, name)
        if method := find_remote_method(self._service, name):
            return partial(self._call_method, method)
        raise AttributeError(f"{self._service}.{name} is not available in an attached screen")

    def _call_method(self, method: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        types = get_wire_types(method)
        _, *values = get_signature(method).bind(None, *args, **kwargs).arguments.items()
        arguments = {name: self._encode_argument(value, types[name]) for name, value in values}
        try:
            result = self._link.call_method(self._service, method.__name__, arguments)
        except OSError:
            if types["return"] is not type(None):
                raise OddlyError(UNREACHABLE_MESSAGE) from None
            self._events.report_error(UNREACHABLE_MESSAGE)
            return None
        return msgspec.convert(result, types["return"])

    def _encode_argument(self, value: Any, wire_type: Any) -> msgspec.Raw:
        if get_origin(wire_type) is list:
            value = list(value)
        if wire_type == TRACK_LIST:
            value = encode_tracks(value, self._get_library)
        return msgspec.Raw(msgspec.json.encode(value))


class PlaybackProxy(ServiceProxy):
    @property
    def current_track(self) -> Track | None:
        entry = self._mirror.queue.current
        return entry.track if entry else None

    def get_status(self) -> Status:
        return self._mirror.get_status()

    def get_excerpt_progress(self) -> ExcerptProgress | None:
        return self._mirror.get_excerpt_progress()


class QueueProxy(ServiceProxy):
    @property
    def snapshot(self) -> PlayQueue:
        return self._mirror.queue
