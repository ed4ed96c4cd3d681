"""Listens on the address in `[mpd] listen`, and serves each connection."""

import asyncio
import logging
from contextlib import closing
from pathlib import Path

from oddly.core.adapters.mpd import idle_tracker
from oddly.core.adapters.mpd.connection import MAX_LINE_BYTES, Connection
from oddly.core.adapters.mpd.server_state import ServerState
from oddly.core.adapters.mpd.session import Session
from oddly.core.errors import OddlyError
from oddly.core.event_bus import subscribe_on_loop
from oddly.core.services.container import Services
from oddly.core.store.listen_address import parse_listen_address

MAX_CONNECTION_COUNT = 100

log = logging.getLogger(__name__)


class MpdServer:
    """Create it on the event loop."""

    def __init__(self, services: Services) -> None:
        self._services, self._state = services, ServerState(services)
        self._connection_count = 0

    async def serve(self) -> None:
        """Listen until cancelled. Raises OddlyError or OSError if the address is unusable."""
        events, state = self._services.events, self._state
        with (
            closing(self._services.positional_queue),
            subscribe_on_loop(events, state.EVENT_TYPES, state.handle_event),
            subscribe_on_loop(events, idle_tracker.EVENT_TYPES, state.idle_tracker.handle_event),
            closing(await self._start_listening()) as server,
        ):
            try:
                await asyncio.Future()
            finally:
                server.abort_clients()

    async def _start_listening(self) -> asyncio.Server:
        settings = self._services.settings.mpd
        address = parse_listen_address(settings.listen, has_password=bool(settings.password))
        if not isinstance(address, Path):
            # Without keep-alive, a phone that leaves the network in `idle` keeps its connection.
            return await asyncio.start_server(
                self._serve_streams, *address, limit=MAX_LINE_BYTES, keep_alive=True
            )
        await _require_unused_socket(address)
        address.parent.mkdir(0o700, parents=True, exist_ok=True)
        server = await asyncio.start_unix_server(
            self._serve_streams, address, limit=MAX_LINE_BYTES, start_serving=False
        )
        address.chmod(0o600)
        await server.start_serving()
        return server

    async def _serve_streams(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._connection_count += 1
        try:
            if self._connection_count <= MAX_CONNECTION_COUNT:
                await Connection(Session(self._state), reader, writer).serve_requests()
            else:
                log.info("refused an MPD client: the limit is %d", MAX_CONNECTION_COUNT)
        finally:
            self._connection_count -= 1
            writer.transport.abort()  # `close` would wait for a stalled client to read.


async def _require_unused_socket(path: Path) -> None:
    """asyncio replaces an existing socket, even one on which another server is listening."""
    try:
        _, writer = await asyncio.open_unix_connection(path)
    except OSError:
        return
    writer.close()
    raise OddlyError(f"another server is listening on {path}")
