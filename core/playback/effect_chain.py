"""The last stage of a stream: speed, the equaliser and the limiter, in that order."""

import numpy as np

from oddly.core.api import OutputFormat
from oddly.core.arrays import Floats
from oddly.core.playback.effect_controls import EffectControls
from oddly.core.playback.equaliser import Equaliser
from oddly.core.playback.limiter import Limiter
from oddly.core.playback.resampling import EMPTY_BLOCK
from oddly.core.playback.time_stretcher import TimeStretcher
from oddly.core.playback.transitions import SourceFormat


class EffectChain:
    """Blocks have shape (n_frames, 2). `controls` are read once for each block."""

    def __init__(self, sample_rate: int, controls: EffectControls) -> None:
        self.source_format = SourceFormat(None, sample_rate)
        self._sample_rate, self._controls = sample_rate, controls
        self._stretcher = TimeStretcher(sample_rate)
        self._equaliser = Equaliser(sample_rate, controls.gains)
        self._limiter = Limiter(sample_rate)
        self._input_frames, self._speed = 0, 1.0

    @property
    def source_seconds(self) -> float:
        """The time in the input that the output has reached."""
        pending_frames = self._stretcher.pending_frames + self._limiter.pending_frames * self._speed
        return (self._input_frames - pending_frames) / self._sample_rate

    def process_block(self, block: Floats) -> tuple[Floats, OutputFormat]:
        source, gains = self.source_format, self._controls.gains
        speed = self._speed = self._controls.get_speed(source.track) if source.track else 1.0
        self._input_frames += len(block)
        block = self._equaliser.filter_block(self._stretcher.stretch_block(block, speed), gains)
        is_altered = speed != 1 or any(gains) or source.sample_rate != self._sample_rate
        return self._limiter.limit_block(block), OutputFormat(
            sample_rate=self._sample_rate,
            source_rate=source.sample_rate,
            bit_depth=None if is_altered or source.is_levelled else source.bit_depth,
            is_levelled=source.is_levelled,
            is_equalised=any(gains),
            speed=speed,
        )

    def flush(self) -> Floats:
        """The frames that are still pending at the end of the signal."""
        block = self._stretcher.stretch_block(EMPTY_BLOCK, 1)
        block = self._equaliser.filter_block(block, self._controls.gains)
        return np.concatenate([self._limiter.limit_block(block), self._limiter.flush()])
