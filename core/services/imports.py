"""Importing playlists, ratings, play counts and added dates from other players."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from oddly.core.api import MarksChanged, PlaylistsChanged
from oddly.core.errors import OddlyError
from oddly.core.event_bus import EventBus
from oddly.core.library.catalogue import Catalogue
from oddly.core.library.imported_history import ImportedData, ImportedHistoryStore
from oddly.core.library.importers.matching import TrackMatcher
from oddly.core.library.importers.merging import (
    find_earlier_dates,
    merge_counts,
    merge_playlist,
    merge_source_ratings,
)
from oddly.core.library.importers.records import ImportedLibrary, ImportedTrack
from oddly.core.library.importers.report import ImportReport, PlaylistReport
from oddly.core.library.importers.sources import SOURCES
from oddly.core.library.playlists import Playlist, PlaylistData, PlaylistItem, PlaylistStore
from oddly.core.library.ratings import RatingStore
from oddly.core.library.track_registry import TrackRegistry
from oddly.core.services.library import LibraryService
from oddly.core.store.schemas.imports import SourceRow
from oddly.core.text import sanitise_text


class ImportService:
    """`source_name` is a key of SOURCES."""

    def __init__(
        self,
        store: ImportedHistoryStore,
        rating_store: RatingStore,
        playlist_store: PlaylistStore,
        catalogue: Catalogue,
        registry: TrackRegistry,
        library: LibraryService,
        events: EventBus,
    ) -> None:
        self._store, self._rating_store, self._playlist_store = store, rating_store, playlist_store
        self._catalogue, self._registry = catalogue, registry
        self._library, self._events = library, events

    def find_libraries(self) -> dict[str, Path]:
        """Return the libraries that are in their programs' usual locations, by source name."""
        libraries = {}
        for source_name, source in SOURCES.items():
            with suppress(OddlyError, OSError):
                if path := source.reader.find_library():
                    libraries[source_name] = path
        return libraries

    def list_sources_to_offer(self) -> list[str]:
        """Return the sources found that were never offered or imported, once all tags are read."""
        if not (found := self.find_libraries()):
            return []
        data = self._store.read_data()
        names = [name for name in found if name not in {*data.offered_sources, *data.sources}]
        if not (names and self._library.snapshot.tracks):
            return []
        return names if self._catalogue.read_contents().is_reconciled else []

    def record_offer(self, source_names: list[str]) -> None:
        with self._store.edit_data() as data:
            data.offered_sources.update(source_names)

    def import_library(
        self,
        source_name: str,
        path: Path | None = None,
        *,
        is_dry_run: bool = False,
        rating_scale: float | None = None,
    ) -> ImportReport:
        """Import the library at `path`, by default the program's usual one.

        All of it is read before anything is written. `rating_scale` overrides the source's value
        for five stars. An interrupted import is completed by repeating it.
        """
        source = SOURCES[source_name]
        if not (path := path or source.reader.find_library()):
            raise OddlyError(
                f"found no {source.label} library: give the path of {source.path_description}"
            )
        path = Path(os.path.abspath(os.path.expanduser(path)))
        imported = source.reader.read_library(path)
        if not (tracks := self._library.snapshot.tracks):
            raise OddlyError("the library is empty: add your music first, with `oddly scan FOLDER`")
        report = ImportReport(source_name, str(path), is_dry_run, notes=imported.notes)
        report.rating_scale = rating_scale or imported.rating_scale
        matcher = TrackMatcher(tracks, imported.base_directory)
        _report_matches(imported, matcher, report)
        matches = [
            (source_track, track)
            for source_track in imported.tracks
            for track in matcher.match_track(source_track).tracks
        ]
        with self._edit_stores(is_dry_run) as (data, playlists):
            row = data.sources.setdefault(source_name, SourceRow(source_name))
            merge_source_ratings(matches, row, self._rating_store.get_ratings(), report)
            merge_counts(matches, row, report)
            for playlist, playlist_report in self._match_playlists(imported, matcher):
                if playlist.items:
                    outcome = merge_playlist(playlist, source_name, playlists, data)
                    playlist_report.name, playlist_report.status = outcome
                report.playlists.append(playlist_report)
        dates = find_earlier_dates(matches)
        report.added_dates = len(dates)
        if not is_dry_run:
            if dates:
                self._store_added_dates(dates)
            self._events.publish(PlaylistsChanged())
            self._events.publish(MarksChanged())
        return report

    @contextmanager
    def _edit_stores(self, is_dry_run: bool) -> Iterator[tuple[ImportedData, PlaylistData]]:
        if is_dry_run:
            playlists = self._playlist_store.read_playlists()
            yield self._store.read_data(), PlaylistData(playlists.by_name.copy(), [])
        else:
            with (
                self._store.edit_data() as data,
                self._playlist_store.edit_playlists() as playlists,
            ):
                yield data, playlists

    def _match_playlists(
        self, imported: ImportedLibrary, matcher: TrackMatcher
    ) -> Iterator[tuple[Playlist, PlaylistReport]]:
        """Yield each playlist's matched items, with a report that says it was skipped."""
        library, name_counts = self._library.snapshot, Counter[str]()
        for name, source_tracks, skip_reason in imported.playlists:
            name = base_name = sanitise_text(name) or "Untitled"
            while name_counts[name]:  # Some programs allow equal names.
                name_counts[base_name] += 1
                name = f"{base_name} {name_counts[base_name]}"
            name_counts[name] = 1
            matches = [matcher.match_track(track).tracks for track in source_tracks]
            items = tuple(PlaylistItem.from_track(t, library) for match in matches for t in match)
            unmatched_count = matches.count([])
            reason = skip_reason or ("no track matched" if matches else "it is empty")
            report = PlaylistReport(
                name, "skipped", len(matches) - unmatched_count, unmatched_count
            )
            report.reason = "" if items else reason
            yield Playlist(name, items), report

    def _store_added_dates(self, dates: Mapping[str, int]) -> None:
        """Write the registry, and the catalogue's copy, taking their locks in a scan's order."""
        with self._catalogue.edit() as contents, self._registry.edit() as table:
            table.import_tracks(contents.get_tracks())
            for entry in list(table.entries.values()):
                if dates.get(entry.track_id, entry.added) < entry.added:
                    table.put_entry(entry, added=dates[entry.track_id])
            for record in contents.files.values():
                record.tracks = [
                    track._replace(added=min(track.added, dates.get(track.id, track.added)))
                    for track in record.tracks
                ]


def _report_matches(imported: ImportedLibrary, matcher: TrackMatcher, report: ImportReport) -> None:
    matches = [match for track in imported.tracks if (match := matcher.match_track(track)).tracks]
    report.tracks, report.matched = len(imported.tracks), len(matches)
    report.matched_by_tags = sum(match.is_by_tags for match in matches)
    playlist_tracks = (track for playlist in imported.playlists for track in playlist.tracks)
    unmatched = (t for t in (*imported.tracks, *playlist_tracks) if not matcher.match_track(t)[0])
    report.unmatched = list(dict.fromkeys(map(_describe_track, unmatched)))


def _describe_track(track: ImportedTrack) -> str:
    label = " – ".join(filter(None, (track.artist, track.title)))
    if track.location and (track.start_seconds is not None or track.cue_number is not None):
        return f"{track.location} ({label or track.cue_number})"
    return track.location or label
