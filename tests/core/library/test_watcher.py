import errno
import queue
import threading

import pytest
from watchdog import events
from watchdog.observers.api import BaseObserver, EventEmitter

from oddly.core.library import watcher


@pytest.fixture
def start_watcher(music, monkeypatch):
    """Start a watcher whose emitter calls `on_start`, and return its change event."""
    monkeypatch.setattr(watcher, "DEBOUNCE_SECONDS", 0.02)
    watchers = []

    def start(on_start):
        class Emitter(EventEmitter):
            on_thread_start = on_start

            def queue_events(self, timeout):
                self.stopped_event.wait(timeout)

        monkeypatch.setattr(watcher, "Observer", lambda: BaseObserver(Emitter))
        changed = threading.Event()
        watchers.append(watcher.LibraryWatcher([music], changed.set))
        return changed

    yield start
    for library_watcher in watchers:
        library_watcher.close()


def test_lost_events_cause_a_rescan(start_watcher, music):
    event = events.EventsLostEvent(str(music), is_directory=True)
    assert start_watcher(lambda emitter: emitter.queue_event(event)).wait(10)


@pytest.mark.parametrize(
    ("code", "limit"), [(errno.ENOSPC, "max_user_watches"), (errno.EMFILE, "max_user_instances")]
)
def test_an_exhausted_inotify_limit_is_named(start_watcher, monkeypatch, code, limit):
    def fail(_emitter):
        raise OSError(code, "limit reached")

    warnings = queue.Queue()
    monkeypatch.setattr(watcher.log, "warning", lambda text, *args: warnings.put(text % args))
    start_watcher(fail)
    assert f"fs.inotify.{limit}" in warnings.get(timeout=10)
