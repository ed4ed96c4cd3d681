"""The client side of the control socket, for requests that need no attached screen."""

import socket
from collections.abc import Generator
from contextlib import closing

import msgspec

from oddly.core.api import AnyRequest, FollowStatus, Response
from oddly.core.errors import OddlyError
from oddly.core.store.paths import AppPaths
from oddly.core.store.socket_path import get_socket_path

RESPONSE_TIMEOUT_SECONDS = 30
MAX_REQUEST_BYTES = 4 * 1024 * 1024
REQUEST_TOO_LARGE_MESSAGE = f"the request is over the limit of {MAX_REQUEST_BYTES >> 20} MB"
VERSION_MISMATCH_MESSAGE = (
    "the running player is another version of Oddly: "
    "stop it with `oddly ctl quit` or its quit key, and start it again"
)


def encode_request(message: msgspec.Struct) -> bytes:
    """Return one JSON line. Raises OddlyError if it exceeds MAX_REQUEST_BYTES."""
    line = msgspec.json.encode(message) + b"\n"
    if len(line) > MAX_REQUEST_BYTES:
        raise OddlyError(REQUEST_TOO_LARGE_MESSAGE)
    return line


def send_request(paths: AppPaths, request: AnyRequest) -> Response:
    """Execute `request` in the running player. A refusal raises OddlyError."""
    with closing(stream_responses(paths, request)) as responses:
        return next(responses)


def stream_responses(paths: AppPaths, request: AnyRequest | FollowStatus) -> Generator[Response]:
    """Yield at least one response, and any further ones until the player exits."""
    line = encode_request(request)
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as reader:
        connection.settimeout(RESPONSE_TIMEOUT_SECONDS)
        try:
            connection.connect(str(get_socket_path(paths)))
            connection.sendall(line)
            line = reader.readline()
        except TimeoutError:
            message = f"the player did not respond within {RESPONSE_TIMEOUT_SECONDS} seconds"
            raise OddlyError(message) from None
        except FileNotFoundError, ConnectionError:
            line = b""
        if not line.endswith(b"\n"):
            raise OddlyError("the player is not running")
        connection.settimeout(None)
        while line.endswith(b"\n"):
            yield _decode_response(line)
            line = reader.readline()


def _decode_response(line: bytes) -> Response:
    try:
        response = msgspec.json.decode(line, type=Response)
    except msgspec.DecodeError:
        raise OddlyError(VERSION_MISMATCH_MESSAGE) from None
    # This client's requests are valid, so a player that rejects one expects another format.
    if response.error.startswith(("invalid request", "the running player does not know")):
        raise OddlyError(VERSION_MISMATCH_MESSAGE)
    if response.error:
        raise OddlyError(response.error)
    return response
