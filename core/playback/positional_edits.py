"""Edits that put entries at given positions of the queue.

Positions are named by entry ids, which stay valid if another thread edits the queue first. They
are those of `list_by_position`: as in MPD, shuffling changes only the order of playback.
"""

import random
from collections.abc import Sequence, Set
from dataclasses import replace

from oddly.core.library.track import Track
from oddly.core.playback.play_queue import PlayQueue, QueueEntry


def get_position_key(entry: QueueEntry) -> int:
    """An entry outside the played list is ordered by when it was added."""
    return entry.sequence or entry.id


def list_by_position(queue: PlayQueue) -> tuple[QueueEntry, ...]:
    if not queue.is_shuffled:
        return queue.entries
    return tuple(sorted(queue.entries, key=get_position_key))


def set_random(queue: PlayQueue, is_shuffled: bool) -> PlayQueue:
    """Keep every position. Shuffling also makes the earlier entries upcoming again."""
    if is_shuffled == queue.is_shuffled:
        return queue
    if not is_shuffled:
        return _set_positions(replace(queue, is_shuffled=False), [*list_by_position(queue)])
    queue = _set_positions(replace(queue, is_shuffled=True), [*queue.entries])
    return requeue_earlier_entries(queue, frozenset())


def requeue_earlier_entries(queue: PlayQueue, played_ids: Set[int]) -> PlayQueue:
    """Shuffle the played list's entries before the current one, but `played_ids`, into the rest."""
    earlier = queue.entries[: max(0, queue.index)]
    moved = [e for e in earlier if not (e.is_automatic or e.is_manual or e.id in played_ids)]
    queue = queue.remove_entries({entry.id for entry in moved})
    start = _find_list_start(queue)
    entries = (*queue.entries[:start], *moved, *queue.entries[start:])
    return replace(queue, entries=entries).set_shuffle(True)


def insert_tracks(queue: PlayQueue, tracks: Sequence[Track], before_id: int | None) -> PlayQueue:
    """Insert `tracks` into the played list, before the entry `before_id`.

    With None they are appended. In a shuffled queue they play among the upcoming entries.
    """
    inserted = [
        QueueEntry(track, id=entry_id, sequence=entry_id)
        for entry_id, track in enumerate(tracks, queue.last_entry_id + 1)
    ]
    queue = replace(queue, last_entry_id=queue.last_entry_id + len(inserted))
    entries = [*queue.entries, *inserted]
    if queue.is_shuffled:
        start = _find_list_start(queue)
        for index in range(len(queue.entries), len(entries)):  # Continues a Fisher-Yates shuffle.
            other = random.randint(start, index)
            entries[index], entries[other] = entries[other], entries[index]
    extended = replace(queue, entries=tuple(entries))
    if before_id is None:
        return extended
    return _set_positions(extended, _splice_entries(list_by_position(queue), inserted, before_id))


def move_entries(queue: PlayQueue, entry_ids: Set[int], before_id: int | None) -> PlayQueue:
    """Move entries, in their present order, before the entry `before_id`, or else to the end."""
    entries = list_by_position(queue)
    moved = [_pin_entry(entry) for entry in entries if entry.id in entry_ids]
    others = [entry for entry in entries if entry.id not in entry_ids]
    return _set_positions(queue, _splice_entries(others, moved, before_id))


def permute_entries(queue: PlayQueue, entry_ids: Sequence[int]) -> PlayQueue:
    """Put the entries `entry_ids`, in that order, into the positions that they now occupy."""
    ranks = {entry_id: rank for rank, entry_id in enumerate(entry_ids)}
    selected = (_pin_entry(entry) for entry in queue.entries if entry.id in ranks)
    ordered = iter(sorted(selected, key=lambda entry: ranks[entry.id]))
    entries = [next(ordered) if e.id in ranks else e for e in list_by_position(queue)]
    return _set_positions(queue, entries)


def _find_list_start(queue: PlayQueue) -> int:
    """Return the index after the current entry and the manual ones that follow it."""
    start = queue.index + 1
    while start < len(queue.entries) and queue.entries[start].is_manual:
        start += 1
    return start


def _pin_entry(entry: QueueEntry) -> QueueEntry:
    """Move an automatic entry into the played list, where the auto-queue does not replace it."""
    return entry._replace(is_automatic=False, sequence=entry.id) if entry.is_automatic else entry


def _splice_entries(
    entries: Sequence[QueueEntry], inserted: list[QueueEntry], before_id: int | None
) -> list[QueueEntry]:
    index = next((i for i, entry in enumerate(entries) if entry.id == before_id), len(entries))
    return [*entries[:index], *inserted, *entries[index:]]


def _set_positions(queue: PlayQueue, entries: list[QueueEntry]) -> PlayQueue:
    """Keep the current entry. Unless shuffled, `entries` also become the order of playback."""
    if queue.is_shuffled:
        numbered = {
            entry.id: entry if entry.sequence == sequence else entry._replace(sequence=sequence)
            for sequence, entry in enumerate(entries, 1)
        }
        entries = [numbered[entry.id] for entry in queue.entries]
    else:
        indices = [index for index, entry in enumerate(entries) if entry.sequence]
        sequences = sorted(entries[index].sequence for index in indices)
        for index, sequence in zip(indices, sequences, strict=True):
            if entries[index].sequence != sequence:
                entries[index] = entries[index]._replace(sequence=sequence)
    index = [entry.id for entry in entries].index(queue.current.id) if queue.current else -1
    return replace(queue, entries=tuple(entries), index=index)
