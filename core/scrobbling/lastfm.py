"""The `Client` for Last.fm. Each request holds one listen, so that an error concerns only that."""

import hashlib
import time
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlencode, urljoin

from msgspec.structs import replace

from oddly.core.scrobbling.protocol import (
    PROVIDERS,
    AuthorisationError,
    ListenRejectedError,
    ScrobbleError,
)
from oddly.core.scrobbling.transport import format_server_message, send_request
from oddly.core.store.schemas.scrobbling import Account, Listen

APPROVAL_URL = "https://www.last.fm/api/auth/"
APPROVAL_TIMEOUT_SECONDS = 600
APPROVAL_POLL_SECONDS = 2
DAILY_LIMIT_DELAY_SECONDS = 3600

TEMPORARY_CODES = 11, 14, 16, 29  # Offline, not yet approved, unavailable, rate limit.
# Failed authentication, bad session, bad key, bad signature, expired token, suspended key.
AUTHORISATION_CODES = 4, 9, 10, 13, 15, 26
DAILY_LIMIT_CODE = "5"
IGNORED_REASONS = {
    "1": "the artist is ignored",
    "2": "the track is ignored",
    "3": "the listen is too old",
    "4": "the listen is in the future",
}


def log_in(
    url: str, credentials: Sequence[str], request_approval: Callable[[str], object]
) -> Account:
    api_key, api_secret = credentials
    account = Account(url, "", api_key=api_key, api_secret=api_secret)
    if not isinstance(token := _call_api(account, "auth.getToken").get("token"), str):
        raise ScrobbleError(f"{url} returned no request token")
    is_default = url == PROVIDERS["lastfm"].default_url
    page_url = APPROVAL_URL if is_default else urljoin(url, "/api/auth/")
    request_approval(f"{page_url}?{urlencode({'api_key': api_key, 'token': token})}")
    deadline = time.monotonic() + APPROVAL_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        try:
            body = _call_api(account, "auth.getSession", token=token)
        except AuthorisationError, ListenRejectedError:
            raise
        except ScrobbleError:
            time.sleep(APPROVAL_POLL_SECONDS)
            continue
        match body:
            case {"session": {"key": str(key), "name": name}}:
                return replace(account, token=key, user_name=format_server_message(name, ()))
        raise ScrobbleError(f"{url} returned no session")
    raise ScrobbleError(f"access was not approved within {APPROVAL_TIMEOUT_SECONDS} seconds")


def submit_listen(account: Account, listen: Listen) -> None:
    fields = _build_fields(listen) | {"timestamp": str(listen.started_at)}
    indexed_fields = {f"{name}[0]": value for name, value in fields.items()}
    match _call_api(account, "track.scrobble", sk=account.token, **indexed_fields):
        case {"scrobbles": {"scrobble": {"ignoredMessage": {"code": code}}}}:
            if str(code) == DAILY_LIMIT_CODE:
                raise ScrobbleError("the daily limit is reached", DAILY_LIMIT_DELAY_SECONDS)
            if str(code) != "0":
                raise ListenRejectedError(IGNORED_REASONS.get(str(code), "the listen is ignored"))
        case {"scrobbles": _}:
            pass
        case _:
            raise ScrobbleError("the response does not confirm the listen")


def submit_now_playing(account: Account, listen: Listen) -> None:
    _call_api(account, "track.updateNowPlaying", sk=account.token, **_build_fields(listen))


def _build_fields(listen: Listen) -> dict[str, str]:
    fields = {
        "artist": listen.artist,
        "track": listen.title,
        "album": listen.album,
        "albumArtist": listen.album_artist,
        "trackNumber": listen.track_number,
        "duration": listen.duration_seconds,
    }
    return {name: str(value) for name, value in fields.items() if value}


def _call_api(account: Account, method: str, **arguments: str) -> dict[str, Any]:
    fields = arguments | {"method": method, "api_key": account.api_key}
    signed_text = "".join(name + fields[name] for name in sorted(fields)) + account.api_secret
    signature = hashlib.md5(signed_text.encode(), usedforsecurity=False).hexdigest()
    status, _, body = send_request(
        account.url,
        {"Content-Type": "application/x-www-form-urlencoded"},
        urlencode(fields | {"api_sig": signature, "format": "json"}).encode(),
    )
    # The body decides, whatever the status.
    if body and "error" not in body:
        return body
    if not isinstance(code := body.get("error"), int):
        raise ScrobbleError(f"HTTP {status}: not an API response")
    secrets = account.token, account.api_key, account.api_secret
    message = f"error {code}: {format_server_message(body.get('message', ''), secrets)}"
    if code in TEMPORARY_CODES:
        raise ScrobbleError(message)
    raise (AuthorisationError if code in AUTHORISATION_CODES else ListenRejectedError)(message)
