"""Finding the library's tracks for playlist entries, which may come from another machine."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from oddly.core.library.albums import group_tracks
from oddly.core.library.match_evidence import PathComparison, is_supported_match
from oddly.core.library.playlist_parser import PlaylistEntry
from oddly.core.library.track import Track
from oddly.core.text import normalise_text

# An entry that fits more files equally well is ambiguous. This bounds the work for each entry.
MAX_CANDIDATE_COUNT = 8


class _File(NamedTuple):
    key: list[str]  # The normalised stem, then the directories from the innermost outwards.
    extension: str
    tracks: list[Track]


class _SuffixNode:
    """A trie node: the files whose keys are equal in their first ``depth`` components."""

    def __init__(self, files: list[_File], depth: int = 0) -> None:
        self.files, self.depth = files, depth

    @cached_property
    def children(self) -> dict[str, _SuffixNode]:
        children: dict[str, _SuffixNode] = {}
        for file in self.files:
            if self.depth < len(file.key):
                name = file.key[self.depth]
                children.setdefault(name, _SuffixNode([], self.depth + 1)).files.append(file)
        return children

    @cached_property
    def tracks_by_real_path(self) -> dict[str, list[Track]]:
        return {os.path.realpath(file.tracks[0].path): file.tracks for file in self.files[::-1]}


class PathMatcher:
    """Matching an entry takes a time that is independent of the number of tracks."""

    def __init__(self, tracks: Iterable[Track]) -> None:
        self._tracks_by_path = group_tracks(tracks, lambda track: track.path)
        files = [_File(*_split_path(path), tracks) for path, tracks in self._tracks_by_path.items()]
        self._root = _SuffixNode(files)
        self._cue_tracks_by_stem = {
            os.path.splitext(path)[0]: tracks
            for path, tracks in self._tracks_by_path.items()
            if tracks[0].start is not None
        }

    def match_entry(self, entry: PlaylistEntry, base_directory: Path) -> list[Track]:
        """Return the tracks that ``entry`` names, or [] if that is unknown or ambiguous."""
        spellings = _list_path_spellings(entry.location)
        for spelling in spellings:
            path = _make_absolute(spelling, base_directory)
            if (tracks := self._find_local_file(path)) is not None:
                return _select_tracks(tracks, entry)
        for spelling in spellings:
            if tracks := self._find_moved_file(entry, spelling, base_directory):
                return tracks
        return []

    def _find_local_file(self, path: str) -> list[Track] | None:
        """Return None if there is no file at ``path``, and [] if it is outside the library."""
        stem, extension = os.path.splitext(path)
        if extension.lower() == ".cue":
            return self._cue_tracks_by_stem.get(stem)
        if path in self._tracks_by_path:
            return self._tracks_by_path[path]
        if not os.path.isfile(path):
            return None
        real_path = os.path.realpath(path)
        for name in path, real_path:
            node = self._root.children.get(_split_path(name)[0][0])
            if node and real_path in node.tracks_by_real_path:
                return node.tracks_by_real_path[real_path]
        return []

    def _find_moved_file(
        self, entry: PlaylistEntry, spelling: str, base_directory: Path
    ) -> list[Track]:
        key, extension = _split_path(_make_absolute(spelling, base_directory))
        # The playlist's own directory can support a match, but cannot contradict one.
        stated_key, _ = _split_path(os.path.normpath(spelling))
        node = self._root
        for name in key:
            if name not in node.children:
                break
            node = node.children[name]
        if not node.depth or len(node.files) > MAX_CANDIDATE_COUNT:
            return []
        matches = []
        for file in [file for file in node.files if file.extension == extension] or node.files:
            is_cue_sheet = extension == ".cue" and file.tracks[0].start is not None
            comparison = PathComparison(
                stem=key[0],
                is_transcoded=file.extension != extension and not is_cue_sheet,
                shared_directories=key[1 : node.depth],
                entry_directory="".join(stated_key[node.depth : node.depth + 1]),
                file_directory="".join(file.key[node.depth : node.depth + 1]),
            )
            tracks = _select_tracks(file.tracks, entry)
            if is_supported_match(entry, comparison, tracks):
                matches.append(tracks)
        return matches[0] if len(matches) == 1 else []


def _list_path_spellings(location: str) -> list[str]:
    """Return the paths that ``location`` can mean. A stream's URL has none."""
    if location[:5].lower() == "file:":
        try:
            # Hand-written URLs leave `#` and `?` unescaped.
            url = urlsplit(location.replace("\\", "/").replace("?", "%3F"), allow_fragments=False)
        except ValueError:
            return []
        return [unquote(url.path, errors="surrogateescape")]
    if re.match(r"\w\w+://", location):
        return []
    # Backslashes and percent signs may be part of a name, or a way of spelling a path.
    with_slashes = location.replace("\\", "/")
    spellings = with_slashes, location, unquote(with_slashes, errors="surrogateescape")
    return [spelling for spelling in dict.fromkeys(spellings) if "\0" not in spelling]


def _make_absolute(path: str, base_directory: Path) -> str:
    return os.path.normpath(os.path.join(base_directory, os.path.expanduser(path)))


def _split_path(path: str) -> tuple[list[str], str]:
    """Return the key of a ``_File`` at ``path``, and its extension."""
    stem, extension = os.path.splitext(normalise_text(path))
    return stem.split("/")[::-1], extension


def _select_tracks(tracks: list[Track], entry: PlaylistEntry) -> list[Track]:
    if (start := entry.start_seconds) is None or not tracks:
        return tracks
    return [min(tracks, key=lambda track: abs((track.start or 0) - start))]
