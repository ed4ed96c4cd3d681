"""One queue entry's decoded samples, with its gain and the silence at its ends."""

from collections import deque

import numpy as np

from oddly.core.arrays import Floats, Indices
from oddly.core.errors import AudioError
from oddly.core.playback.gain import UNKNOWN_GAIN
from oddly.core.playback.pcm_reader import PcmBlock, read_track
from oddly.core.playback.play_queue import QueueEntry
from oddly.core.playback.resampling import EMPTY_BLOCK, Resampler, choose_stream_rate
from oddly.core.playback.transitions import SourceFormat, TransitionPolicy

MAX_SILENCE_SECONDS = 20.0
SILENCE_AMPLITUDE = 10 ** (-54 / 20)
GAIN_RAMP_DB_PER_SECOND = 12.0
# In Hz. Levelled tracks share a stream within this range, and a lower rate is raised into it.
MIN_SHARED_RATE = 44100
MAX_SHARED_RATE = 48000
MIN_DEVICE_RATE = 8000

_EMPTY_PCM_BLOCK = PcmBlock(EMPTY_BLOCK, MIN_SHARED_RATE, None, False)


class TrackBuffer:
    """One entry's samples, decoded far enough ahead to locate the end of its audio in advance."""

    def __init__(
        self,
        policy: TransitionPolicy,
        entry: QueueEntry,
        offset_seconds: float,
        initial_gain: float | None = None,
    ) -> None:
        self.entry, self.offset_seconds = entry, offset_seconds
        self.is_fully_decoded = False
        self.error = ""
        self.buffered_frames = self.consumed_frames = self._silent_frames = 0
        self.resampler: Resampler
        self._policy = policy
        self._reader = read_track(entry.track, offset_seconds)
        self._blocks: deque[Floats] = deque()
        self._target_gain = policy.compute_gain(entry)
        self.gain = initial_gain or self._target_gain or UNKNOWN_GAIN
        self._first_block = self._read_block()
        _, rate, bit_depth, self.is_padding_estimated = self._first_block or _EMPTY_PCM_BLOCK
        is_levelled = policy.config.normalises_loudness
        self.source_format = SourceFormat(entry.track, rate, bit_depth, is_levelled)
        min_rate = MIN_SHARED_RATE if is_levelled else MIN_DEVICE_RATE
        self.preferred_rate = choose_stream_rate(rate, min_rate)

    def start_buffering(self, resampler: Resampler) -> None:
        """Required by the methods that read or fill the buffer."""
        self.resampler = resampler
        if self._first_block:
            self._append_block(self._first_block)

    def can_join_stream(self, sample_rate: int) -> bool:
        """Whether the track may be converted to `sample_rate` Hz, to avoid reopening the device."""
        is_shared = max(sample_rate, self.preferred_rate) <= MAX_SHARED_RATE
        is_equal = sample_rate == self.preferred_rate or not self._first_block
        return is_equal or (is_shared and self.source_format.is_levelled)

    def fill_buffer(self, frame_count: int, max_blocks: int = 10**6) -> None:
        """Decode until `frame_count` frames are buffered, or for at most `max_blocks` blocks."""
        while self.buffered_frames < frame_count and max_blocks and (decoded := self._read_block()):
            self._append_block(decoded)
            max_blocks -= 1

    def take_frames(self, frame_count: int) -> Floats:
        """Remove up to `frame_count` buffered frames, and return them with the gain applied."""
        parts = [EMPTY_BLOCK]
        while frame_count > 0 and self._blocks:
            block = self._blocks.popleft()
            if len(block) > frame_count:
                self._blocks.appendleft(block[frame_count:])
            parts.append(block[:frame_count])
            frame_count -= len(block)
        samples = np.concatenate(parts)
        self.buffered_frames -= len(samples)
        self.consumed_frames += len(samples)
        return self._apply_gain(samples)

    def count_trailing_silence(self) -> int:
        """The number of silent frames at the end of the buffer."""
        return min(self._silent_frames, self.buffered_frames)

    def decode_through_silence(self, audible_frames: int) -> None:
        """Decode until the buffer has `audible_frames` before any silence at its end."""
        # At higher rates the limit is shorter, and so takes no more memory.
        max_frames = MAX_SILENCE_SECONDS * min(self.resampler.sample_rate, MAX_SHARED_RATE)
        while (
            0 < self._silent_frames < max_frames
            and self.buffered_frames - self._silent_frames < audible_frames
            and (decoded := self._read_block())
        ):
            self._append_block(decoded)

    def skip_leading_silence(self) -> None:
        while self._blocks and self.offset_seconds < MAX_SILENCE_SECONDS:
            audible = self._find_audible_frames(self._blocks[0])
            silent_frames = int(audible[0]) if len(audible) else len(self._blocks[0])
            self.offset_seconds += len(self.take_frames(silent_frames)) / self.resampler.sample_rate
            self.consumed_frames = 0
            if len(audible):
                return
            self.fill_buffer(1)

    def _find_audible_frames(self, block: Floats) -> Indices:
        return np.flatnonzero(np.abs(block).ravel() > SILENCE_AMPLITUDE / self.gain) // 2

    def _apply_gain(self, samples: Floats) -> Floats:
        """The gain ramps to its target after a gapless transition, or a late measurement."""
        target = self._target_gain = self._target_gain or self._policy.compute_gain(self.entry)
        if target is None or target == self.gain or not len(samples):
            return samples * np.float32(self.gain)
        seconds = np.arange(1, len(samples) + 1) / self.resampler.sample_rate
        max_ratios = 10 ** (GAIN_RAMP_DB_PER_SECOND * seconds / 20)
        gains = np.clip(target, self.gain / max_ratios, self.gain * max_ratios)
        self.gain = float(gains[-1])
        return np.asarray(samples * gains[:, None], np.float32)

    def _append_block(self, decoded: PcmBlock) -> None:
        if len(block := self.resampler.resample_block(decoded.samples, decoded.sample_rate)):
            self._blocks.append(block)
            self.buffered_frames += len(block)
            if abs(block[-1, 0]) > SILENCE_AMPLITUDE / self.gain:  # Saves a search, in most blocks.
                self._silent_frames = 0
            elif len(audible := self._find_audible_frames(block)):
                self._silent_frames = len(block) - 1 - int(audible[-1])
            else:
                self._silent_frames += len(block)

    def _read_block(self) -> PcmBlock | None:
        try:
            decoded = next(self._reader, None)
        except AudioError as error:
            decoded, self.error = None, str(error)
        self.is_fully_decoded = decoded is None
        return decoded
