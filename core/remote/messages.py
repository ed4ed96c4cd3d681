"""The JSON lines that follow an `Attach` request, in both directions."""

import os
import zlib
from functools import cache
from typing import Any, Literal, Union

from msgspec import Raw, Struct

from oddly.core import api
from oddly.core.library.track import Track

# "quit" pauses the music, "detach" keeps the daemon running, and "close" changes neither.
type LeaveMode = Literal["quit", "detach", "close"]
# A string is the id of a track that the receiver takes from its own copy of the library.
type TrackReference = str | Track


@cache
def get_build_id() -> str:
    """A checksum of the names and sizes of the core's source files, which is quick to compute.

    A screen attaches only to a daemon with the same one.
    """
    entries = sorted(
        (name, os.path.getsize(f"{directory}/{name}"))
        for directory, _, names in os.walk(os.path.dirname(api.__file__))
        for name in names
        if name.endswith(".py")
    )
    return f"{zlib.crc32(repr(entries).encode()):08x}"


# From the screen


class Call(Struct, frozen=True, tag=True):
    """Call a service's method. `arguments` are by parameter name."""

    call_id: int
    service: str
    method: str
    arguments: dict[str, Raw]


class FirstFrameDrawn(Struct, frozen=True, tag=True):
    """The screen no longer needs both cores to start."""


class PollStores(Struct, frozen=True, tag=True):
    """The screen has written to a store."""


class SetTaste(Struct, frozen=True, tag=True):
    """The screen's `--taste` override has changed."""

    name: str | None


class Leave(Struct, frozen=True, tag=True):
    """The daemon closes the connection, after it has saved everything if it is exiting."""

    mode: LeaveMode


type ScreenMessage = Call | FirstFrameDrawn | PollStores | SetTaste | Leave


# From the daemon


class QueueSplice(Struct, frozen=True):
    """A queue snapshot, relative to the last one sent: `entries[start:stop]` are replaced.

    `rows` hold the fields of `QueueEntry` after its track, and `attributes` those of `PlayQueue`.
    """

    start: int
    stop: int
    tracks: list[TrackReference]
    rows: list[tuple[Any, ...]]
    attributes: dict[str, Any]


class Reply(Struct, frozen=True):
    call_id: int
    result: object = None
    error: str = ""


def _list_subclasses(base: type) -> list[type]:
    children: list[type] = base.__subclasses__()
    return [cls for child in children for cls in (child, *_list_subclasses(child))]


AnyEvent: Any = Union[*_list_subclasses(api.Event)]  # Built at run time.


class Update(Struct, frozen=True, omit_defaults=True):
    """The daemon's state at `timestamp` (`time.monotonic`), and what has happened before it."""

    timestamp: float
    status: api.Status
    properties: dict[str, dict[str, Any]]  # By service, then by property name.
    excerpt: tuple[Track, float] | None = None
    queue: QueueSplice | None = None
    events: list[AnyEvent] = []
    replies: list[Reply] = []
