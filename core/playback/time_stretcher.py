"""A change of speed at constant pitch, by waveform-similarity overlap-add (WSOLA).

Unlike FFmpeg's `atempo`, it joins and leaves the unprocessed signal on an exact sample.
"""

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.playback.resampling import EMPTY_BLOCK
from oddly.core.playback.splicing import Splicer

HOP_SECONDS = 0.03


class TimeStretcher:
    """Blocks have shape (n_frames, 2). The speed may differ from one block to the next."""

    def __init__(self, sample_rate: int) -> None:
        self._hop_frames = round(HOP_SECONDS * sample_rate)
        self._splicer = Splicer(sample_rate)
        self._input = EMPTY_BLOCK
        # Indices into `_input`: the frame that continues the output without a splice, and the
        # frame at which the next hop would start at exactly the requested speed.
        self._continuation_index, self._nominal_index = 0, 0.0

    @property
    def pending_frames(self) -> float:
        """The input frames that the output has not reached yet."""
        return len(self._input) - self._nominal_index

    def stretch_block(self, block: Floats, speed: float) -> Floats:
        """At a `speed` of 1, return the pending frames and `block` unchanged."""
        samples = np.concatenate([self._input, block]) if len(self._input) else block
        if speed == 1:
            output = samples[self._continuation_index :]
            self._input, self._continuation_index, self._nominal_index = EMPTY_BLOCK, 0, 0.0
            return output
        hop, overlap = self._hop_frames, self._splicer.overlap_frames
        radius = self._splicer.search_frames // 2
        continuation, nominal, parts = self._continuation_index, self._nominal_index, [EMPTY_BLOCK]
        while max(max(nominal, radius) + radius + 2 + hop, continuation + overlap) < len(samples):
            first = max(0, round(nominal) - radius)
            offset, crossfade = self._splicer.splice_blocks(samples[continuation:], samples[first:])
            continuation, nominal = first + offset + hop, nominal + hop * speed
            parts += [crossfade, samples[first + offset + overlap : continuation]]
        used_frames = max(0, min(continuation, int(nominal) - radius))
        self._input = samples[used_frames:]
        self._continuation_index = continuation - used_frames
        self._nominal_index = nominal - used_frames
        return np.concatenate(parts)
