"""Operations on frame series that the descriptors share.

A `series` has shape (n_excerpts, n_frames, n_values) unless stated otherwise. Sums are written as
matrix products, which are several times as fast as NumPy's reductions at these sizes.
"""

from functools import cache

import numpy as np

from oddly.core.arrays import Floats


def compute_power_spectra(frames: Floats, bin_count: int | None = None) -> Floats:
    """Return the Hann-windowed |FFT|² of `frames`: (..., n_samples) to (..., bin_count)."""
    # Only a scaled transform stays in float32, which is four times as fast.
    spectrum = np.fft.rfft(frames * _make_scaled_hann(frames.shape[-1]), norm="forward")[
        ..., :bin_count
    ]
    power: Floats = np.abs(spectrum)
    power *= power
    return power


def compute_autocorrelation(series: Floats, lag_count: int) -> Floats:
    """Map (..., n_frames) to (..., lag_count), mean-removed and normalised to 1 at lag 0."""
    centred = series - series.mean(axis=-1, keepdims=True)
    spectrum = np.fft.rfft(centred, 1 << (series.shape[-1] + lag_count).bit_length(), norm="ortho")
    sums = np.fft.irfft(np.abs(spectrum) ** 2, norm="ortho")[..., :lag_count]
    correlations: Floats = sums / (sums[..., :1] + 1e-9)
    return correlations


def average_bands(values: Floats, edges: tuple[int, ...]) -> Floats:
    """Average the last axis between consecutive `edges`, giving (..., len(edges) - 1)."""
    return values[..., : edges[-1]] @ _make_averaging_matrix(edges)


def average_equal_bands(values: Floats, band_count: int) -> Floats:
    """Average the last axis in bands of equal width, giving (..., band_count)."""
    width = values.shape[-1]
    return average_bands(values, tuple(range(0, width + 1, width // band_count)))


def compute_deltas(series: Floats, lag: int = 1) -> Floats:
    """Return the differences of frames `lag` apart: (n_excerpts, n_frames - lag, ...)."""
    return series[:, lag:] - series[:, :-lag]


def compute_mean(series: Floats) -> Floats:
    """Return the mean over frames: (n_excerpts, n_values)."""
    return np.full(series.shape[1], 1 / series.shape[1], np.float32) @ series


def subtract_mean(series: Floats) -> Floats:
    return series - compute_mean(series)[:, None]


def compute_std(series: Floats) -> Floats:
    """Return the standard deviation over frames: (n_excerpts, n_values)."""
    return np.sqrt(compute_mean(subtract_mean(series) ** 2))


def compute_z_scores(series: Floats, epsilon: float) -> Floats:
    """Standardise over frames, with `epsilon` added to the standard deviation."""
    return subtract_mean(series) / (compute_std(series)[:, None] + epsilon)


def compute_mean_and_std(series: Floats) -> Floats:
    return np.hstack([compute_mean(series), compute_std(series)])


def compute_five_statistics(series: Floats) -> Floats:
    """Map (n_excerpts, n_frames) to mean, standard deviation and quartiles: (n_excerpts, 5)."""
    ranks = [round(quantile * (series.shape[1] - 1)) for quantile in (0.25, 0.5, 0.75)]
    return np.hstack([compute_mean_and_std(series[..., None]), np.sort(series)[:, ranks]])


def compute_log_covariance(series: Floats) -> Floats:
    """Return the upper triangle of the matrix logarithm of the covariance over frames.

    The result is (n_excerpts, n_values * (n_values + 1) / 2). Its distances are log-Euclidean.
    """
    deviations = subtract_mean(series)
    eigenvalues, eigenvectors = np.linalg.eigh(deviations.mT @ deviations / series.shape[1])
    logarithm = eigenvectors * np.log(np.maximum(eigenvalues, 0) + 0.1)[:, None] @ eigenvectors.mT
    upper: Floats = logarithm[:, ~np.tri(series.shape[2], k=-1, dtype=bool)]
    return upper


@cache
def _make_scaled_hann(length: int) -> Floats:
    return (length * np.hanning(length + 1)[:-1]).astype(np.float32)


@cache
def _make_averaging_matrix(edges: tuple[int, ...]) -> Floats:
    index = np.arange(edges[-1])[:, None]
    is_in_band = (index >= edges[:-1]) & (index < edges[1:])
    return np.asarray(is_in_band / is_in_band.sum(axis=0), np.float32)
