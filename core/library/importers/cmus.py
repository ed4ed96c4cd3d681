"""cmus: its library, playlists and play counts. It has neither ratings nor added dates."""

import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path

from oddly.core.errors import OddlyError
from oddly.core.library.importers.records import (
    ImportedLibrary,
    ImportedPlaylist,
    ImportedTrack,
    SourceFormatError,
    parse_count,
    parse_text,
)
from oddly.core.library.importers.source_files import (
    get_config_directory,
    list_files,
    require_file,
)
from oddly.core.library.text_files import MAX_TEXT_BYTES

_CACHE_MAGIC = b"CTC\x0d"
_CACHE_HEADER_BYTES = 8
_IS_64_BIT, _IS_BIG_ENDIAN = 1, 2  # Flags in the header's last byte.
_ENTRY_FORMAT = "Ii8xi60x"  # Size, play count and duration. NUL-terminated strings follow.
_CUE_URL = re.compile(r"cue://(.+)/(\d{1,4})")
_VARIABLE_PREFIX = re.compile("^\x1f([^\x1f]*)\x1f")


def find_library() -> Path | None:
    candidates = os.environ.get("CMUS_HOME"), "~/.cmus", get_config_directory() / "cmus"
    directories = (Path(candidate).expanduser() for candidate in candidates if candidate)
    return next(filter(_is_cmus_directory, directories), None)


def read_library(directory: Path) -> ImportedLibrary:
    if not _is_cmus_directory(directory):
        raise OddlyError(f"{directory} is not cmus's directory, which holds 'lib.pl' or 'cache'")
    cached = dict(_read_cache(directory / "cache")) if (directory / "cache").exists() else {}

    def read_tracks(path: Path) -> list[ImportedTrack]:
        return [cached.get(line) or _make_track(line) for line in _read_lines(path)]

    # The cache also has files that were only browsed. A played one need not be in the library.
    tracks = read_tracks(directory / "lib.pl") if (directory / "lib.pl").exists() else []
    tracks += (track for track in cached.values() if track.play_count)
    playlist_directory = Path(os.environ.get("CMUS_PLAYLIST_DIR") or directory / "playlists")
    playlists = [
        ImportedPlaylist(path.name, read_tracks(path)) for path in list_files(playlist_directory)
    ]
    return ImportedLibrary(directory, list(dict.fromkeys(tracks)), playlists)


def _is_cmus_directory(directory: Path) -> bool:
    return (directory / "lib.pl").is_file() or (directory / "cache").is_file()


def _read_lines(path: Path) -> list[str]:
    """The lines are the bytes of file names, so no code page is detected."""
    require_file(path, MAX_TEXT_BYTES)
    if "\0" in (text := parse_text(path.read_bytes())):
        raise SourceFormatError(path, "a cmus playlist", "it is not text")
    lines = re.findall(r"[^\r\n]+", text.removeprefix("\ufeff"))
    return [path for line in lines if (path := line.strip(" \t"))]


def _make_track(line: str) -> ImportedTrack:
    cue_url = _CUE_URL.fullmatch(line)
    # Without the variable, the rest of the path is matched like one from another machine.
    location = _VARIABLE_PREFIX.sub(
        lambda match: os.environ.get(match[1], ""), cue_url[1] if cue_url else line
    )
    return ImportedTrack(location, cue_number=int(cue_url[2]) if cue_url else None)


def _read_cache(path: Path) -> Iterator[tuple[str, ImportedTrack]]:
    """Yield each entry under its path as the playlists spell it."""
    require_file(path)
    data = path.read_bytes()
    if not data.startswith(_CACHE_MAGIC) or len(data) < _CACHE_HEADER_BYTES:
        raise SourceFormatError(path, "a cmus cache of version 13", "its header is wrong")
    flags = data[_CACHE_HEADER_BYTES - 1]
    entry = struct.Struct((">" if flags & _IS_BIG_ENDIAN else "<") + _ENTRY_FORMAT)
    alignment = 8 if flags & _IS_64_BIT else 4
    offset = _CACHE_HEADER_BYTES
    while offset < len(data):
        fixed_part = data[offset : offset + entry.size].ljust(entry.size, b"\0")
        size, play_count, duration = entry.unpack(fixed_part)
        strings = parse_text(data[offset + entry.size : offset + size]).split("\0")
        # The path, the codec, its profile, pairs of a tag's name and value, and "".
        if offset + size > len(data) or len(strings) < 4 or len(strings) % 2 or strings[-1]:
            raise SourceFormatError(path, "a cmus cache", f"invalid entry at byte {offset}")
        tags = dict(zip(strings[3:-1:2], strings[4::2], strict=True))
        track = _make_track(strings[0])._replace(
            title=tags.get("title", ""),
            artist=tags.get("artist", ""),
            album=tags.get("album", ""),
            duration_seconds=parse_count(duration),
            play_count=parse_count(play_count),
        )
        yield strings[0], track
        offset += size + -size % alignment
