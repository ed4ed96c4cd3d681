"""Reading, editing, importing and exporting playlists."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

from oddly.core.api import PlaylistsChanged
from oddly.core.errors import OddlyError
from oddly.core.event_bus import EventBus
from oddly.core.library.playlist_files import (
    EXPORT_SUFFIXES,
    ImportResult,
    format_m3u8,
    match_entries,
)
from oddly.core.library.playlist_parser import read_entries
from oddly.core.library.playlists import Playlist, PlaylistData, PlaylistItem, PlaylistStore
from oddly.core.library.reordering import find_source_rows
from oddly.core.library.track import Track
from oddly.core.services.library import LibraryService
from oddly.core.store.atomic import write_atomically
from oddly.core.store.exports import ExportStore
from oddly.core.text import format_count, sanitise_text

if TYPE_CHECKING:
    from oddly.core.metric.space import MetricSpace

MAX_DELETED_PLAYLISTS = 100
MAX_UNDO_DEPTH = 100

type Items = tuple[PlaylistItem, ...]


class PlaylistService:
    """Each edit applies to what is on disk at that moment. This object's edits can be undone."""

    def __init__(
        self,
        store: PlaylistStore,
        export_store: ExportStore,
        library: LibraryService,
        events: EventBus,
        get_space: Callable[[], MetricSpace],
    ) -> None:
        self._store, self._export_store, self._library = store, export_store, library
        self._events, self._get_space = events, get_space
        # Each is (before, after), with None for a playlist that did not exist.
        self._undo_stack: deque[tuple[Playlist | None, Playlist | None]] = deque(
            maxlen=MAX_UNDO_DEPTH
        )

    def list_playlists(self) -> list[Playlist]:
        return self._store.list_playlists()

    def list_deleted_playlists(self) -> list[Playlist]:
        """Return the playlists that can be restored, most recently deleted first."""
        return self._store.read_playlists().deleted[::-1]

    def get_playlist(self, name: str) -> Playlist:
        return self._store.read_playlists().get_playlist(name)

    def resolve_tracks(self, playlist: Playlist) -> list[Track]:
        """Return one track per item. A missing file gives a track with no ``relative_path``."""
        return playlist.resolve_tracks(self._library.snapshot, self._library.context)

    def create_playlist(
        self, name: str, tracks: Iterable[Track] = (), query: str | None = None
    ) -> Playlist:
        """With ``query``, create a smart playlist."""
        checked_query = query and self._validate_query(query)
        playlist = Playlist(_validate_name(name), self._make_items(tracks), checked_query)
        with self._edit() as data:
            _insert_playlist(data, playlist)
        self._undo_stack.append((None, playlist))
        return playlist

    def delete_playlist(self, name: str) -> None:
        with self._edit() as data:
            playlist = data.get_playlist(name)
            del data.by_name[name]
            data.deleted = [*data.deleted, playlist][-MAX_DELETED_PLAYLISTS:]
        self._undo_stack.append((playlist, None))

    def restore_playlist(self, name: str) -> Playlist:
        """Restore the last deleted playlist called ``name``, numbered if the name is in use."""
        with self._edit() as data:
            deleted = _take_deleted(data, lambda playlist: playlist.name == name)
            if deleted is None:
                raise OddlyError(f"there is no deleted playlist called '{name}'")
            restored = replace(deleted, name=_find_unused_name(data, name))
            _insert_playlist(data, restored)
        return restored

    def rename_playlist(self, name: str, new_name: str) -> None:
        self._update(name, lambda playlist: replace(playlist, name=_validate_name(new_name)))

    def set_query(self, name: str, query: str) -> None:
        checked_query = self._validate_query(query)
        self._update(name, lambda playlist: replace(playlist, query=checked_query))

    def append_tracks(self, name: str, tracks: Iterable[Track]) -> None:
        new_items = self._make_items(tracks)
        self._update_items(name, lambda items: items + new_items)

    def insert_tracks(self, name: str, tracks: Iterable[Track], index: int) -> None:
        new_items = self._make_items(tracks)
        self._update_items(name, lambda items: items[:index] + new_items + items[index:])

    def rearrange_items(self, snapshot: Playlist, indices: Iterable[int]) -> None:
        """Keep the items at ``indices`` of ``snapshot``, in that order, and any appended since."""

        def rearrange(items: Items) -> Items:
            length = len(snapshot.items)
            if items[:length] != snapshot.items:
                raise OddlyError(f"'{snapshot.name}' was changed elsewhere: look again and retry")
            return (*(items[index] for index in indices), *items[length:])

        self._update_items(snapshot.name, rearrange)

    def remove_tracks(self, name: str, positions: Set[int], *, remove_missing: bool) -> None:
        """``positions`` count from 1, among the items that are in the library."""
        playlist = self.get_playlist(name)
        require_editable(playlist)
        is_present = [bool(track.relative_path) for track in self.resolve_tracks(playlist)]
        present_indices = [index for index, present in enumerate(is_present) if present]
        if max(positions, default=0) > len(present_indices):
            raise OddlyError(f"'{name}' has only {format_count(len(present_indices), 'track')}")
        removed = {present_indices[position - 1] for position in positions}
        candidates = present_indices if remove_missing else range(len(is_present))
        self.rearrange_items(playlist, [index for index in candidates if index not in removed])

    def order_by_similarity(self, snapshot: Playlist) -> None:
        from oddly.core.autoqueue.ordering import order_by_similarity  # Imports numpy.

        require_editable(snapshot)
        tracks = self.resolve_tracks(snapshot)
        ordered = order_by_similarity(tracks, self._get_space())
        self.rearrange_items(snapshot, find_source_rows(ordered, tracks))

    def undo_edit(self) -> str:
        """Revert the last edit, and return the name of its playlist."""
        if not self._undo_stack:
            raise OddlyError("there is nothing to undo")
        before, after = self._undo_stack.pop()
        with self._edit() as data:
            if after is None:
                _take_deleted(data, lambda playlist: playlist == before)
            elif data.by_name.pop(after.name, None) != after:
                raise OddlyError(f"'{after.name}' was changed elsewhere, so the edit stays")
            if before:
                _insert_playlist(data, before)
        return next(playlist.name for playlist in (before, after) if playlist)

    def import_playlist(self, path: Path, name: str | None = None) -> tuple[Playlist, ImportResult]:
        """Create a playlist from a file. ``name`` defaults to the file's, numbered if in use."""
        entries = read_entries(path)  # First, so that a refusal does not wait for the library.
        result = match_entries(path, entries, self._library.snapshot)
        name = name or _find_unused_name(self._store.read_playlists(), sanitise_text(path.stem))
        return self.create_playlist(name, result.tracks), result

    def export_tracks(self, path: Path, tracks: Sequence[Track], *, force: bool = False) -> int:
        """Write an m3u8 file, and return the number of ``tracks`` that still have a file.

        Raises ForeignFileError, unless ``force``, rather than replace a file of the user's.
        """
        with self._export_store.guard_destination(path, EXPORT_SUFFIXES, force=force) as target:
            if not (present := [track for track in tracks if track.relative_path]):
                raise OddlyError("there are no tracks to export")
            with write_atomically(target) as file:
                file.write(format_m3u8(present))
        return len(present)

    def _make_items(self, tracks: Iterable[Track]) -> Items:
        return tuple(PlaylistItem.from_track(track, self._library.snapshot) for track in tracks)

    def _validate_query(self, query: str) -> str:
        self._library.search_tracks(query)  # Only a search can detect a mistyped field.
        return sanitise_text(query)

    def _update_items(self, name: str, transform: Callable[[Items], Items]) -> None:
        def transform_playlist(playlist: Playlist) -> Playlist:
            require_editable(playlist)
            return replace(playlist, items=transform(playlist.items))

        self._update(name, transform_playlist)

    def _update(self, name: str, transform: Callable[[Playlist], Playlist]) -> None:
        with self._edit() as data:
            before = data.get_playlist(name)
            del data.by_name[name]
            _insert_playlist(data, after := transform(before))
        self._undo_stack.append((before, after))

    @contextmanager
    def _edit(self) -> Iterator[PlaylistData]:
        with self._store.edit_playlists() as data:
            yield data
        self._events.publish(PlaylistsChanged())


def require_editable(playlist: Playlist) -> None:
    if playlist.query is not None:
        raise OddlyError(f"'{playlist.name}' is a smart playlist: its query chooses its tracks")


def _insert_playlist(data: PlaylistData, playlist: Playlist) -> None:
    if playlist.name in data.by_name:
        raise OddlyError(f"there is already a playlist called '{playlist.name}'")
    data.by_name[playlist.name] = playlist


def _take_deleted(data: PlaylistData, predicate: Callable[[Playlist], bool]) -> Playlist | None:
    """Remove and return the most recently deleted playlist that satisfies ``predicate``."""
    indices = [index for index, playlist in enumerate(data.deleted) if predicate(playlist)]
    return data.deleted.pop(indices[-1]) if indices else None


def _find_unused_name(data: PlaylistData, name: str) -> str:
    candidates = chain([name], (f"{name} {number}" for number in count(2)))
    return next(candidate for candidate in candidates if candidate not in data.by_name)


def _validate_name(name: str) -> str:
    if not sanitise_text(name):
        raise OddlyError("a playlist needs a name")
    return sanitise_text(name)
