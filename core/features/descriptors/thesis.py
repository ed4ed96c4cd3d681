"""The 53 features of Arzelier's thesis (2018)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oddly.core.arrays import Floats
from oddly.core.features.descriptors.frame_statistics import (
    compute_autocorrelation,
    compute_five_statistics,
)
from oddly.core.features.descriptors.spectra import FRAMES_PER_SECOND, Spectra

TEMPO_WINDOW_FRAMES = round(3 * FRAMES_PER_SECOND)
TEMPO_HOP_FRAMES = round(0.3 * FRAMES_PER_SECOND)
MIN_BPM, TYPICAL_BPM, MAX_BPM = 40, 120, 200
MIN_LAG_FRAMES = round(60 * FRAMES_PER_SECOND / MAX_BPM)
MAX_LAG_FRAMES = int(60 * FRAMES_PER_SECOND / MIN_BPM)


def extract_thesis_features(spectra: Spectra) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Return the groups per excerpt, (n_excerpts, width), and for the track, (1, width)."""
    onset_windows = sliding_window_view(spectra.onset_strength, TEMPO_WINDOW_FRAMES, axis=1)[
        :, ::TEMPO_HOP_FRAMES
    ]
    periodicity = compute_autocorrelation(onset_windows, MAX_LAG_FRAMES + 2)
    series = {
        "centroid": spectra.centroid_hertz,
        "zero_crossings": spectra.zero_crossings,
        "roll_off": spectra.roll_off_hertz,
        "flatness": spectra.flatness_db,
        "tempo": estimate_tempo_bpm(periodicity),
        "periodicity": periodicity,
        "mfcc": spectra.mfcc[..., 1:14],
        "beat_loudness": _compute_mean_peak_height(onset_windows),
        "chroma": spectra.chroma,
    }
    concatenated = {
        name: values.reshape(1, -1, *values.shape[2:]) for name, values in series.items()
    }
    return _summarise_series(series), _summarise_series(concatenated)


def estimate_tempo_bpm(periodicity: Floats) -> Floats:
    """Map an onset autocorrelation, (..., MAX_LAG_FRAMES + 2), to a tempo, (...).

    The highest peak under a log-normal prior is refined by parabolic interpolation.
    """
    lags = np.arange(MIN_LAG_FRAMES, MAX_LAG_FRAMES + 1)
    before, centre, after = (periodicity[..., lags + shift] for shift in (-1, 0, 1))
    prior = np.exp(-0.5 * np.log2(60 * FRAMES_PER_SECOND / lags / TYPICAL_BPM) ** 2)
    # A period between two lags splits its peak over both.
    best_index = np.argmax(
        (centre + np.maximum(before, after)) * (centre >= np.maximum(before, after)) * prior,
        axis=-1,
    )[..., None]
    before, centre, after = (
        np.take_along_axis(values, best_index, -1)[..., 0] for values in (before, centre, after)
    )
    offset = np.clip(
        (after - before) / np.maximum(2 * (2 * centre - before - after), 1e-9), -0.5, 0.5
    )
    bpm: Floats = 60 * FRAMES_PER_SECOND / (lags[best_index[..., 0]] + offset)
    return bpm


def _compute_mean_peak_height(onset_windows: Floats) -> Floats:
    """Average the peaks that exceed the window's mean: (..., n_frames) to (...)."""
    inner = onset_windows[..., 1:-1]
    is_peak = (inner > onset_windows[..., :-2]) & (inner >= onset_windows[..., 2:])
    is_peak &= inner > onset_windows.mean(axis=-1, keepdims=True)
    heights: Floats = (inner * is_peak).sum(axis=-1) / np.maximum(is_peak.sum(axis=-1), 1)
    return heights


def _summarise_series(series: dict[str, Floats]) -> dict[str, Floats]:
    beat_loudness = series["beat_loudness"]
    groups = {
        name: compute_five_statistics(series[name])
        for name in ("centroid", "zero_crossings", "roll_off", "flatness")
    }
    overall_tempo = estimate_tempo_bpm(series["periodicity"].mean(axis=1))
    return groups | {
        "tempo": np.column_stack([overall_tempo, compute_five_statistics(series["tempo"])]),
        "mfcc": series["mfcc"].mean(axis=1),
        "beat_loudness": np.column_stack([beat_loudness.mean(axis=1), beat_loudness.var(axis=1)]),
        "chroma": series["chroma"].mean(axis=1),
    }
