"""Logging in to and out of the scrobbling services."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from oddly.core.errors import OddlyError
from oddly.core.scrobbling.protocol import PROVIDERS, load_client
from oddly.core.scrobbling.store import ScrobbleStore
from oddly.core.store.atomic import StoreError
from oddly.core.text import format_count

# Without a user name, a query or a fragment, which could hold a credential.
_SERVER_URL = re.compile(
    r"https?://([\w.-]+|\[[0-9a-f:]+\])(:[0-5]?\d{1,4}|:6[0-5]\d{3})?(/[\w.~%+/-]*)?", re.ASCII
)
_CREDENTIAL = re.compile(r"[!-~]{1,512}")


class ScrobbleStatus(NamedTuple):
    service_name: str
    is_logged_in: bool = False
    user_name: str = ""
    url: str = ""
    pending_count: int = 0
    last_error: str = ""

    def format_summary(self) -> str:
        state = "not logged in"
        if self.is_logged_in:
            pending = format_count(self.pending_count, "listen")
            state = f"{self.user_name or 'logged in'} at {self.url}, {pending} waiting"
        error = f" ({self.last_error})" if self.last_error else ""
        return f"{PROVIDERS[self.service_name].label}: {state}{error}"


class ScrobbleAccountService:
    """`stores` is by service name. A running daemon notices changes by the next track."""

    def __init__(self, stores: Mapping[str, ScrobbleStore]) -> None:
        self._stores = stores

    def log_in(
        self,
        service_name: str,
        credentials: Sequence[str],
        url: str | None,
        request_approval: Callable[[str], object],
    ) -> ScrobbleStatus:
        """Verify the provider's `credentials` with the server, and save them. The outbox is kept.

        Blocks until the user has visited the page whose URL `request_approval` receives.
        """
        provider = PROVIDERS[service_name]
        url = provider.default_url if url is None else url
        if not _SERVER_URL.fullmatch(url):
            raise OddlyError("the server's URL must have the form http[s]://HOST[:PORT][/PATH]")
        for name, value in zip(provider.credential_names, credentials, strict=True):
            if not _CREDENTIAL.fullmatch(value):
                raise OddlyError(f"the {name} must be 1 to 512 ASCII characters, without spaces")
        account = load_client(service_name).log_in(url, credentials, request_approval)
        self._stores[service_name].save_account(replace(account, login_time=time.time()))
        return self._get_status(service_name)

    def log_out(self, service_name: str) -> str:
        """Delete the credentials and the unsent listens, and return a sentence that says so."""
        listen_count = self._stores[service_name].delete_account()
        discarded = f"; discarded {format_count(listen_count, 'unsent listen')}" * bool(
            listen_count
        )
        return f"Logged out of {PROVIDERS[service_name].label}{discarded}"

    def list_statuses(self) -> list[ScrobbleStatus]:
        return [self._get_status(service_name) for service_name in self._stores]

    def _get_status(self, service_name: str) -> ScrobbleStatus:
        store = self._stores[service_name]
        try:
            account = store.read_account()
        except StoreError as error:
            return ScrobbleStatus(service_name, last_error=str(error))
        if not account:
            return ScrobbleStatus(service_name)
        pending_count = len(store.read_listens())
        return ScrobbleStatus(
            service_name, True, account.user_name, account.url, pending_count, account.last_error
        )
