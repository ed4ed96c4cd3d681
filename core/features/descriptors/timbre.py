"""Descriptors of the spectral envelope and its variation over time."""

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.features.descriptors.frame_statistics import (
    average_bands,
    average_equal_bands,
    compute_deltas,
    compute_five_statistics,
    compute_log_covariance,
    compute_mean,
    compute_mean_and_std,
    compute_power_spectra,
    compute_std,
)
from oddly.core.features.descriptors.spectra import HOP_SAMPLES, Spectra

# In bins. A mean of logarithms measures the noise floor between partials, which mel bands hide.
FLOOR_BAND_EDGES = (1, 3, 6, 10, 16, 26, 42, 68, 110, 160, 230, 310, 400)
ENVELOPE_HOP_SAMPLES = 64
ENVELOPE_FRAME_LENGTH = 128
# In bins of the envelope's spectrum: octaves from 5 to 172 Hz.
ROUGHNESS_EDGES = (2, 4, 8, 16, 32, 65)


def extract_timbre_features(spectra: Spectra) -> dict[str, Floats]:
    """Return the timbre groups of `layout.WIDTHS`, each (n_excerpts, width)."""
    mfcc = spectra.mfcc
    sorted_db, tail_index = (
        np.sort(average_equal_bands(spectra.mel_db, 20), axis=1),
        mfcc.shape[1] // 20,
    )
    return {
        "log_centroid": compute_five_statistics(np.log(spectra.centroid_hertz)),
        "log_zero_crossings": compute_five_statistics(np.log(spectra.zero_crossings + 1e-3)),
        "log_roll_off": compute_five_statistics(np.log(spectra.roll_off_hertz + 20)),
        "mfcc_high": compute_mean(mfcc[..., 14:]),
        "mfcc_spread": np.log(compute_std(mfcc) + 0.1),
        "mfcc_change": np.log(compute_std(compute_deltas(mfcc)) + 0.1),
        "mfcc_covariance": compute_log_covariance(mfcc[..., :16]),
        "fast_covariance": compute_log_covariance(compute_deltas(mfcc[..., :12])),
        "slow_covariance": compute_log_covariance(compute_deltas(mfcc[..., :10], 8)),
        "band_covariance": compute_log_covariance(
            3 * compute_deltas(average_equal_bands(spectra.mel_db, 10), 2)
        ),
        "floor_covariance": compute_log_covariance(
            4 * average_bands(spectra.log_power, FLOOR_BAND_EDGES)
        ),
        "band_extremes": np.hstack([sorted_db[:, tail_index], sorted_db[:, -tail_index]]),
        "dynamics": compute_five_statistics(10 * np.log10(spectra.frame_power)),
        "roughness": np.hstack(
            [
                _compute_roughness(spectra.samples),
                _compute_roughness(compute_deltas(spectra.samples)),
            ]
        ),
    }


def _compute_roughness(samples: Floats) -> Floats:
    """Measure what is too fast for the spectrogram: envelope modulation, kurtosis and crest.

    `samples` is (n_excerpts, n_samples). The result is (n_excerpts, 8), of logarithms.
    """
    frame_samples = ENVELOPE_HOP_SAMPLES * ENVELOPE_FRAME_LENGTH
    squares = np.square(samples[:, : samples.shape[1] // frame_samples * frame_samples])
    envelope = average_equal_bands(squares.reshape(len(samples), -1, ENVELOPE_HOP_SAMPLES), 1)
    level = compute_mean(envelope) + 1e-9
    frames = np.log(envelope[..., 0] / level + 1e-3).reshape(
        len(samples), -1, ENVELOPE_FRAME_LENGTH
    )
    modulation = average_bands(
        compute_mean(compute_power_spectra(frames - average_equal_bands(frames, 1))),
        ROUGHNESS_EDGES,
    )
    hops = squares.reshape(len(samples), -1, HOP_SAMPLES)
    kurtosis = (
        np.vecdot(hops, hops)[..., None] / HOP_SAMPLES / (average_equal_bands(hops, 1) ** 2 + 1e-12)
    )
    crest = squares.max(axis=1, keepdims=True) / level
    return np.hstack(
        [
            np.log(modulation + 1e-3),
            compute_mean_and_std(np.log(kurtosis + 0.1)),
            np.log(crest + 1e-3),
        ]
    )
