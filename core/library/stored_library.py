"""A library that decodes albums on demand, for processes that read few of its tracks.

At 50,000 tracks the catalogue's text takes 10 MB, and its tracks 38 MB.
"""

import sys
import threading
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import accumulate, chain, groupby
from typing import Any

from msgspec import Raw

from oddly.core.library.album_codec import disable_gc, parse_album, parse_column, parse_tracks
from oddly.core.library.library import Library
from oddly.core.library.track import Track

MAX_CACHED_ALBUMS = 64
# A caller that decodes this many albums, none BURST_GAP_SECONDS after the last, loads them all.
MAX_BURST_ALBUMS = 1500
BURST_GAP_SECONDS = 0.02


class StoredLibrary(Library):
    """`texts` holds the JSON of each album's row. It is released once `albums` has been read."""

    def __init__(self, texts: list[Raw]) -> None:
        self._texts: list[Raw] | None = texts
        self._albums: list[list[Track]] = []
        self._cached_albums: dict[int, list[Track]] = {}
        self._burst_size, self._last_decode_time = 0, 0.0
        self._lock = threading.Lock()

    @property
    def is_loaded(self) -> bool:
        return self._texts is None

    @property
    def albums(self) -> list[list[Track]]:
        with self._lock:
            if self._texts is not None:
                with disable_gc():
                    self._albums = list(map(parse_album, self._texts))
                self._texts, self._cached_albums = None, {}
            return self._albums

    @property
    def is_empty(self) -> bool:
        return not (self._texts or self._albums)

    @property
    def lookup(self) -> Mapping[str, Track]:
        # Caching it would form a reference cycle, which keeps a replaced library in memory.
        return self.by_id if self.is_loaded else _TrackLookup(self)

    @property
    def track_count(self) -> int:
        return self._album_starts[-1]

    def read_tracks(self, indices: Iterable[int]) -> Iterator[Track]:
        if (texts := self._texts) is None:
            yield from super().read_tracks(indices)
            return
        starts = self._album_starts
        for album_number, run in groupby(indices, partial(bisect_right, starts)):
            offsets = [index - starts[album_number - 1] for index in run]
            yield from parse_tracks(texts[album_number - 1], offsets)

    def list_values(self, attribute: str) -> list[Any]:
        albums = self._album_ids if attribute == "id" else self._iterate_album_values(attribute)
        return list(chain.from_iterable(albums))

    def get_album(self, track: Track) -> list[Track]:
        if self.is_loaded:
            return super().get_album(track)
        index = self._album_indices_by_key.get(track.album_key)
        return [track] if index is None else self._get_album_at(index)

    def get_copies(self, track_id: str) -> list[Track]:
        if self.is_loaded:
            return super().get_copies(track_id)
        albums = map(self._get_album_at, self.album_indices_by_id.get(track_id, ()))
        copies = [track for album in albums for track in album if track.id == track_id]
        if first := next((copy for copy in copies if copy.available), None):
            copies.insert(0, copies.pop(copies.index(first)))
        return copies

    @cached_property
    def album_indices_by_id(self) -> dict[str, tuple[int, ...]]:
        indices_by_id: dict[str, tuple[int, ...]] = {}
        for index, ids in enumerate(self._album_ids):
            new_indices: dict[str, tuple[int, ...]] = dict.fromkeys(ids, (index,))
            for track_id in indices_by_id.keys() & new_indices.keys():
                new_indices[track_id] = (*indices_by_id[track_id], index)
            indices_by_id |= new_indices
        return indices_by_id

    def _find_by_suffix(self, suffixes: tuple[str, ...]) -> list[Track]:
        return [
            self._get_album_at(album_index)[index]
            for album_index, paths in enumerate(self._iterate_album_values("relative_path"))
            for index, path in enumerate(paths)
            if path.endswith(suffixes)
        ]

    @cached_property
    def _album_ids(self) -> list[tuple[str, ...]]:
        return [tuple(map(sys.intern, ids)) for ids in self._iterate_album_values("id")]

    @cached_property
    def _album_starts(self) -> list[int]:
        """The index in `tracks` at which each album starts, and then their count."""
        return list(accumulate(map(len, self._album_ids), initial=0))

    @cached_property
    def _album_indices_by_key(self) -> dict[str, int]:
        return {keys[0]: i for i, keys in enumerate(self._iterate_album_values("album_key"))}

    def _iterate_album_values(self, attribute: str) -> Iterator[Sequence[Any]]:
        if (texts := self._texts) is not None:
            return parse_column(texts, attribute)
        field_index = Track._fields.index(attribute)
        return ([track[field_index] for track in album] for album in self.albums)

    def _get_album_at(self, index: int) -> list[Track]:
        with self._lock:
            if album := self._cached_albums.get(index):
                return album
            now = time.monotonic()
            is_burst = now - self._last_decode_time < BURST_GAP_SECONDS
            self._burst_size, self._last_decode_time = is_burst * self._burst_size + 1, now
            if self._texts and self._burst_size <= MAX_BURST_ALBUMS:
                if len(self._cached_albums) == MAX_CACHED_ALBUMS:
                    del self._cached_albums[next(iter(self._cached_albums))]
                album = self._cached_albums[index] = parse_album(self._texts[index])
                return album
        return self.albums[index]


class _TrackLookup(Mapping[str, Track]):
    def __init__(self, library: StoredLibrary) -> None:
        self.library, self._ids = library, library.album_indices_by_id

    def __getitem__(self, track_id: str) -> Track:
        if self.library.is_loaded:
            return self.library.by_id[track_id]
        if track_id not in self._ids:
            raise KeyError(track_id)
        return self.library.get_copies(track_id)[0]

    def __contains__(self, track_id: object) -> bool:
        return track_id in self._ids

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)


def map_attribute(tracks: Mapping[str, Track], attribute: str) -> dict[str, Any]:
    """Return one attribute of every track, by id. For a library's `lookup`, decode nothing else."""
    if isinstance(tracks, _TrackLookup):
        library = tracks.library
        ids = library.list_values("id")
        values = dict(zip(ids, library.list_values(attribute), strict=True))
        if len(values) == len(ids):
            return values
        copied_ids = (key for key, count in Counter(ids).items() if count > 1)
        return values | {key: getattr(tracks[key], attribute) for key in copied_ids}
    return {track_id: getattr(track, attribute) for track_id, track in tracks.items()}
