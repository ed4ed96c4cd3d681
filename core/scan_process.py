"""The entry point of the child process that `ScanSupervisor` starts."""

import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from oddly.core.api import ErrorReported, Event, ScanFinished, ScanProgressed
from oddly.core.errors import OddlyError, format_error
from oddly.core.features.progress import ScanProgress
from oddly.core.services.container import Services
from oddly.core.services.scan_supervisor import ScanControl
from oddly.core.store.log_file import log_to_file
from oddly.core.store.paths import AppPaths
from oddly.core.text import sanitise_text

if TYPE_CHECKING:  # Imported by `create_job`, so that an import error reaches the log.
    from oddly.core.services.scan_job import ScanJob

NICENESS = 5


def run_scan(paths: AppPaths) -> None:
    _lower_priority()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        job = Services(paths).scan.create_job(_send_progress)
        threading.Thread(target=_apply_controls, args=[job], daemon=True).start()
        progress = job.run()
    except (OddlyError, OSError) as error:
        _send_event(ErrorReported(sanitise_text(format_error(error))))
    else:
        processed_count = (
            progress.read_count + progress.analysed_count + progress.second_stage_count
        )
        _send_event(ScanFinished(processed_count, len(progress.problems)))


def _lower_priority() -> None:
    """Linux may share the CPU equally among sessions, and apply `nice` only within each.

    The scan therefore takes a session of its own, and lowers that session's share too.
    """
    os.nice(NICENESS)
    with suppress(OSError):
        os.setsid()
        Path("/proc/self/autogroup").write_text(str(NICENESS))


def _apply_controls(job: ScanJob) -> None:
    # Unbuffered, because a daemon thread that holds a buffer's lock aborts the interpreter's exit.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:
        for line in stdin:
            control = msgspec.json.decode(line, type=ScanControl)
            job.is_paused = control.is_paused
            job.prioritise_track(control.priority_track_id)
    os.kill(os.getpid(), signal.SIGTERM)


def _send_progress(progress: ScanProgress) -> None:
    _send_event(ScanProgressed(str(progress) if progress.is_busy else ""))


def _send_event(event: Event) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(event) + b"\n")
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    app_paths = AppPaths(*map(Path, sys.argv[1:]))
    with log_to_file(app_paths):
        run_scan(app_paths)
