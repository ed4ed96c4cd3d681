"""Executes a screen's calls in the daemon."""

import logging
from typing import Any

import msgspec

from oddly.core.errors import OddlyError, format_error
from oddly.core.remote.interface import (
    TRACK_LIST,
    find_remote_method,
    get_signature,
    get_wire_types,
)
from oddly.core.remote.messages import Call, Reply, TrackReference
from oddly.core.remote.queue_codec import decode_tracks
from oddly.core.services.container import Services
from oddly.core.text import sanitise_text

log = logging.getLogger(__name__)


def execute_call(services: Services, call: Call) -> Reply:
    """May block. An invalid call changes nothing, and gives a reply with an error."""
    try:
        arguments = _decode_arguments(services, call)
        result = getattr(getattr(services, call.service), call.method)(**arguments)
        return Reply(call.call_id, msgspec.to_builtins(result))
    except (OddlyError, OSError) as error:
        return Reply(call.call_id, error=sanitise_text(format_error(error)))
    except Exception as error:  # A bug in one call must not end the session.
        log.info("%s.%s failed", call.service, call.method, exc_info=True)
        return Reply(call.call_id, error=sanitise_text(f"{call.method} failed: {error!r}"))


def _decode_arguments(services: Services, call: Call) -> dict[str, Any]:
    if not (method := find_remote_method(call.service, call.method)):
        raise OddlyError(f"{call.service}.{call.method} is not a remote method")
    types, arguments = get_wire_types(method), {}
    try:
        get_signature(method).bind(None, **call.arguments)
        for name, raw in call.arguments.items():
            if types[name] == TRACK_LIST:
                arguments[name] = decode_tracks(
                    msgspec.json.decode(raw, type=list[TrackReference]),
                    lambda: services.library.snapshot,
                    services.store_monitor.reload_stores,
                )
            else:
                arguments[name] = msgspec.json.decode(raw, type=types[name])
    except (TypeError, msgspec.DecodeError) as error:
        raise OddlyError(f"invalid arguments for {call.method}: {error}") from None
    return arguments
