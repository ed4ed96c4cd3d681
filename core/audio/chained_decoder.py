"""Decoding a chained Ogg file link by link. FFmpeg stops where the rate or channels change."""

from collections.abc import Iterator, Sequence
from contextlib import closing

import av
import numpy as np

from oddly.core.arrays import Floats
from oddly.core.audio.ffmpeg_decoder import FFmpegDecoder
from oddly.core.audio.ogg_chain import Link
from oddly.core.errors import AudioError


class ChainedDecoder:
    """Converts all `links` to the highest sample rate and channel count among them."""

    def __init__(self, path: str, links: Sequence[Link], exact: bool) -> None:
        self._path, self._links, self._exact = path, links, exact
        self.rate: int = max(link.rate for link in links)
        self.channels: int = min(2, max(link.channels for link in links))
        self.bit_depth: int | None = None
        self.is_padding_estimated = False
        self.duration: float | None = sum(link.duration for link in links)

    def read_blocks(self, start: float = 0.0) -> Iterator[Floats]:
        for link in self._links:
            if start < link.duration:
                try:
                    decoder = FFmpegDecoder(self._path, self._exact, link.byte_range, self.rate)
                except av.FFmpegError as error:
                    raise AudioError(f"decoding failed: {error.strerror}") from error
                with closing(decoder):
                    for block in decoder.read_blocks(start):
                        yield np.repeat(block, self.channels // len(block), axis=0)
            start = max(0.0, start - link.duration)

    def is_duration_plausible(self) -> bool:
        return True

    def close(self) -> None:
        """Do nothing: `read_blocks` closes each link that it opens."""
