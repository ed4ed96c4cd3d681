"""One side of the listening test."""

from typing import NamedTuple

from oddly.core.library.clip import Clip
from oddly.core.taste.records import PlaylistSource


class ComparisonPlaylist(NamedTuple):
    source: PlaylistSource
    clips: list[Clip]
