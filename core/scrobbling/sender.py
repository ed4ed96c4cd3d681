"""Sends one service's outbox, in order, on its own thread."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from oddly.core.errors import OddlyError
from oddly.core.scrobbling.protocol import (
    PROVIDERS,
    AuthorisationError,
    ListenRejectedError,
    ScrobbleError,
    load_client,
)
from oddly.core.scrobbling.store import ScrobbleStore
from oddly.core.store.schemas.scrobbling import Account, Listen

MIN_BACKOFF_SECONDS = 5.0
MAX_BACKOFF_SECONDS = 900.0
MAX_DELAY_SECONDS = 86_400.0  # For a delay that a server demands.
LOGIN_POLL_SECONDS = 5.0
# The outbox is rewritten after each batch, and a kill repeats at most one batch. A batch is one
# listen, and one more for each this many that wait, which keeps the writes linear in a backlog.
BACKLOG_PER_EXTRA_LISTEN = 500

log = logging.getLogger(__name__)


class ListenSender:
    """The first call of `wake` starts a daemon thread. `on_error` reports a refused login."""

    def __init__(
        self, service_name: str, store: ScrobbleStore, on_error: Callable[[str], object]
    ) -> None:
        self._service_name, self._store, self._on_error = service_name, store, on_error
        self._label = PROVIDERS[service_name].label
        self._now_playing: Listen | None = None
        self._login_time: float | None = None
        self._retry_time = self._backoff_seconds = 0.0  # `_retry_time` is monotonic.
        self._is_closed = False
        self._has_work = threading.Event()
        self._start_lock = threading.Lock()
        self._thread = threading.Thread(target=self._run_loop, name=service_name, daemon=True)

    def wake(self, now_playing: Listen | None = None) -> None:
        """Send the outbox unless a backoff is running, and then `now_playing`, without retries."""
        self._now_playing = now_playing or self._now_playing
        self._has_work.set()
        with self._start_lock:
            if self._thread.ident is None:
                self._thread.start()

    def close(self, timeout_seconds: float) -> None:
        """Wait up to `timeout_seconds` for the current request. The rest stays in the outbox."""
        self._is_closed = True
        self._has_work.set()
        if self._thread.is_alive():
            self._thread.join(timeout_seconds)

    def _run_loop(self) -> None:
        timeout_seconds: float | None = 0.0
        while not self._is_closed:
            self._has_work.wait(timeout_seconds)
            self._has_work.clear()
            try:
                timeout_seconds = self._send_pending()
            except (OddlyError, OSError) as error:
                log.warning("cannot scrobble to %s: %s", self._label, error)
                timeout_seconds = MAX_BACKOFF_SECONDS

    def _send_pending(self) -> float | None:
        """Return the seconds until the next attempt, or None if nothing is pending."""
        now_playing, self._now_playing = self._now_playing, None
        if not (account := self._store.read_account()):
            return None
        if account.login_time != self._login_time:
            self._login_time = account.login_time
            self._retry_time = self._backoff_seconds = 0.0
        if (remaining_seconds := self._retry_time - time.monotonic()) > 0:
            return min(remaining_seconds, LOGIN_POLL_SECONDS)
        if outbox := self._store.read_listens():
            listens = outbox[: 1 + len(outbox) // BACKLOG_PER_EXTRA_LISTEN]
            self._now_playing = self._now_playing or now_playing
            if (message := self._send_listens(account, listens)) != account.last_error:
                self._store.set_last_error(account, message)
            return 0.0
        if now_playing and not self._is_closed:
            with suppress(ScrobbleError):
                load_client(self._service_name).submit_now_playing(account, now_playing)
        return None

    def _send_listens(self, account: Account, listens: list[Listen]) -> str:
        """Return the last error, or "". Stops at the first listen that must be retried."""
        client, message = load_client(self._service_name), ""
        finished: list[Listen] = []
        for listen in listens:
            if self._is_closed:
                break
            try:
                client.submit_listen(account, listen)
            except ListenRejectedError as error:
                message = f"{listen.artist} – {listen.title} was rejected: {error}"
                log.warning("%s: %s", self._label, message)
            except ScrobbleError as error:
                message = self._schedule_retry(error)
                break
            self._backoff_seconds = 0.0
            finished.append(listen)
        self._store.remove_listens(finished)
        return message

    def _schedule_retry(self, error: ScrobbleError) -> str:
        """Return the message for the account's status."""
        log.info("cannot scrobble to %s: %s", self._label, error)
        if isinstance(error, AuthorisationError):
            self._retry_time = math.inf
            self._on_error(f"Log in to {self._label} again. Your listens are kept. ({error})")
            return f"log in again: {error}"
        doubled_seconds = max(MIN_BACKOFF_SECONDS, 2 * self._backoff_seconds)
        self._backoff_seconds = min(doubled_seconds, MAX_BACKOFF_SECONDS)
        delay_seconds = min(error.delay_seconds, MAX_DELAY_SECONDS) or self._backoff_seconds
        self._retry_time = time.monotonic() + delay_seconds
        return str(error)
