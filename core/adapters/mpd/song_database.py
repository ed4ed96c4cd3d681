"""A library snapshot as MPD's tree of directories.

A URI is only ever a key of this tree and never a path to open, so it cannot leave the library.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import numpy as np

from oddly.core.adapters.mpd.errors import AckCode, AckError
from oddly.core.adapters.mpd.song_table import SongTable
from oddly.core.adapters.mpd.uris import UriMapper
from oddly.core.library.library import Library
from oddly.core.library.track import Track
from oddly.core.text import normalise_text

_get_sort_key = attrgetter("album", "disc", "track_number", "relative_path")


@dataclass(slots=True)
class Directory:
    uri: str
    rows: range = range(0)  # Of the table: this directory's own tracks.
    children: list[Directory] = field(default_factory=list)

    def walk_tree(self) -> Iterator[Directory]:
        """Yield this directory and then its descendants, in pre-order."""
        stack = [self]
        while stack:
            yield (directory := stack.pop())
            stack += directory.children[::-1]


class SongDatabase:
    """Holds indices into `library`, and hashes of URIs, so that no track stays in memory.

    The rows of `table` are in the order of `Directory.walk_tree`.
    """

    def __init__(self, library: Library, uris: UriMapper) -> None:
        self._library, self._uris = library, uris
        self._directories = {"": Directory("")}
        indices_by_uri = self._index_tracks()
        for uri in indices_by_uri:
            self._add_directory(uri)
        for directory in self._directories.values():
            directory.children.sort(key=lambda child: normalise_text(child.uri))
        indices = array("i")  # Into the library, by row.
        for directory in self._directories[""].walk_tree():
            start = len(indices)
            indices.extend(indices_by_uri.get(directory.uri, ()))
            directory.rows = range(start, len(indices))
        self.table = SongTable(
            len(indices),
            lambda rows: library.read_tracks(map(indices.__getitem__, rows)),
            uris.get_uri,
        )

    def get_track(self, uri: str) -> Track:
        start = self._sorted_hashes.searchsorted(hash(uri), "left")
        end = self._sorted_hashes.searchsorted(hash(uri), "right")
        for track in self._library.read_tracks(self._indices_by_hash[start:end].tolist()):
            if self._uris.get_uri(track) == uri:
                return track
        raise AckError(f"No such song: {uri}", AckCode.NOT_FOUND)

    def get_node(self, uri: str) -> Directory | Track:
        if not (node := self._directories.get(uri.strip("/") and uri.rstrip("/"))):
            return self.get_track(uri)
        return node

    def iterate_tracks(self, uri: str) -> Iterator[Track]:
        """Return the track at `uri`, or every track below it."""
        if not isinstance(node := self.get_node(uri), Directory):
            return iter([node])
        return self.table.read_tracks(
            row for directory in node.walk_tree() for row in directory.rows
        )

    def _index_tracks(self) -> dict[str, array[int]]:
        """Index the hashes, and return the sorted library indices of each directory's tracks."""
        hashes = array("q")
        indices_by_uri: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        unsorted_uris: set[str] = set()
        previous_key: tuple[Any, ...] = ()
        for index, track in enumerate(self._library.read_tracks(range(self._library.track_count))):
            hashes.append(hash(uri := self._uris.get_uri(track)))
            indices = indices_by_uri[directory_uri := uri.rpartition("/")[0]]
            key = _get_sort_key(track)
            if indices and (indices[-1] != index - 1 or key < previous_key):
                unsorted_uris.add(directory_uri)
            indices.append(index)
            previous_key = key
        for uri in unsorted_uris:
            keys = map(_get_sort_key, self._library.read_tracks(indices := indices_by_uri[uri]))
            indices_by_uri[uri] = array(
                "i", [i for _, i in sorted(zip(keys, indices, strict=True))]
            )
        self._indices_by_hash, self._sorted_hashes = np.argsort(hashes), np.sort(hashes)
        return indices_by_uri

    def _add_directory(self, uri: str) -> Directory:
        if uri not in self._directories:
            self._directories[uri] = Directory(uri)
            self._add_directory(uri.rpartition("/")[0]).children.append(self._directories[uri])
        return self._directories[uri]
