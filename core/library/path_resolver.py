"""Resolves a path to playable tracks, whether or not it is in the library."""

import logging
from pathlib import Path

from oddly.core.errors import OddlyError
from oddly.core.library.cue import read_cue_sheet
from oddly.core.library.file_walker import AUDIO_SUFFIXES
from oddly.core.library.library import Library
from oddly.core.library.playlist_files import MAX_MISSING_SHOWN, PLAYLIST_SUFFIXES, match_entries
from oddly.core.library.playlist_parser import read_entries
from oddly.core.library.track import Track
from oddly.core.text import format_count

log = logging.getLogger(__name__)


def resolve_path(path: Path, library: Library, legacy_encoding: str | None = None) -> list[Track]:
    """Return the tracks of an audio file, CUE sheet, playlist or directory, or raise OddlyError."""
    # Imports PyAV, which a mix from library tracks does not need.
    from oddly.core.library.unregistered_tracks import read_directory, read_file

    path, suffix = path.absolute(), path.suffix.lower()
    if path.is_dir():
        tracks = library.find_in_directory(str(path)) or read_directory(
            path, library.lookup, legacy_encoding
        )
    elif not path.is_file():
        raise OddlyError(f"{path} is not a file")
    elif suffix in PLAYLIST_SUFFIXES:
        imported = match_entries(path, read_entries(path), library)
        tracks = imported.tracks
        if missing := imported.missing:
            named = ", ".join(missing[:MAX_MISSING_SHOWN]) + ", …" * (
                len(missing) > MAX_MISSING_SHOWN
            )
            log.warning("%s not in the library: %s", format_count(len(missing), "track"), named)
    elif suffix == ".cue":
        stems = {path.stem, *read_cue_sheet(path).stems}
        files = [file for file in sorted(path.parent.iterdir()) if file.stem in stems]
        audio_files = [file for file in files if file.suffix.lower() in AUDIO_SUFFIXES]
        tracks = [
            track for file in audio_files for track in resolve_path(file, library, legacy_encoding)
        ]
    else:
        tracks = library.find_by_path(str(path)) or read_file(path, library.lookup, legacy_encoding)
    if not tracks:
        raise OddlyError(f"{path} holds nothing to play")
    return tracks
