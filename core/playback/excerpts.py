"""Short excerpts for comparison by ear, normalised in loudness and faded at both ends."""

from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.audio.loudness import measure_loudness
from oddly.core.audio.source import AudioSource
from oddly.core.errors import AudioError
from oddly.core.playback.gain import TARGET_LUFS, compute_gain
from oddly.core.playback.limiter import Limiter
from oddly.core.playback.pcm_reader import read_stereo
from oddly.core.playback.resampling import Resampler, choose_base_rate

FADE_IN_SECONDS = 0.1
FADE_OUT_SECONDS = 0.5
MAX_EXCERPT_SECONDS = 60.0
# The excerpts of two questions, at about 3 MB each.
MAX_CACHED_EXCERPTS = 6


@lru_cache(maxsize=MAX_CACHED_EXCERPTS)
def render_excerpt(
    source: AudioSource, start_seconds: float, duration_seconds: float
) -> tuple[int, Floats]:
    """Return the sample rate in Hz, and samples of shape (n_frames, 2) at TARGET_LUFS.

    The gain follows the loudness of the excerpt, not that of its track.
    """
    duration_seconds = min(duration_seconds, MAX_EXCERPT_SECONDS)
    sample_rate, samples = read_samples(source, start_seconds, duration_seconds)
    gain_db = TARGET_LUFS - measure_loudness(samples.T, sample_rate)
    samples *= compute_gain(gain_db, float(np.abs(samples).max()))
    for view, fade_seconds in (samples, FADE_IN_SECONDS), (samples[::-1], FADE_OUT_SECONDS):
        fade_frames = min(round(fade_seconds * sample_rate), len(samples) // 2)
        view[:fade_frames] *= np.sin(np.linspace(0, np.pi / 2, fade_frames))[:, None] ** 2
    limiter = Limiter(sample_rate)
    return sample_rate, np.concatenate([limiter.limit_block(samples), limiter.flush()])


def stream_excerpt(
    source: AudioSource, start_seconds: float, duration_seconds: float
) -> tuple[int, Iterator[Floats]]:
    """Like `render_excerpt`, in blocks of one second."""
    sample_rate, samples = render_excerpt(source, start_seconds, duration_seconds)
    starts = range(0, len(samples), sample_rate)
    return sample_rate, (samples[start : start + sample_rate] for start in starts)


def read_samples(
    source: AudioSource, start_seconds: float, remaining_seconds: float
) -> tuple[int, Floats]:
    """Return the sample rate in Hz, and unprocessed samples of shape (n_frames, 2)."""
    blocks, resampler = [], None
    with closing(read_stereo(source, start_seconds)) as reader:
        for block, sample_rate, *_ in reader:
            resampler = resampler or Resampler(choose_base_rate(sample_rate))
            remaining_frames = round(remaining_seconds * sample_rate)
            blocks.append(resampler.resample_block(block[: max(1, remaining_frames)], sample_rate))
            remaining_seconds -= len(block) / sample_rate
            if remaining_frames <= len(block):
                break
    if not resampler:
        raise AudioError(f"the file has no audio at {start_seconds:.0f} s")
    return resampler.sample_rate, np.concatenate([*blocks, resampler.flush()])
