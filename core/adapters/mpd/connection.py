"""One client's connection: framing, command lists, `idle`, timeouts and back-pressure."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO

from oddly.core.adapters.mpd.dispatcher import is_quick_line, run_request
from oddly.core.adapters.mpd.idle_tracker import SUBSYSTEMS
from oddly.core.adapters.mpd.session import Session
from oddly.core.adapters.mpd.tokeniser import WHITESPACE
from oddly.core.executor import run_in_daemon_thread

GREETING = b"OK MPD 0.23.5\n"
MAX_LINE_BYTES = 8 << 10
MAX_COMMAND_LIST_BYTES = 2 << 20
# For a request outside `idle`, and for the client to read one chunk of a response.
CLIENT_TIMEOUT_SECONDS = 60.0
# A response is produced in chunks of about this size, each after the last has been sent.
CHUNK_BYTES = 64 << 10
MAX_CHUNK_SECONDS = 0.05  # Then other clients get the worker.
# A longer list runs on a worker, even if each of its commands is quick.
MAX_QUICK_LIST_BYTES = 256

_LIST_SEPARATORS = {b"command_list_begin": "", b"command_list_ok_begin": "list_OK\n"}
_WHITESPACE_BYTES = WHITESPACE.encode()


class _ProtocolViolationError(Exception):
    """The connection is closed without a response."""


class Connection:
    """`reader` must have MAX_LINE_BYTES as its limit."""

    def __init__(
        self, session: Session, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._session, self._reader, self._writer = session, reader, writer
        self._changed_subsystems: set[str] = set()
        self._idle_timeout: asyncio.Timeout | None = None  # Set while waiting in `idle`.

    async def serve_requests(self) -> None:
        """Return when the client leaves, times out or violates the protocol."""
        tracker = self._session.server.idle_tracker
        tracker.notify_listeners()  # Changes from before this connection are not its events.
        tracker.listeners.add(self._record_changes)
        self._writer.transport.set_write_buffer_limits(0)  # `drain` then waits for every byte.
        try:
            with suppress(_ProtocolViolationError, OSError, EOFError, asyncio.LimitOverrunError):
                self._writer.write(GREETING)
                while not self._session.is_closing:
                    await self._serve_request()
                    await asyncio.sleep(0)  # Pipelined requests would otherwise never yield.
        finally:
            tracker.listeners.remove(self._record_changes)

    async def _serve_request(self) -> None:
        line = await self._read_request_line()
        if line == b"noidle":
            self._end_idle()
        elif self._session.awaited_subsystems is not None:
            raise _ProtocolViolationError
        elif line in _LIST_SEPARATORS:
            body = await self._read_command_list()
            is_quick = len(body) <= MAX_QUICK_LIST_BYTES and all(map(is_quick_line, BytesIO(body)))
            await self._send_response(BytesIO(body), _LIST_SEPARATORS[line], is_quick)
        else:
            await self._send_response([line], "", is_quick_line(line))

    async def _read_request_line(self) -> bytes:
        is_idle = self._session.awaited_subsystems is not None
        async with asyncio.timeout(None if is_idle else CLIENT_TIMEOUT_SECONDS) as timeout:
            try:
                if is_idle:
                    self._idle_timeout = timeout
                    self._session.server.idle_tracker.notify_listeners()
                    self._record_changes(set())
                return await self._read_line()
            finally:
                self._idle_timeout = None

    async def _read_line(self) -> bytes:
        """A web page can POST commands to a loopback port, after a line such as "POST /"."""
        line = await self._reader.readuntil(b"\n")
        if not line[:1].islower():
            raise _ProtocolViolationError
        return line.rstrip(_WHITESPACE_BYTES)

    async def _read_command_list(self) -> bytes:
        max_bytes = MAX_COMMAND_LIST_BYTES if self._session.is_authorised else MAX_LINE_BYTES
        body, line_count = bytearray(), 0
        async with asyncio.timeout(CLIENT_TIMEOUT_SECONDS):
            while (line := await self._read_line()) != b"command_list_end":
                body += line + b"\n"
                if len(body) > max_bytes:
                    raise _ProtocolViolationError
                if (line_count := line_count + 1) % 1000 == 0:
                    await asyncio.sleep(0)
        return bytes(body)

    async def _send_response(self, lines: Iterable[bytes], separator: str, is_quick: bool) -> None:
        read_chunk = partial(_read_chunk, run_request(self._session, lines, separator))
        is_complete = False
        while not is_complete:
            if is_quick:
                chunk, is_complete = read_chunk()
            else:
                async with self._session.server.worker_slots:
                    chunk, is_complete = await run_in_daemon_thread(read_chunk)
            self._writer.write(chunk)
            async with asyncio.timeout(CLIENT_TIMEOUT_SECONDS):
                await self._writer.drain()

    def _record_changes(self, subsystems: set[str]) -> None:
        self._changed_subsystems |= subsystems
        timeout, awaited = self._idle_timeout, self._session.awaited_subsystems
        if timeout and awaited and awaited & self._changed_subsystems:
            self._end_idle()
            timeout.reschedule(asyncio.get_running_loop().time() + CLIENT_TIMEOUT_SECONDS)

    def _end_idle(self) -> None:
        """Outside `idle` there is no response: `noidle` may have crossed the last one."""
        if (awaited := self._session.awaited_subsystems) is not None:
            reported = awaited & self._changed_subsystems
            self._changed_subsystems -= reported
            self._session.awaited_subsystems = None
            lines = [f"changed: {name}\n" for name in SUBSYSTEMS if name in reported]
            self._writer.write("".join([*lines, "OK\n"]).encode())


def _read_chunk(pieces: Iterator[str | bytes]) -> tuple[bytearray, bool]:
    """Return the next chunk of a response, and whether it is the last."""
    chunk, deadline = bytearray(), time.monotonic() + MAX_CHUNK_SECONDS
    for piece in pieces:
        chunk += piece.encode(errors="replace") if isinstance(piece, str) else piece
        if len(chunk) >= CHUNK_BYTES or time.monotonic() > deadline:
            return chunk, False
    return chunk, True
