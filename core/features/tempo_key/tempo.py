"""Tempo estimation from the periodicity of the onset envelope.

The autocorrelation peaks at the beat period and its multiples, and the spectrum at the beat
frequency and its multiples, so their product suppresses the octave errors of both. The constants
were chosen on the even-numbered GTZAN clips.
"""

from typing import NamedTuple

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.features.tempo_key.stft import compute_magnitudes

FRAME_SECONDS = 0.032
ENVELOPE_RATE = 100
BAND_COUNT = 40
MAX_BAND_HERTZ = 7000
FLUX_LAG_FRAMES = 2
# Slower changes of the envelope are dynamics, not rhythm, and are attenuated.
HIGH_PASS_HERTZ = 0.7
# An exponent below 1 on the power spectrum sharpens the peaks of the autocorrelation.
POWER_EXPONENT = 0.75
SUBDIVISION_WEIGHT = 0.5
PRIOR_MEAN_BPM = 110
PRIOR_STD_OCTAVES = 0.8
CANDIDATE_BPM = np.geomspace(40, 240, 360)
# A faster estimate is halved: it is more often twice the annotated tempo than equal to it.
MAX_BPM = 205
REFINEMENT_FACTORS = np.linspace(0.985, 1.015, 61)
REFINEMENT_BEATS = 8


class TempoEstimate(NamedTuple):
    """`confidence` is the autocorrelation at the beat: about 0 for noise, 1 for a metronome."""

    bpm: float
    confidence: float


def estimate_tempo(excerpts: Floats, sample_rate: int) -> TempoEstimate:
    """Estimate one tempo for (n_excerpts, n_samples) mono `excerpts` of several seconds each."""
    envelopes = _compute_onset_envelopes(excerpts, sample_rate)
    frame_count = envelopes.shape[1]
    fft_size = 1 << (2 * frame_count - 1).bit_length()
    hertz = np.fft.rfftfreq(fft_size, 1 / ENVELOPE_RATE)
    power = np.square(np.abs(np.fft.rfft(envelopes, fft_size))).mean(axis=0)
    power = power * np.minimum(1, hertz / HIGH_PASS_HERTZ) ** 2 + 1e-20
    lags = np.arange(frame_count)
    autocorrelation = np.fft.irfft(power**POWER_EXPONENT)[:frame_count]
    # Corrects half of the bias against long lags; all of it would amplify their noise.
    autocorrelation /= autocorrelation[0] * (1 - 0.5 * lags / frame_count)

    def correlate_at(bpm: Floats, beats: float) -> Floats:
        beat_lags = beats * 60 * ENVELOPE_RATE / bpm
        return np.asarray(np.interp(beat_lags, lags, autocorrelation, right=0))

    bpm = CANDIDATE_BPM
    periodicity = (2 * correlate_at(bpm, 1) + correlate_at(bpm, 2)) / 3
    subdivision = np.maximum(correlate_at(bpm, 1 / 2), correlate_at(bpm, 1 / 3))
    scores = np.log(np.maximum(periodicity + SUBDIVISION_WEIGHT * subdivision, 1e-4))
    scores += 0.5 * np.log(np.interp(bpm / 60, hertz, power))
    scores -= 0.5 * np.square(np.log2(bpm / PRIOR_MEAN_BPM) / PRIOR_STD_OCTAVES)
    best = scores.argmax()
    # Lags of several beats resolve the period more finely than one frame.
    nearby = bpm[best] * REFINEMENT_FACTORS
    comb = np.sum([correlate_at(nearby, n + 1) for n in range(REFINEMENT_BEATS)], axis=0)
    refined_bpm = float(nearby[comb.argmax()])
    if refined_bpm > MAX_BPM:
        refined_bpm /= 2
    return TempoEstimate(refined_bpm, max(0.0, float(periodicity[best])))


def _compute_onset_envelopes(excerpts: Floats, sample_rate: int) -> Floats:
    """Return (n_excerpts, n_frames) at ENVELOPE_RATE: zero-mean spectral flux in mel bands."""
    frame_size = round(FRAME_SECONDS * sample_rate)
    magnitudes = compute_magnitudes(excerpts, frame_size, sample_rate // ENVELOPE_RATE)
    edge_hertz = np.geomspace(700 + 30, 700 + MAX_BAND_HERTZ, BAND_COUNT + 2) - 700
    bin_hertz = np.fft.rfftfreq(frame_size, 1 / sample_rate)
    filters = [np.interp(bin_hertz, edge_hertz[n : n + 3], (0, 1, 0)) for n in range(BAND_COUNT)]
    levels = np.log1p(magnitudes @ np.array(filters, np.float32).T)
    flux = np.maximum(levels[:, FLUX_LAG_FRAMES:] - levels[:, :-FLUX_LAG_FRAMES], 0).sum(axis=2)
    envelopes: Floats = flux - flux.mean(axis=1, keepdims=True)
    return envelopes
