"""The daemon's end of one attached screen's connection."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from functools import partial

import msgspec

from oddly.core.api import Event
from oddly.core.executor import run_in_daemon_thread
from oddly.core.playback.play_queue import PlayQueue
from oddly.core.remote.dispatcher import execute_call
from oddly.core.remote.interface import SERVICE_CLASSES, list_copied_properties
from oddly.core.remote.messages import (
    Call,
    FirstFrameDrawn,
    Leave,
    LeaveMode,
    PollStores,
    Reply,
    ScreenMessage,
    SetTaste,
    Update,
)
from oddly.core.remote.queue_codec import encode_queue
from oddly.core.services.container import Services

# A screen that does not read loses its oldest events. Its next update still has the whole state.
MAX_PENDING_EVENTS = 256
# Screens extrapolate a track's position between updates, but not an excerpt's.
PLAYING_UPDATE_SECONDS = 2.5
EXCERPT_UPDATE_SECONDS = 0.05

_DECODER: msgspec.json.Decoder[ScreenMessage] = msgspec.json.Decoder(ScreenMessage)


class Session:
    """Runs on the daemon's event loop. At most one update is buffered for the screen."""

    def __init__(self, services: Services, writer: asyncio.StreamWriter) -> None:
        self._services, self._writer = services, writer
        self._events: deque[Event] = deque(maxlen=MAX_PENDING_EVENTS)
        self._replies: list[Reply] = []
        self._sent_queue = PlayQueue()
        self._wakeup = asyncio.Event()
        self._has_excerpt = False

    def forward_event(self, event: Event) -> None:
        self._events.append(event)
        self._wakeup.set()

    async def serve(self, reader: asyncio.StreamReader, has_drawn: asyncio.Event) -> LeaveMode:
        """Serve until the screen leaves. A disconnection or an invalid message is a "close"."""
        sender = asyncio.create_task(self._send_updates())
        try:
            while True:
                match _DECODER.decode(await reader.readline()):
                    case Leave(mode):
                        return mode
                    case Call() as call:
                        await self._execute_call(call)
                    case FirstFrameDrawn():
                        has_drawn.set()
                    case PollStores():
                        self._services.store_monitor.request_poll()
                    case SetTaste(name):
                        self._services.similarity.taste_name = name
                        self._services.store_monitor.request_poll()
        except OSError, ValueError, RecursionError:
            return "close"
        finally:
            sender.cancel()
            if self._has_excerpt:
                self._services.playback.stop_excerpt()

    def write_update(self) -> Update:
        services, splice = self._services, None
        status, queue = services.playback.get_status(), services.queue.snapshot
        timestamp = time.monotonic()
        if queue is not self._sent_queue:
            splice = encode_queue(self._sent_queue, queue, lambda: services.library.snapshot)
        properties = {
            name: {
                key: getattr(getattr(services, name), key) for key in list_copied_properties(name)
            }
            for name in SERVICE_CLASSES
        }
        excerpt = services.playback.get_excerpt_progress()
        update = Update(
            timestamp, status, properties, excerpt, splice, list(self._events), self._replies
        )
        self._sent_queue, self._replies = queue, []
        self._events.clear()
        self._writer.write(msgspec.json.encode(update) + b"\n")
        return update

    async def _execute_call(self, call: Call) -> None:
        if call.method in ("play_excerpt", "stop_excerpt"):
            self._has_excerpt = call.method == "play_excerpt"
        reply = await run_in_daemon_thread(partial(execute_call, self._services, call))
        self._replies.append(reply)
        self._wakeup.set()
        await self._writer.drain()  # A screen that calls without reading is no longer served.

    async def _send_updates(self) -> None:
        with suppress(ConnectionError):
            while True:
                self._wakeup.clear()
                update = self.write_update()
                await self._writer.drain()
                interval = PLAYING_UPDATE_SECONDS if update.status.state == "playing" else None
                with suppress(TimeoutError):
                    async with asyncio.timeout(
                        EXCERPT_UPDATE_SECONDS if update.excerpt else interval
                    ):
                        await self._wakeup.wait()
