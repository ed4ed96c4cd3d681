"""The excerpts that represent a track. Importing this module loads no decoder."""

from typing import NamedTuple


class Sampling(NamedTuple):
    """Up to `excerpt_count` mono excerpts of `seconds` each, at `sample_rate`."""

    sample_rate: int
    excerpt_count: int
    seconds: float

    @property
    def frame_count(self) -> int:
        return round(self.seconds * self.sample_rate)


SAMPLE_RATE = 22050
EXCERPT_COUNT = 5
# Tempo and key use whole excerpts, and the descriptors use their central EXCERPT_SECONDS.
FIRST_STAGE_SAMPLING = Sampling(SAMPLE_RATE, EXCERPT_COUNT, 5.4)
EXCERPT_SECONDS = 4.5
# One patch of the network per excerpt. On Emotify and GTZAN, ten find no better neighbours.
SECOND_STAGE_SAMPLING = Sampling(16_000, 5, 3.1)
# Playback in a question or on the map.
CLIP_SECONDS = 8.0
