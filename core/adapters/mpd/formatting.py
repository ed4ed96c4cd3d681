"""The text of responses. Every function returns whole lines."""

import re
import time
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from itertools import compress

from oddly.core.adapters.mpd.errors import AckError
from oddly.core.adapters.mpd.tags import MAX_VALUE_LENGTH, TAG_READERS
from oddly.core.library.track import Track
from oddly.core.text import sanitise_text

# The URI, the lines of _COMMON_TAGS and any range, the title, the track number, the Unix time when
# the track was added, and its duration in seconds.
type SongRecord = tuple[str, str, str, int, float, float]

_COMMON_TAGS = [tag for tag in TAG_READERS if tag not in ("Title", "Track")]
_COMMON_GETTERS = [TAG_READERS[tag].get_field for tag in _COMMON_TAGS]


def format_pairs(pairs: Mapping[str, object]) -> str:
    """Values must be single lines. None is omitted, and a boolean becomes 0 or 1."""
    return "".join(
        f"{key}: {int(value) if isinstance(value, bool) else value}\n"
        for key, value in pairs.items()
        if value is not None
    )


@lru_cache(maxsize=1)  # Tracks that were added together are usually adjacent.
def format_time(unix_time: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(unix_time))


class SongEncoder:
    """Reuses the lines that consecutive tracks have in common, as in an album. Not thread-safe."""

    def __init__(self) -> None:
        self._fields: list[Hashable] = []
        self._lines = ""

    def encode_track(self, uri: str, track: Track) -> SongRecord:
        if (fields := [get_field(track) for get_field in _COMMON_GETTERS]) != self._fields:
            tags = compress(_COMMON_TAGS, fields)
            self._fields = fields
            self._lines = "".join(map(_format_tag, tags, filter(None, fields), strict=True))
        lines = self._lines
        if track.start is not None:
            end = "" if track.end is None else f"{track.end:.3f}"
            lines = f"Range: {track.start:.3f}-{end}\n{lines}"
        title = track.title[:MAX_VALUE_LENGTH]
        return uri, lines, title, track.track_number, track.added, track.duration


class SongFormatter:
    def __init__(self, tags: Sequence[str]) -> None:
        """`tags` are the keys of TAG_READERS to include."""
        self.tags = tags
        self._has_title, self._has_number = "Title" in tags, "Track" in tags
        names = "|".join(tag for tag in _COMMON_TAGS if tag not in tags)
        self._excluded_lines = re.compile(f"^(?:{names}): .*\n", re.MULTILINE) if names else None

    def format_record(self, record: SongRecord) -> str:
        """`Last-Modified` is the date on which the track was added."""
        uri, lines, title, number, added_time, duration = record
        if self._excluded_lines:
            lines = self._excluded_lines.sub("", lines)
        if self._has_title and title:
            lines += f"Title: {title}\n"
        if self._has_number and number:
            lines += f"Track: {number}\n"
        return (
            f"file: {uri}\nLast-Modified: {format_time(added_time)}\n{lines}"
            f"Time: {round(duration)}\nduration: {duration:.3f}\n"
        )


def _format_tag(tag: str, field: Hashable) -> str:
    if len(text := str(field)) <= MAX_VALUE_LENGTH and ";" not in text:
        return f"{tag}: {text}\n"
    return "".join(f"{tag}: {value}\n" for value in TAG_READERS[tag].split_field(field))


def format_ack(error: AckError, list_index: int, command_name: str) -> str:
    message = sanitise_text(str(error)[:MAX_VALUE_LENGTH])
    return f"ACK [{error.code}@{list_index}] {{{command_name}}} {message}\n"
