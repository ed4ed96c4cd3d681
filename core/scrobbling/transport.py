"""HTTP requests whose answer is a JSON object."""

from collections.abc import Iterable, Mapping
from email.message import Message
from http.client import HTTPException
from importlib.metadata import version
from typing import Any, NamedTuple
from urllib.request import HTTPErrorProcessor, Request, build_opener

import msgspec

from oddly.core.scrobbling.protocol import ScrobbleError
from oddly.core.text import sanitise_text

TIMEOUT_SECONDS = 20
MAX_RESPONSE_BYTES = 1_000_000
MAX_MESSAGE_LENGTH = 200
CLIENT_NAME, CLIENT_VERSION = "Oddly", version("oddly")


class Response(NamedTuple):
    status: int
    headers: Message
    body: dict[str, Any]  # Empty unless the content is a JSON object.


class _AnyStatusProcessor(HTTPErrorProcessor):
    """Returns error responses, and follows no redirect: that would forward the token."""

    def http_response(self, request: Request, response: Any) -> Any:
        return response

    https_response = http_response


def send_request(url: str, headers: Mapping[str, str], content: bytes | None = None) -> Response:
    """POST `content`, or else GET. Raises ScrobbleError if there is no response."""
    request = Request(url, content, {"User-Agent": f"{CLIENT_NAME}/{CLIENT_VERSION}", **headers})
    try:
        with build_opener(_AnyStatusProcessor).open(request, timeout=TIMEOUT_SECONDS) as response:
            raw_body = response.read(MAX_RESPONSE_BYTES)
    except (OSError, HTTPException, UnicodeError) as error:
        # The text of an HTTPException can quote the response.
        reason = getattr(error, "reason", error if isinstance(error, OSError) else "invalid HTTP")
        raise ScrobbleError(f"cannot reach {request.host}: {reason}") from None
    try:
        body = msgspec.json.decode(raw_body, type=dict[str, Any])
    except ValueError, RecursionError:
        body = {}
    return Response(response.status, response.headers, body)


def format_server_message(message: object, secrets: Iterable[str]) -> str:
    """Return `message` as one short line without `secrets`, which a server may have quoted."""
    text = str(message)
    for secret in filter(None, secrets):
        text = text.replace(secret, "***")
    return sanitise_text(text)[:MAX_MESSAGE_LENGTH]
