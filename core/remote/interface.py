"""Which parts of the daemon's services a screen can use.

Every public method of these services is remote, unless it is listed as local. Its arguments and
result are validated against its annotations, so they must be types that msgspec supports. Every
public property is copied to the screens with each update, and must be a plain value.
"""

from annotationlib import Format
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module
from inspect import Signature, isfunction, signature
from typing import Any, get_args, get_origin, get_type_hints

from oddly.core.library.track import Track
from oddly.core.services.auto_queue import AutoQueueService
from oddly.core.services.playback import PlaybackService
from oddly.core.services.queue import QueueService
from oddly.core.services.scan import ScanService

# By attribute of `Services`.
SERVICE_CLASSES: dict[str, type] = {
    "playback": PlaybackService,
    "queue": QueueService,
    "auto_queue": AutoQueueService,
    "scan": ScanService,
}
_LOCAL_METHODS = {"start", "close", "record_skip", "scan_library"}
# These have fields of their own in `Update`.
_DERIVED_PROPERTIES = {"current_track", "snapshot"}
# Annotations may name this module's types under TYPE_CHECKING, since it imports numpy.
_LAZY_TYPES_MODULE = "oddly.core.services.mix"

TRACK_LIST = list[Track]


def find_remote_method(service: str, name: str) -> Callable[..., Any] | None:
    if service not in SERVICE_CLASSES or name.startswith("_") or name in _LOCAL_METHODS:
        return None
    method = getattr(SERVICE_CLASSES[service], name, None)
    return method if isfunction(method) else None


@cache
def list_copied_properties(service: str) -> list[str]:
    return [
        name
        for name, value in vars(SERVICE_CLASSES[service]).items()
        if isinstance(value, property) and name[0] != "_" and name not in _DERIVED_PROPERTIES
    ]


@cache
def get_wire_types(method: Callable[..., Any]) -> dict[str, Any]:
    """The types by parameter name, and under "return". Iterables and sequences become lists."""
    try:
        hints = get_type_hints(method)
    except NameError:
        # Only forward references are looked up in `localns`.
        lazy_names = vars(import_module(_LAZY_TYPES_MODULE))
        hints = get_type_hints(method, localns=lazy_names, format=Format.FORWARDREF)
    return {
        name: list.__class_getitem__(get_args(hint))
        if get_origin(hint) in (Iterable, Sequence)
        else hint
        for name, hint in hints.items()
    }


@cache
def get_signature(method: Callable[..., Any]) -> Signature:
    return signature(method, annotation_format=Format.FORWARDREF)
