"""Playlists, which are lists of tracks or a query, and their store."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from oddly.core.errors import OddlyError
from oddly.core.library.library import Library
from oddly.core.library.query.context import FieldContext
from oddly.core.library.query.parser import parse_query
from oddly.core.library.track import Location, Track
from oddly.core.store.atomic import FileFingerprint
from oddly.core.store.cached_value import CachedValue
from oddly.core.store.database import Database
from oddly.core.store.documents import DocumentFile
from oddly.core.store.paths import AppPaths
from oddly.core.store.schemas.playlists import (
    DELETED_PLAYLISTS_TABLE,
    PLAYLISTS_SCHEMA,
    PLAYLISTS_TABLE,
    PlaylistItemRow,
    PlaylistRow,
)
from oddly.core.text import make_name_sort_key

MAX_OTHER_LOCATIONS = 8


class PlaylistItem(NamedTuple):
    """A track in a playlist. Exact copies share an id, so the other fields identify the copy."""

    track_id: str
    label: str  # Displayed while the track is not in the library.
    location: Location | None = None
    album: str = ""
    other_locations: tuple[Location, ...] = ()  # Of the copies that were not selected.

    @classmethod
    def from_track(cls, track: Track, library: Library) -> Self:
        copies = library.get_copies(track.id)[: MAX_OTHER_LOCATIONS + 1]
        others = tuple(copy.location for copy in copies if copy.location != track.location)
        return cls(track.id, track.label, track.location, track.album, others)

    def resolve_track(self, library: Library) -> Track:
        """Return the selected copy, even if it moved; failing that, another or a placeholder."""
        copies = library.get_copies(self.track_id)
        if len(copies) > 1 and self.location:
            components = _split_components(self.location)
            return max(
                copies,
                key=lambda copy: (
                    copy.available,
                    copy.location == self.location,
                    copy.location not in self.other_locations,
                    copy.album == self.album,
                    len(_split_components(copy.location) & components),
                ),
            )
        return library.get_track_or_placeholder(self.track_id, self.label)


@dataclass(frozen=True)
class Playlist:
    name: str
    items: tuple[PlaylistItem, ...] = ()
    query: str | None = None

    def resolve_tracks(self, library: Library, context: FieldContext) -> list[Track]:
        """Return one track per item. A missing file gives a track with no ``relative_path``."""
        if self.query is not None:
            return library.index.find_tracks(parse_query(self.query, is_saved=True), context)
        return [item.resolve_track(library) for item in self.items]


@dataclass
class PlaylistData:
    by_name: dict[str, Playlist]
    deleted: list[Playlist]  # Oldest first.

    def get_playlist(self, name: str) -> Playlist:
        if name not in self.by_name:
            raise OddlyError(f"there is no playlist called '{name}'")
        return self.by_name[name]


class PlaylistStore:
    def __init__(self, paths: AppPaths) -> None:
        self._file = DocumentFile(paths.data / "playlists.json", PLAYLISTS_SCHEMA)
        self._data = CachedValue(lambda: _decode_data(self._file.read()), self.get_fingerprint)

    def get_fingerprint(self) -> FileFingerprint:
        return self._file.get_fingerprint()

    def read_playlists(self) -> PlaylistData:
        """Return the current contents, which the caller must not modify."""
        return self._data.get_current()

    def list_playlists(self) -> list[Playlist]:
        playlists = self.read_playlists().by_name.values()
        return sorted(playlists, key=lambda playlist: make_name_sort_key(playlist.name))

    @contextmanager
    def edit_playlists(self) -> Iterator[PlaylistData]:
        """Lock the file and yield its contents, which are saved unless the block raises."""
        with self._file.edit() as database:
            before = _decode_data(database)
            yield (after := PlaylistData(before.by_name.copy(), before.deleted.copy()))
            changed_names = {
                name
                for name in before.by_name | after.by_name
                if before.by_name.get(name) != after.by_name.get(name)
            }
            database.remove_rows(PLAYLISTS_TABLE, lambda row: row.name in changed_names)
            changed = (after.by_name[name] for name in after.by_name if name in changed_names)
            database.insert_rows(PLAYLISTS_TABLE, map(_encode_playlist, changed))
            if after.deleted != before.deleted:
                database.replace_rows(DELETED_PLAYLISTS_TABLE, map(_encode_playlist, after.deleted))

    def reassign_tracks(self, choose_id: Callable[[str, str], str]) -> None:
        """Set every item's id to ``choose_id(track_id, label)``. Writes only if an id changes."""

        def reassign(playlist: Playlist) -> Playlist:
            items = (
                item._replace(track_id=choose_id(item.track_id, item.label))
                for item in playlist.items
            )
            return replace(playlist, items=tuple(items))

        current = self.read_playlists()
        playlists = *current.by_name.values(), *current.deleted
        if any(reassign(playlist) != playlist for playlist in playlists):
            with self.edit_playlists() as data:
                data.by_name = {name: reassign(playlist) for name, playlist in data.by_name.items()}
                data.deleted = list(map(reassign, data.deleted))


def _decode_data(database: Database) -> PlaylistData:
    return PlaylistData(
        {row.name: _decode_playlist(row) for row in database.get_rows(PLAYLISTS_TABLE)},
        list(map(_decode_playlist, database.get_rows(DELETED_PLAYLISTS_TABLE))),
    )


def _decode_playlist(row: PlaylistRow) -> Playlist:
    items = (
        PlaylistItem(item.track_id, item.label, item.location, item.album, item.other_locations)
        for item in row.items
    )
    return Playlist(row.name, tuple(items), row.query)


def _encode_playlist(playlist: Playlist) -> PlaylistRow:
    items = [
        PlaylistItemRow(item.track_id, item.label, item.location, item.album, item.other_locations)
        for item in playlist.items
    ]
    return PlaylistRow(playlist.name, items, playlist.query)


def _split_components(location: Location) -> set[str]:
    return set(os.path.splitext(os.path.join(*location))[0].split(os.sep))
