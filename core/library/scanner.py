"""Compares the catalogue with the files on disk, and updates it and the track registry."""

import os
import zlib
from collections.abc import Callable, Iterator, Sequence, Set
from functools import cache
from pathlib import Path
from typing import Protocol

from oddly.core.library.catalogue import Catalogue, CatalogueContents, FileRecord
from oddly.core.library.file_walker import walk_roots
from oddly.core.library.reconciler import IdChanges, Reconciler
from oddly.core.library.track import Location, Track, join_path, unescape_path
from oddly.core.library.track_registry import EntryTable, IdentifiedTrack, TrackRegistry

# Incrementing this makes the next scan read every file's tags again. Ids and analyses are kept.
TAG_READER_REVISION = 3
# Set in the signature of a file whose tracks have no chroma signature in the registry yet.
LACKS_CHROMA_BIT = 1
# Once the update is complete, results change no track, so they are saved only in large batches.
MIN_LATE_RESULTS_PER_SAVE = 5000


class TrackReferences(Protocol):
    """The user data that refers to tracks by id."""

    def find_referenced_ids(self) -> Set[str]: ...

    def apply_changes(self, changes: IdChanges) -> None: ...


class CatalogueUpdate:
    """One scan. The caller reads `unread_locations`, records each result, and calls `save`.

    Other stores are updated before the registry, so a scan that is killed in between repeats that.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        registry: TrackRegistry,
        references: TrackReferences,
        roots: Sequence[Path],
        legacy_encoding: str | None,
    ) -> None:
        self._catalogue, self._registry, self._references = catalogue, registry, references
        self._roots, self.legacy_encoding = roots, legacy_encoding
        self._reader_signature = zlib.crc32(f"{TAG_READER_REVISION} {legacy_encoding}".encode())
        self._contents = catalogue.read_contents()
        self._reconciler: Reconciler | None = None
        self._referenced_ids: Callable[[], Set[str]] = references.find_referenced_ids
        self._changes: dict[Location, FileRecord | None] = {}
        self._results: dict[Location, list[IdentifiedTrack]] = {}
        self._deferred_results: dict[Location, list[IdentifiedTrack]] = {}
        self.is_complete = False
        self.walk_result = walk_roots(roots)
        self.unread_locations: list[Location] = []
        self.new_problems: dict[str, str] = {}
        self._missing = {
            location: self._contents.files[location]
            for location in self._contents.files.keys() - self.walk_result.files.keys()
        }
        self._compare_files()

    @property
    def may_defer_files(self) -> bool:
        """False if the registry is known to have no entry that a new file could replace."""
        return self._reconciler is None or bool(self._reconciler.contested_keys)

    def get_tracks(self) -> list[Track]:
        """Return the catalogue's tracks as of the last `save`, including unavailable ones."""
        return self._contents.get_tracks()

    def get_current_tracks(self) -> list[Track]:
        """Return the tracks whose files were found, and have not changed since they were read."""
        return [track for _, record in self._iterate_current_records() for track in record.tracks]

    def find_locations_without_chroma(self) -> list[Location]:
        records = self._iterate_current_records()
        return [location for location, record in records if record.signature & LACKS_CHROMA_BIT]

    def find_contested_locations(self) -> list[Location]:
        """Return the files that `save` found may replace a missing track, if they lack chroma."""
        return [
            location
            for location, tracks in self._deferred_results.items()
            if any(audio.chroma_signature is None for _, audio in tracks)
        ]

    def count_skipped_files(self) -> int:
        records = self._contents.files.values()
        return self.walk_result.skipped_count + sum(record.is_skipped for record in records)

    def record_tracks(self, location: Location, tracks: list[IdentifiedTrack]) -> None:
        """Record a file's tracks. A file without `tracks` counts as skipped."""
        self._results[location] = tracks

    def record_problem(self, location: Location, reason: str, is_transient: bool) -> None:
        """After a transient problem, a file keeps its tracks and is read again by the next scan."""
        record = self._contents.files.get(location)
        if not is_transient:
            self._results[location] = []
            self._changes[location] = FileRecord(self._get_signature(location), problem=reason)
        elif not (record and record.tracks):
            self._changes[location] = FileRecord(0, problem=reason)

    def save(
        self, discard_analyses: Callable[[Set[str]], None], is_complete: bool = False
    ) -> list[Track]:
        """Merge the recorded results into the stores, and return the tracks that received ids.

        Pass `is_complete` when every file has been read: only then can a deleted file be
        distinguished from one that was moved or replaced. `discard_analyses` receives the ids whose
        audio has changed.
        """
        was_complete = self.is_complete
        if was_complete and not is_complete and len(self._results) < MIN_LATE_RESULTS_PER_SAVE:
            return []
        self.is_complete = is_complete = is_complete or was_complete
        if is_complete and not was_complete:
            self._remove_missing_files()
            self._results, self._deferred_results = self._deferred_results | self._results, {}
        if not (
            self._changes or self._results or (is_complete and not self._contents.is_reconciled)
        ):
            return []
        self._referenced_ids = cache(self._references.find_referenced_ids)
        with self._catalogue.edit() as contents, self._registry.edit() as table:
            reconciler = self._get_reconciler(table, contents)
            assigned = reconciler.assign_ids(self._results, is_complete)
            files = contents.files
            for location, tracks in assigned.items():
                signature = self._get_signature(location) | reconciler.lacks_chroma(location)
                files[location] = FileRecord(signature, tracks, is_skipped=not tracks)
            for location, record in self._changes.items():
                if record:
                    files[location] = record
                else:
                    files.pop(location, None)
            if is_complete:
                _synchronise_catalogue(contents, reconciler)
            self._references.apply_changes(reconciler.changes)
            discard_analyses(reconciler.changes.stale_analysis_ids)
        reconciler.changes = IdChanges()
        self._deferred_results |= {
            key: self._results[key] for key in self._results.keys() - assigned
        }
        self._contents, self._changes, self._results = contents, {}, {}
        new_locations = () if was_complete else assigned.keys() & files.keys()
        return [track for location in new_locations for track in files[location].tracks]

    def _get_signature(self, location: Location) -> int:
        return (
            self.walk_result.files[location].signature ^ self._reader_signature
        ) & ~LACKS_CHROMA_BIT

    def _iterate_current_records(self) -> Iterator[tuple[Location, FileRecord]]:
        files, reader_signature = self.walk_result.files, self._reader_signature
        for location, record in self._contents.files.items():
            info = files.get(location)
            if (
                info
                and not (record.signature ^ info.signature ^ reader_signature) & ~LACKS_CHROMA_BIT
            ):
                yield location, record

    def _compare_files(self) -> None:
        records, walk_result = self._contents.files, self.walk_result
        for location, info in walk_result.files.items():
            record = records.get(location)
            if (
                record is None
                or (record.signature ^ info.signature ^ self._reader_signature) & ~LACKS_CHROMA_BIT
            ):
                self.unread_locations.append(location)
            else:
                self._set_available(location, record, True)
        # Whole directories in a scattered order, so that the first tracks read are a broad sample.
        self.unread_locations.sort(key=lambda key: zlib.crc32(os.path.dirname(key[1]).encode()))
        for location, record in self._missing.items():
            self._set_available(location, record, False)
        for location, problem in walk_result.errors.items():
            if location not in records:
                self._changes[location] = FileRecord(0, problem=problem)
                self.new_problems[join_path(*location)] = problem
        for location in walk_result.mount_points - records.keys():
            self._changes[location] = FileRecord(0)

    def _set_available(self, location: Location, record: FileRecord, is_available: bool) -> None:
        if record.tracks and record.tracks[0].available != is_available:
            tracks = [track._replace(available=is_available) for track in record.tracks]
            self._changes[location] = FileRecord(record.signature, tracks)

    def _remove_missing_files(self) -> None:
        """Remove the records of files that were not found, unless their drive may be unmounted."""
        unmounted_paths = self._find_unmounted_paths()
        for location, record in self._missing.items():
            path = Path(join_path(*location))
            if record.tracks:
                is_kept = not unmounted_paths.isdisjoint(map(str, (path, *path.parents)))
            else:
                is_kept = record.is_mount_point or location in self.walk_result.errors
            if not (is_kept and any(map(path.is_relative_to, self._roots))):
                self._changes[location] = None

    def _find_unmounted_paths(self) -> set[str]:
        paths = self.walk_result.inaccessible_paths | {
            os.path.normpath(join_path(*location))
            for location, record in self._missing.items()
            if record.is_mount_point and location not in self.walk_result.mount_points
        }
        if empty_roots := {root for root, _ in self._missing}:
            empty_roots -= {root for root, _ in self.walk_result.files}
        for root in map(unescape_path, empty_roots):
            if Path(root) in self._roots or not os.path.isdir(root):
                paths.add(root)
        return paths

    def _get_reconciler(self, table: EntryTable, contents: CatalogueContents) -> Reconciler:
        if self._reconciler is None or self._reconciler.table is not table:
            table.import_tracks(contents.get_tracks())
            self._reconciler = Reconciler(
                table,
                self.walk_result.files,
                set(self.unread_locations),
                lambda: self._referenced_ids(),
            )
        return self._reconciler


def _synchronise_catalogue(contents: CatalogueContents, reconciler: Reconciler) -> None:
    """Register the deletions, then give every track in `contents` its registered id and date."""
    files = contents.files
    for location, record in list(files.items()):
        is_unavailable = record.tracks and not record.tracks[0].available
        if is_unavailable and reconciler.apply_entries(location, record.tracks) is None:
            del files[location]  # It was moved or replaced, not unmounted.
    reconciler.remove_deleted_files({location for location in files if files[location].tracks})
    for location, record in files.items():
        if (tracks := reconciler.apply_entries(location, record.tracks)) is None:
            record.signature = 0
        else:
            record.tracks = tracks
    contents.is_reconciled = True
