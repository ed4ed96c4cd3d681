"""The library in memory: an immutable snapshot with lookup and search."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from oddly.core.errors import OddlyError
from oddly.core.library.query.context import FieldContext
from oddly.core.library.query.parser import parse_query
from oddly.core.library.query.sorting import sort_and_limit
from oddly.core.library.track import Track, escape_path

if TYPE_CHECKING:
    from oddly.core.library.query.index import SearchIndex

MAX_LISTED_CANDIDATES = 10
DURATION_SAMPLE_SIZE = 500
_EMPTY_CONTEXT = FieldContext()


class AmbiguousTrackError(OddlyError):
    def __init__(self, text: str, candidates: list[Track]) -> None:
        super().__init__(f"'{text}' matches {len(candidates)} tracks; name one by its id or path")
        self.details = [f"{t.id}  {t.label}  {t.path}" for t in candidates[:MAX_LISTED_CANDIDATES]]


class Library:
    """`albums`, `tracks`, `by_id` and searches load every track. The other members need not."""

    def __init__(self, albums: Iterable[list[Track]] = ()) -> None:
        self._albums = list(albums)

    @property
    def albums(self) -> list[list[Track]]:
        return self._albums

    @property
    def is_loaded(self) -> bool:
        return True

    @property
    def is_empty(self) -> bool:
        return not self._albums

    @cached_property
    def tracks(self) -> list[Track]:
        return [track for album in self.albums for track in album]

    @property
    def lookup(self) -> Mapping[str, Track]:
        """Equal to `by_id`, for callers that read few tracks."""
        return self.by_id

    @cached_property
    def median_duration(self) -> float:
        """In seconds, estimated from a sample."""
        durations = self.list_values("duration")
        sample = sorted(durations[:: len(durations) // DURATION_SAMPLE_SIZE + 1])
        return sample[len(sample) // 2] if sample else 0.0

    @property
    def track_count(self) -> int:
        return len(self.tracks)

    def read_tracks(self, indices: Iterable[int]) -> Iterator[Track]:
        """Yield `tracks` at `indices`. Adjacent indices are the fastest."""
        return map(self.tracks.__getitem__, indices)

    def list_values(self, attribute: str) -> list[Any]:
        """Return one attribute of each of `tracks`."""
        return list(map(attrgetter(attribute), self.tracks))

    @cached_property
    def index(self) -> SearchIndex:
        from oddly.core.library.query.index import SearchIndex  # Loads numpy.

        return SearchIndex(self.tracks)

    @cached_property
    def by_id(self) -> dict[str, Track]:
        """One track per id: the first available copy, else the first copy."""
        tracks = self.tracks[::-1]
        return {t.id: t for t in tracks if not t.available} | {
            t.id: t for t in tracks if t.available
        }

    @cached_property
    def _by_album_key(self) -> dict[str, list[Track]]:
        return {album[0].album_key: album for album in self.albums}

    def get_album(self, track: Track) -> list[Track]:
        return self._by_album_key.get(track.album_key, [track])

    @cached_property
    def _copies_by_id(self) -> dict[str, list[Track]]:
        """The tracks of an id other than the one in `by_id`."""
        copies, by_id = defaultdict(list), self.by_id
        for track in self.tracks:
            if by_id[track.id] is not track:
                copies[track.id].append(track)
        return copies

    def get_copies(self, track_id: str) -> list[Track]:
        """Return every track with `track_id`, starting with the one in `by_id`."""
        track = self.by_id.get(track_id)
        return [track, *self._copies_by_id.get(track_id, ())] if track else []

    def find_copy(self, track_id: str, path: str) -> Track | None:
        """Return the copy of `track_id` at `path` if it is available, else the one in `by_id`."""
        copies = self.get_copies(track_id)
        matches = (copy for copy in copies[1:] if copy.available and copy.path == path)
        return next(matches, copies[0]) if copies else None

    def get_track_or_placeholder(self, track_id: str, label: str) -> Track:
        """For an unknown `track_id`, return an unavailable track titled `label`, with no path."""
        return self.lookup.get(track_id) or Track(track_id, "", "", label, available=False)

    def find_by_path(self, path: str) -> list[Track]:
        """Return the tracks of the file at `path`, resolving symbolic links."""
        path = os.path.abspath(os.path.expanduser(path))
        real_path = os.path.realpath(path)
        names = {os.path.basename(path), os.path.basename(real_path)}
        suffixes = tuple(escape_path(name) for name in names)
        candidates = self._find_by_suffix(suffixes)
        return [track for track in candidates if os.path.realpath(track.path) == real_path]

    def _find_by_suffix(self, suffixes: tuple[str, ...]) -> list[Track]:
        return [track for track in self.tracks if track.relative_path.endswith(suffixes)]

    def find_in_directory(self, directory: str) -> list[Track]:
        directory = os.path.abspath(directory)
        prefixes = os.path.join(directory, ""), os.path.join(os.path.realpath(directory), "")
        return [track for track in self.tracks if track.path.startswith(prefixes)]

    def find_tracks(self, text: str, context: FieldContext = _EMPTY_CONTEXT) -> list[Track]:
        """Return the tracks that `text` names as an id, a path or a query, or raise OddlyError."""
        if text in self.lookup:
            return [self.lookup[text]]
        if matches := self.find_by_path(text):
            return matches
        if os.path.isfile(text):
            raise OddlyError(f"{text} is not in the library: scan its folder first")
        if os.sep in text and os.path.isdir(text):
            matches = self.find_in_directory(text)
        elif text.strip():
            matches = self.search(text, context)
        if not matches:
            raise OddlyError(f"no track matches '{text}'")
        return matches

    def resolve_track(self, text: str, context: FieldContext = _EMPTY_CONTEXT) -> Track:
        """Like `find_tracks`, but raise AmbiguousTrackError unless all matches share an id."""
        matches = self.find_tracks(text, context)
        if len({track.id for track in matches}) > 1:
            raise AmbiguousTrackError(text, matches)
        return next((track for track in matches if track.available), matches[0])

    def search(self, text: str, context: FieldContext = _EMPTY_CONTEXT) -> list[Track]:
        query = parse_query(text)
        if query.alternatives == [[]]:
            return sort_and_limit(self.tracks, query, context)  # Without importing numpy.
        return self.index.find_tracks(query, context)
