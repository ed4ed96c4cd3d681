"""The listener's edits of the queue."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from oddly.core.api import LibraryChanged, QueuePosition, RepeatMode
from oddly.core.errors import OddlyError
from oddly.core.event_bus import EventBus
from oddly.core.executor import SerialExecutor
from oddly.core.library.track import Track
from oddly.core.playback.engine import PlaybackEngine
from oddly.core.playback.play_queue import PlayQueue
from oddly.core.services.library import LibraryService


class QueueService:
    """Thread-safe. Each edit publishes `QueueChanged`, and ignores unknown entry ids."""

    def __init__(
        self,
        engine: PlaybackEngine,
        library: LibraryService,
        executor: SerialExecutor,
        events: EventBus,
    ) -> None:
        self._engine, self._library = engine, library
        events.subscribe(LibraryChanged, lambda _: executor.submit(self._update_tracks))

    @property
    def snapshot(self) -> PlayQueue:
        return self._engine.queue

    def play_tracks(self, tracks: Sequence[Track], start_index: int = 0) -> None:
        """Replace the queue and play from `start_index`. Manual entries follow that track."""
        if 0 <= start_index < len(tracks):
            self._engine.replace_queue(lambda queue: queue.play_tracks(tracks, start_index))

    def insert_next(self, tracks: Sequence[Track]) -> None:
        self._engine.edit_queue(lambda queue: queue.insert_next(tracks), is_manual=True)

    def add_tracks(self, tracks: Sequence[Track]) -> None:
        """Queue `tracks` after the other manual entries."""
        self._engine.edit_queue(lambda queue: queue.add_tracks(tracks), is_manual=True)

    def add_references(self, references: Iterable[str], position: QueuePosition) -> None:
        """Queue the tracks that paths, ids or queries name, or none if any of them is invalid.

        Blocks while files outside the library are read.
        """
        tracks = [t for text in references for t in self._library.find_playable_tracks(text)]
        {"now": self.play_tracks, "next": self.insert_next, "last": self.add_tracks}[position](
            tracks
        )

    def remove_entries(self, entry_ids: Iterable[int]) -> None:
        self._engine.remove_entries(set(entry_ids))

    def move_entries(self, entry_ids: Iterable[int], offset: int) -> None:
        moved_ids = set(entry_ids)
        self._engine.edit_queue(lambda queue: queue.move_entries(moved_ids, offset), is_manual=True)

    def clear(self) -> None:
        """Remove every entry, except the current one while it is playing."""
        self._engine.clear_queue()

    def undo(self) -> None:
        """Revert the last clear or replacement, with the current entry and the position."""
        if not self._engine.undo_replacement(self._resolve_track):
            raise OddlyError("nothing to undo: the queue has not been cleared or replaced")

    def set_shuffle(self, is_shuffled: bool) -> None:
        self._engine.edit_queue(lambda queue: queue.set_shuffle(is_shuffled), is_manual=True)

    def set_repeat(self, repeat: RepeatMode) -> None:
        """The auto-queue is inactive while `repeat` is "all"."""
        self._engine.edit_queue(lambda queue: replace(queue, repeat=repeat), is_manual=True)

    def _resolve_track(self, track: Track) -> Track:
        return self._library.snapshot.find_copy(track.id, track.path) or track

    def _update_tracks(self) -> None:
        self._engine.update_tracks(self._resolve_track)
