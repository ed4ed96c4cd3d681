"""Strawberry, and Clementine, from which it was forked. Their databases differ in two names."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oddly.core.library.importers.records import (
    ImportedLibrary,
    ImportedPlaylist,
    ImportedTrack,
    parse_amount,
    parse_count,
    parse_text,
    parse_time,
)
from oddly.core.library.importers.source_files import (
    get_config_directory,
    get_data_directory,
    open_database,
)

RATING_SCALE = 1
NANOSECONDS_PER_SECOND = 1e9
MAX_NANOSECONDS = 2**63
# Playlist items whose id is a row of a device's or a streaming service's table, not of `songs`.
_OTHER_TABLE_TYPES = {*range(3, 32), "Jamendo", "Magnatune"}


@dataclass(frozen=True)
class SongDatabaseReader:
    label: str
    url_column: str
    song_id_column: str  # Of `playlist_items`.
    relative_path: str
    is_in_config_directory: bool

    def find_library(self) -> Path | None:
        directory = get_config_directory() if self.is_in_config_directory else get_data_directory()
        directories = directory, Path("~/Library/Application Support").expanduser()
        return next(filter(Path.is_file, (path / self.relative_path for path in directories)), None)

    def read_library(self, path: Path) -> ImportedLibrary:
        path = path / Path(self.relative_path).name if path.is_dir() else path
        with open_database(path, f"a {self.label} database") as database:
            query = f"SELECT ROWID AS row_id, {self.url_column} AS location, * FROM songs"
            songs = {row["row_id"]: _convert_song(row) for row in _select_rows(database, query)}
            items = defaultdict(list)
            query = (
                f"SELECT {self.song_id_column} AS song_id, {self.url_column} AS location,"
                " playlist AS playlist_id, * FROM playlist_items ORDER BY ROWID"
            )
            for row in _select_rows(database, query):
                # An item from outside the collection has its own URL and tags.
                is_song = not row["location"] and row.get("type") not in _OTHER_TABLE_TYPES
                song = songs.get(row["song_id"]) if is_song else None
                items[row["playlist_id"]].append(song or _convert_song(row))
            playlists = [
                ImportedPlaylist(parse_text(name), items[row_id])
                for row_id, name in database.execute("SELECT ROWID, name FROM playlists ORDER BY 1")
            ]
        return ImportedLibrary(path.parent, list(songs.values()), playlists, RATING_SCALE)


STRAWBERRY = SongDatabaseReader(
    "Strawberry", "url", "collection_id", "strawberry/strawberry/strawberry.db", False
)
CLEMENTINE = SongDatabaseReader(
    "Clementine", "filename", "library_id", "Clementine/clementine.db", True
)


def _select_rows(database: sqlite3.Connection, query: str) -> Iterator[dict[str, Any]]:
    """Yield rows by column name, since the set of columns depends on the program's version."""
    cursor = database.execute(query)
    names = [column[0] for column in cursor.description]
    return (dict(zip(names, row, strict=True)) for row in cursor)


def _convert_song(row: dict[str, Any]) -> ImportedTrack:
    """-1 means no value. The file's creation time is the nearest that there is to an added date."""
    start = parse_amount(row.get("beginning"), MAX_NANOSECONDS) / NANOSECONDS_PER_SECOND
    return ImportedTrack(
        parse_text(row["location"]),
        parse_text(row.get("title")),
        parse_text(row.get("artist")),
        parse_text(row.get("album")),
        parse_amount(row.get("length"), MAX_NANOSECONDS) / NANOSECONDS_PER_SECOND,
        start_seconds=start if start or row.get("cue_path") else None,
        rating=parse_amount(row.get("rating")),
        play_count=parse_count(row.get("playcount")),
        skip_count=parse_count(row.get("skipcount")),
        last_played=parse_time(row.get("lastplayed")),
        added=parse_time(row.get("ctime")),
    )
