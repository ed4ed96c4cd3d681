"""The server side of the control socket. A connection's first JSON line is its request."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from socket import socket

import msgspec

from oddly.core.adapters.request_handler import RequestHandler
from oddly.core.api import (
    AnyRequest,
    Attach,
    FollowStatus,
    PlaybackEvent,
    Response,
    RunAction,
    StoreEvent,
)
from oddly.core.client import MAX_REQUEST_BYTES, REQUEST_TOO_LARGE_MESSAGE
from oddly.core.errors import OddlyError, format_error
from oddly.core.event_bus import EventBus, subscribe_on_loop
from oddly.core.executor import run_in_daemon_thread
from oddly.core.text import sanitise_text

type ScreenHandler = Callable[[Attach, asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]
type FirstMessage = AnyRequest | Attach | FollowStatus

_DECODER: msgspec.json.Decoder[FirstMessage] = msgspec.json.Decoder(FirstMessage)


class RpcServer:
    """An `Attach` request hands its connection over to `serve_screen`."""

    def __init__(
        self, handler: RequestHandler, serve_screen: ScreenHandler, events: EventBus
    ) -> None:
        self._handler, self._serve_screen, self._events = handler, serve_screen, events

    async def serve_path(self, path: Path) -> None:
        """Listen until cancelled. The caller must hold the data directory's lock."""
        server = await asyncio.start_unix_server(self._serve_streams, path, limit=MAX_REQUEST_BYTES)
        with closing(server):  # Also removes the socket's file.
            path.chmod(0o600)
            await asyncio.Future()

    async def serve_connection(self, connection: socket) -> None:
        streams = await asyncio.open_unix_connection(sock=connection, limit=MAX_REQUEST_BYTES)
        await self._serve_streams(*streams)

    async def _serve_streams(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        with closing(writer), suppress(ConnectionError):
            try:
                match await _read_request(reader):
                    case Attach() as request:
                        await self._serve_screen(request, reader, writer)
                    case FollowStatus():
                        await self._stream_status(reader, writer)
                    case request:
                        handle = partial(self._handler.handle_request, request)
                        await _write_response(writer, await run_in_daemon_thread(handle))
            except (OddlyError, OSError) as error:
                await _write_response(writer, Response(error=sanitise_text(format_error(error))))

    async def _stream_status(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        """Respond at each change, and at each full second of a playing track, until the end."""
        wakeup = asyncio.Event()
        disconnection = asyncio.create_task(reader.read(1))
        disconnection.add_done_callback(lambda task: task.cancelled() or task.exception())
        disconnection.add_done_callback(lambda _: wakeup.set())
        with subscribe_on_loop(self._events, (PlaybackEvent, StoreEvent), lambda _: wakeup.set()):
            while not disconnection.done():
                wakeup.clear()
                response = self._handler.handle_request(RunAction("status"))
                await _write_response(writer, response)
                delay = response.status.get_next_second_delay() if response.status else None
                with suppress(TimeoutError):
                    await asyncio.wait_for(wakeup.wait(), delay)


async def _write_response(writer: asyncio.StreamWriter, response: Response) -> None:
    writer.write(msgspec.json.encode(response) + b"\n")
    await writer.drain()


async def _read_request(reader: asyncio.StreamReader) -> FirstMessage:
    try:
        line = await reader.readline()
    except ValueError:  # Raised as soon as the stream's limit is exceeded.
        raise OddlyError(REQUEST_TOO_LARGE_MESSAGE) from None
    try:
        return _DECODER.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise OddlyError(f"invalid request: {error}") from None
