import numpy as np
import pytest

from oddly.core.features.tempo_key.key import estimate_key

SAMPLE_RATE = 16000
# Tonic, subdominant, dominant and tonic triads, in semitones above the tonic.
MAJOR_CADENCE = [(0, 4, 7), (5, 9, 12), (7, 11, 14), (0, 4, 7)]
MINOR_CADENCE = [(0, 3, 7), (5, 8, 12), (7, 11, 14), (0, 3, 7)]


def make_cadence(key_index, detuning_semitones=0.0):
    """Return (1, 4 s): one chord a second over its root, in tones with four harmonics."""
    seconds = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    chords = []
    for triad in MINOR_CADENCE if key_index >= 12 else MAJOR_CADENCE:
        pitches = 60 + key_index % 12 + detuning_semitones + np.array([triad[0] - 24, *triad])
        phases = 2 * np.pi * np.outer(440 * 2 ** ((pitches - 69) / 12), seconds)
        chords.append(sum(np.sin(n * phases).sum(axis=0) / n for n in range(1, 5)))
    return np.concatenate(chords).astype(np.float32)[None]


def test_cadence_in_each_key_gives_that_key():
    estimates = [estimate_key(make_cadence(index), SAMPLE_RATE) for index in range(24)]
    assert [estimate.key_index for estimate in estimates] == list(range(24))


@pytest.mark.parametrize("detuning_semitones", [-0.4, 0.4])
def test_detuned_recording_keeps_its_key(detuning_semitones):
    assert estimate_key(make_cadence(21, detuning_semitones), SAMPLE_RATE).key_index == 21


def test_silence_has_no_confidence():
    assert estimate_key(np.zeros((1, SAMPLE_RATE), np.float32), SAMPLE_RATE).confidence == 0
