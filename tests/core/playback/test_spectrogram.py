import numpy as np
import pytest

from oddly.core.playback.spectrogram import BAND_EDGES_HERTZ, compute_spectrogram
from tests.audio_files import make_tone, read_track, write_audio


@pytest.mark.parametrize("sample_rate", [8000, 44100])
def test_the_loudest_band_follows_the_tone(tmp_path, sample_rate):
    samples = np.concatenate([make_tone(hertz, 1, sample_rate) for hertz in (300, 3000)])
    track = read_track(write_audio(tmp_path / "tones.flac", samples, sample_rate))
    levels = compute_spectrogram(track.source, 0.5, 10, 10)
    assert levels.shape == (pytest.approx(15, abs=1), 64)
    expected = np.searchsorted(BAND_EDGES_HERTZ, [300, 3000]) - 1
    assert levels[[2, 10]].argmax(axis=1).tolist() == pytest.approx(expected.tolist(), abs=1)
    assert levels[2, -5:].max() == 0
