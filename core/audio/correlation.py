"""Comparing the waveforms of two files, to confirm that they hold one recording."""

import numpy as np
import soxr

from oddly.core.arrays import Floats
from oddly.core.audio.decoding import open_decoder
from oddly.core.audio.source import AudioSource
from oddly.core.errors import AudioError

SAMPLE_RATE = 4000  # Every codec preserves the waveform below 2 kHz.
OVERSAMPLING = 4  # The lag is rarely a whole number of samples.
EXCERPT_SECONDS = 2.0
SILENCE_POWER = 1e-9


def correlate_sources(
    source: AudioSource, other: AudioSource, start_seconds: float, max_lag_seconds: float
) -> float | None:
    """Return the peak normalised cross-correlation, from 0 to 1, of an excerpt of `source`.

    The excerpt is at `start_seconds`, and is searched for within `max_lag_seconds` of that in
    `other`. The result is None if it is silent, or if either file cannot be decoded.
    """
    search_start = max(0, start_seconds - max_lag_seconds)
    search_seconds = start_seconds - search_start + EXCERPT_SECONDS + max_lag_seconds
    try:
        excerpt = _read_mono(source, start_seconds, EXCERPT_SECONDS)
        searched = _read_mono(other, search_start, search_seconds)
    except AudioError, OSError:
        return None
    length, energy = len(excerpt), float(excerpt @ excerpt)
    if energy <= SILENCE_POWER * length or len(searched) < length:
        return None
    size = 1 << len(searched).bit_length()
    spectrum = np.fft.rfft(searched, size) * np.fft.rfft(excerpt, size).conj()
    interpolated = OVERSAMPLING * np.fft.irfft(spectrum, OVERSAMPLING * size)
    sums = np.cumsum(np.square(np.append(0, searched)))
    energies = np.repeat(sums[length:] - sums[:-length] + SILENCE_POWER * length, OVERSAMPLING)
    return float(np.max(np.abs(interpolated[: len(energies)]) / np.sqrt(energy * energies)))


def _read_mono(source: AudioSource, start_seconds: float, seconds: float) -> Floats:
    """Return up to `seconds` at SAMPLE_RATE, (n_frames,), from `start_seconds` into `source`."""
    blocks, frame_count = [np.zeros(0, np.float32)], 0
    with open_decoder(source.path) as decoder:
        max_frame_count = round(seconds * decoder.rate)
        for block in decoder.read_blocks(source.start + start_seconds):
            blocks.append(block.mean(axis=0))
            if (frame_count := frame_count + block.shape[1]) >= max_frame_count:
                break
    mono = np.nan_to_num(np.concatenate(blocks)[:max_frame_count], posinf=0, neginf=0)
    samples: Floats = soxr.resample(mono, decoder.rate, SAMPLE_RATE, "LQ")
    return samples
