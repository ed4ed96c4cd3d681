"""Ratings and counts imported from other players. They have no times, unlike the play log."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from operator import add
from typing import Any, NamedTuple

from oddly.core.store.atomic import FileFingerprint
from oddly.core.store.cached_value import CachedValue
from oddly.core.store.database import Database
from oddly.core.store.documents import DocumentFile
from oddly.core.store.paths import AppPaths
from oddly.core.store.schemas.imports import (
    IMPORTED_PLAYLISTS_TABLE,
    IMPORTS_SCHEMA,
    OFFERS_TABLE,
    SOURCES_TABLE,
    ImportedPlaylistRow,
    OfferRow,
    SourceRow,
)


class ImportedTotals(NamedTuple):
    """By track id, over all sources. Counts are summed, and the last source's rating prevails."""

    ratings: Mapping[str, float]
    play_counts: Counter[str]
    skip_counts: Counter[str]
    last_play_times: Mapping[str, float]


@dataclass
class ImportedData:
    sources: dict[str, SourceRow]  # By source name, in order of first import.
    playlists: dict[tuple[str, str], ImportedPlaylistRow]  # By source name and name there.
    offered_sources: set[str]


class ImportedHistoryStore:
    def __init__(self, paths: AppPaths) -> None:
        self._file = DocumentFile(paths.data / "imports.json", IMPORTS_SCHEMA)
        self._totals = CachedValue(self._load_totals, self.get_fingerprint)

    def get_fingerprint(self) -> FileFingerprint:
        return self._file.get_fingerprint()

    def get_totals(self) -> ImportedTotals:
        return self._totals.get_current()

    def read_data(self) -> ImportedData:
        return _decode_data(self._file.read())

    @contextmanager
    def edit_data(self) -> Iterator[ImportedData]:
        """Lock the file and yield its contents, which are saved unless the block raises."""
        with self._file.edit() as database:
            yield (data := _decode_data(database))
            database.replace_rows(SOURCES_TABLE, data.sources.values())
            database.replace_rows(IMPORTED_PLAYLISTS_TABLE, data.playlists.values())
            database.replace_rows(OFFERS_TABLE, map(OfferRow, sorted(data.offered_sources)))

    def reassign_tracks(self, id_pairs: list[tuple[str, str]], *, keeps_source: bool) -> None:
        """For each (source id, target id), copy the values, or else merge them into the target."""
        source_ids = dict(id_pairs).keys()
        if all(source_ids.isdisjoint(values) for values in self.get_totals()):
            return
        with self.edit_data() as data:
            for row in data.sources.values():
                columns: list[tuple[dict[str, Any], Callable[[Any, Any], Any]]] = [
                    (row.ratings, max),
                    (row.play_counts, add),
                    (row.skip_counts, add),
                    (row.last_play_times, max),
                ]
                for values, combine in columns:
                    for source_id, target_id in id_pairs:
                        if source_id in values and keeps_source:
                            values.setdefault(target_id, values[source_id])
                        elif source_id in values:
                            value = values.pop(source_id)
                            values[target_id] = combine(values.get(target_id, 0), value)

    def _load_totals(self) -> ImportedTotals:
        ratings: dict[str, float] = {}
        play_counts, skip_counts = Counter[str](), Counter[str]()
        last_play_times: Mapping[str, float] = {}
        for row in self.read_data().sources.values():
            ratings |= row.ratings
            play_counts.update(row.play_counts)
            skip_counts.update(row.skip_counts)
            last_play_times = merge_latest_times(row.last_play_times, last_play_times)
        return ImportedTotals(ratings, play_counts, skip_counts, last_play_times)


def merge_latest_times(times: Mapping[str, float], others: Mapping[str, float]) -> dict[str, float]:
    """Return the later time for each track id in either mapping."""
    return {**times, **{key: time for key, time in others.items() if time > times.get(key, 0)}}


def _decode_data(database: Database) -> ImportedData:
    return ImportedData(
        {row.source_name: row for row in database.get_rows(SOURCES_TABLE)},
        {
            (row.source_name, row.source_playlist): row
            for row in database.get_rows(IMPORTED_PLAYLISTS_TABLE)
        },
        {row.source_name for row in database.get_rows(OFFERS_TABLE)},
    )
