"""Low-priority worker processes, in which a decoder that crashes or hangs costs one file."""

import errno
import logging
import multiprocessing
import os
import pkgutil
import signal
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor, Future
from contextlib import closing
from typing import Any

import pebble

from oddly.core.errors import AudioError, OddlyError
from oddly.core.features.failures import CRASH_REASON, TIMEOUT_REASON, format_exception_reason

JOB_TIMEOUT_SECONDS = 120
NICENESS = 10
WORKER_COUNT = os.process_cpu_count() or 1

log = logging.getLogger(__name__)


class WorkerPool:
    """`WORKER_COUNT` processes, started by the first job."""

    def __init__(self, timeout_seconds: float = JOB_TIMEOUT_SECONDS) -> None:
        self._timeout_seconds = timeout_seconds
        context = multiprocessing.get_context("spawn")
        self._pool = pebble.ProcessPool(
            WORKER_COUNT, initializer=_initialise_worker, context=context
        )

    def submit[Result](self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        future: Future[Result] = self._pool.schedule(
            function, arguments, timeout=self._timeout_seconds
        )
        return future

    def close(self) -> None:
        self._pool.stop()
        self._pool.join()


def call_by_name(function_name: str, *arguments: Any) -> Any:
    """Call "MODULE:FUNCTION". As a job, it leaves the module's imports to the worker."""
    return pkgutil.resolve_name(function_name)(*arguments)


def is_worker_lost(future: Future[Any]) -> bool:
    """Whether the worker timed out or died, which a suspend or a stray signal can also cause."""
    return isinstance(future.exception(), TimeoutError | pebble.ProcessExpired)


def get_outcome[Result](future: Future[Result]) -> Result | str:
    """Return the job's result, or the reason for its failure. See `is_transient_failure`."""
    match future.exception():
        case None:
            return future.result()
        case AudioError() as error:
            return str(error)
        case TimeoutError() as error if error.errno != errno.ETIMEDOUT:  # Not a network drive's.
            return TIMEOUT_REASON
        case pebble.ProcessExpired():
            return CRASH_REASON
        case OSError() as error:
            return f"cannot be read: {error.strerror or error}"
        case BrokenExecutor() as error:
            raise OddlyError(f"the worker processes failed: {error}")
        case error:
            log.info("a worker raised %s", type(error).__name__, exc_info=error)
            return format_exception_reason(error)


def map_in_workers[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result | str]:
    """Return the outcome of `function` for each of `items`, in order."""
    with closing(WorkerPool()) as pool:
        return [get_outcome(job) for job in [pool.submit(function, item) for item in items]]


def _initialise_worker() -> None:
    # Set before numpy is imported: the processes already occupy every core.
    for name in "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS":
        os.environ[name] = "1"
    os.nice(NICENESS)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # Decoders print warnings about corrupt files.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
