import numpy as np
import pytest

from oddly.core.audio.loudness import SILENCE_LUFS, measure_loudness
from tests.audio_files import make_tone


def make_stereo_tone(*parts, rate=48000):
    """Return a 1 kHz tone from `parts` of (dBFS, seconds), as in the cases of EBU Tech 3341."""
    samples = np.concatenate(
        [make_tone(1000, seconds, rate, 10 ** (db / 20)) for db, seconds in parts]
    )
    return np.stack([samples, samples])


@pytest.mark.parametrize("rate", [8000, 44100, 48000, 192000])
def test_a_stereo_tone_reads_its_level_at_any_rate(rate):
    assert measure_loudness(make_stereo_tone((-23, 2), rate=rate), rate) == pytest.approx(
        -23, abs=0.1
    )


def test_quiet_passages_are_gated_out():
    samples = make_stereo_tone((-72, 5), (-36, 5), (-23, 30), (-36, 5), (-72, 5))
    assert measure_loudness(samples, 48000) == pytest.approx(-23, abs=0.1)


@pytest.mark.parametrize(("hertz", "gain_db"), [(20, -13.97), (100, -1.83), (10000, 3.35)])
def test_the_weighting_attenuates_bass_and_boosts_treble(hertz, gain_db):
    assert measure_loudness(make_tone(hertz, 2, 48000, 1)[None], 48000) == pytest.approx(
        gain_db - 3.01, abs=0.1
    )


def test_empty_and_very_short_inputs_are_measured():
    assert measure_loudness(np.zeros((2, 0)), 48000) == SILENCE_LUFS
    assert measure_loudness(make_stereo_tone((-23, 0.05)), 48000) == pytest.approx(-23, abs=0.1)
