"""Running jobs off the caller's thread.

The threads are daemon threads, unlike those of `concurrent.futures`, so a job that is blocked on an
unresponsive drive cannot delay the exit of the process.
"""

import gc
import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import NoReturn

from oddly.core.errors import OddlyError, format_error

# While another thread computes, each key or request waits this long for the GIL, several times.
GIL_SWITCH_INTERVAL_SECONDS = 0.0005
THREAD_JOIN_TIMEOUT_SECONDS = 0.5

type Job = Callable[[], object]

log = logging.getLogger(__name__)


class SerialExecutor:
    """Runs jobs in submission order on one thread, which the first job starts.

    `on_error` receives the message of a job's OddlyError or OSError. Other exceptions are logged.
    """

    def __init__(self, name: str, on_error: Callable[[str], object]) -> None:
        self._on_error = on_error
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._pending_jobs: set[Job] = set()
        self._is_closed = False
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._run_jobs, name=name, daemon=True)

    def submit(self, job: Job) -> None:
        """Enqueue `job`, unless an equal job is still pending or the executor is closed."""
        with self._lock:
            if self._is_closed or job in self._pending_jobs:
                return
            self._pending_jobs.add(job)
            self._jobs.put(job)
            if self._thread.ident is None:
                self._thread.start()

    def flush(self, timeout_seconds: float) -> None:
        """Wait up to `timeout_seconds` for the jobs submitted so far."""
        if self._thread.is_alive():
            is_flushed = threading.Event()
            self.submit(is_flushed.set)
            is_flushed.wait(timeout_seconds)

    def close(self, timeout_seconds: float) -> None:
        """Refuse further jobs, and wait up to `timeout_seconds` for the pending ones."""
        with self._lock:
            self._is_closed = True
            self._jobs.put(None)
        if self._thread.is_alive():
            self._thread.join(timeout_seconds)

    def _run_jobs(self) -> None:
        while job := self._jobs.get():
            with self._lock:
                self._pending_jobs.discard(job)
            try:
                job()
            except (OddlyError, OSError) as error:
                self._on_error(format_error(error))
            except Exception:  # A bug in one job must not cancel the jobs after it.
                log.exception("a job of the %s executor failed", self._thread.name)


def exit_process(status: int) -> NoReturn:
    """Exit normally if all other threads end in time. Call after everything has been saved."""
    deadline = time.monotonic() + THREAD_JOIN_TIMEOUT_SECONDS
    while threading.active_count() > 1 and time.monotonic() < deadline:
        time.sleep(0.002)  # A thread that C code started cannot be joined.
    if threading.active_count() == 1:
        gc.freeze()  # The system frees a large library far sooner than the collector.
        sys.exit(status)
    # A thread is computing, or is blocked on a drive. A normal exit would free OpenBLAS's memory
    # while that thread may use it, which crashes the process.
    logging.shutdown()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


async def run_in_daemon_thread[Result](job: Callable[[], Result]) -> Result:
    """Await `job()`, like `asyncio.to_thread`, on a thread that the event loop never joins."""
    import asyncio  # Takes 25 ms, which commands without an event loop avoid.
    from concurrent.futures import Future

    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def run_job() -> None:
        try:
            future.set_result(job())
        except Exception as error:  # noqa: BLE001  # Raised again in the awaiting task.
            future.set_exception(error)

    threading.Thread(target=run_job, daemon=True).start()
    return await asyncio.wrap_future(future)
