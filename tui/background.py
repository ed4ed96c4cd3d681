"""Runs slow reads and all disk writes off the UI thread, and delivers their results on it.

A write waits for its file's lock, which another process may hold for a minute.
"""

import asyncio
import logging
import math
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any, cast

from textual.app import App
from textual.dom import DOMNode

from oddly.core.errors import OddlyError, format_error
from oddly.core.executor import run_in_daemon_thread
from oddly.core.text import sanitise_text
from oddly.tui.notifications import notify_errors

# A write that takes longer is assumed to be blocked on a lock.
SLOW_WRITE_SECONDS = 0.5

log = logging.getLogger(__name__)


class WriteQueue:
    """Runs jobs on one thread, in submission order. Call its methods on the UI thread."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(max_workers=1, thread_name_prefix="writes")
        # For each job whose result is undelivered: the monotonic time until which it delays keys.
        self._pending: dict[Future[Any], float] = {}

    @property
    def is_idle(self) -> bool:
        return not self._pending

    @property
    def is_delaying_keys(self) -> bool:
        """Whether the next key should wait. Only the oldest job counts, so delays do not add up."""
        deadlines = [deadline for deadline in self._pending.values() if deadline > -math.inf]
        return bool(deadlines) and time.monotonic() < deadlines[0]

    def submit[Result](self, job: Callable[[], Result], delays_keys: bool) -> Future[Result]:
        future = self._executor.submit(job)
        self._pending[future] = time.monotonic() + SLOW_WRITE_SECONDS if delays_keys else -math.inf
        return future

    def mark_delivered(self, future: Future[Any]) -> None:
        del self._pending[future]

    def close(self) -> None:
        """Finish every pending job, and report failures on stderr: the screen has closed."""
        if wait(self._pending, SLOW_WRITE_SECONDS).not_done:
            print("oddly: waiting to save your last changes…", file=sys.__stderr__)
        self._executor.shutdown()
        for error in filter(None, map(Future.exception, self._pending)):
            log.info("a write failed during shutdown", exc_info=error)
            print(f"oddly: not saved: {sanitise_text(str(error))}", file=sys.__stderr__)


class BackgroundJobApp(App[None]):
    """An app with a `write_queue`, which the subclass must close on shutdown."""

    def __init__(self) -> None:
        super().__init__()
        self.write_queue = WriteQueue()


def run_write[Result](
    node: DOMNode,
    job: Callable[[], Result],
    on_success: Callable[[Result], object] | None = None,
    on_error: Callable[[str], object] | None = None,
    *,
    delays_keys: bool = False,
) -> None:
    """Run `job` after all earlier writes. It completes even if `node` or the app closes.

    The callbacks are as for `run_in_background`. Set `delays_keys` if the next key may act on
    the result, as with two edits of one playlist: it then waits up to SLOW_WRITE_SECONDS.
    """
    app = cast(BackgroundJobApp, node.app)

    def deliver(future: Future[Result]) -> None:
        app.write_queue.mark_delivered(future)
        _deliver_result(app, node, future, on_success, on_error)

    app.write_queue.submit(job, delays_keys).add_done_callback(partial(app.call_later, deliver))


def run_in_background[Result](
    node: DOMNode,
    job: Callable[[], Result],
    on_success: Callable[[Result], object],
    on_error: Callable[[str], object] | None = None,
    *,
    is_optional: bool = False,
) -> None:
    """Run the read-only `job` on a daemon thread, so that a hung drive cannot delay quitting.

    The callbacks run on the UI thread, and only while `node` is mounted. `on_error` receives
    the message of an OddlyError or OSError, which is otherwise shown as a toast. Any other
    exception crashes the app, unless the job `is_optional`, such as decoding a cover.
    """
    app = node.app

    def deliver(task: asyncio.Task[Result]) -> None:
        error = task.exception()
        if is_optional and error and not isinstance(error, OddlyError | OSError):
            log.info("an optional background job failed", exc_info=error)
        else:
            _deliver_result(app, node, task, on_success, on_error)

    asyncio.create_task(run_in_daemon_thread(job)).add_done_callback(
        partial(app.call_later, deliver)
    )


def prefetch(node: DOMNode, job: Callable[[], object]) -> None:
    """After the next repaint, run `job`, which fills a cache. Its real caller reports errors."""
    node.call_after_refresh(run_in_background, node, job, lambda _: None, lambda _: None)


def _deliver_result[Result](
    app: App[Any],
    node: DOMNode,
    future: Future[Result] | asyncio.Task[Result],
    on_success: Callable[[Result], object] | None,
    on_error: Callable[[str], object] | None,
) -> None:
    with notify_errors(app):
        error = future.exception()
        if on_error and node.is_running and isinstance(error, OddlyError | OSError):
            on_error(format_error(error))
            return
        result = future.result()
        if on_success and node.is_running:
            on_success(result)
