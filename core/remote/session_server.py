"""The daemon's attached screens, and the rule for when it exits with them."""

import asyncio
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from oddly.core.api import Attach, ErrorReported, Event, QuitRequested
from oddly.core.client import VERSION_MISMATCH_MESSAGE
from oddly.core.errors import OddlyError
from oddly.core.event_bus import subscribe_on_loop
from oddly.core.remote.messages import get_build_id
from oddly.core.remote.session import Session
from oddly.core.services.container import Services
from oddly.core.text import sanitise_text

MAX_UNSEEN_ERRORS = 5
FIRST_FRAME_TIMEOUT_SECONDS = 2.0


class SessionServer:
    """A daemon that `is_on_demand` was started by a screen, and exits when its last one closes.

    After a "detach" it keeps running, until a screen leaves with "quit".
    """

    def __init__(self, services: Services, is_on_demand: bool) -> None:
        self._services, self._is_on_demand = services, is_on_demand
        self._is_detached = self._is_exiting = False
        self._has_drawn = asyncio.Event()
        self._sessions: set[Session] = set()
        self._unseen_errors: deque[Event] = deque(maxlen=MAX_UNSEEN_ERRORS)
        self._build_id = get_build_id()  # Read now, since an upgrade may replace the source.

    @contextmanager
    def forward_events(self) -> Iterator[None]:
        """On leaving the block, tell the screens that the daemon is exiting."""
        with subscribe_on_loop(self._services.events, Event, self._forward_event):
            yield
        self._is_exiting = True
        for session in self._sessions:
            session.forward_event(QuitRequested())
            session.write_update()

    async def wait_for_first_frame(self) -> None:
        """Wait until the screen that started this daemon, if any, has drawn itself."""
        if self._is_on_demand:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_drawn.wait(), FIRST_FRAME_TIMEOUT_SECONDS)

    async def serve_screen(
        self, request: Attach, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        if request.build_id != self._build_id:
            raise OddlyError(VERSION_MISMATCH_MESSAGE)
        if self._is_exiting:
            return  # The screen retries, and starts another daemon.
        session = Session(self._services, writer)
        self._sessions.add(session)
        while self._unseen_errors:
            session.forward_event(self._unseen_errors.popleft())
        try:
            mode = await session.serve(reader, self._has_drawn)
        finally:
            self._sessions.remove(session)
        if mode == "quit":
            self._services.playback.pause()
        if mode != "close":
            self._is_detached = mode == "detach"
        if self.exit_if_unused():
            await asyncio.Future()  # The screen waits for the connection to close, after the save.

    def exit_if_unused(self) -> bool:
        if self._is_on_demand and not (self._sessions or self._is_detached):
            self._is_exiting = True
            self._services.events.publish(QuitRequested())
        return self._is_exiting

    def _forward_event(self, event: Event) -> None:
        if isinstance(event, ErrorReported):
            event = ErrorReported(sanitise_text(event.message))
            if not self._sessions:
                self._unseen_errors.append(event)
        for session in self._sessions:
            session.forward_event(event)
