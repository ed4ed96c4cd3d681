"""Descriptors of the spectral fine structure: the prominence and stability of partials."""

from itertools import pairwise

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.features.descriptors.frame_statistics import (
    average_bands,
    compute_deltas,
    compute_mean,
    compute_mean_and_std,
    compute_std,
    compute_z_scores,
)
from oddly.core.features.descriptors.spectra import Spectra

# Band edges, in bins of 21.5 Hz. Lossy encoders alter too much above the last edge.
OCTAVE_EDGES = (1, 5, 10, 20, 40, 80, 160, 280, 400)
FINE_BAND_EDGES = (0, 8, 20, 40, 80, 160, 280)
STEADINESS_LAGS = (1, 2, 4, 12)
# The columns of `steadiness` that hold each band's mean at a lag of 4 frames.
STEADINESS_LAG_4_COLUMNS = slice(24, 30)


def extract_partial_features(spectra: Spectra) -> dict[str, Floats]:
    """Return the partial groups of `layout.WIDTHS`, each (n_excerpts, width)."""
    mean_log_spectrum = np.log(compute_mean(spectra.power))
    return _compute_fine_structure(spectra.log_power) | {
        "contrast": _compute_spectral_contrast(spectra.power[:, ::4]),
        "sustain": _compute_harmonic_percussive_ratios(
            spectra.magnitude[:, ::2, : OCTAVE_EDGES[-1] + 4]
        ),
        "loud_noise": _correlate_tonality_with_level(spectra),
        "lasting_peaks": np.log(
            average_bands(np.abs(compute_deltas(mean_log_spectrum, 2)), OCTAVE_EDGES) + 1e-3
        ),
    }


def _compute_spectral_contrast(power: Floats) -> Floats:
    """Compare the top and bottom quintiles of each octave's bins.

    `power` is (n_excerpts, n_frames, n_bins). The result is (n_excerpts, 16), of log ratios.
    """
    ratios = []
    for low, high in pairwise(OCTAVE_EDGES):
        quintile, width = max(1, (high - low) // 5), high - low
        quantile_means = average_bands(
            np.sort(power[..., low:high]), (0, quintile, width - quintile, width)
        )
        ratios.append(quantile_means[..., 2] / quantile_means[..., 0])
    return compute_mean_and_std(np.log(np.stack(ratios, axis=2)))


def _compute_fine_structure(log_power: Floats) -> dict[str, Floats]:
    """Describe the ripple: `log_power` minus its moving average over 9 bins.

    `log_power` is (n_excerpts, n_frames, n_bins). Each group is (n_excerpts, width).
    """
    bin_count = FINE_BAND_EDGES[-1] + 2
    triple_sums = (
        log_power[..., : bin_count + 6]
        + log_power[..., 1 : bin_count + 7]
        + log_power[..., 2 : bin_count + 8]
    )
    ripple = (
        log_power[..., 4 : bin_count + 4]
        - (triple_sums[..., :-6] + triple_sums[..., 3:-3] + triple_sums[..., 6:]) / 9
    )
    depth = np.sqrt(average_bands(ripple * ripple, FINE_BAND_EDGES) + 1e-4)

    def correlate(earlier: Floats, lag: int, later: Floats = ripple) -> Floats:
        products = average_bands(earlier[:, :-lag] * later[:, lag:], FINE_BAND_EDGES)
        products /= depth[:, lag:] * depth[:, :-lag]
        return products

    # A gliding partial correlates with the frequency derivative of the earlier ripple.
    slope_correlations = correlate(ripple[..., 2:] - ripple[..., :-2], 2, ripple[..., 1:-1])
    steadiness = [compute_mean_and_std(correlate(ripple, lag)) for lag in STEADINESS_LAGS]
    return {
        "ripple": compute_mean_and_std(np.log(depth)),
        "steadiness": np.hstack(steadiness),
        "glide": np.log(compute_std(slope_correlations) + 1e-3),
    }


def _compute_harmonic_percussive_ratios(magnitude: Floats) -> Floats:
    """Return the log fractions of each octave that are harmonic and percussive.

    They are minimum filters of `magnitude`, (n_excerpts, n_frames, n_bins), along time and along
    frequency. The result is (n_excerpts, 48).
    """
    current = magnitude[:, 1:-1]
    harmonic = np.minimum(np.minimum(magnitude[:, :-2], magnitude[:, 2:]), current)
    percussive = np.minimum(np.minimum(current[..., :-4], current[..., 4:]), current[..., 2:-2])
    total = np.tile(average_bands(current, OCTAVE_EDGES), 2)
    components = np.concatenate(
        [average_bands(harmonic, OCTAVE_EDGES), average_bands(percussive, OCTAVE_EDGES)], axis=2
    )
    return np.hstack(
        [
            compute_mean_and_std(np.log(components / total)),
            np.log(compute_mean(components) / compute_mean(total)),
        ]
    )


def _correlate_tonality_with_level(spectra: Spectra) -> Floats:
    """Correlate each octave's tonality with its level and level change: (n_excerpts, 16)."""
    level = np.log(average_bands(spectra.power, OCTAVE_EDGES))
    tonality = compute_z_scores(level - average_bands(spectra.log_power, OCTAVE_EDGES), 1e-3)
    level_scores, delta_scores = (
        compute_z_scores(level, 1e-3),
        compute_z_scores(compute_deltas(level), 1e-3),
    )
    return np.hstack(
        [compute_mean(level_scores * tonality), compute_mean(delta_scores * tonality[:, 1:])]
    )
