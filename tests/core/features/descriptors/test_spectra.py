"""The optimised frame-level features, compared with librosa's."""

import librosa
import numpy as np
import pytest

from oddly.core.audio.sampling import SAMPLE_RATE
from oddly.core.features.descriptors.spectra import (
    FLOOR_POWER,
    FRAME_SAMPLES,
    HOP_SAMPLES,
    MEL_BAND_COUNT,
    MFCC_COUNT,
    Spectra,
)
from tests.audio_files import make_song
from tests.models import FEATURE_MODEL

FRAMING = {"hop_length": HOP_SAMPLES, "center": False}


@pytest.fixture(scope="module")
def spectra():
    return Spectra.from_samples(
        (make_song("beat", 1, 4) + make_song("bells", 1, 4))[None], FEATURE_MODEL.banks
    )


@pytest.fixture(scope="module")
def power(spectra):
    return (
        np.abs(librosa.stft(spectra.samples[0], n_fft=FRAME_SAMPLES, **FRAMING)) ** 2 + FLOOR_POWER
    )


def test_spectral_shape(spectra, power):
    feature = librosa.feature
    centroid = feature.spectral_centroid(S=np.sqrt(power), sr=SAMPLE_RATE)
    np.testing.assert_allclose(spectra.centroid_hertz, centroid, rtol=1e-3)
    roll_off = feature.spectral_rolloff(S=power, sr=SAMPLE_RATE, roll_percent=0.85)
    assert np.mean(spectra.roll_off_hertz == roll_off) > 0.98
    flatness = 10 * np.log10(feature.spectral_flatness(S=np.sqrt(power)))
    np.testing.assert_allclose(spectra.flatness_db, flatness, atol=0.01)


def test_zero_crossings(spectra):
    expected = librosa.feature.zero_crossing_rate(
        spectra.samples[0], frame_length=FRAME_SAMPLES, **FRAMING
    )
    np.testing.assert_allclose(spectra.zero_crossings, expected, atol=1.01 / FRAME_SAMPLES)


def test_mfcc_and_onsets(spectra, power):
    mel = librosa.feature.melspectrogram(S=power, sr=SAMPLE_RATE, n_mels=MEL_BAND_COUNT, norm=None)
    mel_db = librosa.power_to_db(mel, top_db=None)
    np.testing.assert_allclose(
        spectra.mfcc[0].T, librosa.feature.mfcc(S=mel_db, n_mfcc=MFCC_COUNT), atol=0.01
    )
    onsets = librosa.onset.onset_strength(S=mel_db, center=False)[1:]
    np.testing.assert_allclose(spectra.onset_strength[0], onsets, atol=0.01)


def compute_mean_chroma(levels_db):
    """Return the chroma of pure tones, given as {MIDI note: level}."""
    seconds = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    samples = sum(
        10 ** (level / 20) * np.sin(2 * np.pi * librosa.midi_to_hz(note) * seconds)
        for note, level in levels_db.items()
    )
    spectra = Spectra.from_samples(np.float32([samples]), FEATURE_MODEL.banks)
    return spectra.chroma[0].mean(axis=0)


def test_every_note_from_104_to_6272_hertz_is_in_its_pitch_class():
    for note in range(44, 116):
        assert compute_mean_chroma({note: 0})[note % 12] > 0.99, note


def test_chroma_keeps_the_strongest_20_db():
    chroma = compute_mean_chroma({60: 0, 64: -10, 67: -25})
    assert chroma[4] / chroma[0] == pytest.approx(0.1, rel=0.4)
    assert chroma[7] < 1e-6
