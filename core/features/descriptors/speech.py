"""Speech detection. All five criteria must hold, since a false positive excludes a song."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oddly.core.arrays import Floats, Mask
from oddly.core.audio.sampling import SAMPLE_RATE
from oddly.core.features.descriptors.frame_statistics import compute_deltas
from oddly.core.features.descriptors.layout import split_groups
from oddly.core.features.descriptors.rhythm import (
    FINE_MODULATION_EDGES_HERTZ,
    compute_beat_autocorrelation,
)
from oddly.core.features.descriptors.spectra import BIN_FREQUENCIES_HERTZ, Spectra

# Thresholds on the median over excerpts, which ignores a jingle or a spoken introduction.
MIN_SYLLABIC_MODULATION = 8.6
MAX_TUNING = 0.14
MIN_PAUSE_FRACTION = 0.06
MIN_GLIDE_FRACTION = 0.2
# The median is taken per lag: speech is periodic by chance, but seldom at the same lag.
MAX_PULSE = 0.16

# Indices into `modulation`: the bands from 400 Hz to 3 kHz, at phrase and syllable rates.
VOICE_BANDS, SYLLABLE_RATES = slice(1, 5), slice(1, 7)
PAUSE_POWER_RATIO = 10 ** (-12 / 10)
HARMONIC_BINS = (BIN_FREQUENCIES_HERTZ > 60) & (BIN_FREQUENCIES_HERTZ < 3000)
MIN_PERIOD_SAMPLES, MAX_PERIOD_SAMPLES = SAMPLE_RATE // 440, SAMPLE_RATE // 65
MIN_PERIODICITY = 0.25
# A voiced segment has pitch steps below this. Within one, speech glides and a note is constant.
MAX_STEP_SEMITONES = 1.5
SEGMENT_FRAMES = 4
MIN_GLIDE_SEMITONES = 0.5
# Added to the number of voiced segments, so that a few spurious ones give a low fraction.
SEGMENT_PSEUDOCOUNT = 5


def is_speech(spectra: Spectra, windows: Floats) -> bool:
    """Classify a track from its `spectra` and `windows`, (n_excerpts, RAW_WIDTH).

    Pitch tracking is tested last, because nearly all music fails a cheaper criterion.
    """
    groups = split_groups(windows)
    modulation = groups["modulation"].reshape(
        len(windows), -1, len(FINE_MODULATION_EDGES_HERTZ) - 1
    )
    return bool(
        np.median(modulation[:, VOICE_BANDS, SYLLABLE_RATES].mean(axis=(1, 2)))
        >= MIN_SYLLABIC_MODULATION
        and np.median(groups["tuning"].mean(axis=1)) <= MAX_TUNING
        and np.median(compute_beat_autocorrelation(spectra.onset_strength), axis=0).max()
        <= MAX_PULSE
        and np.median(_detect_pauses(spectra).mean(axis=1)) >= MIN_PAUSE_FRACTION
        and np.median(_compute_glide_fraction(spectra)) >= MIN_GLIDE_FRACTION
    )


def _detect_pauses(spectra: Spectra) -> Mask:
    power = spectra.frame_power
    is_pause: Mask = power < PAUSE_POWER_RATIO * power.mean(axis=1, keepdims=True)
    return is_pause


def _compute_glide_fraction(spectra: Spectra) -> Floats:
    """Return the fraction of voiced segments whose pitch glides: (n_excerpts,)."""
    # Magnitude instead of power flattens the spectrum, so that no formant masks the harmonics.
    autocorrelation = np.fft.irfft(spectra.magnitude * HARMONIC_BINS)
    periods = autocorrelation[..., MIN_PERIOD_SAMPLES:MAX_PERIOD_SAMPLES] / autocorrelation[..., :1]
    is_voiced = (periods.max(axis=2) > MIN_PERIODICITY) & ~_detect_pauses(spectra)
    semitones = np.where(
        is_voiced, 12 * np.log2(MIN_PERIOD_SAMPLES + periods.argmax(axis=2)), np.nan
    )
    steps = sliding_window_view(compute_deltas(semitones), SEGMENT_FRAMES - 1, axis=1)
    is_segment = (np.abs(steps) < MAX_STEP_SEMITONES).all(axis=2)
    is_glide = is_segment & (np.abs(steps.sum(axis=2)) > MIN_GLIDE_SEMITONES)
    fraction: Floats = is_glide.sum(axis=1) / (is_segment.sum(axis=1) + SEGMENT_PSEUDOCOUNT)
    return fraction
