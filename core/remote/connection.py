"""A screen's end of one connection to the daemon."""

import itertools
import socket
import struct
import threading
from concurrent.futures import Future
from contextlib import suppress

import msgspec

from oddly.core.api import Attach
from oddly.core.client import VERSION_MISMATCH_MESSAGE, encode_request
from oddly.core.errors import OddlyError
from oddly.core.remote.messages import Call, Reply, ScreenMessage, Update, get_build_id

HANDSHAKE_TIMEOUT_SECONDS = 30
CALL_TIMEOUT_SECONDS = 5

_DECODER = msgspec.json.Decoder(Update)


class DaemonConnection:
    """One thread reads; any thread sends. A closed or stalled connection raises OSError."""

    def __init__(self, connection: socket.socket) -> None:
        self._socket, self._reader = connection, connection.makefile("rb")
        self._send_lock = threading.Lock()
        self._call_ids = itertools.count(1)
        self._pending_calls: dict[int, Future[Reply]] = {}
        self._is_stalled = False
        timeout = struct.pack("ll", CALL_TIMEOUT_SECONDS, 0)  # For sending only.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, timeout)

    def shake_hands(self) -> Update:
        """Return the first update. Raises OddlyError if the daemon is of another version."""
        self._socket.settimeout(HANDSHAKE_TIMEOUT_SECONDS)
        self._socket.sendall(encode_request(Attach(get_build_id())))
        line = self._read_line()
        self._socket.settimeout(None)
        try:
            return _DECODER.decode(line)
        except msgspec.DecodeError:
            raise OddlyError(VERSION_MISMATCH_MESSAGE) from None

    def read_update(self) -> Update:
        update, self._is_stalled = _DECODER.decode(self._read_line()), False
        return update

    def complete_calls(self, replies: list[Reply]) -> None:
        for reply in replies:
            if future := self._pending_calls.pop(reply.call_id, None):
                future.set_result(reply)

    def send_message(self, message: ScreenMessage) -> None:
        line = encode_request(message)
        with self._send_lock:
            self._socket.sendall(line)

    def send_call(self, service: str, method: str, arguments: dict[str, msgspec.Raw]) -> None:
        """Like `call_method`, without waiting for the reply."""
        self.send_message(Call(next(self._call_ids), service, method, arguments))

    def call_method(self, service: str, method: str, arguments: dict[str, msgspec.Raw]) -> Reply:
        """Block until the reply. After a timeout, calls fail at once until the daemon responds."""
        if self._is_stalled:
            raise TimeoutError
        call_id, future = next(self._call_ids), Future[Reply]()
        self._pending_calls[call_id] = future
        try:
            self.send_message(Call(call_id, service, method, arguments))
            return future.result(CALL_TIMEOUT_SECONDS)
        except TimeoutError:
            self._is_stalled = True
            raise
        finally:
            self._pending_calls.pop(call_id, None)

    def interrupt(self) -> None:
        """Make the reading thread see the end of the connection."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        """Call on the reading thread."""
        self._reader.close()
        self._socket.close()
        for call_id in list(self._pending_calls):
            if future := self._pending_calls.pop(call_id, None):
                future.set_exception(ConnectionResetError())

    def _read_line(self) -> bytes:
        if not (line := self._reader.readline()).endswith(b"\n"):
            raise ConnectionResetError
        return line
