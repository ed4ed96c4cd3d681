"""The short-time Fourier transform behind the tempo and key estimators.

They avoid SciPy, whose import would cost each worker as much as analysing two tracks.
"""

import numpy as np

from oddly.core.arrays import Floats


def compute_magnitudes(excerpts: Floats, frame_size: int, hop_size: int) -> Floats:
    """Return (n_excerpts, n_frames, frame_size // 2 + 1), with each excerpt scaled to RMS 1."""
    rms = np.sqrt(np.vecdot(excerpts, excerpts) / excerpts.shape[1])
    # Only a scaled transform stays in float32, so the window compensates for that scale.
    window = frame_size * np.hanning(frame_size).astype(np.float32) / (rms[:, None, None] + 1e-9)
    frames = np.lib.stride_tricks.sliding_window_view(excerpts, frame_size, axis=1)[:, ::hop_size]
    magnitudes: Floats = np.abs(np.fft.rfft(frames * window, norm="forward"))
    return magnitudes
