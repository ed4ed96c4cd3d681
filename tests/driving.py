"""Drives the real app with key presses, in this process or in a pseudo-terminal."""

import asyncio
import fcntl
import os
import pty
import re
import select
import socket
import struct
import sys
import termios
import threading
import time
from contextlib import asynccontextmanager, contextmanager, suppress

import psutil

from oddly.core.daemon import serve_daemon
from oddly.core.remote.attached_services import AttachedServices
from oddly.core.services.container import Services
from oddly.core.store.socket_path import get_socket_path
from oddly.tui.app import OddlyApp
from tests.audio_capture import AudioCapture, wait_until

ODDLY_COMMAND = [sys.executable, "-m", "oddly.tui"]
_ESCAPE_SEQUENCE = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]")


class AppDriver:
    def __init__(self, pilot, capture):
        self.pilot, self.app, self.capture = pilot, pilot.app, capture
        self.services = self.app.services
        self.playback, self.queue = self.services.playback, self.services.queue

    async def press(self, *keys):
        """Press each key, and wait for the writes that it started."""
        for key in keys:
            await self.pilot.press(key)
            if not self.app.write_queue.is_idle:
                await self.wait_until(lambda: self.app.write_queue.is_idle)
                await self.pilot.pause()

    @property
    def status(self):
        return self.playback.get_status()

    @property
    def view(self):
        return self.app.main_screen.view

    @property
    def titles(self):
        """The track titles in the focused table."""
        return [getattr(row, "track", row).title for row in self.app.focused.rows]

    @property
    def text(self):
        """What the screen shows. `export_screenshot` would take ten times as long."""
        update = self.app.screen._compositor.render_update(True, self.app._background_screens)
        lines = ("".join(strip.text for strip in line) for line in update.strips)
        return "\n".join(lines).replace("\xa0", " ")

    async def wait_until(self, condition, timeout_seconds=40):
        deadline = time.monotonic() + timeout_seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, f"timed out on this screen:\n{self.text}"
            await asyncio.sleep(0.02)
        return value

    async def wait_for_jobs(self):
        """Wait until the results of all writes and background reads have been delivered."""
        await self.wait_until(lambda: self.app.write_queue.is_idle)
        await self.wait_until(lambda: not any(map(_is_job_thread, threading.enumerate())))
        await self.pilot.pause(0.05)

    async def wait_for_text(self, text):
        await self.wait_until(lambda: text in self.text)

    async def submit_prompt(self, text):
        """Enter `text` in the open PromptDialog, and confirm it."""
        self.app.focused.value = str(text)
        await self.press("enter")


def connect_daemon_thread(paths, output):
    """Like `connect_daemon`, with a new daemon on a thread, so that `output` can capture it."""
    connection = socket.socket(socket.AF_UNIX)
    with suppress(OSError):
        connection.connect(str(get_socket_path(paths)))
        return connection
    connection.close()
    connection, daemon_end = socket.socketpair()

    def run_daemon():
        with daemon_end:
            asyncio.run(serve_daemon(Services(paths), daemon_end, output))

    threading.Thread(target=run_daemon, name="daemon", daemon=True).start()
    return connection


def create_app(paths, tracks=(), output=None):
    services = AttachedServices(paths, None, lambda: connect_daemon_thread(paths, output))
    return OddlyApp(services, tracks)


def _is_job_thread(thread):
    return thread.name.endswith("(run_job)")


@asynccontextmanager
async def run_app(paths, tracks=(), size=(120, 30)):
    capture = AudioCapture()
    app = create_app(paths, tracks, capture)
    app.services.link.attach()
    earlier_threads = set(threading.enumerate())
    async with app.run_test(size=size, notifications=True) as pilot:
        await pilot.pause()
        yield AppDriver(pilot, capture)
    # The real process would exit now. Here, a job that is still running would disturb later tests.
    for thread in set(threading.enumerate()) - earlier_threads:
        if _is_job_thread(thread):
            thread.join(20)


class Terminal:
    """An `oddly` process whose controlling terminal is a pseudo-terminal.

    `replies` maps the escape sequences of capability queries to the terminal's responses.
    """

    def __init__(self, arguments, columns, lines, replies):
        self._replies = replies
        self._master, self.tty = pty.openpty()
        pixels = 10 * columns, 20 * lines
        fcntl.ioctl(self.tty, termios.TIOCSWINSZ, struct.pack("HHHH", lines, columns, *pixels))
        self.output = bytearray()
        self.arrivals = []  # (time, length of `output` at that time)
        self.started = time.perf_counter()
        self.process = psutil.Popen(
            ["setsid", "--ctty", *ODDLY_COMMAND, *map(os.fspath, arguments)],
            env=os.environ
            | {"TERM": "xterm" if replies else "tmux-256color", "COLORTERM": "truecolor"},
            stdin=self.tty,
            stdout=self.tty,
            stderr=self.tty,
        )
        self._is_open = True
        self._reader = threading.Thread(target=self._read_output, daemon=True)
        self._reader.start()

    def send_keys(self, keys):
        os.write(self._master, keys.encode())

    def wait_for_text(self, text, start_offset=0, timeout_seconds=60):
        """Return the `perf_counter` time at which `text` first appeared after `start_offset`."""

        def is_drawn(end):
            return text.encode() in _ESCAPE_SEQUENCE.sub(b"", bytes(self.output[start_offset:end]))

        wait_until(lambda: is_drawn(None), timeout_seconds)
        return next(
            arrival for arrival, end in self.arrivals if end > start_offset and is_drawn(end)
        )

    def hang_up(self):
        if self._is_open:
            self._is_open = False
            self._reader.join()
            os.close(self._master)

    def _read_output(self):
        with suppress(OSError):
            while self._is_open:
                if select.select([self._master], [], [], 0.05)[0]:
                    data = os.read(self._master, 1 << 20)
                    self.arrivals.append((time.perf_counter(), len(self.output) + len(data)))
                    self.output += data
                    for query, reply in self._replies.items():
                        if query.encode() in data:
                            self.send_keys(reply)


@contextmanager
def run_in_terminal(*arguments, columns=120, lines=30, replies=None):
    terminal = Terminal(arguments, columns, lines, replies or {})
    try:
        yield terminal
    finally:
        children = []
        with suppress(psutil.NoSuchProcess):
            children = terminal.process.children()
            terminal.process.kill()
        terminal.process.wait(10)
        wait_until(lambda: have_exited(children))  # A daemon exits with its last screen.
        terminal.hang_up()
        os.close(terminal.tty)


def have_exited(processes):
    """Return whether all `processes` have exited. A zombie counts as exited."""

    def is_running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return not any(map(is_running, processes))


def read_cpu_seconds(process):
    """Return the CPU time of `process` and its children, such as a screen and its daemon."""
    return sum(sum(member.cpu_times()[:4]) for member in [process, *process.children()])
