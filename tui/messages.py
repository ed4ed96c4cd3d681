"""Messages that a view sends to the main screen, to have another view show something."""

from dataclasses import dataclass

from textual.message import Message

from oddly.core.library.track import Track


@dataclass
class SimilarRequested(Message):
    """List the tracks that sound like `tracks`."""

    tracks: list[Track]


@dataclass
class LocateRequested(Message):
    """Show `track` within its album in the library."""

    track: Track
