"""The daemon: the one process per data directory that plays, plans, scans and serves clients.

`oddly daemon` runs it in the foreground. A screen that finds none runs this module, with the file
descriptor of its connection and the three directories as arguments.
"""

import asyncio
import gc
import logging
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from oddly.core.api import QuitRequested
from oddly.core.errors import OddlyError
from oddly.core.event_bus import EventBus, subscribe_on_loop
from oddly.core.executor import GIL_SWITCH_INTERVAL_SECONDS, exit_process
from oddly.core.playback.libvlc import OutputConfigurator
from oddly.core.runtime import PlayerRuntime
from oddly.core.services.container import Services
from oddly.core.store.log_file import log_to_file
from oddly.core.store.paths import AppPaths
from oddly.core.store.socket_path import get_socket_path

SHUTDOWN_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
# Loading a large library allocates many objects and creates little garbage.
GC_THRESHOLD_OBJECTS = 50_000


class DaemonRunningError(OddlyError):
    def __init__(self, paths: AppPaths) -> None:
        super().__init__(f"a player is already running for {paths.data}: `oddly ctl quit` stops it")


async def serve_daemon(
    services: Services,
    first_connection: socket.socket | None = None,
    output: OutputConfigurator | None = None,
) -> None:
    """Serve until `QuitRequested`. With `first_connection`, the daemon exits with its screens."""
    runtime = PlayerRuntime(services, is_on_demand=first_connection is not None)
    sessions, is_quitting = runtime.sessions, asyncio.Event()
    with (
        _lock_data_directory(services.paths, is_required=first_connection is None),
        subscribe_on_loop(services.events, QuitRequested, lambda _: is_quitting.set()),
    ):
        try:
            with sessions.forward_events():
                runtime.start(output=output)
                if first_connection:
                    task = asyncio.create_task(runtime.serve_connection(first_connection))
                    task.add_done_callback(lambda _: sessions.exit_if_unused())
                async with asyncio.TaskGroup() as group:
                    server = group.create_task(runtime.serve())
                    await is_quitting.wait()
                    server.cancel()
        finally:
            runtime.close()


def run_daemon(services: Services, first_connection: socket.socket | None = None) -> None:
    """Run `serve_daemon` as this process's only job, and then exit the process."""

    async def serve_until_signal() -> None:
        loop = asyncio.get_running_loop()
        for signal_number in SHUTDOWN_SIGNALS:
            loop.add_signal_handler(signal_number, services.events.publish, QuitRequested())
        await serve_daemon(services, first_connection)

    gc.freeze()
    gc.set_threshold(GC_THRESHOLD_OBJECTS)
    sys.setswitchinterval(GIL_SWITCH_INTERVAL_SECONDS)
    for handler in logging.getLogger().handlers:
        handler.setLevel(logging.WARNING)  # Details go to the log file, and not to stderr.
    logging.getLogger().addHandler(_WarningPublisher(services.events))
    with log_to_file(services.paths):
        asyncio.run(serve_until_signal())
    exit_process(0)


class _WarningPublisher(logging.Handler):
    def __init__(self, events: EventBus) -> None:
        super().__init__(logging.WARNING)
        self._events = events

    def emit(self, record: logging.LogRecord) -> None:
        self._events.report_error(record.getMessage())


@contextmanager
def _lock_data_directory(paths: AppPaths, is_required: bool) -> Iterator[None]:
    """Without a private socket directory there is no lock, but a screen can still play music."""
    try:
        lock = FileLock(get_socket_path(paths).with_suffix(".lock"), blocking=False)
    except OddlyError:
        if is_required:
            raise
        yield
        return
    try:
        lock.acquire()
    except Timeout:
        raise DaemonRunningError(paths) from None
    try:
        yield
    finally:
        lock.release()


if __name__ == "__main__":
    _descriptor, *_directories = sys.argv[1:]
    _connection = socket.socket(fileno=int(_descriptor))
    _connection.set_inheritable(False)
    run_daemon(Services(AppPaths(*map(Path, _directories))), _connection)
