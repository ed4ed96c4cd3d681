"""Delivers the services' events to their subscribers."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from oddly.core.api import ErrorReported, Event
from oddly.core.executor import SerialExecutor


class EventBus:
    """Thread-safe. Every subscriber receives events in publication order.

    Handlers run one at a time on the bus's own thread, so a publisher may hold a lock, and a
    handler may publish or call any service. A handler must not block: it passes slow work to an
    executor. An OddlyError or OSError in a handler is published as `ErrorReported`.
    """

    def __init__(self) -> None:
        self._subscriptions: dict[object, tuple[Any, Callable[[Any], object]]] = {}
        self._lock = threading.Lock()
        self._dispatcher = SerialExecutor("events", self.report_error)

    def subscribe[E: Event](
        self, event_types: type[E] | tuple[type[E], ...], handler: Callable[[E], object]
    ) -> Callable[[], object]:
        """Call `handler` with each later instance of `event_types`. Returns `unsubscribe()`."""
        token = object()
        with self._lock:
            self._subscriptions[token] = event_types, handler
        return partial(self._unsubscribe, token)

    def publish(self, event: Event) -> None:
        """Enqueue `event` for the current subscribers, and return without waiting for them."""
        with self._lock:
            for event_types, handler in self._subscriptions.values():
                if isinstance(event, event_types):
                    self._dispatcher.submit(partial(handler, event))

    def report_error(self, message: str) -> None:
        self.publish(ErrorReported(message))

    def flush(self, timeout_seconds: float) -> None:
        """Wait up to `timeout_seconds` for the events published so far. Not for handlers."""
        self._dispatcher.flush(timeout_seconds)

    def close(self, timeout_seconds: float) -> None:
        """Deliver the pending events within `timeout_seconds`, and discard later ones."""
        self._dispatcher.close(timeout_seconds)

    def _unsubscribe(self, token: object) -> None:
        with self._lock:
            self._subscriptions.pop(token, None)


@contextmanager
def subscribe_on_loop[E: Event](
    events: EventBus, event_types: type[E] | tuple[type[E], ...], handler: Callable[[E], object]
) -> Iterator[None]:
    """Subscribe for the duration of the block, with `handler` called on the running event loop."""
    import asyncio  # Takes 25 ms, which commands without an event loop avoid.

    loop = asyncio.get_running_loop()

    def schedule_handler(event: E) -> None:
        with suppress(RuntimeError):  # The loop closed while the event was pending.
            loop.call_soon_threadsafe(handler, event)

    unsubscribe = events.subscribe(event_types, schedule_handler)
    try:
        yield
    finally:
        unsubscribe()
