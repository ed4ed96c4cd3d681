"""Key estimation: a pitch-class profile of spectral peaks, correlated with 24 key profiles.

The constants were chosen on the even-numbered GTZAN clips.
"""

from typing import NamedTuple

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.features.tempo_key.stft import compute_magnitudes

FRAME_SECONDS = 0.256
MIN_HERTZ = 40
MAX_BASS_HERTZ = 200
MAX_HERTZ = 2000
# Peaks are divided by the spectrum's moving average over this width, raised to this power.
WHITENING_HERTZ = 240
WHITENING_EXPONENT = 0.75
BASS_WEIGHT = 0.5
# A peak also counts for the pitch classes of which it may be the third or the fifth harmonic.
HARMONIC_WEIGHT = 0.2
# From the tonic up, for major and minor: how often notes occur (Albrecht and Shanahan, 2013), and
# how well listeners judge them to fit (Krumhansl and Kessler, 1982).
NOTE_FREQUENCY_PROFILES = (
    (0.238, 0.006, 0.111, 0.006, 0.137, 0.094, 0.016, 0.214, 0.009, 0.080, 0.008, 0.081),
    (0.220, 0.006, 0.104, 0.123, 0.019, 0.103, 0.012, 0.214, 0.062, 0.022, 0.061, 0.052),
)
PROBE_TONE_PROFILES = (
    (6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88),
    (6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17),
)
PROBE_TONE_WEIGHT = 0.5


class KeyEstimate(NamedTuple):
    """`key_index` is 0 to 11 for C major to B major, and 12 to 23 for C minor to B minor.

    `confidence` is the margin between the correlations of the best and the second-best key.
    """

    key_index: int
    confidence: float


def estimate_key(excerpts: Floats, sample_rate: int) -> KeyEstimate:
    """Estimate one key for (n_excerpts, n_samples) mono `excerpts`, at any tuning."""
    profile = _compute_pitch_class_profile(excerpts, sample_rate)
    modes = _standardise(np.array(NOTE_FREQUENCY_PROFILES))
    modes = modes + PROBE_TONE_WEIGHT * _standardise(np.array(PROBE_TONE_PROFILES))
    keys = [np.roll(mode, tonic) for mode in modes for tonic in range(12)]
    correlations = _standardise(np.array(keys)) @ _standardise(profile)
    second, best = np.argsort(correlations)[-2:]
    return KeyEstimate(int(best), float(correlations[best] - correlations[second]))


def _compute_pitch_class_profile(excerpts: Floats, sample_rate: int) -> Floats:
    """Return (12,), from C."""
    frame_size = round(FRAME_SECONDS * sample_rate)
    bin_hertz = sample_rate / frame_size
    bin_count = round((MAX_HERTZ + WHITENING_HERTZ) / bin_hertz)
    magnitudes = compute_magnitudes(excerpts, frame_size, frame_size // 2)[..., :bin_count]
    magnitudes = magnitudes.reshape(-1, bin_count) + 1e-4 * magnitudes.mean() + 1e-12
    envelope = _compute_moving_average(magnitudes, round(WHITENING_HERTZ / bin_hertz))
    inner = magnitudes[:, 1:-1]
    is_peak = (inner > magnitudes[:, :-2]) & (inner >= magnitudes[:, 2:])
    frames, bins = np.nonzero(is_peak & (inner > envelope[:, 1:-1]))
    bins += 1
    below, centre, above = (np.log(magnitudes[frames, bins + offset]) for offset in (-1, 0, 1))
    hertz = (bins + 0.5 * (below - above) / (below - 2 * centre + above - 1e-9)) * bin_hertz
    floor = envelope[frames, bins]
    weights = (magnitudes[frames, bins] - floor) / floor**WHITENING_EXPONENT
    weights *= (hertz > MIN_HERTZ) & (hertz < MAX_HERTZ)
    is_treble = hertz > MAX_BASS_HERTZ
    pitches = 69 + 12 * np.log2(hertz / 440)
    # The circular mean of the deviations from equal temperament is the recording's tuning.
    pitches -= np.angle((weights * is_treble) @ np.exp(2j * np.pi * pitches)) / (2 * np.pi)
    notes = np.round(pitches).astype(int)
    weights = weights * np.cos(np.pi * (pitches - notes)) ** 2
    cells = (2 * frames + is_treble) * 12 + notes % 12
    chroma = np.bincount(cells, weights, len(magnitudes) * 24).reshape(-1, 2, 12)
    bass, treble = (chroma / np.sqrt(chroma.max(axis=2, keepdims=True) + 1e-9)).sum(axis=0)
    profile: Floats = treble / (treble.sum() + 1e-9) + BASS_WEIGHT * bass / (bass.sum() + 1e-9)
    return profile + HARMONIC_WEIGHT * (np.roll(profile, -7) + np.roll(profile, -4))


def _compute_moving_average(rows: Floats, width: int) -> Floats:
    """Average (n_rows, n_columns) over `width` centred columns, with mirrored edges."""
    padded = np.pad(rows, ((0, 0), (width // 2 + 1, (width - 1) // 2)), "symmetric")
    sums = padded.cumsum(axis=1, dtype=np.float64)
    return ((sums[:, width:] - sums[:, :-width]) / width).astype(np.float32)


def _standardise(profiles: Floats) -> Floats:
    """Centre the last axis and scale it to length 1, so that a dot product is a correlation."""
    centred = profiles - profiles.mean(axis=-1, keepdims=True)
    standardised: Floats = centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-12)
    return standardised
