"""Sample-rate conversion without a click at the boundary between two tracks."""

import math

import numpy as np
import soxr

from oddly.core.arrays import Floats

PADDING_FRAMES = 512
MAX_STREAM_RATE = 192_000
EMPTY_BLOCK: Floats = np.zeros((0, 2), np.float32)


def choose_base_rate(track_rate: int) -> int:
    """44100 or 48000 Hz, whichever is in the family of `track_rate`."""
    return 44100 if track_rate % 11025 == 0 else 48000


def choose_stream_rate(track_rate: int, min_rate: int) -> int:
    """`track_rate` in Hz if it is from `min_rate` to MAX_STREAM_RATE, or else one of its family."""
    if track_rate > MAX_STREAM_RATE:
        return 4 * choose_base_rate(track_rate)
    return track_rate if track_rate >= min_rate else choose_base_rate(track_rate)


class Resampler:
    """Converts blocks of shape (n_frames, 2) to `sample_rate` Hz.

    Consecutive tracks of one rate are filtered as one signal. At a change of rate the filter would
    ring against silence, so each side is padded with its odd reflection, which is then trimmed.
    """

    def __init__(self, sample_rate: int) -> None:
        self.sample_rate = self._source_rate = sample_rate
        self._filter: soxr.ResampleStream | None = None
        self._last_input = EMPTY_BLOCK
        self._padding_frames = 0  # Output frames of the leading padding that remain to be trimmed.
        self._delayed_frames = 0.0  # Output frames that are still inside the filter.

    def resample_block(self, block: Floats, source_rate: int) -> Floats:
        if source_rate != self._source_rate:
            remainder = self.flush()
            self._start_filter(block, source_rate)
            return np.concatenate([remainder, self.resample_block(block, source_rate)])
        if source_rate == self.sample_rate:
            return block
        is_long = len(block) > PADDING_FRAMES
        self._last_input = block if is_long else np.concatenate([self._last_input, block])
        self._delayed_frames += len(block) * self.sample_rate / source_rate
        return self._apply_filter(block)

    def flush(self) -> Floats:
        """The frames that are still inside the filter at the end of a signal."""
        remainder = EMPTY_BLOCK
        if self._filter:
            frame_count = max(0, round(self._delayed_frames))
            padding = _pad_by_reflection(self._last_input, 0, PADDING_FRAMES)[-PADDING_FRAMES:]
            remainder = self._apply_filter(padding, is_last=True)[:frame_count]
        self._filter, self._source_rate = None, self.sample_rate
        self._last_input, self._delayed_frames = EMPTY_BLOCK, 0.0
        return remainder

    def _start_filter(self, block: Floats, source_rate: int) -> None:
        self._source_rate = source_rate
        if source_rate != self.sample_rate:
            # The shortest duration that is an integer number of frames at both rates.
            period_frames = source_rate // math.gcd(source_rate, self.sample_rate)
            frame_count = math.ceil(PADDING_FRAMES / period_frames) * period_frames
            self._filter = soxr.ResampleStream(source_rate, self.sample_rate, 2, "float32")
            self._padding_frames = frame_count * self.sample_rate // source_rate
            self._apply_filter(_pad_by_reflection(block, frame_count, 0)[:frame_count])

    def _apply_filter(self, block: Floats, is_last: bool = False) -> Floats:
        assert self._filter
        output: Floats = self._filter.resample_chunk(np.ascontiguousarray(block), is_last)
        trimmed_frames = min(self._padding_frames, len(output))
        output = output[trimmed_frames:]
        self._padding_frames -= trimmed_frames
        self._delayed_frames -= len(output)
        return output


def _pad_by_reflection(block: Floats, leading_frames: int, trailing_frames: int) -> Floats:
    return np.pad(block, ((leading_frames, trailing_frames), (0, 0)), "reflect", reflect_type="odd")
