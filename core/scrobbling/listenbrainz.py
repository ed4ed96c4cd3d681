"""The `Client` for ListenBrainz and compatible servers.

Each request holds one listen: one invalid listen rejects a whole batch, and Maloja drops the rest
of a batch after a duplicate.
"""

from collections.abc import Callable, Sequence
from http import HTTPStatus
from typing import Any

import msgspec

from oddly.core.scrobbling.protocol import AuthorisationError, ListenRejectedError, ScrobbleError
from oddly.core.scrobbling.transport import (
    CLIENT_NAME,
    CLIENT_VERSION,
    format_server_message,
    send_request,
)
from oddly.core.store.schemas.scrobbling import Account, Listen

# Maloja answers CONFLICT for another track at the same time.
REJECTION_STATUSES = HTTPStatus.BAD_REQUEST, HTTPStatus.CONFLICT, HTTPStatus.CONTENT_TOO_LARGE


def log_in(
    url: str, credentials: Sequence[str], request_approval: Callable[[str], object]
) -> Account:
    account = Account(url.rstrip("/").removesuffix("/1"), credentials[0])
    body = _call_api(account, "validate-token")
    if body.get("valid") is not True:  # The status is 200 even then.
        raise AuthorisationError(f"{account.url} does not accept this token")
    return Account(account.url, account.token, format_server_message(body.get("user_name", ""), ()))


def submit_listen(account: Account, listen: Listen) -> None:
    payload = {"listened_at": listen.started_at, "track_metadata": _build_metadata(listen)}
    _call_api(account, "submit-listens", {"listen_type": "single", "payload": [payload]})


def submit_now_playing(account: Account, listen: Listen) -> None:
    payload = {"track_metadata": _build_metadata(listen)}
    _call_api(account, "submit-listens", {"listen_type": "playing_now", "payload": [payload]})


def _build_metadata(listen: Listen) -> dict[str, object]:
    details = {
        "duration": listen.duration_seconds,  # Maloja does not read `duration_ms`.
        "tracknumber": listen.track_number,
        "media_player": CLIENT_NAME,
        "submission_client": CLIENT_NAME,
        "submission_client_version": CLIENT_VERSION,
    }
    return {
        "artist_name": listen.artist,
        "track_name": listen.title,
        **({"release_name": listen.album} if listen.album else {}),
        "additional_info": {name: value for name, value in details.items() if value},
    }


def _call_api(account: Account, endpoint: str, document: object = None) -> dict[str, Any]:
    status, headers, body = send_request(
        f"{account.url}/1/{endpoint}",
        {"Authorization": f"Token {account.token}", "Content-Type": "application/json"},
        None if document is None else msgspec.json.encode(document),
    )
    if status == HTTPStatus.OK and body:
        return body
    detail = format_server_message(body.get("error", "not an API response"), [account.token])
    message = f"HTTP {status}: {detail}"
    if status == HTTPStatus.UNAUTHORIZED:
        raise AuthorisationError(message)
    if status in REJECTION_STATUSES:
        raise ListenRejectedError(message)
    reset_text = headers.get("X-RateLimit-Reset-In", "")
    is_limited = status == HTTPStatus.TOO_MANY_REQUESTS and reset_text.isdecimal()
    raise ScrobbleError(message, float(reset_text) if is_limited else 0.0)
