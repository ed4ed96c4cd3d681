"""Keeps a screen attached to a daemon, and restarts the daemon if it dies."""

import logging
import math
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from oddly.core.api import ErrorReported, QueueChanged, QuitRequested, StoreEvent
from oddly.core.errors import OddlyError
from oddly.core.event_bus import EventBus
from oddly.core.remote.connection import DaemonConnection
from oddly.core.remote.messages import (
    FirstFrameDrawn,
    Leave,
    LeaveMode,
    PollStores,
    ScreenMessage,
    SetTaste,
    Update,
)
from oddly.core.remote.mirror import StateMirror
from oddly.core.services.similarity import SimilarityService
from oddly.core.services.store_monitor import StoreMonitor

# A daemon that is exiting holds its lock until it has saved, so an attempt may have to be repeated.
ATTACH_TIMEOUT_SECONDS = 10.0
RETRY_INTERVAL_SECONDS = 0.2
LEAVE_TIMEOUT_SECONDS = 10.0
# After a second crash within this time the music stays paused, since its track may be the cause.
CRASH_LOOP_SECONDS = 60.0

log = logging.getLogger(__name__)


class DaemonLink:
    """Call `attach`, then `start`, and finally `leave`.

    `connect()` returns a socket to a daemon, which it may have started. The daemon's events are
    published on `events`, each after the state that it refers to has reached `mirror`.
    """

    def __init__(
        self,
        connect: Callable[[], socket.socket],
        mirror: StateMirror,
        monitor: StoreMonitor,
        similarity: SimilarityService,
        events: EventBus,
        log_path: Path,
    ) -> None:
        self._connect, self._mirror, self._monitor = connect, mirror, monitor
        self._similarity, self._events, self._log_path = similarity, events, log_path
        self._connection: DaemonConnection
        self._first_update: Update
        self._sent_taste_name: str | None = None
        self._is_closing = threading.Event()
        self._should_resume = False
        self._thread = threading.Thread(target=self._run_loop, name="daemon link", daemon=True)

    def attach(self, first_socket: socket.socket | None = None) -> None:
        """Block until `mirror` has the daemon's state. Raises OddlyError if that fails."""
        deadline = time.monotonic() + ATTACH_TIMEOUT_SECONDS
        while True:
            connection, first_socket = DaemonConnection(first_socket or self._connect()), None
            try:
                self._first_update = connection.shake_hands()
                break
            except (OSError, OddlyError) as error:
                connection.close()
                if isinstance(error, OddlyError):
                    raise
            if time.monotonic() > deadline or self._is_closing.wait(RETRY_INTERVAL_SECONDS):
                raise OddlyError(f"the player's daemon does not respond: see {self._log_path}")
        self._mirror.apply_update(self._first_update, is_first=True)
        self._connection = connection
        self._send_taste_name()

    def start(self) -> None:
        self._events.subscribe(StoreEvent, self._announce_store_change)
        self._thread.start()

    def announce_first_frame(self) -> None:
        self._send_if_connected(FirstFrameDrawn())

    def call_method(self, service: str, method: str, arguments: dict[str, msgspec.Raw]) -> object:
        """Raises OddlyError if the service refuses, and OSError if the daemon is unreachable."""
        reply = self._connection.call_method(service, method, arguments)
        if reply.error:
            raise OddlyError(reply.error)
        return reply.result

    def leave(self, mode: LeaveMode) -> None:
        """If the daemon exits as a result, wait until it has saved its state."""
        self._is_closing.set()
        self._send_if_connected(Leave(mode))
        if self._thread.is_alive():
            self._thread.join(LEAVE_TIMEOUT_SECONDS)
        self._connection.interrupt()

    def _send_if_connected(self, message: ScreenMessage) -> None:
        with suppress(OSError):
            self._connection.send_message(message)

    def _send_taste_name(self) -> None:
        self._sent_taste_name = self._similarity.taste_name
        self._send_if_connected(SetTaste(self._sent_taste_name))

    def _announce_store_change(self, _: StoreEvent) -> None:
        if self._similarity.taste_name != self._sent_taste_name:
            self._send_taste_name()
        self._send_if_connected(PollStores())

    def _run_loop(self) -> None:
        last_crash_time = -math.inf
        while True:
            self._receive_updates()
            if self._is_closing.is_set():
                return
            is_crash_loop = time.monotonic() - last_crash_time < CRASH_LOOP_SECONDS
            self._should_resume = self._mirror.get_status().state == "playing" and not is_crash_loop
            last_crash_time = time.monotonic()
            self._events.report_error("The player's daemon stopped unexpectedly. Restarting it.")
            try:
                self.attach()
            except (OddlyError, OSError) as error:
                self._events.publish(ErrorReported(f"Could not restart it: {error}"))
                return
            self.announce_first_frame()
            self._events.publish(QueueChanged(self._mirror.queue.version))

    def _receive_updates(self) -> None:
        connection, update = self._connection, self._first_update
        try:
            while True:
                self._dispatch_update(update)
                update = connection.read_update()
                self._mirror.apply_update(update, is_first=False)
        except OSError:
            log.debug("the connection to the daemon closed", exc_info=True)
        finally:
            connection.close()

    def _dispatch_update(self, update: Update) -> None:
        self._connection.complete_calls(update.replies)
        for event in update.events:
            if isinstance(event, StoreEvent):
                self._monitor.request_poll()  # Published here once this process has reloaded.
                continue
            if isinstance(event, QuitRequested):
                self._is_closing.set()
            self._events.publish(event)
        if self._should_resume and self._mirror.queue.current:  # The queue has been restored.
            self._should_resume = False
            self._connection.send_call("playback", "resume", {})
