"""File writes that lose no data to a kill, a full disk or a concurrent writer."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from oddly.core.errors import OddlyError

LOCK_TIMEOUT_SECONDS = 60

# Inode, modification time in nanoseconds and size; None if the file does not exist.
type FileFingerprint = tuple[int, int, int] | None


class StoreError(OddlyError):
    """Stored data cannot be read or written. The previously stored data is intact."""


class FormatVersionError(StoreError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} was written by a newer Oddly: upgrade Oddly to open it")


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Create the parent directory of `path`, and convert an OSError to a StoreError naming it."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise StoreError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def lock_file(path: Path) -> Iterator[None]:
    """Hold the lock that processes and threads take to modify `path`. Not re-entrant."""
    from filelock import FileLock  # Imports asyncio, which readers do not need.

    lock = FileLock(path.with_name(f".{path.name}.lock"))
    with translate_write_errors(path):
        lock.acquire(timeout=LOCK_TIMEOUT_SECONDS, poll_interval=0.005)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` once it is complete and on disk.

    Concurrent writers must hold `lock_file(path)`: the temporary name is fixed, so that repeated
    kills leave at most one temporary file.
    """
    temporary_path = path.with_name(f".{path.name}.draft")
    with translate_write_errors(path):
        try:
            with temporary_path.open("wb") as file:
                yield file
                sync_file(file)
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)


def write_bytes_atomically(path: Path, *chunks: bytes | memoryview) -> None:
    with write_atomically(path) as file:
        file.writelines(chunks)


def sync_file(file: BinaryIO) -> None:
    """Flush `file` to the storage medium."""
    file.flush()
    # On macOS, fsync leaves the data in the drive's cache. Network file systems reject F_FULLFSYNC.
    if full_sync_command := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):
            fcntl.fcntl(file, full_sync_command)
            return
    os.fsync(file.fileno())


def delete_files(*paths: Path) -> None:
    """Delete `paths` in order. A missing file is not an error."""
    for path in paths:
        with translate_write_errors(path):
            path.unlink(missing_ok=True)


def get_backup_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.backup")


def preserve_corrupt_file(path: Path) -> Path:
    """Copy `path` to `NAME.damaged-TIME`, and return the copy's path."""
    copy_path = path.with_name(f"{path.name}.damaged-{time.time_ns()}")
    write_bytes_atomically(copy_path, path.read_bytes())
    return copy_path


def get_file_fingerprint(path: Path) -> FileFingerprint:
    """Return a value that changes whenever `path` is written."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
