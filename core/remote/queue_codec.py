"""Compact encodings of track lists and queue snapshots, which may have 50,000 items."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from itertools import compress, count
from operator import is_not

from oddly.core.library.library import Library
from oddly.core.library.track import Track
from oddly.core.playback.play_queue import PlayQueue, QueueEntry
from oddly.core.remote.messages import QueueSplice, TrackReference

# Longer lists are sent as ids, at 20 bytes a track instead of 400. Shorter ones do not depend on
# the two processes having loaded the same version of the catalogue.
MAX_INLINE_TRACK_COUNT = 200


def encode_tracks(
    tracks: Sequence[Track], get_library: Callable[[], Library]
) -> list[TrackReference]:
    if len(tracks) <= MAX_INLINE_TRACK_COUNT:
        return list(tracks)
    by_id = get_library().by_id
    return [track.id if by_id.get(track.id) == track else track for track in tracks]


def decode_tracks(
    references: Sequence[TrackReference],
    get_library: Callable[[], Library],
    reload_library: Callable[[], object],
) -> list[Track]:
    """An id that is unknown even after `reload_library()` gives a placeholder without a path."""
    library = get_library() if any(isinstance(item, str) for item in references) else Library()
    by_id = library.by_id
    try:
        return [by_id[item] if isinstance(item, str) else item for item in references]
    except KeyError:
        reload_library()
    get_track = get_library().get_track_or_placeholder
    return [get_track(item, "") if isinstance(item, str) else item for item in references]


def encode_queue(
    previous: PlayQueue, queue: PlayQueue, get_library: Callable[[], Library]
) -> QueueSplice:
    """Omit the leading and trailing entries that `queue` shares with `previous`."""
    old, new = previous.entries, queue.entries
    prefix_length = _count_shared(old, new)
    suffix_length = _count_shared(old[prefix_length:][::-1], new[prefix_length:][::-1])
    entries = new[prefix_length : len(new) - suffix_length]
    return QueueSplice(
        prefix_length,
        len(old) - suffix_length,
        encode_tracks([entry.track for entry in entries], get_library),
        [entry[1:] for entry in entries],
        {f.name: getattr(queue, f.name) for f in fields(queue) if f.name != "entries"},
    )


def apply_splice(previous: PlayQueue, splice: QueueSplice, tracks: Sequence[Track]) -> PlayQueue:
    """`tracks` are the decoded `splice.tracks`."""
    entries = previous.entries
    if tracks or splice.start < splice.stop:
        inserted = (QueueEntry(track, *row) for track, row in zip(tracks, splice.rows, strict=True))
        entries = (*entries[: splice.start], *inserted, *entries[splice.stop :])
    return PlayQueue(entries, **splice.attributes)


def _count_shared(first: Sequence[QueueEntry], second: Sequence[QueueEntry]) -> int:
    if first is second:
        return len(first)
    mismatches = compress(count(), map(is_not, first, second, strict=False))
    return next(mismatches, min(len(first), len(second)))
