"""`cache/catalogue.json` and `cache/spoken.json`."""

from typing import Any

from msgspec import Struct, field

from oddly.core.store.database import DocumentSchema, Tables, TableSchema

# Track attribute -> stored column. A column that a file lacks takes the attribute's default.
COLUMN_NAMES = {
    "id": "id",
    "root": "root",
    "relative_path": "path",
    "title": "title",
    "artist": "artist",
    "album": "album",
    "album_artist": "album_artist",
    "composer": "composer",
    "genre": "genre",
    "year": "year",
    "disc": "disc",
    "track_number": "track",
    "duration": "duration",
    "start": "start",
    "end": "end",
    "credits": "credits",
    "album_key": "album_key",
    "effective_album_artist": "effective_album_artist",
    "track_gain": "track_gain",
    "track_peak": "track_peak",
    "album_gain": "album_gain",
    "album_peak": "album_peak",
    "added": "added",
    "available": "available",
    "artist_sort": "artist_sort",
    "album_artist_sort": "album_artist_sort",
    "album_sort": "album_sort",
    "composer_sort": "composer_sort",
    "original_year": "original_year",
    "release_date": "release_date",
    "codec": "codec",
    "bitrate": "bitrate",
    "samplerate": "samplerate",
    "tagged_bpm": "tagged_bpm",
    "tagged_key": "tagged_key",
    "has_legacy_text": "has_legacy_text",
    "tagged_rating": "tagged_rating",
}
_FORMAT_1_COLUMNS = (
    *("id", "root", "path", "title", "artist", "album", "album_artist", "composer", "genre"),
    *("year", "disc", "track", "duration", "start", "end", "credits", "album_key"),
    *("effective_album_artist", "track_gain", "track_peak", "album_gain", "album_peak", "added"),
    "available",
)


class AlbumRow(Struct):
    """A column is a list with a value per track, or one value that all the tracks share."""

    columns: dict[str, Any] = field(name="columns")
    signatures: list[int] = field(name="signatures")  # Of each track's file.


class OtherFileRow(Struct):
    """A file that has no tracks, or a mount point."""

    location: tuple[str, str] = field(name="file")
    signature: int = field(name="signature", default=0)
    problem: str = field(name="problem", default="")
    is_skipped: bool = field(name="skipped", default=False)


class CatalogueStateRow(Struct):
    is_reconciled: bool = field(name="reconciled", default=False)


class SpokenRow(Struct):
    track_ids: list[str] = field(name="ids")


ALBUMS = TableSchema("albums", AlbumRow)
OTHER_FILES = TableSchema("others", OtherFileRow)
CATALOGUE_STATE = TableSchema("state", CatalogueStateRow)
SPOKEN = TableSchema("spoken", SpokenRow)
SPOKEN_SCHEMA = DocumentSchema([SPOKEN])


def name_catalogue_columns(tables: Tables) -> Tables:
    """Convert format 1. Its file stamps are dropped, so the next scan reads every file's tags."""
    albums = {
        number: {
            "columns": dict(zip(_FORMAT_1_COLUMNS, album["fields"], strict=True)),
            "signatures": [0] * len(album["stamps"]),
        }
        for number, album in tables.get("albums", {}).items()
    }
    others = {
        number: {"file": row["file"], "problem": row["problem"]}
        for number, row in tables.get("others", {}).items()
    }
    return {"albums": albums, "others": others}
