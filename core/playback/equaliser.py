"""A graphic equaliser: one minimum-phase FIR filter, applied by FFT.

The filter's only state is its past input, so two settings can be crossfaded without a transient.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from oddly.core.arrays import Floats
from oddly.core.audio.effect_parameters import BAND_FREQUENCIES_HERTZ, BandGains
from oddly.core.playback.resampling import EMPTY_BLOCK

MIN_FILTER_SECONDS = 0.15  # Resolves the two lowest bands.
CEPSTRUM_OVERSAMPLING = 4
MIN_CROSSFADE_SECONDS = 0.02


class Equaliser:
    """The highest band is normalised to 0 dB, so no frequency is amplified.

    While all gains are 0, blocks are returned unchanged.
    """

    def __init__(self, sample_rate: int, gains: BandGains) -> None:
        self._sample_rate, self._gains = sample_rate, gains
        self._tap_count = 2 ** math.ceil(math.log2(MIN_FILTER_SECONDS * sample_rate))
        self._history = EMPTY_BLOCK

    def filter_block(self, block: Floats, gains: BandGains) -> Floats:
        """Shapes are (n_frames, 2). New `gains` fade in over one block, unless it is too short."""
        if not (any(gains) or any(self._gains)):
            self._history = block
            return block
        samples = np.concatenate([self._history[1 - self._tap_count :], block])
        self._history = samples
        output = self._convolve(samples, len(block), self._gains)
        if gains != self._gains and len(block) >= MIN_CROSSFADE_SECONDS * self._sample_rate:
            self._gains = gains
            weights = np.linspace(0, 1, len(block), dtype=np.float32)[:, None]
            output = output + weights * (self._convolve(samples, len(block), gains) - output)
        return output

    def _convolve(self, samples: Floats, frame_count: int, gains: BandGains) -> Floats:
        """The last `frame_count` frames of the filtered `samples`, by overlap-save."""
        fft_size = 1 << (frame_count + self._tap_count - 2).bit_length()
        response = _compute_response(gains, self._sample_rate, self._tap_count, fft_size)
        filtered: Floats = np.fft.irfft(np.fft.rfft(samples.T, fft_size) * response).T
        return filtered[len(samples) - frame_count : len(samples)]


@lru_cache(maxsize=4)
def _compute_response(
    gains: BandGains, sample_rate: int, tap_count: int, fft_size: int
) -> NDArray[np.complex64]:
    """The filter's spectrum, of shape (fft_size // 2 + 1,), by the real cepstrum."""
    size, band_indices = CEPSTRUM_OVERSAMPLING * tap_count, np.arange(len(gains))
    octaves = np.log2(np.maximum(np.fft.rfftfreq(size, 1 / sample_rate), 1))
    positions = np.interp(octaves, np.log2(BAND_FREQUENCIES_HERTZ), band_indices)
    # A curve without corners at the bands has a short impulse response.
    positions -= np.sin(2 * np.pi * positions) / (2 * np.pi)
    gains_db = np.interp(positions, band_indices, gains) - max(0, *gains)
    cepstrum = np.fft.irfft(gains_db * math.log(10) / 20)
    cepstrum[1 : size // 2] *= 2
    cepstrum[size // 2 + 1 :] = 0
    taps = np.fft.irfft(np.exp(np.fft.rfft(cepstrum)))[:tap_count]
    return np.fft.rfft(taps, fft_size).astype(np.complex64)
