"""A look-ahead limiter, for peaks that no tag or measurement predicted."""

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.playback.resampling import EMPTY_BLOCK

CHUNK_SECONDS = 0.0058
# About 9 dB per second.
RELEASE_FACTOR_PER_CHUNK = 1.006


class Limiter:
    """Looks one chunk ahead. Samples that stay within full scale pass unchanged, bit for bit."""

    def __init__(self, sample_rate: int) -> None:
        self._chunk_frames = round(CHUNK_SECONDS * sample_rate)
        self._pending = EMPTY_BLOCK
        self._gain = 1.0

    @property
    def pending_frames(self) -> int:
        return len(self._pending)

    def limit_block(self, block: Floats) -> Floats:
        """Shapes are (n_frames, 2). The output lags the input by one to two chunks."""
        samples, chunk_frames = np.concatenate([self._pending, block]), self._chunk_frames
        chunk_count = len(samples) // chunk_frames
        frame_count = max(0, chunk_count - 1) * chunk_frames
        self._pending = samples[frame_count:]
        if not frame_count or (self._gain == 1 and np.abs(samples).max() <= 1):
            return samples[:frame_count]
        peaks = np.abs(samples[: chunk_count * chunk_frames]).reshape(chunk_count, -1).max(axis=1)
        max_gains = 1 / np.maximum(peaks, 1)
        # The gain at each edge is safe for both adjacent chunks, so each ramp between edges is too.
        edge_gains = [min(self._gain, float(max_gains[0]))]
        for max_gain in np.minimum(max_gains[:-1], max_gains[1:]).tolist():
            edge_gains.append(min(max_gain, edge_gains[-1] * RELEASE_FACTOR_PER_CHUNK))
        self._gain = edge_gains[-1]
        gains = np.interp(np.arange(frame_count), np.arange(chunk_count) * chunk_frames, edge_gains)
        return np.asarray(np.clip(samples[:frame_count] * gains[:, None], -1, 1), np.float32)

    def flush(self) -> Floats:
        frame_count = len(self._pending)
        return self.limit_block(np.zeros((2 * self._chunk_frames, 2), np.float32))[:frame_count]
