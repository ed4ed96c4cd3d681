"""Serialises typed-ahead keys, so that each sees the effects of the one before.

Textual delivers a key to the widget that has the focus when it arrives. In a burst, "/queen"
would reach the table before the search box had opened, and its "q" would quit.
"""

import asyncio
from collections import deque
from contextlib import suppress

from textual import events
from textual.message_pump import MessagePump

from oddly.tui.background import BackgroundJobApp

# A key triggers an action, the action moves the focus or opens a dialog, and that responds.
DRAIN_ROUND_COUNT = 3
POLL_INTERVAL_SECONDS = 0.005


class OrderedInputApp(BackgroundJobApp):
    def __init__(self) -> None:
        super().__init__()
        self._buffered_keys: deque[events.Key] = deque()
        self._released_key: events.Key | None = None
        self._release_task: asyncio.Task[None] | None = None

    def handle_key_arrival(self) -> None:
        """Called before a key is dispatched or buffered."""

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not (
            event.is_forwarded or event is self._released_key
        ):
            self.handle_key_arrival()
            if self._release_task and not self._release_task.done():
                self._buffered_keys.append(event)
                return
            self._release_task = asyncio.create_task(self._release_keys())
        await super().on_event(event)

    async def _release_keys(self) -> None:
        await self._wait_for_key_effects()
        while self._buffered_keys:
            self._released_key = self._buffered_keys.popleft()
            self.post_message(self._released_key)
            await self._wait_for_key_effects()

    async def _wait_for_key_effects(self) -> None:
        await self._drain_focus_chain()
        while self.write_queue.is_delaying_keys:
            await asyncio.sleep(POLL_INTERVAL_SECONDS)
            await self._drain_focus_chain()

    async def _drain_focus_chain(self) -> None:
        await _drain_messages(self)
        for _ in range(DRAIN_ROUND_COUNT):
            for screen in self.screen_stack[-1:]:
                for node in (screen.focused or screen).ancestors_with_self:
                    await _drain_messages(node)


async def _drain_messages(node: MessagePump) -> None:
    """Return once `node` has handled the messages now in its queue, or has been detached."""
    drained = asyncio.Event()
    is_pending = node.call_later(asyncio.Event.set, drained)  # Textual inspects a bound method.
    while is_pending and not drained.is_set():
        with suppress(TimeoutError):
            async with asyncio.timeout(POLL_INTERVAL_SECONDS):
                await drained.wait()
        is_pending = node.is_attached
