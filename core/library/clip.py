"""A short section of a track, for auditioning."""

from typing import NamedTuple

from oddly.core.audio.sampling import CLIP_SECONDS
from oddly.core.library.track import Track


class Clip(NamedTuple):
    track: Track
    start: float  # Seconds from the start of the track.
    seconds: float = CLIP_SECONDS
