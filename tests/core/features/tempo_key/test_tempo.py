import numpy as np
import pytest

from oddly.core.features.tempo_key.tempo import estimate_tempo

SAMPLE_RATE = 16000


def make_drum_excerpts(bpm):
    """Return (3, 9 s): a kick on each beat, and a quieter hi-hat between beats."""
    rng, seconds = np.random.default_rng(0), np.arange(27 * SAMPLE_RATE) / SAMPLE_RATE
    beat_seconds = 60 / bpm
    since_beat, since_offbeat = seconds % beat_seconds, (seconds + beat_seconds / 2) % beat_seconds
    noise = rng.standard_normal(len(seconds))
    kick = np.exp(-25 * since_beat) * (np.sin(2 * np.pi * 70 * since_beat) + 0.5 * noise)
    hi_hat = 0.02 * np.exp(-80 * since_offbeat) * noise
    return (kick + hi_hat + 0.005 * noise).astype(np.float32).reshape(3, -1)


@pytest.mark.parametrize("bpm", [72, 90, 104.5, 120, 128, 140, 174])
def test_tempo_of_a_drum_pattern_is_within_half_a_beat_per_minute(bpm):
    estimate = estimate_tempo(make_drum_excerpts(bpm), SAMPLE_RATE)
    assert estimate.bpm == pytest.approx(bpm, abs=0.5)
    assert estimate.confidence > 0.3


def test_a_pulse_faster_than_listeners_count_is_halved():
    estimate = estimate_tempo(make_drum_excerpts(232), SAMPLE_RATE)
    assert estimate.bpm == pytest.approx(116, abs=0.5)


def test_tempo_is_independent_of_level():
    excerpts = make_drum_excerpts(100)
    expected = estimate_tempo(excerpts, SAMPLE_RATE)
    assert estimate_tempo(excerpts / 100, SAMPLE_RATE) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("level", [0, 1])
def test_noise_and_silence_have_no_confidence(level):
    noise = level * np.random.default_rng(0).standard_normal((3, 9 * SAMPLE_RATE), np.float32)
    assert estimate_tempo(noise, SAMPLE_RATE).confidence < 0.05
