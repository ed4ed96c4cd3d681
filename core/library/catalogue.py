"""The catalogue: a cache of every track, and of the state of each file when it was read."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from oddly.core.library.album_codec import decode_album, disable_gc, encode_album
from oddly.core.library.albums import group_albums
from oddly.core.library.library import Library
from oddly.core.library.stored_library import StoredLibrary
from oddly.core.library.track import Location, Track, join_path
from oddly.core.library.track_registry import TrackRegistry
from oddly.core.store.atomic import FileFingerprint, StoreError
from oddly.core.store.database import Database, DocumentSchema, Tables
from oddly.core.store.documents import DocumentFile
from oddly.core.store.paths import AppPaths
from oddly.core.store.schemas.catalogue import (
    ALBUMS,
    CATALOGUE_STATE,
    OTHER_FILES,
    CatalogueStateRow,
    OtherFileRow,
    name_catalogue_columns,
)

log = logging.getLogger(__name__)


@dataclass(slots=True)
class FileRecord:
    """A file has `tracks`, has a `problem`, or `is_skipped` because it is a video.

    A record with none of these is a mount point. A file is read again when its `signature` differs
    from the current one, as 0 always does.
    """

    signature: int
    tracks: list[Track] = field(default_factory=list)
    problem: str = ""
    is_skipped: bool = False

    @property
    def is_mount_point(self) -> bool:
        return not (self.tracks or self.problem or self.is_skipped)


@dataclass
class CatalogueContents:
    files: dict[Location, FileRecord]
    # True if the track registry agrees with `files`, so that an idle scan need not load it.
    is_reconciled: bool = False

    def get_tracks(self) -> list[Track]:
        return [track for record in self.files.values() for track in record.tracks]


class Catalogue:
    def __init__(self, paths: AppPaths) -> None:
        self._paths = paths
        schema = DocumentSchema([ALBUMS, OTHER_FILES, CATALOGUE_STATE], [self._migrate_format_1])
        self._file = DocumentFile(paths.cache / "catalogue.json", schema, has_backup=False)

    def get_fingerprint(self) -> FileFingerprint:
        return self._file.get_fingerprint()

    def migrate_if_outdated(self) -> None:
        """Migrate format 1 now, because it holds the only copy of the added dates."""
        with suppress(OSError), self._file.path.open("rb") as file:
            if file.read(12) == b'{"format":1,':
                self._file.read()

    def read_library(self) -> Library:
        if (texts := self._file.read_row_texts(ALBUMS)) is not None:
            return StoredLibrary(texts)
        return Library(self.read_albums())

    def read_albums(self) -> list[list[Track]]:
        """Return the albums in library order."""
        with disable_gc(), _tolerate_corruption():
            return list(map(decode_album, self._file.read().get_rows(ALBUMS)))
        return []

    def read_contents(self) -> CatalogueContents:
        with disable_gc():
            database = self._file.read()
            state = database.get_first_row(CATALOGUE_STATE)
            return CatalogueContents(_decode_files(database), bool(state and state.is_reconciled))

    def read_problems(self) -> dict[str, str]:
        """Return the reason, by path, for each file or directory that could not be read."""
        rows = self._file.read().get_rows(OTHER_FILES)
        return {join_path(*row.location): row.problem for row in rows if row.problem}

    @contextmanager
    def edit(self) -> Iterator[CatalogueContents]:
        """Lock the catalogue and yield its contents, which are saved unless the block raises.

        They are saved as not reconciled unless the caller sets `is_reconciled`.
        """
        with disable_gc(), self._file.edit() as database:
            contents = CatalogueContents(_decode_files(database))
            yield contents
            albums = (
                encode_album(album, [contents.files[track.location].signature for track in album])
                for album in group_albums(contents.get_tracks())
            )
            other_files = (
                OtherFileRow(location, record.signature, record.problem, record.is_skipped)
                for location, record in contents.files.items()
                if not record.tracks
            )
            database.drop_tables()
            database.insert_rows(ALBUMS, albums)
            database.insert_rows(OTHER_FILES, other_files)
            database.insert_rows(CATALOGUE_STATE, [CatalogueStateRow(contents.is_reconciled)])

    def _migrate_format_1(self, tables: Tables) -> Tables:
        tables = name_catalogue_columns(tables)
        self._move_added_dates_to_data(Database(tables, self._file.path))
        return tables

    def _move_added_dates_to_data(self, database: Database) -> None:
        albums = map(decode_album, database.get_rows(ALBUMS))
        # If the data directory is not writable, the next scan imports the tracks.
        with suppress(StoreError), TrackRegistry(self._paths).edit() as table:
            table.import_tracks(track for album in albums for track in album)


def _decode_files(database: Database) -> dict[Location, FileRecord]:
    files: dict[Location, FileRecord] = {}
    with _tolerate_corruption():
        for album in database.get_rows(ALBUMS):
            for track, signature in zip(decode_album(album), album.signatures, strict=True):
                files.setdefault(track.location, FileRecord(signature)).tracks.append(track)
        for row in database.get_rows(OTHER_FILES):
            files[row.location] = FileRecord(row.signature, [], row.problem, row.is_skipped)
        return files
    return {}


@contextmanager
def _tolerate_corruption() -> Iterator[None]:
    try:
        yield
    except KeyError, TypeError, ValueError:
        log.warning("the catalogue is corrupt and will be rebuilt by the next scan")
