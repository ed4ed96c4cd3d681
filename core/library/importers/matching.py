"""Finding the library's tracks for imported ones: by path, and then by tags and duration."""

import os
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from oddly.core.library.importers.records import ImportedTrack
from oddly.core.library.match_evidence import DURATION_TOLERANCE_SECONDS, compare_duration
from oddly.core.library.path_matcher import MAX_CANDIDATE_COUNT, PathMatcher
from oddly.core.library.playlist_parser import PlaylistEntry
from oddly.core.library.track import Track
from oddly.core.text import normalise_text


class Match(NamedTuple):
    tracks: list[Track]  # Empty if unknown or ambiguous; several for a file with a CUE sheet.
    is_by_tags: bool = False


class TrackMatcher:
    def __init__(self, tracks: Sequence[Track], base_directory: Path) -> None:
        self._tracks, self._base_directory = tracks, base_directory
        self._path_matcher = PathMatcher(tracks)
        self.match_track = cache(self._match_track)  # Playlists repeat the library's tracks.

    def _match_track(self, imported: ImportedTrack) -> Match:
        by_tags = self._match_tags(imported)
        # Usually the tags and the file name both agree. That spares the slower path matcher.
        if by_tags and _get_stem(imported.location) == _get_stem(by_tags[0].relative_path):
            return Match(by_tags)
        if by_path := self._match_path(imported):
            return Match(by_path)
        return Match(by_tags, is_by_tags=True)

    def _match_path(self, imported: ImportedTrack) -> list[Track]:
        if not imported.location:
            return []
        if imported.cue_number is not None:
            entry = PlaylistEntry(imported.location)
            tracks = self._path_matcher.match_entry(entry, self._base_directory)
            return [track for track in tracks if track.track_number == imported.cue_number]
        title = imported.title and " - ".join(filter(None, (imported.artist, imported.title)))
        start, duration = imported.start_seconds, imported.duration_seconds
        entry = PlaylistEntry(imported.location, title, duration, start)
        tracks = self._path_matcher.match_entry(entry, self._base_directory)
        if start is None:
            return tracks
        # The nearest track is another one if the file is split differently here, or not at all.
        return [
            track
            for track in tracks
            if abs((track.start or 0) - start) <= DURATION_TOLERANCE_SECONDS
            and compare_duration(duration, [track]) is not False
        ]

    def _match_tags(self, imported: ImportedTrack) -> list[Track]:
        """Artist, title, duration and any stated album must agree with exactly one recording."""
        if not (imported.artist and imported.title):
            return []
        candidates = self._tracks_by_tags.get(_make_tag_key(imported), [])
        if len(candidates) > MAX_CANDIDATE_COUNT:
            return []
        matches = [t for t in candidates if compare_duration(imported.duration_seconds, [t])]
        return matches[:1] if len({track.id for track in matches}) == 1 else []

    @cached_property
    def _tracks_by_tags(self) -> dict[tuple[str, ...], list[Track]]:
        index: dict[tuple[str, ...], list[Track]] = defaultdict(list)
        for track in self._tracks:
            artist, title, album = _make_tag_key(track)
            for key in {(artist, title, album), (artist, title, "")}:
                index[key].append(track)
        return index


def _get_stem(escaped_path: str) -> str:
    return os.path.splitext(unquote(os.path.basename(escaped_path)))[0]


def _make_tag_key(track: Track | ImportedTrack) -> tuple[str, ...]:
    return _normalise_name(track.artist), _normalise_name(track.title), _normalise_name(track.album)


@lru_cache(maxsize=16)  # Consecutive tracks share their artist and album.
def _normalise_name(name: str) -> str:
    return normalise_text(name).strip()
