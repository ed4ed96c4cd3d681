"""Scanning: once for `oddly scan`, or continuously for the player."""

import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from oddly.core.api import NetworkChanged, RootsChanged, TrackStarted
from oddly.core.errors import OddlyError
from oddly.core.event_bus import EventBus
from oddly.core.features.progress import ScanProgress
from oddly.core.library.track import Track
from oddly.core.services.library import LibraryService
from oddly.core.services.scan_supervisor import ScanSupervisor
from oddly.core.services.similarity import SimilarityService
from oddly.core.store.paths import AppPaths

if TYPE_CHECKING:  # The player needs neither numpy nor watchdog before its first frame.
    from oddly.core.library.watcher import LibraryWatcher
    from oddly.core.services.scan_job import ScanJob

# From this size, fitting the metric to the library noticeably delays the next command.
MIN_PREFIT_TRACK_COUNT = 2000

type ProgressHandler = Callable[[ScanProgress], None]


class ScanReport(NamedTuple):
    progress: ScanProgress
    tracks: list[Track]  # The whole library, after the scan.


class ScanService:
    def __init__(
        self,
        paths: AppPaths,
        library: LibraryService,
        similarity: SimilarityService,
        events: EventBus,
        create_job: Callable[[ProgressHandler], ScanJob],
    ) -> None:
        self.create_job = create_job
        self._library, self._similarity, self._events = library, similarity, events
        self._supervisor = ScanSupervisor(paths, events)
        self._watcher: LibraryWatcher | None = None
        self._lock = threading.Lock()

    @property
    def is_paused(self) -> bool:
        return self._supervisor.is_paused

    def get_scan_counts(self) -> tuple[int, int]:
        """Return how many background scans have started, and how many have finished."""
        return self._supervisor.started_count, self._supervisor.finished_count

    def scan_library(
        self,
        new_roots: Iterable[Path] = (),
        is_tags_only: bool = False,
        on_progress: ProgressHandler = lambda progress: None,
    ) -> ScanReport:
        """Add `new_roots`, then scan every root in this process and its workers."""
        self._library.add_roots(new_roots)
        if not self._library.get_roots():
            raise OddlyError("the library has no folders yet: run `oddly scan FOLDER`")
        job = self.create_job(on_progress)
        job.is_paused = is_tags_only
        progress = job.run()
        self._library.reload_if_stale()
        self._similarity.reload_if_stale()
        tracks = self._library.snapshot.tracks
        if progress.success_count and len(tracks) >= MIN_PREFIT_TRACK_COUNT:
            _ = self._similarity.default_space
        return ScanReport(progress, tracks)

    def start(self) -> None:
        """Scan in a child process, now and when the roots, their files or the network change."""
        supervisor = self._supervisor
        self._events.subscribe(TrackStarted, lambda e: supervisor.prioritise_track(e.track_id))
        self._events.subscribe(RootsChanged, lambda _: self._watch_roots())
        self._events.subscribe(NetworkChanged, lambda _: self.request_scan())
        supervisor.start()
        self._watch_roots()

    def request_scan(self) -> None:
        self._supervisor.request_scan()

    def set_paused(self, is_paused: bool) -> None:
        """While paused, scans read tags but analyse only the playing track."""
        self._supervisor.set_paused(is_paused)

    def close(self) -> None:
        with self._lock:
            if self._watcher:
                self._watcher.close()
        self._supervisor.close()

    def _watch_roots(self) -> None:
        from oddly.core.library.watcher import LibraryWatcher

        with self._lock:
            if self._watcher:
                self._watcher.close()
            self._watcher = LibraryWatcher(self._library.get_roots(), self.request_scan)
        self.request_scan()
