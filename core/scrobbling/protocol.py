"""What the scrobbling services have in common. This module imports no HTTP code."""

import importlib
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, cast

from oddly.core.errors import OddlyError
from oddly.core.store.schemas.scrobbling import Account, Listen

MAX_REQUIRED_SECONDS = 240


class Provider(NamedTuple):
    """A service. `credential_names` are what logging in asks for, in order."""

    label: str
    default_url: str
    credential_names: tuple[str, ...]
    help_text: str
    min_duration_seconds: float = 0.0

    def is_listen_complete(self, duration_seconds: float, listened_seconds: float) -> bool:
        """Half the track or 4 minutes must be heard. A `duration_seconds` of 0 is unknown."""
        if not duration_seconds:
            return listened_seconds >= MAX_REQUIRED_SECONDS
        required_seconds = min(duration_seconds / 2, MAX_REQUIRED_SECONDS)
        return duration_seconds > self.min_duration_seconds and listened_seconds >= required_seconds


# By the name of the module that implements `Client`.
PROVIDERS = {
    "listenbrainz": Provider(
        "ListenBrainz",
        "https://api.listenbrainz.org",
        ("user token",),
        "Your token is at https://listenbrainz.org/settings/",
    ),
    "lastfm": Provider(
        "Last.fm",
        "https://ws.audioscrobbler.com/2.0/",
        ("API key", "shared secret"),
        "Create an API account at https://www.last.fm/api/account/create",
        min_duration_seconds=30,
    ),
}


class ScrobbleError(OddlyError):
    """A request failed. Unless it is a subclass, it can be repeated after `delay_seconds`."""

    def __init__(self, message: str, delay_seconds: float = 0.0) -> None:
        super().__init__(message)
        self.delay_seconds = delay_seconds


class ListenRejectedError(ScrobbleError):
    """The service will never accept this request."""


class AuthorisationError(ScrobbleError):
    """The service accepts no request with these credentials."""


class Client(Protocol):
    """Each function blocks on the network, and raises ScrobbleError."""

    def log_in(
        self, url: str, credentials: Sequence[str], request_approval: Callable[[str], object]
    ) -> Account:
        """`request_approval` receives the URL of a page that the user must open, if any."""

    def submit_listen(self, account: Account, listen: Listen) -> None: ...

    def submit_now_playing(self, account: Account, listen: Listen) -> None: ...


def load_client(service_name: str) -> Client:
    return cast(Client, importlib.import_module(f"oddly.core.scrobbling.{service_name}"))
