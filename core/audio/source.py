"""The location of a track's audio."""

from typing import NamedTuple


class AudioSource(NamedTuple):
    """A file, or for a CUE track its range from `start` to `end`, in seconds."""

    path: str
    start: float = 0.0
    end: float | None = None
