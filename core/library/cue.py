"""Parsing CUE sheets, which divide audio files into tracks."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from oddly.core.errors import OddlyError
from oddly.core.library.text_files import MAX_SIDECAR_BYTES, read_text
from oddly.core.text import normalise_text

FRAMES_PER_SECOND = 75
MAX_CUE_TRACKS = 999
# Audio before track 1 is a hidden track from this length; a CD's standard pregap is 2 s.
MIN_HIDDEN_TRACK_SECONDS = 4.0

_LINE = re.compile(
    r"(?:^|(?<=\r))[^\S\r\n]*+(REM[^\S\r\n]++)?([A-Z_]++)[^\S\r\n]++([^\r\n]{1,4096})",
    re.IGNORECASE | re.MULTILINE,
)
_FILE = re.compile(r'"(.*)"(?:\s+\w+)?|(.*?)(?:\s\w+)?')
_TRACK = re.compile(r"(\d{0,4})\s*(MODE|CDI)?", re.IGNORECASE)
_INDEX = re.compile(r"0?([01])\s+(\d{1,5}):(\d{1,2})(?:[:.](\d{1,2}))?")


@dataclass
class CueTrack:
    """`start` is in seconds into the file whose name, without its suffix, is `file_stem`."""

    number: int
    file_stem: str = ""
    start: float | None = None
    fields: dict[str, str] = field(default_factory=dict)


@dataclass
class CueSheet:
    """`fields` holds TITLE, PERFORMER and remarks such as GENRE, under upper-case names."""

    fields: dict[str, str] = field(default_factory=dict)
    tracks: list[CueTrack] = field(default_factory=list)

    @property
    def stems(self) -> set[str]:
        return {track.file_stem for track in self.tracks}

    def get_tracks(self, stem: str) -> list[CueTrack]:
        """Return the tracks of the file `stem` in order. It may have been transcoded since.

        A long pregap before the sheet's first track is returned as track 0.
        """
        normalised_stem = normalise_text(stem)
        by_start = {
            track.start: track
            for track in self.tracks
            if track.start is not None and normalise_text(track.file_stem) == normalised_stem
        }
        tracks = [by_start[start] for start in sorted(by_start)]
        if (
            len(tracks) > 1
            and tracks[0] is self.tracks[0]
            and min(by_start) >= MIN_HIDDEN_TRACK_SECONDS
        ):
            tracks.insert(0, CueTrack(0, stem, 0.0, {"TITLE": "Hidden track"}))
        return tracks


def read_cue_sheet(path: Path) -> CueSheet:
    """Raise OddlyError if `path` is unreadable or over a limit."""
    return parse_cue(read_text(path, MAX_SIDECAR_BYTES))


def parse_cue(text: str) -> CueSheet:
    """Parse the audio tracks of `text`, ignoring lines that are not understood."""
    sheet, file_stem = CueSheet(), ""
    track: CueTrack | None = None
    for is_remark, name, raw_value in _LINE.findall(text):
        command, value = name.upper(), raw_value.strip(" \t\x1a\0\xa0")
        fields = (track or sheet).fields
        if is_remark:
            fields.setdefault(command, _unquote(value))
        elif command == "FILE" and (match := _FILE.fullmatch(value)):
            file_stem = _get_stem(match[1] or match[2] or "")
        elif command == "TRACK" and (match := _TRACK.match(value)):
            if len(sheet.tracks) == MAX_CUE_TRACKS:
                raise OddlyError(f"the CUE sheet has more than {MAX_CUE_TRACKS} tracks")
            # Without an INDEX, only the first track has a known start.
            start = None if track else 0.0
            track = CueTrack(int(match[1] or len(sheet.tracks) + 1), file_stem, start)
            if not match[2]:  # A data track has no audio.
                sheet.tracks.append(track)
        elif command == "INDEX":
            if track and (match := _INDEX.fullmatch(value)):
                index, minutes, seconds, frames = (int(group or 0) for group in match.groups())
                if index == 1 or track.start is None:  # INDEX 00 serves if INDEX 01 is missing.
                    track.file_stem = file_stem
                    track.start = 60 * minutes + seconds + frames / FRAMES_PER_SECOND
        else:
            fields[command] = _unquote(value)
    return sheet


def _get_stem(file_name: str) -> str:
    return os.path.splitext(file_name.replace("\\", "/").rpartition("/")[2])[0]


def _unquote(value: str) -> str:
    """Remove enclosing quotes, or an opening one that is never closed."""
    if len(value) > 1 and value[0] + value[-1] in ('""', "“”"):
        return value[1:-1]
    return value.removeprefix('"') if value.count('"') == 1 else value
