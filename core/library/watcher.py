"""Watching the library's root directories for changes."""

import errno
import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from oddly.core.library.file_walker import AUDIO_SUFFIXES, Inode, get_inode

# A change is reported after this long without another event, so that copies can finish.
DEBOUNCE_SECONDS = 1.0
# For changes that produce no events: on network drives, and behind symbolic links.
RESCAN_INTERVAL_SECONDS = 1800

_EVENT_TYPES: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent),
    *(events.FileDeletedEvent, events.DirCreatedEvent, events.DirMovedEvent),
    *(events.DirDeletedEvent, events.EventsLostEvent),
]
_INOTIFY_LIMITS: dict[int | None, str] = {
    errno.ENOSPC: "fs.inotify.max_user_watches",
    errno.EMFILE: "fs.inotify.max_user_instances",
}

log = logging.getLogger(__name__)


class LibraryWatcher(events.FileSystemEventHandler):
    """Calls `on_change` from a background thread, also when a root is mounted or unmounted."""

    def __init__(self, roots: Sequence[Path], on_change: Callable[[], None]) -> None:
        self._roots, self._on_change = roots, on_change
        self._deadline = time.monotonic() + RESCAN_INTERVAL_SECONDS
        self._closed = threading.Event()
        threading.Thread(target=self._run, name="watcher", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        # An EventsLostEvent, from an overflow of the kernel's queue, is a directory event.
        paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path)]
        is_music = any(path.lower().endswith((*AUDIO_SUFFIXES, ".cue")) for path in paths)
        if is_music or event.is_directory or os.path.islink(paths[0]):
            self._deadline = time.monotonic() + DEBOUNCE_SECONDS

    def _run(self) -> None:
        while not self._closed.is_set():
            inodes = list(map(_find_inode, self._roots))
            observer = Observer()
            observer.start()
            for root in self._roots:
                try:
                    real_path = os.path.realpath(root)
                    observer.schedule(self, real_path, recursive=True, event_filter=_EVENT_TYPES)
                except OSError as error:
                    _log_watch_error(root, error)
            while not self._closed.wait(DEBOUNCE_SECONDS):
                if list(map(_find_inode, self._roots)) != inodes:
                    self._deadline = 0
                    break
                if time.monotonic() >= self._deadline:
                    self._deadline = time.monotonic() + RESCAN_INTERVAL_SECONDS
                    self._on_change()
            observer.stop()


def _log_watch_error(root: Path, error: OSError) -> None:
    if limit := _INOTIFY_LIMITS.get(error.errno):
        message = "changes in %s are noticed only every %d minutes: raise the system's limit %s"
        log.warning(message, root, RESCAN_INTERVAL_SECONDS // 60, limit)
    else:  # An unmounted root is expected, and is watched once it is back.
        log.info("cannot watch %s: %s", root, error)


def _find_inode(directory: Path) -> Inode | None:
    try:
        return get_inode(directory.stat())
    except OSError:
        return None
