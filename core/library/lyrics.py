"""Lyrics from an .lrc file or from a track's tags."""

import re
from contextlib import suppress
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from oddly.core.audio.probing import probe_stream
from oddly.core.errors import AudioError
from oddly.core.library.tags.dialects import read_tags
from oddly.core.library.tags.legacy_text import decode_legacy_text
from oddly.core.library.text_files import MAX_SIDECAR_BYTES, read_text
from oddly.core.library.track import Track
from oddly.core.text import sanitise_text

MAX_LYRIC_LINES = 2000
MAX_LINE_LENGTH = 1000

# Hours need a fraction, as "[1:02:03]" is more often minutes, seconds and hundredths.
_TIMESTAMP = r"(?:(\d{1,2}):(?=\d+:\d+[.,]))?(\d{1,5}):(\d{1,2}(?:[.,:]\d{1,6})?)(?:-\d+)?"
_LINE_TIMESTAMP = re.compile(rf"\s*\[\s*{_TIMESTAMP}\s*\]")
# Word timestamps in either kind of bracket, and word durations such as "<120,300>".
_WORD_TIMESTAMP = re.compile(rf"[<\[]{_TIMESTAMP}[>\]]|<\d+(?:,\d+){{0,2}}>|\(\d+,\d+(?:,\d+)?\)")
# Duet markers: male, female and duet, or numbered voices.
_VOICE = re.compile(r"^\s*(?:[MFD]|v\d{1,4}):\s*")
_BACKGROUND_VOCALS = re.compile(r"\[bg:([^\[\]]*)\]")
# Only known keys are headers, as plain lyrics have lines such as "[Chorus: Ann]".
_HEADER = re.compile(
    r"\s*\[\s*(ar|al|ti|au|by|re|ve|id|la|lr|lang|language|length|offset|tool|#|artist|album"
    r"|title|author|version|encoding|hash|sign|qq|total|kana|ly|mu|ma|pu|ver|key|url|date)\s*:"
    r"(.*?)\]\s*(?=\[|$)",
    re.IGNORECASE,
)
_OFFSET_MILLISECONDS = re.compile(r"\s*[+-]?\d{1,9}\s*")


class LyricLine(NamedTuple):
    start_seconds: float | None  # None for unsynchronised lyrics.
    text: str


def read_lyrics(track: Track, legacy_encoding: str | None = None) -> list[LyricLine]:
    """Read an .lrc file beside the track, or else its tags. A CUE track has no lyrics.

    `legacy_encoding` is the code page of tag text that is declared as Latin-1. Raises OddlyError
    for an .lrc file that is unreadable or over MAX_SIDECAR_BYTES.
    """
    if track.start is not None:
        return []
    path = Path(track.path)
    for stem in path.stem, path.name:
        for suffix in ".lrc", ".LRC", ".Lrc":
            sidecar = path.with_name(stem + suffix)
            if sidecar.is_file() and (lines := parse_lyrics(read_text(sidecar, MAX_SIDECAR_BYTES))):
                return lines
    with suppress(AudioError):
        tags = read_tags(track.path, probe_stream(track.path).metadata)
        for text in tags.get_values("lyrics"):
            return parse_lyrics(decode_legacy_text(text[:MAX_SIDECAR_BYTES], legacy_encoding))
    return []


def parse_lyrics(text: str) -> list[LyricLine]:
    """Return the timed lines of LRC `text` in order, or all its lines if none is timed."""
    timed: list[tuple[float, str]] = []
    untimed, offset_seconds = [], 0.0
    for raw_line in text.strip().splitlines()[:MAX_LYRIC_LINES]:
        line, position = raw_line[:MAX_LINE_LENGTH], 0
        while header := _HEADER.match(line, position):
            position = header.end()
            if header[1].lower() == "offset" and _OFFSET_MILLISECONDS.fullmatch(header[2]):
                offset_seconds = int(header[2]) / 1000
        has_header, starts = position > 0, []
        while timestamp := _LINE_TIMESTAMP.match(line, position):
            position = timestamp.end()
            hours, minutes, seconds = timestamp.groups("0")
            starts.append(
                3600 * int(hours) + 60 * int(minutes) + float(re.sub("[,:]", ".", seconds))
            )
        words = _BACKGROUND_VOCALS.sub(r"(\1)", _WORD_TIMESTAMP.sub("", line[position:]))
        if starts:
            words = sanitise_text(" ".join(_VOICE.sub("", words).split()))
            timed += [(start, words) for start in starts]
        elif not has_header:
            untimed.append(LyricLine(None, sanitise_text(words)))
        if len(timed) >= MAX_LYRIC_LINES:
            break
    timed.sort(key=lambda pair: pair[0])
    if timed:
        return [LyricLine(start - offset_seconds, words) for start, words in timed]
    return list(dropwhile(lambda line: not line.text, untimed))
