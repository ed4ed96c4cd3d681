"""The mixer's view of the queue: which entry follows, how the two are joined, and at what gain."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from oddly.core.library.track import Track
from oddly.core.playback.bookmarks import Bookmarks
from oddly.core.playback.gain import LoudnessLookup, compute_album_gain, compute_track_gain
from oddly.core.playback.play_queue import PlayQueue, QueueEntry


class TrackBoundary(NamedTuple):
    """The samples after this marker belong to `entry`, from `offset_seconds` into its track."""

    entry: QueueEntry
    offset_seconds: float


class SourceFormat(NamedTuple):
    """The samples after this marker come from `track`, which was decoded at `sample_rate` Hz.

    `track` is None for an excerpt. `bit_depth` is as in `Decoder`, and None during a crossfade.
    """

    track: Track | None
    sample_rate: int
    bit_depth: int | None = None
    is_levelled: bool = False


@dataclass(frozen=True)
class MixerConfig:
    """The audio settings and library lookups that transitions depend on."""

    crossfade_seconds: float
    normalises_loudness: bool
    get_album: Callable[[Track], list[Track]]
    get_loudness: LoudnessLookup


@dataclass(frozen=True)
class TransitionPolicy:
    """Called on a stream's thread, ahead of playback. It reads only immutable snapshots."""

    config: MixerConfig
    get_queue: Callable[[], PlayQueue]
    get_bookmarks: Callable[[], Bookmarks] = dict

    def get_start_seconds(self, entry: QueueEntry) -> float:
        return self.get_bookmarks().get(entry.track.id, 0.0)

    def get_successor(self, entry: QueueEntry) -> QueueEntry | None:
        queue = self.get_queue()
        index = queue.find_index(entry.id)
        if index is None or queue.stops_after_current:
            return None
        next_index = queue.get_next_index(index)
        return None if next_index is None else queue.entries[next_index]

    def is_gapless(self, first: QueueEntry, second: QueueEntry) -> bool:
        """Whether `second` starts on the sample after `first`, with nothing faded or skipped."""
        return first.id == second.id or self._is_album_order(first, second)

    def compute_gain(self, entry: QueueEntry) -> float | None:
        """The linear gain for `entry`, or None while its loudness is unknown."""
        config, track = self.config, entry.track
        if not config.normalises_loudness:
            return 1.0
        queue = self.get_queue()
        index = queue.find_index(entry.id) or 0
        pairs = pairwise(queue.entries[max(0, index - 1) : index + 2])
        if any(entry.id in (a.id, b.id) and self._is_album_order(a, b) for a, b in pairs):
            return compute_album_gain(track, config.get_album(track), config.get_loudness)
        return compute_track_gain(track, config.get_loudness)

    def _is_album_order(self, first_entry: QueueEntry, second_entry: QueueEntry) -> bool:
        first, second = first_entry.track, second_entry.track
        if second_entry.is_automatic or not first.album_key or first.album_key != second.album_key:
            return False
        next_position = first.disc, first.track_number + 1
        if first.track_number and (second.disc, second.track_number) == next_position:
            return True
        return (first.id, second.id) in pairwise(track.id for track in self.config.get_album(first))
