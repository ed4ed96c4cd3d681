"""What all connections share."""

import asyncio
import time
from contextlib import suppress

from oddly.core import api
from oddly.core.adapters.mpd.idle_tracker import IdleTracker
from oddly.core.adapters.mpd.song_database import SongDatabase
from oddly.core.adapters.mpd.uris import UriMapper
from oddly.core.errors import OddlyError
from oddly.core.executor import run_in_daemon_thread
from oddly.core.services.container import Services
from oddly.core.store.cached_value import CachedValue

# More threads would compete with the decoder for the interpreter lock.
MAX_WORKER_COUNT = 2


class ServerState:
    """Create it on the event loop. `handle_event` must receive each of EVENT_TYPES there."""

    EVENT_TYPES: tuple[type[api.Event], ...] = (
        api.LibraryChanged,
        api.RootsChanged,
        api.PlaylistsChanged,
        api.ScanFinished,
        api.TrackEnded,
    )

    def __init__(self, services: Services) -> None:
        self.services = services
        self.idle_tracker = IdleTracker(services.positional_queue, services.playback)
        self.worker_slots = asyncio.Semaphore(MAX_WORKER_COUNT)
        self.uris = UriMapper(services.library.get_roots())
        self.start_time = self.playlists_changed_time = time.time()
        self.listened_seconds = 0.0  # Of the tracks that have ended.
        self.update_job_id: int | None = None  # The number of the scan that a client waits for.
        self._loop = asyncio.get_running_loop()
        self._reload_task: asyncio.Task[None] | None = None
        self._database = self._create_database_cache()

    def get_database(self) -> SongDatabase:
        """Blocks while the database is rebuilt after a change of the library."""
        return self._database.get_current()

    def report_change(self, subsystem: str) -> None:
        """Thread-safe."""
        self._loop.call_soon_threadsafe(self.idle_tracker.notify_listeners, subsystem)

    def request_update(self) -> int:
        """Return the job's id, which is the number of the next scan to start."""
        job_id = self.update_job_id = self.services.scan.get_scan_counts()[0] + 1
        self.services.scan.request_scan()
        self.report_change("update")
        return job_id

    def handle_event(self, event: api.Event) -> None:
        match event:
            case api.LibraryChanged():
                self._database = self._create_database_cache()  # Frees the previous tracks.
            case api.RootsChanged():
                self.uris = UriMapper(self.services.library.get_roots())
            case api.PlaylistsChanged():
                self.playlists_changed_time = time.time()
            case api.TrackEnded():
                self.listened_seconds += event.listened_seconds
            case api.ScanFinished() if self.update_job_id:
                self._reload_task = asyncio.create_task(self._finish_update())

    def _create_database_cache(self) -> CachedValue[SongDatabase]:
        library = self.services.library
        return CachedValue(
            lambda: SongDatabase(library.snapshot, self.uris), lambda: (library.snapshot, self.uris)
        )

    async def _finish_update(self) -> None:
        """Reload first, so that a client that waited for the update finds the new tracks."""
        finished_count = self.services.scan.get_scan_counts()[1]
        with suppress(OddlyError, OSError):  # The monitor reports these at its next poll.
            await run_in_daemon_thread(self.services.store_monitor.reload_stores)
        if self.update_job_id and self.update_job_id <= finished_count:
            self.update_job_id = None
            self.report_change("update")
