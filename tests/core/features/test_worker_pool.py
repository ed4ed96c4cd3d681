import os
import signal
import time
from contextlib import closing

from oddly.core.features.failures import is_transient_failure
from oddly.core.features.worker_pool import NICENESS, WorkerPool, get_outcome, map_in_workers


def test_a_crash_or_a_hang_costs_only_its_own_job():
    with closing(WorkerPool(timeout_seconds=3)) as pool:
        jobs = [
            pool.submit(time.sleep, 600),
            pool.submit(signal.raise_signal, signal.SIGKILL),
            pool.submit(os.nice, 0),
        ]
        hang, crash, niceness = map(get_outcome, jobs)
    assert (hang, crash) == ("the decoder hung", "the decoder crashed")
    assert (is_transient_failure(hang), is_transient_failure(crash)) == (False, True)
    assert niceness == min(19, os.nice(0) + NICENESS)


def test_memory_errors_and_bugs_are_transient():
    reasons = map_in_workers(bytearray, [1 << 60, None])
    assert "MemoryError" in reasons[0]
    assert "TypeError" in reasons[1]
    assert all(map(is_transient_failure, reasons))
