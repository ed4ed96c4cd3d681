"""What an importer reads from another player's library."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from oddly.core.errors import OddlyError

MAX_COUNT = 2**31 - 1
MAX_UNIX_TIME = 2**32 - 1


class ImportedTrack(NamedTuple):
    """Times are Unix times. 0 and "" mean that the source has no value."""

    location: str  # A path or a URL, as stored.
    title: str = ""
    artist: str = ""
    album: str = ""
    duration_seconds: float = 0.0
    start_seconds: float | None = None  # Selects a CUE track of the audio file at `location`.
    cue_number: int | None = None  # Selects a track of the CUE sheet at `location`.
    rating: float = 0.0  # From 0 to the library's `rating_scale`.
    play_count: int = 0
    skip_count: int = 0
    last_played: int = 0
    added: int = 0


class ImportedPlaylist(NamedTuple):
    name: str
    tracks: list[ImportedTrack]
    skip_reason: str = ""  # Set for a playlist that cannot be imported.


@dataclass
class ImportedLibrary:
    base_directory: Path  # For relative locations.
    tracks: list[ImportedTrack]
    playlists: list[ImportedPlaylist] = field(default_factory=list)
    rating_scale: float = 5  # The value that means five stars.
    notes: list[str] = field(default_factory=list)  # For the report.


class SourceFormatError(OddlyError):
    def __init__(self, path: Path, expected: str, reason: object) -> None:
        super().__init__(f"{path} is damaged, or is not {expected}: {reason}")


def parse_amount(value: object, maximum: float = MAX_COUNT) -> float:
    """Return a number or its text as a float. Anything else, or outside 0 to `maximum`, is 0."""
    try:
        number = float(value) if isinstance(value, int | float | str) else math.nan
    except ValueError, OverflowError:
        return 0.0
    return number if 0 <= number <= maximum else 0.0


def parse_count(value: object) -> int:
    return int(parse_amount(value))


def parse_time(value: object) -> int:
    return int(parse_amount(value, MAX_UNIX_TIME))


def parse_text(value: object) -> str:
    """Decode bytes as file names are decoded. A value that is not text is ""."""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return value if isinstance(value, str) else ""
