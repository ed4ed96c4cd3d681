"""A track: one row of the library."""

import os
import re
import sys
from typing import NamedTuple
from urllib.parse import quote, unquote

from oddly.core.audio.source import AudioSource

type Location = tuple[str, str]  # A track's `root` and `relative_path`.

_ESCAPED_CHARACTERS = re.compile("[%\udc80-\udcff]")


def escape_path(path: str) -> str:
    """Percent-encode `%` and bytes that are not UTF-8, so that JSON can hold `path`."""
    return _ESCAPED_CHARACTERS.sub(lambda match: quote(match[0], errors="surrogateescape"), path)


def unescape_path(escaped_path: str) -> str:
    return unquote(escaped_path, sys.getfilesystemencoding(), "surrogateescape")


def join_path(root: str, relative_path: str) -> str:
    """Return the file system path for an escaped `root` and `relative_path`."""
    return unescape_path(os.path.join(root, relative_path))


class Track(NamedTuple):
    """Copies of one file share an `id`. Text fields are single printable lines, "" if unknown."""

    id: str
    root: str  # The library directory, escaped.
    relative_path: str  # Relative to `root`, escaped.
    title: str = ""
    artist: str = ""
    album: str = ""
    album_artist: str = ""
    composer: str = ""
    genre: str = ""
    year: int = 0
    disc: int = 0
    track_number: int = 0
    duration: float = 0.0
    start: float | None = None  # Set only for CUE tracks.
    end: float | None = None
    # Normalised names of everyone credited, joined by ";". See `artists`.
    credits: str = ""
    # Equal for the tracks of one album, and for no others.
    album_key: str = ""
    # The album artist, or without that tag the one that the album's tracks suggest.
    effective_album_artist: str = ""
    # ReplayGain, in dB towards -18 LUFS, with peaks as a fraction of full scale.
    track_gain: float | None = None
    track_peak: float | None = None
    album_gain: float | None = None
    album_peak: float | None = None
    added: int = 0  # Unix time.
    available: bool = True  # False while its drive is unmounted.
    artist_sort: str = ""
    album_artist_sort: str = ""
    album_sort: str = ""
    composer_sort: str = ""
    original_year: int = 0
    release_date: int = 0  # Of the original release, as YYYYMMDD.
    codec: str = ""
    bitrate: int = 0  # kbit/s.
    samplerate: int = 0  # Hz.
    tagged_bpm: float | None = None
    tagged_key: str = ""
    has_legacy_text: bool = False  # Tag text appears to be in an undeclared code page.
    tagged_rating: float | None = None  # Stars.

    @property
    def location(self) -> Location:
        return self.root, self.relative_path

    @property
    def path(self) -> str:
        return join_path(self.root, self.relative_path)

    @property
    def source(self) -> AudioSource:
        return AudioSource(self.path, self.start or 0.0, self.end)

    @property
    def artists(self) -> list[str]:
        """Normalised names: ["a", "b"] for "A feat. B", and [] for an untagged track."""
        return self.credits.split(";") if self.credits else []

    @property
    def label(self) -> str:
        return f"{self.artist} – {self.title}" if self.artist else self.title
