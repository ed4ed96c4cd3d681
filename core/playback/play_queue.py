"""The queue as an immutable snapshot, and the edits that derive one snapshot from another."""

import itertools
import random
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from oddly.core.api import RepeatMode
from oddly.core.library.reordering import move_rows
from oddly.core.library.track import Track

MAX_PLAYED_AUTOMATIC_ENTRIES = 200


class QueueEntry(NamedTuple):
    """One item of the queue. If neither automatic nor manual, it belongs to the played list."""

    track: Track
    is_automatic: bool = False
    reason: str = ""  # Why the auto-queue selected the track.
    is_manual: bool = False
    id: int = 0  # Assigned by the queue, in increasing order, and never changed.
    sequence: int = 0  # The 1-based position in the unshuffled played list, or 0 outside it.


@dataclass(frozen=True, eq=False)
class PlayQueue:
    """Upcoming entries are ordered: manual ones, the rest of the played list, automatic ones.

    `index` is that of the current entry, and -1 before playback starts. `PlaybackEngine` increments
    `version` for each snapshot that it publishes, and `generation` when the queue is replaced.
    `origin` is the generation that started this list of entries, which an undo restores.
    """

    entries: tuple[QueueEntry, ...] = ()
    index: int = -1
    repeat: RepeatMode = "off"
    is_shuffled: bool = False
    stops_after_current: bool = False
    is_stop_persistent: bool = False  # `stops_after_current` stays set after it takes effect.
    is_consuming: bool = False  # An entry is removed once it has finished or been skipped.
    version: int = 0
    generation: int = 0
    origin: int = 0
    last_entry_id: int = 0

    @property
    def current(self) -> QueueEntry | None:
        return self.entries[self.index] if self.index >= 0 else None

    @property
    def upcoming(self) -> tuple[QueueEntry, ...]:
        return self.entries[self.index + 1 :]

    @property
    def upcoming_count(self) -> int:
        return len(self.entries) - 1 - self.index

    @property
    def is_next_automatic(self) -> bool:
        return self.upcoming_count > 0 and self.entries[self.index + 1].is_automatic

    def find_index(self, entry_id: int) -> int | None:
        """Search from the current entry, since most lookups are for it or its successor."""
        start = max(self.index, 0)
        indices = itertools.chain(range(start, len(self.entries)), range(start))
        return next((index for index in indices if self.entries[index].id == entry_id), None)

    def get_next_index(self, index: int, *, is_skip: bool = False) -> int | None:
        """The index that plays after `index`, or None. A skip ignores repeat "one"."""
        if self.repeat == "one" and not (is_skip or self.is_consuming) and index >= 0:
            return index
        if index + 1 < len(self.entries):
            return index + 1
        if self.is_consuming:
            return 0 if self.repeat != "off" and index > 0 else None
        return 0 if self.repeat == "all" and self.entries else None

    def select_index(self, index: int) -> Self:
        """Make `index` current. Manual entries that the jump passes over still play next."""
        target, passed = self.entries[index], self.entries[self.index + 1 : index]
        if target.is_manual or not (manual := [entry for entry in passed if entry.is_manual]):
            return replace(self, index=index)
        earlier = (*self.entries[: self.index + 1], *(e for e in passed if not e.is_manual))
        entries = (*earlier, target, *manual, *self.entries[index + 1 :])
        return replace(self, entries=entries, index=len(earlier))

    def play_tracks(self, tracks: Sequence[Track], start_index: int = 0) -> Self:
        """Replace the played list, with `start_index` current. Upcoming manual entries are kept."""
        entries = [
            QueueEntry(track, False, "", False, self.last_entry_id + sequence, sequence)
            for sequence, track in enumerate(tracks, 1)
        ]
        earlier, later = entries[:start_index], entries[start_index + 1 :]
        if self.is_shuffled:
            earlier, later = [], earlier + later
            random.shuffle(later)
        return self._replace_list(earlier, entries[start_index], later)

    def play_entries(self, entries: Iterable[QueueEntry]) -> Self:
        """Like `play_tracks`, for planned entries, which keep their order even when shuffled."""
        first, *later = (
            entry._replace(id=self.last_entry_id + sequence, sequence=sequence)
            for sequence, entry in enumerate(entries, 1)
        )
        return self._replace_list([], first, later)

    def insert_next(self, tracks: Iterable[Track]) -> Self:
        return self._insert(self.index + 1, (QueueEntry(track, is_manual=True) for track in tracks))

    def add_tracks(self, tracks: Iterable[Track]) -> Self:
        """Insert `tracks` after the last upcoming manual entry."""
        indices = range(len(self.entries) - 1, self.index, -1)
        last_index = next((index for index in indices if self.entries[index].is_manual), self.index)
        return self._insert(last_index + 1, (QueueEntry(track, is_manual=True) for track in tracks))

    def append_entries(self, entries: Iterable[QueueEntry]) -> Self:
        """Append `entries`, and bound the queue's size by dropping old automatic entries."""
        played_ids = [entry.id for entry in self.entries[: self.index + 1] if entry.is_automatic]
        queue = self.remove_entries(set(played_ids[:-MAX_PLAYED_AUTOMATIC_ENTRIES]))
        return queue._insert(len(queue.entries), entries)

    def replace_next(self, entry: QueueEntry) -> Self:
        """Substitute `entry` for the next entry, and drop later automatic entries of its track."""
        next_id = self.entries[self.index + 1].id
        queue = self.remove_upcoming(
            lambda other: (
                other.id == next_id or (other.is_automatic and other.track.id == entry.track.id)
            )
        )
        return queue._insert(queue.index + 1, [entry])

    def remove_entries(self, entry_ids: Set[int]) -> Self:
        """Ignore unknown ids. If the current entry is removed, its predecessor becomes current."""
        if not entry_ids:
            return self
        index = self.index - sum(entry.id in entry_ids for entry in self.entries[: self.index + 1])
        entries = tuple(entry for entry in self.entries if entry.id not in entry_ids)
        return replace(self, entries=entries, index=index)

    def remove_upcoming(self, predicate: Callable[[QueueEntry], bool]) -> Self:
        return self.remove_entries({entry.id for entry in self.upcoming if predicate(entry)})

    def move_entries(self, entry_ids: Set[int], offset: int) -> Self:
        """Move entries by `offset` rows, or as far as all can go. Moved entries become manual."""
        indices = [index for index, entry in enumerate(self.entries) if entry.id in entry_ids]
        if not indices:
            return self
        offset = min(max(offset, -indices[0]), len(self.entries) - 1 - indices[-1])
        if offset == 0:
            return self
        entries = list(self.entries)
        for index in indices:
            entries[index] = entries[index]._replace(is_automatic=False, is_manual=True)
        order = move_rows(len(entries), indices, offset)
        return replace(
            self,
            entries=tuple(entries[index] for index in order),
            index=order.index(self.index) if self.current else -1,
        )

    def set_shuffle(self, is_shuffled: bool) -> Self:
        """Shuffle the rest of the played list, or sort it by `sequence` again."""
        entries = list(self.entries)
        indices = [
            index
            for index, entry in enumerate(self.upcoming, self.index + 1)
            if not (entry.is_automatic or entry.is_manual)
        ]
        reordered = [entries[index] for index in indices]
        if is_shuffled:
            random.shuffle(reordered)
        else:
            # Continue from the current entry; those that precede it in the list come last.
            start = self.current.sequence if self.current else 0
            reordered.sort(key=lambda entry: (entry.sequence < start, entry.sequence))
        for index, entry in zip(indices, reordered, strict=True):
            entries[index] = entry
        return replace(self, entries=tuple(entries), is_shuffled=is_shuffled)

    def update_tracks(self, resolve_track: Callable[[Track], Track]) -> Self:
        """Replace each entry's track by `resolve_track(track)`. Returns `self` if none differs."""
        changed = {
            index: entry._replace(track=track)
            for index, entry in enumerate(self.entries)
            if (track := resolve_track(entry.track)) is not entry.track and track != entry.track
        }
        if not changed:
            return self
        entries = tuple(changed.get(index, entry) for index, entry in enumerate(self.entries))
        return replace(self, entries=entries)

    def load_entries(self, entries: Sequence[QueueEntry], index: int) -> Self:
        """Replace all entries by stored ones, whose ids are offset past every id issued so far."""
        if self.last_entry_id:
            entries = [entry._replace(id=entry.id + self.last_entry_id) for entry in entries]
        last_entry_id = max((entry.id for entry in entries), default=self.last_entry_id)
        return replace(self, entries=tuple(entries), index=index, last_entry_id=last_entry_id)

    def revert_to(self, earlier: PlayQueue) -> Self:
        """Restore the entries of `earlier`, keeping upcoming manual entries that it lacks."""
        earlier_ids = {entry.id for entry in earlier.entries}
        added = [e for e in self.upcoming if e.is_manual and e.id not in earlier_ids]
        entries = (*earlier.entries[: earlier.index + 1], *added, *earlier.upcoming)
        queue = replace(self, entries=entries, index=earlier.index, origin=earlier.origin)
        is_reordered = earlier.is_shuffled != self.is_shuffled
        return queue.set_shuffle(self.is_shuffled) if is_reordered else queue

    def _replace_list(
        self, earlier: list[QueueEntry], current: QueueEntry, later: list[QueueEntry]
    ) -> Self:
        manual = [entry for entry in self.upcoming if entry.is_manual]
        return replace(
            self,
            entries=(*earlier, current, *manual, *later),
            index=len(earlier),
            last_entry_id=self.last_entry_id + len(earlier) + 1 + len(later),
        )

    def _insert(self, index: int, entries: Iterable[QueueEntry]) -> Self:
        inserted = [
            entry._replace(id=entry_id)
            for entry_id, entry in enumerate(entries, self.last_entry_id + 1)
        ]
        return replace(
            self,
            entries=(*self.entries[:index], *inserted, *self.entries[index:]),
            last_entry_id=self.last_entry_id + len(inserted),
        )
