"""The peaks of a spectrogram, at frequencies that are interpolated between its bins."""

from typing import NamedTuple, Self

import numpy as np

from oddly.core.arrays import Floats, Indices, Mask


class SpectralPeaks(NamedTuple):
    """Each array is (n_peaks,). `frames` counts through all excerpts; `semitones` is from A4."""

    frames: Indices
    bins: Indices
    semitones: Floats
    log_powers: Floats

    @classmethod
    def find(cls, log_power: Floats, is_candidate: Mask, bin_hertz: float) -> Self:
        """`log_power` is (n_excerpts, n_frames, n_bins), to which `is_candidate` broadcasts."""
        is_peak = np.zeros(log_power.shape, bool)
        inner = log_power[..., 1:-1]
        is_peak[..., 1:-1] = (inner > log_power[..., :-2]) & (inner >= log_power[..., 2:])
        indices = np.flatnonzero(is_peak & is_candidate)
        below, peak, above = (log_power.ravel()[indices + shift] for shift in (-1, 0, 1))
        frames, bins = np.divmod(indices.astype(np.int32), log_power.shape[-1])
        offsets = 0.5 * (above - below) / ((peak - below) + (peak - above))
        semitones = 12 * np.log2((bins.astype(np.float32) + offsets) * (bin_hertz / 440))
        return cls(frames, bins, semitones, peak)

    def compute_chroma(self, shape: tuple[int, ...], exponent: float, origin: float) -> Floats:
        """Return the fraction of power to the `exponent` in each pitch class: (*shape, 12).

        `shape` is (n_excerpts, n_frames). The first class is `origin` semitones from A4.
        """
        pitch_classes = np.rint(self.semitones - origin).astype(np.int32) % 12
        weights = np.exp(exponent * self.log_powers)
        sums = np.bincount(self.frames * 12 + pitch_classes, weights, shape[0] * shape[1] * 12)
        chroma = sums.reshape(*shape, 12) + 1e-6
        return np.asarray(chroma / chroma.sum(axis=2, keepdims=True), np.float32)
