"""Reloads snapshots when their files change, in any process, and publishes the changes."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from oddly.core.api import (
    Event,
    HistoryChanged,
    MarksChanged,
    NetworkChanged,
    PlaylistsChanged,
    RootsChanged,
    ScanFinished,
    ScanProgressed,
    SpaceChanged,
    StoreEvent,
    TasteChanged,
)
from oddly.core.errors import OddlyError, format_error
from oddly.core.event_bus import EventBus
from oddly.core.library.marks import MarkStore
from oddly.core.library.playlists import PlaylistStore
from oddly.core.library.ratings import RatingStore
from oddly.core.library.roots import RootStore
from oddly.core.services.library import LibraryService
from oddly.core.services.model import ModelService
from oddly.core.services.similarity import SimilarityService
from oddly.core.store.cached_value import CachedValue

POLL_INTERVAL_SECONDS = 1.0
# A screen also polls whenever the daemon has noticed a change.
SCREEN_POLL_INTERVAL_SECONDS = 5.0
# Each slow reload uses at most this fraction of a core, which keeps the UI responsive in a scan.
MAX_RELOAD_TIME_FRACTION = 0.05
# A slow reload holds the interpreter lock, so it waits for this long a pause between key presses.
INPUT_PAUSE_SECONDS = 0.5
MAX_POSTPONEMENT_SECONDS = 10.0
# After these, other snapshots are probably stale too, so the monitor polls at once.
_POLL_TRIGGERS = RootsChanged, MarksChanged, HistoryChanged, TasteChanged


class _ThrottledReload:
    """A reload whose cost grows with the library, and the monotonic time when it is next due."""

    def __init__(self, reload: Callable[[], object]) -> None:
        self._reload = reload
        self._due_time = -math.inf

    def run_if_due(self, is_forced: bool, is_receiving_input: bool) -> None:
        postponement_seconds = MAX_POSTPONEMENT_SECONDS if is_receiving_input else 0
        if is_forced or time.monotonic() >= self._due_time + postponement_seconds:
            start_time = time.thread_time()
            try:
                self._reload()
            finally:
                cpu_seconds = time.thread_time() - start_time
                self._due_time = time.monotonic() + cpu_seconds / MAX_RELOAD_TIME_FRACTION


class StoreMonitor:
    def __init__(
        self,
        library: LibraryService,
        similarity: SimilarityService,
        model: ModelService,
        root_store: RootStore,
        mark_store: MarkStore,
        rating_store: RatingStore,
        playlist_store: PlaylistStore,
        events: EventBus,
    ) -> None:
        self._library, self._similarity, self._events = library, similarity, events
        self._playlist_store = playlist_store
        # These stores are read where they are used, so only their fingerprints are cached.
        self._fingerprints: dict[StoreEvent, CachedValue[object]] = {
            NetworkChanged(): CachedValue(object, model.get_fingerprint),
            RootsChanged(): CachedValue(object, root_store.get_fingerprint),
            MarksChanged(): CachedValue(
                object, lambda: (mark_store.get_fingerprint(), rating_store.get_fingerprint())
            ),
            PlaylistsChanged(): CachedValue(object, playlist_store.get_fingerprint),
            TasteChanged(): CachedValue(object, lambda: similarity.taste.get_fingerprint()),
        }
        self._wakeup = threading.Event()
        self._is_closed = self._is_scanning = self._is_poll_requested = False
        self._last_input_time = -math.inf

    def load_stores(self) -> None:
        """Read the catalogue and the user's data, so that an unreadable store raises now."""
        self._record_fingerprints()
        _ = self._library.snapshot.tracks, self._library.exclusions
        self._library.get_roots()
        self._playlist_store.list_playlists()
        self._similarity.taste.get_data()

    def reload_stores(self) -> list[StoreEvent]:
        """Reload the stale snapshots, and publish and return an event for each change."""
        self._record_fingerprints()
        return self._reload_catalogue() + self._reload_user_data() + self._reload_analysis()

    def start(self, *, is_screen: bool = False) -> None:
        """Reload stale snapshots periodically, on a background thread.

        With `is_screen`, also keep the search index warm.
        """
        with suppress(OddlyError, OSError):  # Reported by the first poll.
            self._record_fingerprints()
        self._events.subscribe((ScanProgressed, ScanFinished), self._handle_scan_event)
        self._events.subscribe(_POLL_TRIGGERS, lambda _: self.request_poll())
        threading.Thread(
            target=self._poll_stores, args=[is_screen], name="store monitor", daemon=True
        ).start()

    def request_poll(self) -> None:
        """Poll now. During a scan, which requests it constantly, slow reloads stay throttled."""
        self._is_poll_requested = True
        self._wakeup.set()

    def record_input(self) -> None:
        """Postpone periodic slow reloads, since the user is pressing keys."""
        self._last_input_time = time.monotonic()

    def close(self) -> None:
        self._is_closed = True
        self._wakeup.set()

    def _record_fingerprints(self) -> None:
        """The first call sets the baseline for later changes."""
        for fingerprint in self._fingerprints.values():
            fingerprint.get_cached()

    def _handle_scan_event(self, event: Event) -> None:
        self._is_scanning = isinstance(event, ScanProgressed)
        self.request_poll()

    def _reload_catalogue(self) -> list[StoreEvent]:
        return self._publish_changes(self._library.reload_catalogue())

    def _reload_user_data(self) -> list[StoreEvent]:
        changes = [event for event, value in self._fingerprints.items() if value.reload_if_stale()]
        return self._publish_changes(changes + self._library.reload_user_data())

    def _reload_analysis(self) -> list[StoreEvent]:
        changes: list[StoreEvent] = [SpaceChanged()] if self._similarity.reload_if_stale() else []
        self._library.reload_analysis()
        return self._publish_changes(self._library.reload_user_data() + changes)

    def _publish_changes(self, changes: list[StoreEvent]) -> list[StoreEvent]:
        for event in changes:
            self._events.publish(event)
        return changes

    def _poll_stores(self, is_screen: bool) -> None:
        def reload_and_warm_up() -> None:
            self._reload_analysis()
            if is_screen:
                self._library.snapshot.index.warm_up()
                self._library.context.analysis.warm_up()

        report_once = cache(self._events.report_error)  # A lasting fault recurs at every poll.
        # They are throttled apart, so that new tracks appear without waiting for the metric space.
        catalogue, analysis = map(_ThrottledReload, (self._reload_catalogue, reload_and_warm_up))
        while not self._is_closed:
            self._wakeup.clear()
            is_forced = self._is_poll_requested and not self._is_scanning
            self._is_poll_requested = False
            is_receiving_input = time.monotonic() < self._last_input_time + INPUT_PAUSE_SECONDS
            try:
                catalogue.run_if_due(is_forced, is_receiving_input)
                is_forced |= TasteChanged() in self._reload_user_data()
                analysis.run_if_due(is_forced, is_receiving_input)
            except (OddlyError, OSError) as error:
                report_once(format_error(error))
            if not self._is_closed:
                is_idle = is_screen and not (self._is_scanning or is_receiving_input)
                self._wakeup.wait(
                    SCREEN_POLL_INTERVAL_SECONDS if is_idle else POLL_INTERVAL_SECONDS
                )
