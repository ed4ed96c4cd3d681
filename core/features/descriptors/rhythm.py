"""Descriptors of the level envelope in each band: attacks, modulation and repetition."""

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.features.descriptors.frame_statistics import (
    average_bands,
    average_equal_bands,
    compute_autocorrelation,
    compute_deltas,
    compute_mean,
    compute_power_spectra,
    compute_std,
    compute_z_scores,
    subtract_mean,
)
from oddly.core.features.descriptors.spectra import FRAMES_PER_SECOND, Spectra

FINE_MODULATION_EDGES_HERTZ = (0.2, 0.55, 0.9, 1.4, 2, 3, 4.4, 6.4, 9.4, 13.7, 20)
COARSE_MODULATION_EDGES_HERTZ = (0.1, 0.65, 1.3, 2.7, 5.4, 10.8, 21)
# Ranges of MFCCs: from the overall level to ripples a few mel bands wide.
MFCC_SCALE_EDGES = (0, 1, 3, 7, 13, 20)
MIN_BEAT_LAG_FRAMES = round(0.19 * FRAMES_PER_SECOND)
MAX_BEAT_LAG_FRAMES = round(FRAMES_PER_SECOND)


def extract_rhythm_features(spectra: Spectra) -> dict[str, Floats]:
    """Return the rhythm groups of `layout.WIDTHS`, each (n_excerpts, width)."""
    flux = average_equal_bands(spectra.spectral_flux_db, 8)
    amplitude = np.sqrt(average_equal_bands(spectra.mel_power, 8))
    by_scale = average_bands(
        _compute_modulation_spectrum(spectra.mfcc, COARSE_MODULATION_EDGES_HERTZ).mT,
        MFCC_SCALE_EDGES,
    )
    modulations = {
        "modulation": _compute_modulation_spectrum(
            average_equal_bands(spectra.mel_db, 8), FINE_MODULATION_EDGES_HERTZ
        )
        + 0.1,
        "pumping": _compute_modulation_spectrum(
            amplitude / compute_mean(amplitude)[:, None], COARSE_MODULATION_EDGES_HERTZ
        )
        + 0.01,
        "shape_modulation": by_scale + 0.1,
    }
    return {name: np.log(power).reshape(len(power), -1) for name, power in modulations.items()} | {
        "pulse": _compute_pulse_clarity(spectra.onset_strength),
        "attack": np.hstack([np.log(compute_mean(flux) + 0.01), np.log(compute_std(flux) + 0.01)]),
        "suddenness": _compute_delta_moments(average_equal_bands(spectra.mel_db, 8)),
        "repetition": _compute_repetition(compute_deltas(spectra.mel_db)),
        "recurrence": _compute_recurrence(spectra),
    }


def _compute_modulation_spectrum(series: Floats, edges_hertz: tuple[float, ...]) -> Floats:
    """Map (n_excerpts, n_frames, n_values) to power per band: (n_excerpts, n_values, n_bands)."""
    frame_count = series.shape[1]
    edges = tuple(int(hertz * frame_count / FRAMES_PER_SECOND) + 1 for hertz in edges_hertz)
    return average_bands(compute_power_spectra(subtract_mean(series).mT), edges)


def compute_beat_autocorrelation(onset_strength: Floats) -> Floats:
    """Map (n_excerpts, n_frames) to (n_excerpts, n_lags), from MIN_BEAT_LAG_FRAMES on."""
    return compute_autocorrelation(onset_strength, onset_strength.shape[1] // 2)[
        :, MIN_BEAT_LAG_FRAMES:
    ]


def _compute_pulse_clarity(onset_strength: Floats) -> Floats:
    """Return the maximum, minimum and deviation of the beat autocorrelation: (n_excerpts, 3)."""
    beats = compute_beat_autocorrelation(onset_strength)
    return np.column_stack([beats.max(axis=1), beats.min(axis=1), beats.std(axis=1)])


def _compute_delta_moments(bands_db: Floats) -> Floats:
    """Return the skewness and sparsity of level changes at three lags: (n_excerpts, 48)."""
    columns = []
    for lag in (1, 3, 8):
        deltas = compute_z_scores(compute_deltas(bands_db, lag), 0.05)
        columns += [
            np.arcsinh(compute_mean(deltas * deltas * deltas)),
            np.log(compute_mean(np.abs(deltas)) + 0.01),
        ]
    return np.hstack(columns)


def _compute_repetition(deltas_db: Floats) -> Floats:
    """Summarise the autocorrelation of four bands at beat and bar lags: (n_excerpts, 28)."""
    frame_count = deltas_db.shape[1]
    lag_count = 2 * frame_count // 3
    overlap = 1 - np.arange(lag_count, dtype=np.float32)[:, None] / frame_count
    correlations = (
        average_equal_bands(compute_autocorrelation(deltas_db.mT, lag_count).mT, 4) / overlap
    )
    beats, bars = (
        correlations[:, MIN_BEAT_LAG_FRAMES:MAX_BEAT_LAG_FRAMES],
        correlations[:, MAX_BEAT_LAG_FRAMES:],
    )
    short_lags = correlations[:, 1:4].reshape(len(correlations), -1)
    return np.hstack(
        [beats.max(axis=1), bars.max(axis=1), compute_std(beats), compute_std(bars), short_lags]
    )


def _compute_recurrence(spectra: Spectra) -> Floats:
    """Return quantiles of each frame's best cosine similarity to a distant frame.

    The result is (n_excerpts, 9), Fisher-transformed.
    """
    frame_indices = np.arange(spectra.mfcc.shape[1])
    proximity_penalty = np.float32(2) * (np.abs(frame_indices[::3, None] - frame_indices) <= 10)
    ranks = [int(quantile * len(proximity_penalty)) for quantile in (0.1, 0.5, 0.9)]
    columns = []
    for series in spectra.mfcc[..., 1:13], *np.split(spectra.log_power[..., 4:260], 2, axis=2):
        shapes = subtract_mean(series)
        shapes -= average_equal_bands(shapes, 1)
        shapes /= np.sqrt(np.vecdot(shapes, shapes))[..., None] + 1e-3
        max_similarities = (shapes[:, ::3] @ shapes.mT - proximity_penalty).max(axis=2)
        columns.append(np.arctanh(np.sort(max_similarities)[:, ranks].clip(-0.99, 0.99)))
    return np.hstack(columns)
