"""Duplicate detection: one recording in two files, as opposed to two songs with one title."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from oddly.core.arrays import Floats, Mask
from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.library.track import Track
from oddly.core.metric.space import MetricSpace
from oddly.core.text import normalise_text

# Two encodings differ in duration by at most a codec's padding, and two editions by some silence.
MAX_PADDING_SECONDS = 0.15
MAX_SILENCE_SECONDS = 3.0
# The largest relative squared distance between duplicates, by `score_metadata`.
MAX_DISTANCE_BY_SCORE = {-2: 0.0, -1: 0.001, 0: 0.004, 1: 0.03, 2: 0.12, 3: 0.3, 4: 0.3}
# Without an equal title, the distance must also be below this fraction of that to other tracks.
MAX_NEIGHBOUR_DISTANCE_RATIO = 0.3
# A codec's low-pass filter and noise change the other facets, but hardly these. Tracks that agree
# in them are duplicates even where the overall distance is as large as that to a neighbour.
KEY_FACET = "key"
CODEC_INVARIANT_FACETS = (KEY_FACET, "chords", "dynamics", "bass")
# The Euclidean distance in KEY_FACET, which selects the candidates, and the median difference over
# the columns of CODEC_INVARIANT_FACETS. Of 242 transcodes, none exceeded 0.12 and 0.05.
MAX_KEY_DISTANCE = 0.3
MAX_INVARIANT_DIFFERENCE = 0.055

_EDITION_SUFFIX = re.compile(
    r"\s*([(\[]| - )[^(\[]*\b(remaster\w*|version|edit|mono|stereo|bonus|explicit|feat|ft)\b.*"
)


class _TranscodeIndex:
    """Tracks by duration, with their columns of CODEC_INVARIANT_FACETS in contiguous arrays."""

    def __init__(self, space: MetricSpace) -> None:
        self._features, indices = space.features, range(space.features.shape[1])
        facets = [indices[space.facets.get(name, slice(0))] for name in CODEC_INVARIANT_FACETS]
        self._columns, self._key_width = np.concatenate(facets).astype(np.intp), len(facets[0])
        self._new_members: defaultdict[int, list[tuple[float, int]]] = defaultdict(list)
        # By bucket, (2 + n_columns, n_members): the duration, the row, and then the columns.
        self._members: dict[int, Floats] = {}

    def add_track(self, track: Track, row: int) -> None:
        self._new_members[int(track.duration // MAX_PADDING_SECONDS)].append((track.duration, row))

    def iter_matching_rows(self, track: Track, row: int) -> Iterator[int]:
        bucket = int(track.duration // MAX_PADDING_SECONDS)
        for members in map(self._get_members, range(bucket - 1, bucket + 2)):
            if members is None:
                continue
            point = self._features[row][self._columns, None]
            keys = members[2 : 2 + self._key_width] - point[: self._key_width]
            if len(indices := (np.square(keys).sum(axis=0) <= MAX_KEY_DISTANCE**2).nonzero()[0]):
                close = members.take(indices, axis=1)
                # If over half of the differences are within the limit, so is their median.
                counts = (np.abs(close[2:] - point) <= MAX_INVARIANT_DIFFERENCE).sum(axis=0)
                for duration, other_row in close[:2, 2 * counts > len(point)].T.tolist():
                    if abs(duration - track.duration) <= MAX_PADDING_SECONDS:
                        yield int(other_row)

    def _get_members(self, bucket: int) -> Floats | None:
        if new_members := self._new_members.pop(bucket, None):
            durations, rows = zip(*new_members, strict=True)
            columns = self._features[list(rows)][:, self._columns].T
            members = np.vstack([durations, rows, columns], dtype=np.float32)
            earlier = self._members.get(bucket, members[:, :0])
            self._members[bucket] = np.hstack([earlier, members])
        return self._members.get(bucket)


class DuplicateSet:
    """A set of tracks that also contains their other encodings and their compilation copies.

    Audio is compared by untransformed features, which no taste affects.
    """

    def __init__(self, pool: CandidatePool, tracks: Iterable[Track] = ()) -> None:
        self._pool = pool
        # (n_rows,): the members, and the duplicates that membership tests have found.
        self.row_mask: Mask = np.zeros(len(pool.space.ids), bool)
        self._ids: set[str] = set()
        self._by_title: defaultdict[str, list[Track]] = defaultdict(list)
        self._rows_by_duration: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))
        self._tracks_by_row: dict[int, Track] = {}
        self._transcodes = _TranscodeIndex(pool.space)
        for track in tracks:
            self.add(track)

    def __len__(self) -> int:
        return len(self._ids)

    def add(self, track: Track) -> None:
        if track.id not in self._ids:
            self._ids.add(track.id)
            self._by_title[normalise_title(track.title)].append(track)
            if (row := self._pool.space.rows.get(track.id)) is not None:
                self.row_mask[row], self._tracks_by_row[row] = True, track
                self._rows_by_duration[_get_duration_bucket(track)].append(row)
                self._transcodes.add_track(track, row)

    def __contains__(self, track: Track) -> bool:
        row = self._pool.space.rows.get(track.id)
        if track.id in self._ids or (row is not None and self.row_mask[row]):
            return True
        if self._pool.is_deduplicated:
            return False
        same_title = self._by_title.get(normalise_title(track.title), ())
        has_title_match = any(self._is_title_match(track, other) for other in same_title)
        if row is None:
            return has_title_match
        self.row_mask[row] = is_duplicate = has_title_match or self._has_audio_match(track, row)
        return is_duplicate

    def _is_title_match(self, track: Track, other: Track) -> bool:
        rows, score = self._pool.get_rows([track, other]), score_metadata(track, other)
        if len(rows) < 2:
            return bool(track.credits and other.credits) and score > 2
        (distance,) = self._pool.statistics.compute_relative_distances(rows[0], rows[1:])
        return bool(distance <= MAX_DISTANCE_BY_SCORE[score])

    def _has_audio_match(self, track: Track, row: int) -> bool:
        statistics, bucket = self._pool.statistics, _get_duration_bucket(track)
        buckets = [self._rows_by_duration.get(bucket + offset) for offset in (-1, 0, 1)]
        if not any(buckets):
            return False
        # A transcode keeps or loses its tags. It does not get both another title and artist.
        matches = self._transcodes.iter_matching_rows(track, row)
        if any(score_metadata(track, self._tracks_by_row[match]) > 0 for match in matches):
            return True
        rows = np.concatenate([*filter(None, buckets)])
        nearest_row, distance = statistics.find_nearest_row(row, rows)
        score = score_metadata(track, self._tracks_by_row[nearest_row])
        if distance > MAX_DISTANCE_BY_SCORE[score]:
            return False
        neighbour_distance = statistics.compute_neighbour_distance(row)
        return distance <= MAX_NEIGHBOUR_DISTANCE_RATIO * neighbour_distance


def iter_distinct_tracks(pool: CandidatePool, tracks: Iterable[Track]) -> Iterator[Track]:
    """Yield the first track of each recording."""
    seen = DuplicateSet(pool)
    for track in tracks:
        if track not in seen:
            seen.add(track)
            yield track


def score_metadata(track: Track, other: Track) -> int:
    """Return -2 to 4: +1 for each duration tolerance that is met, and ±1 for title and artist."""
    difference = abs(track.duration - other.duration)
    score = (difference <= MAX_SILENCE_SECONDS) + (difference <= MAX_PADDING_SECONDS)
    has_same_title = normalise_title(track.title) == normalise_title(other.title)
    if not (track.credits and other.credits):
        return score + has_same_title
    has_same_artist = not set(track.artists).isdisjoint(other.artists)
    return score + (1 if has_same_title else -1) + (1 if has_same_artist else -1)


@lru_cache(maxsize=4096)
def normalise_title(title: str) -> str:
    return "".join(filter(str.isalnum, _EDITION_SUFFIX.sub("", normalise_text(title))))


def _get_duration_bucket(track: Track) -> int:
    return int(track.duration // MAX_SILENCE_SECONDS)
