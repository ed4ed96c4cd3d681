"""Runs a player's scans, one at a time.

Each scan is a child process, so that it neither holds the player's interpreter lock nor leaves its
memory there. It reads `ScanControl` and writes events, as JSON lines, until its input closes.
"""

import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache

import msgspec

from oddly.core.api import ErrorReported, ScanFinished, ScanProgressed
from oddly.core.event_bus import EventBus
from oddly.core.store.log_file import get_log_path
from oddly.core.store.paths import AppPaths

SHUTDOWN_TIMEOUT_SECONDS = 5
SCAN_MODULE = "oddly.core.scan_process"

_EVENT_DECODER = msgspec.json.Decoder(ScanProgressed | ScanFinished | ErrorReported)


class ScanControl(msgspec.Struct, frozen=True):
    is_paused: bool
    priority_track_id: str


class ScanSupervisor:
    def __init__(self, paths: AppPaths, events: EventBus) -> None:
        self.is_paused = False
        self.started_count = self.finished_count = 0
        self._paths, self._events = paths, events
        self._report_once = cache(events.report_error)  # A lasting fault recurs in every scan.
        self._is_scan_requested = threading.Event()
        self._is_closed = False
        self._priority_track_id = ""
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._run_scans, name="scans", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def request_scan(self) -> None:
        """End the running scan once it has read its files. The next one resumes the analysis."""
        self._is_scan_requested.set()
        self._send_control()

    def prioritise_track(self, track_id: str) -> None:
        self._priority_track_id = track_id
        self._send_control()

    def set_paused(self, is_paused: bool) -> None:
        self.is_paused = is_paused
        if not is_paused:
            self._is_scan_requested.set()
        self._send_control()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._process:
                self._process.terminate()
        self._is_scan_requested.set()
        if self._thread.is_alive():
            self._thread.join(SHUTDOWN_TIMEOUT_SECONDS)

    def _send_control(self) -> None:
        with self._lock, suppress(BrokenPipeError):
            if self._process and self._process.stdin:
                is_paused = self.is_paused or self._is_scan_requested.is_set()
                control = ScanControl(is_paused, self._priority_track_id)
                self._process.stdin.write(msgspec.json.encode(control) + b"\n")

    def _run_scans(self) -> None:
        directories = self._paths.data, self._paths.cache, self._paths.config
        command = [sys.executable, "-P", "-m", SCAN_MODULE, *map(str, directories)]
        while self._is_scan_requested.wait():
            with self._lock:
                if self._is_closed:
                    return
                self._is_scan_requested.clear()
                self.started_count += 1
                pipe = subprocess.PIPE
                process = self._process = subprocess.Popen(
                    command, bufsize=0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
                )
            self._send_control()
            self._relay_events(process)

    def _relay_events(self, process: subprocess.Popen[bytes]) -> None:
        finished = ScanFinished(processed_count=0, error_count=0)
        with process:
            for line in process.stdout or ():
                if not line.endswith(b"\n"):  # The process was killed while it was writing.
                    break
                match event := _EVENT_DECODER.decode(line):
                    case ErrorReported(message):
                        self._report_once(message)
                    case ScanFinished():
                        finished = event
                    case _:
                        self._events.publish(event)
            with self._lock:
                self._process = None
        if process.returncode and not self._is_closed:
            self._report_once(f"the scan stopped unexpectedly: see {get_log_path(self._paths)}")
        self.finished_count += 1
        self._events.publish(finished)
