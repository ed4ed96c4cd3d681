"""The rotating log file of the processes that have no stderr: the player and its scans."""

import io
import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from oddly.core.store.paths import AppPaths
from oddly.core.text import sanitise_text

MAX_LOG_BYTES = 1_000_000
BACKUP_COUNT = 2
RECORD_FORMAT = "%(asctime)s %(levelname)s [%(process)d %(threadName)s] %(name)s: %(message)s"

log = logging.getLogger(__name__)


class _SanitisingFormatter(logging.Formatter):
    """Removes control characters: tags and file names must not act on a terminal under `cat`."""

    def format(self, record: logging.LogRecord) -> str:
        lines = super().format(record).split("\n")
        return "\n".join(
            " " * (len(line) - len(line.lstrip(" "))) + sanitise_text(line) for line in lines
        )


class _SharedFileHandler(RotatingFileHandler):
    """Reopens the file for each record, since another process may have rotated or deleted it."""

    def _open(self) -> io.TextIOWrapper:
        Path(self.baseFilename).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(self.baseFilename, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        return open(descriptor, "a", encoding="utf-8")

    def emit(self, record: logging.LogRecord) -> None:
        super().emit(record)
        with suppress(OSError):
            self.close()

    def handleError(self, record: logging.LogRecord) -> None:
        """Drop the record, as on a full disk. The default prints a traceback over the screen."""


def get_log_path(paths: AppPaths) -> Path:
    return paths.cache / "oddly.log"


@contextmanager
def log_to_file(paths: AppPaths) -> Iterator[None]:
    """Append Oddly's records from INFO up, and libraries' from WARNING up, to the log file.

    An exception that ends a thread or leaves the block is logged with its traceback. The file
    is created by the first record, with mode 0600.
    """
    handler = _SharedFileHandler(
        get_log_path(paths), maxBytes=MAX_LOG_BYTES, backupCount=BACKUP_COUNT, delay=True
    )
    handler.setFormatter(_SanitisingFormatter(RECORD_FORMAT))
    root_logger, oddly_logger = logging.getLogger(), logging.getLogger("oddly")
    with ExitStack() as stack:
        stack.callback(oddly_logger.setLevel, oddly_logger.level)
        stack.callback(setattr, threading, "excepthook", threading.excepthook)
        stack.callback(root_logger.removeHandler, handler)
        root_logger.addHandler(handler)
        oddly_logger.setLevel(logging.INFO)
        threading.excepthook = _log_thread_exception
        try:
            yield
        except Exception as error:
            log.info("exiting on %s", type(error).__name__, exc_info=True)
            raise


def _log_thread_exception(arguments: threading.ExceptHookArgs) -> None:
    name = threading.current_thread().name
    log.error("thread '%s' crashed: %r", name, arguments.exc_value, exc_info=arguments.exc_value)
