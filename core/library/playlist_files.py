"""Matching the entries of imported playlist files, and formatting m3u8 exports."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from oddly.core.errors import OddlyError
from oddly.core.library.library import Library
from oddly.core.library.path_matcher import PathMatcher
from oddly.core.library.playlist_parser import MAX_ENTRY_COUNT, PlaylistEntry
from oddly.core.library.track import Track
from oddly.core.text import sanitise_text

PLAYLIST_SUFFIXES = (".m3u", ".m3u8", ".pls")
EXPORT_SUFFIXES = (".m3u8", ".m3u")
MAX_MISSING_SHOWN = 10

_NEEDS_URL = re.compile("[\\\\\x00-\x1f\x7f-\x9f\u2028\u2029\udc80-\udcff]")


@dataclass
class ImportResult:
    tracks: list[Track] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # Locations that name no track.


def match_entries(path: Path, entries: Sequence[PlaylistEntry], library: Library) -> ImportResult:
    """Find the ``entries`` of the playlist at ``path``. Raises OddlyError if none is found."""
    matcher, base_directory = PathMatcher(library.tracks), path.absolute().parent
    result = ImportResult()
    for entry in entries:
        if tracks := matcher.match_entry(entry, base_directory):
            result.tracks += tracks
        else:
            result.missing.append(sanitise_text(entry.location))
        if len(result.tracks) > MAX_ENTRY_COUNT:  # An entry with a CUE sheet is many tracks.
            raise OddlyError(f"{path} has more than the limit of {MAX_ENTRY_COUNT:,} tracks")
    if not result.tracks:
        error = OddlyError(f"none of the tracks in {path} is in the library")
        error.details = result.missing[:MAX_MISSING_SHOWN]
        raise error
    return result


def format_m3u8(tracks: Iterable[Track]) -> bytes:
    """Format ``tracks`` with absolute paths, and with VLC's options for CUE tracks."""
    lines = ["#EXTM3U"]
    for track in tracks:
        lines.append(f"#EXTINF:{round(track.duration)},{sanitise_text(track.label)}")
        if track.start is not None:
            lines.append(f"#EXTVLCOPT:start-time={track.start:.3f}")
        if track.end is not None:
            lines.append(f"#EXTVLCOPT:stop-time={track.end:.3f}")
        lines.append(Path(track.path).as_uri() if _NEEDS_URL.search(track.path) else track.path)
    return "\n".join([*lines, ""]).encode()
