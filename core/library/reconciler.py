"""Reconciliation: assigns track ids to the files that a scan has read, and updates the registry."""

import hashlib
import os
import time
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from oddly.core.library.track import Location, Track, join_path
from oddly.core.library.track_matching import (
    IMAGE_RULES,
    MERGE_RULES,
    REPLACEMENT_RULES,
    RULES,
    get_match_keys,
    has_same_coded_opening,
    is_completion,
    match_entries,
)
from oddly.core.library.track_registry import EntryTable, IdentifiedTrack, make_track_id
from oddly.core.store.schemas.track_registry import RegistryEntry as Entry
from oddly.core.text import normalise_text


@dataclass
class IdChanges:
    """What must be applied to other stores before the registry is saved."""

    # (Shared id, new id) -> the labels of the recording that moved to the new id.
    splits: dict[tuple[str, str], set[str]] = field(default_factory=dict)
    merges: dict[str, str] = field(default_factory=dict)  # Discontinued id -> remaining id.
    stale_analysis_ids: set[str] = field(default_factory=set)


class Reconciler:
    """Serves one scan, which found `walked_locations` and reads `unread_locations`.

    An entry is vacant if its file was deleted, overwritten or not found. Only a vacant entry can
    pass its id to different audio. `get_referenced_ids` returns the ids that user data names.
    """

    def __init__(
        self,
        table: EntryTable,
        walked_locations: Container[Location],
        unread_locations: Container[Location],
        get_referenced_ids: Callable[[], Set[str]],
    ) -> None:
        self.table, self.changes = table, IdChanges()
        self._unread_locations = unread_locations
        self._get_referenced_ids = get_referenced_ids
        self._known_roots = {entry.root for entry in table.entries.values()}
        self._issued_ids: set[str] = set()
        self._moved: list[Entry] = []  # As they were before this scan moved them.
        self._vacant: dict[int, Entry] = {}
        self._vacant_keys_by_content: dict[Hashable, list[int]] = defaultdict(list)
        # Claims take the last key, which is that of a moved file if there is one.
        for entry in sorted(table.entries.values(), key=lambda entry: entry.state == "present"):
            if entry.state != "present" or entry.location not in walked_locations:
                self._add_vacancy(entry)

    def assign_ids(
        self, files: Mapping[Location, Sequence[IdentifiedTrack]], is_last_batch: bool
    ) -> dict[Location, list[Track]]:
        """Return the tracks of `files` with their ids and added dates.

        Unless `is_last_batch`, omit the files whose ids may depend on files that are still unread.
        """
        entries_by_location = {}
        for location, tracks in files.items():
            entries = [self.table.create_entry(*track) for track in tracks]
            if is_last_batch or not any(map(self._depends_on_unread_files, entries)):
                entries_by_location[location] = entries
        for location in entries_by_location:
            for entry in list(self.table.find_by_location(location)):
                if entry.state == "present":
                    self._add_vacancy(self.table.put_entry(entry, state="missing"))
        entries = [entry for entries in entries_by_location.values() for entry in entries]
        entries.sort(key=self._get_priority)
        entries = [entry for entry in entries if not self._claim_own_entry(entry)]
        entries = [entry for entry in entries if not self._claim_known_audio(entry)]
        for entry in self._claim_same_songs(self._remove_partial_copies(entries)):
            self._register_audio(entry, was_shared=False)
        return {
            location: self.apply_entries(location, [track for track, _ in files[location]]) or []
            for location in entries_by_location
        }

    def remove_deleted_files(self, remaining_locations: Container[Location]) -> None:
        """Mark other locations as missing, and merge their ids with those of equivalent files."""
        present = [entry for entry in self.table.entries.values() if entry.state == "present"]
        deleted = [entry for entry in present if entry.location not in remaining_locations]
        deleted = [self.table.put_entry(entry, state="missing") for entry in deleted]
        # An exact copy of a deleted file has its id already.
        deleted_ids = {entry.track_id for entry in deleted}
        others = [entry for entry in present if entry.track_id not in deleted_ids]
        for old, new, _ in match_entries(deleted, others, MERGE_RULES, self._has_equivalent_tags):
            old = self.table.put_entry(self.table.entries[old.key], state="superseded")
            self._merge_ids(old, self.table.entries[new.key])

    def apply_entries(self, location: Location, tracks: Sequence[Track]) -> list[Track] | None:
        """Return `tracks` with their registered ids and dates, or None if one has no entry."""
        entries = {
            e.start: e for e in self.table.find_by_location(location) if e.state == "present"
        }
        if any(track.start not in entries for track in tracks):
            return None
        return [
            track
            if (track.id, track.added) == ((entry := entries[track.start]).track_id, entry.added)
            else track._replace(id=entry.track_id, added=entry.added)
            for track in tracks
        ]

    def lacks_chroma(self, location: Location) -> bool:
        entries = self.table.find_by_location(location)
        return any(e.state == "present" and e.chroma_signature is None for e in entries)

    def _depends_on_unread_files(self, entry: Entry) -> bool:
        if self._find_same_audio(entry):
            return False
        other = next(iter(self.table.find_by_id(entry.track_id)), None)
        if not other and entry.track_id in self._get_referenced_ids():
            return True  # The data is from release 0.1.0, where an unread file may share this id.
        if other and not other.fingerprint:
            return any(e.location != entry.location for e in self.table.find_by_id(entry.track_id))
        return self._is_contested(entry)

    def _is_contested(self, entry: Entry) -> bool:
        keys = self.contested_keys
        return bool(keys) and not keys.isdisjoint(get_match_keys(entry))

    @cached_property
    def contested_keys(self) -> set[Hashable]:
        """The match keys of the entries that are vacant, or may be by the end of the scan."""
        contested = [
            entry
            for entry in self.table.entries.values()
            if entry.key in self._vacant or entry.location in self._unread_locations
        ]
        return {key for entry in contested + self._moved for key in get_match_keys(entry)}

    def _get_priority(self, entry: Entry) -> tuple[int, int, int, int, Location]:
        """Of two recordings that prefer one id, the first in the library's order receives it."""
        key = min((e.key for e in self.table.find_by_location(entry.location)), default=1 << 62)
        return key, entry.disc, entry.track_number, len(entry.title), entry.location

    def _claim_own_entry(self, entry: Entry) -> bool:
        contents = _get_content(entry), entry.track_id
        for old in self.table.find_by_location(entry.location):
            if old.key in self._vacant and _get_content(old) in contents:
                self._claim_entry(old, entry)
                return True
        return False

    def _claim_known_audio(self, entry: Entry) -> bool:
        """Register `entry` if it is a moved file, a file that has returned or an exact copy."""
        for content in _get_content(entry), entry.track_id:
            keys = self._vacant_keys_by_content.get(content, [])
            while keys:
                if old := self._vacant.get(keys.pop()):
                    self._claim_entry(old, entry)
                    return True
        if is_copy := bool(self._find_same_audio(entry)):
            self._register_audio(entry, was_shared=False)
        return is_copy

    def _claim_entry(self, old: Entry, new: Entry) -> None:
        """Update the vacant entry `old`, which has the audio of `new` or no fingerprint."""
        del self._vacant[old.key]
        new = replace(new, key=old.key, added=old.added)
        if old.state == "superseded" or old.end != new.end:
            self.changes.stale_analysis_ids.add(old.track_id)
        if old.fingerprint:
            if new.chroma_signature is None:
                new = replace(
                    new, onset_seconds=old.onset_seconds, chroma_signature=old.chroma_signature
                )
            self.table.put_entry(new, track_id=old.track_id)
            if old.location != new.location and old.state != "superseded":
                self._moved.append(old)
        else:
            self._register_audio(new, was_shared=True, labels=[_format_label(old)])

    def _remove_partial_copies(self, entries: Iterable[Entry]) -> list[Entry]:
        """Remove the entries of files that are now complete, unless user data names their ids.

        The complete file then receives the id that a first scan would have given it.
        """
        remaining = []
        for entry in entries:
            for old in list(self.table.find_by_location(entry.location)):
                if (
                    old.key in self._vacant
                    and is_completion(old, entry)
                    and all(other is old for other in self.table.find_by_id(old.track_id))
                    and old.track_id not in self._get_referenced_ids()
                ):
                    self.table.put_entry(self._vacant.pop(old.key), state="removed")
                    self.changes.stale_analysis_ids.add(old.track_id)
                    entry = replace(entry, added=old.added)
            remaining.append(entry)
        return remaining

    def _claim_same_songs(self, entries: Sequence[Entry]) -> list[Entry]:
        """Register the edited versions of vacant entries, and return the other `entries`."""
        if not any(map(self._is_contested, entries)):
            return list(entries)
        vacant = [entry for entry in self._vacant.values() if entry.state != "superseded"]
        unmatched = {entry.key: entry for entry in entries}
        # A file that moved may have been replaced too, if what appears to be a move was a copy.
        for candidates, rules in (vacant, RULES), (self._moved, REPLACEMENT_RULES):
            remaining = list(unmatched.values())
            matches = match_entries(candidates, remaining, rules, self._has_equivalent_tags)
            for old, new, rule in list(matches):
                if self._vacant.pop(old.key, None):
                    # The former bounds of a CUE track must not claim its id for a neighbour.
                    self.table.put_entry(
                        old, state="removed" if rule in IMAGE_RULES else "superseded"
                    )
                self.table.put_entry(new, track_id=old.track_id, added=old.added)
                self.changes.stale_analysis_ids.add(old.track_id)
                unmatched.pop(new.key, None)
        return list(unmatched.values())

    def _register_audio(self, entry: Entry, was_shared: bool, labels: Iterable[str] = ()) -> None:
        """Store `entry` with the id of its exact copy, else its preferred id, else a new one.

        `was_shared` is true if user data may name the preferred id and mean this recording.
        """
        preferred_id = track_id = entry.track_id
        was_shared = was_shared or preferred_id in self._issued_ids
        if copy := self._find_same_audio(entry):
            track_id, added = copy.track_id, entry.added or copy.added
        else:
            added, file_hash = entry.added or self._choose_added_date(entry), entry.fingerprint
            while self._is_id_taken(track_id, entry):
                track_id = make_track_id(file_hash, entry.start)
                file_hash = hashlib.sha256(file_hash.encode()).hexdigest()[: len(file_hash)]
            if not self.table.find_by_id(track_id):
                self._issued_ids.add(track_id)
        self.table.put_entry(entry, track_id=track_id, added=added)
        if was_shared and track_id != preferred_id:
            shared_labels = set(map(_format_label, self.table.find_by_id(preferred_id)))
            own_labels = self.changes.splits.setdefault((preferred_id, track_id), set())
            own_labels |= {_format_label(entry), *labels} - shared_labels
            self.changes.stale_analysis_ids.add(preferred_id)

    def _is_id_taken(self, track_id: str, entry: Entry) -> bool:
        """Whether `track_id` belongs to another recording than the unregistered `entry`."""
        return any(
            other.fingerprint
            and (track_id != entry.track_id or other.opening_hash == entry.opening_hash)
            for other in self.table.find_by_id(track_id)
        )

    def _merge_ids(self, old: Entry, new: Entry) -> None:
        """Give both entries the id of `old`, unless user data names only that of `new`."""
        if old.track_id == new.track_id:
            return
        referenced_ids = self._get_referenced_ids()
        remaining_id, dropped_id = old.track_id, new.track_id
        if dropped_id in referenced_ids and remaining_id not in referenced_ids:
            remaining_id, dropped_id = dropped_id, remaining_id
        for entry in [*self.table.find_by_id(remaining_id), *self.table.find_by_id(dropped_id)]:
            self.table.put_entry(entry, track_id=remaining_id, added=min(old.added, new.added))
        self.changes.merges[dropped_id] = remaining_id
        self.changes.stale_analysis_ids |= {old.track_id, dropped_id}

    def _find_same_audio(self, entry: Entry) -> Entry | None:
        others = self.table.find_by_fingerprint(entry.fingerprint)
        return next((other for other in others if other.start == entry.start), None)

    def _has_equivalent_tags(self, entry: Entry) -> bool:
        """Whether another id has the title of `entry`, and the opening of one of its encodings."""
        title = normalise_text(entry.title)
        encodings = {e.fingerprint: e for e in self.table.find_by_id(entry.track_id) if e.head_hash}
        return any(
            other.track_id != entry.track_id
            and has_same_coded_opening(encoding, other)
            and normalise_text(other.title) == title
            for encoding in encodings.values()
            for other in self.table.find_by_head_hash(encoding.head_hash)
        )

    def _add_vacancy(self, entry: Entry) -> None:
        self._vacant[entry.key] = entry
        self._vacant_keys_by_content[_get_content(entry)].append(entry.key)

    def _choose_added_date(self, entry: Entry) -> int:
        """In a root's first scan, a file's modification time is more informative than today."""
        if entry.root not in self._known_roots:
            with suppress(OSError):
                return int(min(os.path.getmtime(join_path(*entry.location)), time.time()))
        return int(time.time())


def _get_content(entry: Entry) -> Hashable:
    """Return a key for the audio of `entry`. Without a fingerprint, only its id is known."""
    return (entry.fingerprint, entry.start) if entry.fingerprint else entry.track_id


def _format_label(entry: Entry) -> str:
    return Track("", "", "", entry.title, entry.artist).label
