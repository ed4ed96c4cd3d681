"""The spectrogram that the descriptors share, and the frame-level features derived from it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oddly.core.arrays import Floats
from oddly.core.audio.sampling import EXCERPT_SECONDS, SAMPLE_RATE
from oddly.core.features.descriptors.frame_statistics import (
    average_equal_bands,
    compute_deltas,
    compute_power_spectra,
)
from oddly.core.features.descriptors.spectral_peaks import SpectralPeaks

FRAME_SAMPLES = 1024
HOP_SAMPLES = 512
FRAMES_PER_SECOND = SAMPLE_RATE / HOP_SAMPLES
MEL_BAND_COUNT = 40
MFCC_COUNT = 20
BIN_FREQUENCIES_HERTZ = np.fft.rfftfreq(FRAME_SAMPLES, 1 / SAMPLE_RATE).astype(np.float32)
# Added to every bin of a unit-power signal, to mask the bands that lossy encoders remove.
FLOOR_POWER = 1e-4
ROLL_OFF_FRACTION = 0.85
# Long frames resolve the semitones of low notes.
LONG_FRAME_SAMPLES = 4096
LONG_HOP_SAMPLES = 3072
LONG_BIN_HERTZ = SAMPLE_RATE / LONG_FRAME_SAMPLES
# As in the thesis: six octaves, and only the strongest 20 dB of each frame.
CHROMA_RANGE_HERTZ = (100, 6400)
CHROMA_RANGE_DB = 20
SEMITONES_FROM_A_TO_C = 3


class FilterBanks(NamedTuple):
    """Matrices of shape (n_inputs, n_outputs), built at training and stored in the model file."""

    mel: Floats
    dct: Floats

    @classmethod
    def build(cls) -> Self:
        import librosa
        from scipy.fft import dct

        banks = (
            librosa.filters.mel(
                sr=SAMPLE_RATE, n_fft=FRAME_SAMPLES, n_mels=MEL_BAND_COUNT, norm=None
            ).T,
            dct(np.eye(MEL_BAND_COUNT), norm="ortho")[:, :MFCC_COUNT],
        )
        return cls(*(np.ascontiguousarray(bank, np.float32) for bank in banks))

    def to_arrays(self) -> dict[str, Floats]:
        return {"mel": self.mel, "dct": self.dct}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        return cls(arrays["mel"], arrays["dct"])


@dataclass(frozen=True)
class Spectra:
    """Lazily computed features of `samples`, (n_excerpts, n_samples).

    Each has shape (n_excerpts, n_frames), with a last axis of bins, bands or coefficients where it
    has several values per frame.
    """

    samples: Floats
    banks: FilterBanks

    @classmethod
    def from_samples(cls, samples: Floats, banks: FilterBanks) -> Self:
        """Normalise each excerpt to zero mean and unit power, so that gain has no effect."""
        centred = samples - samples.mean(axis=1, keepdims=True)
        power = np.einsum("ij,ij->i", centred, centred)[:, None] / samples.shape[1]
        centred /= np.sqrt(power + 1e-20)
        return cls(centred, banks)

    @cached_property
    def power(self) -> Floats:
        power = compute_power_spectra(
            sliding_window_view(self.samples, FRAME_SAMPLES, axis=1)[:, ::HOP_SAMPLES]
        )
        power += FLOOR_POWER
        return power

    @cached_property
    def magnitude(self) -> Floats:
        return np.sqrt(self.power)

    @cached_property
    def log_power(self) -> Floats:
        return np.log(self.power)

    @cached_property
    def frame_power(self) -> Floats:
        return self.power @ np.ones_like(BIN_FREQUENCIES_HERTZ)

    @cached_property
    def mel_power(self) -> Floats:
        return self.power @ self.banks.mel

    @cached_property
    def mel_db(self) -> Floats:
        return 10 * np.log10(self.mel_power)

    @cached_property
    def mfcc(self) -> Floats:
        return self.mel_db @ self.banks.dct

    @cached_property
    def spectral_flux_db(self) -> Floats:
        """The increase of each mel band since the previous frame, for n_frames - 1 frames."""
        return np.maximum(compute_deltas(self.mel_db), 0)

    @cached_property
    def onset_strength(self) -> Floats:
        return average_equal_bands(self.spectral_flux_db, 1)[..., 0]

    @cached_property
    def long_frame_power(self) -> Floats:
        """Power in frames of LONG_FRAME_SAMPLES, up to the top of CHROMA_RANGE_HERTZ."""
        frames = sliding_window_view(self.samples, LONG_FRAME_SAMPLES, axis=1)[
            :, ::LONG_HOP_SAMPLES
        ]
        bin_count = math.ceil(CHROMA_RANGE_HERTZ[1] / LONG_BIN_HERTZ)
        return compute_power_spectra(frames, bin_count) + FLOOR_POWER * 10

    @cached_property
    def chroma(self) -> Floats:
        """The fraction of each long frame's energy in the 12 pitch classes, starting at C."""
        log_power = np.log(self.long_frame_power)
        first_bin = math.ceil(CHROMA_RANGE_HERTZ[0] / LONG_BIN_HERTZ)
        maxima = log_power[..., first_bin:].max(axis=2, keepdims=True)
        is_strong = log_power > maxima - CHROMA_RANGE_DB / 10 * math.log(10)
        is_strong[..., :first_bin] = False
        peaks = SpectralPeaks.find(log_power, is_strong, LONG_BIN_HERTZ)
        return peaks.compute_chroma(log_power.shape[:2], exponent=1, origin=SEMITONES_FROM_A_TO_C)

    @cached_property
    def centroid_hertz(self) -> Floats:
        return (self.magnitude @ BIN_FREQUENCIES_HERTZ) / (
            self.magnitude @ np.ones_like(BIN_FREQUENCIES_HERTZ)
        )

    @cached_property
    def roll_off_hertz(self) -> Floats:
        """Searched by blocks of bins first: a cumulative sum of every bin takes 5 times as long."""
        power = self.power.reshape(-1, len(BIN_FREQUENCIES_HERTZ))
        rows, block_size = np.arange(len(power))[:, None], 32
        edges = np.arange(0, len(BIN_FREQUENCIES_HERTZ) - 1, block_size)
        threshold = ROLL_OFF_FRACTION * self.frame_power.reshape(-1, 1)
        block_sums = power @ (np.arange(len(BIN_FREQUENCIES_HERTZ))[:, None] < edges).astype(
            np.float32
        )
        block = (block_sums < threshold).sum(axis=1, keepdims=True) - 1
        bin_sums = block_sums[rows, block] + power[
            rows, edges[block] + np.arange(block_size)
        ].cumsum(axis=1)
        hertz: Floats = BIN_FREQUENCIES_HERTZ[
            edges[block[:, 0]] + (bin_sums < threshold).sum(axis=1)
        ]
        return hertz.reshape(self.power.shape[:2])

    @cached_property
    def flatness_db(self) -> Floats:
        mean_log = self.log_power @ np.full_like(
            BIN_FREQUENCIES_HERTZ, 1 / len(BIN_FREQUENCIES_HERTZ)
        )
        ratio: Floats = mean_log - np.log(self.frame_power / len(BIN_FREQUENCIES_HERTZ))
        return 10 / math.log(10) * ratio

    @cached_property
    def zero_crossings(self) -> Floats:
        """The fraction of each frame's samples at which the sign changes."""
        is_negative = self.samples[:, : self.samples.shape[1] // HOP_SAMPLES * HOP_SAMPLES] < 0
        crossing_bits = np.packbits(np.diff(is_negative, prepend=is_negative[:, :1]), axis=1).view(
            np.uint64
        )
        hop_counts = (
            np.bitwise_count(crossing_bits)
            .reshape(len(is_negative), -1, HOP_SAMPLES // 64)
            .sum(axis=2)
        )
        return np.asarray((hop_counts[:, :-1] + hop_counts[:, 1:]) / FRAME_SAMPLES, np.float32)


def crop_excerpts(samples: Floats) -> Floats:
    """Keep the central EXCERPT_SECONDS of `samples`, (n_excerpts, n_samples)."""
    length = round(EXCERPT_SECONDS * SAMPLE_RATE)
    start = (samples.shape[1] - length) // 2
    return samples[:, start : start + length]
