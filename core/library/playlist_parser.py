"""Parsing m3u, m3u8 and pls playlists into entries."""

import re
from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from oddly.core.errors import OddlyError
from oddly.core.library.text_files import read_text

MAX_ENTRY_COUNT = 200_000
MAX_LINE_COUNT = 5 * MAX_ENTRY_COUNT  # An export of CUE tracks has four lines an entry.
# Longer lines are truncated. This is Linux's longest path with every byte percent-encoded.
MAX_LINE_LENGTH = 3 * 4096
FORMAT_PROBE_LENGTH = 65_536

_PLS_SIGNATURE = re.compile(r"(?:\A|[\r\n])[ \t]*+(?:\[playlist\]|File\d{1,9}[ \t]*=)", re.I)
_PLS_LINE = re.compile(r"(File|Title|Length)(\d{1,9})\s*=\s*(.*)", re.IGNORECASE)
_PLS_ENTRY_START, _M3U_ENTRY_START = r"(?i:File)\d", r"[^#\s]"
_START_OPTION = re.compile(r"#EXTVLCOPT:start-time=(\d{1,9}(?:\.\d*)?)")
# Attributes such as `tvg-name="a, b"` may stand between the length and the title.
_EXTINF = re.compile(r'#EXTINF:((?:[^,"]|"[^"]*")*+),?(.*)', re.IGNORECASE)
_SECONDS = re.compile(r"\s*(\d{1,9}(?:\.\d+)?)(?!\S)")


class EmptyPlaylistError(OddlyError):
    """A playlist file is valid, and has no entries."""


class PlaylistEntry(NamedTuple):
    location: str  # A path or a URL, as written.
    title: str = ""  # Usually "Artist - Title".
    duration_seconds: float | None = None
    start_seconds: float | None = None  # Selects one track of a file that has a CUE sheet.


def read_entries(path: Path) -> list[PlaylistEntry]:
    """Read the playlist at ``path``. Raises OddlyError if it is empty, binary or past a limit."""
    text = read_text(path)
    if "\0" in text:
        raise OddlyError(f"{path} is not an m3u, m3u8 or pls playlist")
    is_pls = bool(_PLS_SIGNATURE.search(text, endpos=FORMAT_PROBE_LENGTH))
    _check_limits(path, text, _PLS_ENTRY_START if is_pls else _M3U_ENTRY_START)
    lines = [line.strip()[:MAX_LINE_LENGTH] for line in re.findall(r"[^\r\n]+", text)]
    if not (entries := _parse_pls(lines) if is_pls else _parse_m3u(lines)):
        raise EmptyPlaylistError(f"{path} lists no tracks")
    return entries


def _check_limits(path: Path, text: str, entry_start: str) -> None:
    """Count without splitting ``text``: 16 million lines would take 1.6 GB as strings."""
    if max(text.count("\n"), text.count("\r")) > MAX_LINE_COUNT:
        raise OddlyError(
            f"{path} has more than the limit of {MAX_ENTRY_COUNT:,} entries "
            f"or {MAX_LINE_COUNT:,} lines"
        )
    entry = rf"[^\S\r\n]*+{entry_start}"
    later_entries = islice(re.finditer(rf"[\r\n]{entry}", text), MAX_ENTRY_COUNT + 1)
    if bool(re.match(entry, text)) + sum(1 for _ in later_entries) > MAX_ENTRY_COUNT:
        raise OddlyError(f"{path} has more than the limit of {MAX_ENTRY_COUNT:,} entries")


def _parse_m3u(lines: list[str]) -> list[PlaylistEntry]:
    entries = []
    title, duration, start = "", None, None
    for line in filter(None, lines):
        if not line.startswith("#"):
            entries.append(PlaylistEntry(_remove_quotes(line), title, duration, start))
            title, duration, start = "", None, None
        elif info := _EXTINF.match(line):
            title, duration = info[2].strip(), _parse_duration(info[1])
        elif option := _START_OPTION.fullmatch(line):
            start = float(option[1])
    return entries


def _parse_pls(lines: list[str]) -> list[PlaylistEntry]:
    entries = []
    details: dict[int, dict[str, str]] = defaultdict(dict)
    for line in filter(None, map(_PLS_LINE.fullmatch, lines)):
        key, number, value = line[1].lower(), int(line[2]), line[3]
        if key != "file":
            details[number][key] = value
        elif value:
            entries.append((number, _remove_quotes(value)))
    return [
        PlaylistEntry(
            location,
            details[number].get("title", ""),
            _parse_duration(details[number].get("length", "")),
        )
        for number, location in sorted(entries, key=lambda entry: entry[0])
    ]


def _remove_quotes(location: str) -> str:
    return re.sub(r'^"(.+)"$', r"\1", location)


def _parse_duration(text: str) -> float | None:
    """Players write -1 or 0 for an unknown length."""
    seconds = _SECONDS.match(text)
    return float(seconds[1]) or None if seconds else None
