"""Key-invariant pitch descriptors, from frames long enough to resolve semitones."""

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.features.descriptors.frame_statistics import (
    average_bands,
    compute_deltas,
    compute_mean,
    compute_mean_and_std,
)
from oddly.core.features.descriptors.spectra import LONG_BIN_HERTZ, Spectra
from oddly.core.features.descriptors.spectral_peaks import SpectralPeaks

# Band edges, in bins of 5.4 Hz.
OCTAVE_EDGES = (6, 24, 48, 96, 192, 384, 768)
BASS_BAND_EDGES = (3, 6, 8, 10, 13, 16, 20, 25, 32, 40)
MIN_NOTE_BIN = 19
REGISTER_EDGES = (80, 240)
# Semitones above a root: major, minor, diminished, augmented, suspended, and clusters.
TRIAD_INTERVALS = np.array([(4, 7), (3, 7), (3, 6), (4, 8), (2, 7), (1, 2), (2, 4), (3, 5), (2, 5)])


def extract_harmony_features(spectra: Spectra) -> dict[str, Floats]:
    """Return the harmony groups of `layout.WIDTHS`, each (n_excerpts, width)."""
    power = spectra.long_frame_power[..., : OCTAVE_EDGES[-1]]
    log_power = np.log(power)
    chroma, tuning = _compute_chroma_and_tuning(log_power)
    return {
        "bass": np.log(average_bands(compute_mean(power), BASS_BAND_EDGES)),
        "held_notes": _compute_peak_persistence(log_power),
        "tuning": tuning,
        "harmony": _compute_interval_statistics(chroma),
        "chords": _compute_chord_statistics(chroma),
    }


def _compute_peak_persistence(log_power: Floats) -> Floats:
    """Return the prominence of each octave's peaks and their correlation over time.

    `log_power` is (n_excerpts, n_frames, n_bins). The result is (n_excerpts, 24).
    """
    level = average_bands(log_power, OCTAVE_EDGES)
    residual = log_power[..., OCTAVE_EDGES[0] :] - np.repeat(level, np.diff(OCTAVE_EDGES), axis=2)
    edges = tuple(edge - OCTAVE_EDGES[0] for edge in OCTAVE_EDGES)
    prominence = np.sqrt(average_bands(residual * residual, edges) + 1e-4)
    correlations = [
        compute_mean(
            average_bands(residual[:, lag:] * residual[:, :-lag], edges)
            / prominence[:, lag:]
            / prominence[:, :-lag]
        )
        for lag in (1, 4)
    ]
    return np.hstack([compute_mean_and_std(prominence), *correlations])


def _compute_chroma_and_tuning(log_power: Floats) -> tuple[Floats, Floats]:
    """Analyse the spectral peaks of `log_power`, (n_excerpts, n_frames, n_bins).

    Returns chroma, (n_excerpts, n_frames, 12), and the concentration of the peaks on a semitone
    grid in three registers, (n_excerpts, 3), from 0 to 1.
    """
    excerpt_count, frame_count, bin_count = log_power.shape
    peaks = SpectralPeaks.find(log_power, np.arange(bin_count) >= MIN_NOTE_BIN, LONG_BIN_HERTZ)
    magnitude, angle = np.exp(0.5 * peaks.log_powers), 2 * np.pi * peaks.semitones
    register = sum((peaks.bins >= edge for edge in REGISTER_EDGES), peaks.frames // frame_count * 3)
    real, imaginary, total = (
        np.bincount(register, magnitude * component, excerpt_count * 3).reshape(excerpt_count, 3)
        for component in (np.cos(angle), np.sin(angle), 1)
    )
    detuning = float(np.arctan2(imaginary.sum(), real.sum())) / (2 * np.pi)
    chroma = peaks.compute_chroma((excerpt_count, frame_count), exponent=0.75, origin=detuning)
    return chroma, np.hypot(real, imaginary) / (total + 1e-6)


def _compute_interval_statistics(chroma: Floats) -> Floats:
    """Summarise `chroma`, (n_excerpts, n_frames, 12), as (n_excerpts, 22).

    Transposition changes only the phases of its Fourier transform, so the magnitudes are used.
    """
    intervals = np.fft.rfft(chroma)[..., 1:]
    change = np.abs(compute_deltas(chroma)).sum(axis=2, keepdims=True)
    entropy = -(chroma * np.log(chroma + 1e-12)).sum(axis=2, keepdims=True)
    moments = [compute_mean_and_std(series) for series in (np.abs(intervals), change, entropy)]
    return np.hstack([np.abs(intervals.mean(axis=1)), *moments])


def _compute_chord_statistics(chroma: Floats) -> Floats:
    """Return the log fraction of each triad type and the rate of chroma change.

    `chroma` is (n_excerpts, n_frames, 12). The result is (n_excerpts, 19).
    """
    thirds, fifths = (
        chroma[..., (np.arange(12) + step[:, None]) % 12] for step in TRIAD_INTERVALS.T
    )
    triads = compute_mean(np.vecdot(thirds * fifths, chroma[:, :, None])) + 1e-12
    chroma_changes = [
        np.abs(compute_deltas(chroma, lag)).sum(axis=2, keepdims=True) for lag in (3, 10)
    ]
    return np.hstack(
        [
            np.log(triads / triads.sum(axis=1, keepdims=True)),
            np.log(np.fft.rfft(chroma)[..., 1:].std(axis=1) + 1e-3),
            *map(compute_mean_and_std, chroma_changes),
        ]
    )
