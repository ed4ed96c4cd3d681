"""A coarse spectrogram of part of a track, for the Playing view's spectrum."""

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.audio.source import AudioSource
from oddly.core.playback.excerpts import read_samples

BAND_EDGES_HERTZ = np.geomspace(40, 16_000, 65)
MIN_LEVEL_DB = -66  # Relative to a full-scale sine.


def compute_spectrogram(
    source: AudioSource, start_seconds: float, seconds: float, frames_per_second: int
) -> Floats:
    """Return levels from 0 to 1, of shape (n_frames, 64), in logarithmically spaced bands.

    Frames do not overlap. There are fewer than requested at the end of the track.
    """
    sample_rate, stereo = read_samples(source, start_seconds, seconds)
    frame_length = sample_rate // frames_per_second
    mono = np.nan_to_num(stereo.mean(axis=1), posinf=0, neginf=0)
    frames = mono[: len(mono) // frame_length * frame_length].reshape(-1, frame_length)
    window = np.hanning(frame_length)
    amplitudes = np.abs(np.fft.rfft(frames * window)) * 2 / window.sum()
    edges = np.searchsorted(np.fft.rfftfreq(frame_length, 1 / sample_rate), BAND_EDGES_HERTZ)
    # The padding is the level of the bands above the Nyquist frequency.
    peaks = np.maximum.reduceat(np.pad(amplitudes, ((0, 0), (0, 1))), edges, axis=1)[:, :-1]
    levels: Floats = np.clip(1 - 20 * np.log10(peaks + 1e-9) / MIN_LEVEL_DB, 0, 1)
    return levels
