"""The equaliser and the time stretcher, checked in the chain's output samples."""

import numpy as np
import pytest

from oddly.core.audio.effect_parameters import BAND_FREQUENCIES_HERTZ, PRESETS
from oddly.core.library.track import Track
from oddly.core.playback.effect_chain import EffectChain
from oddly.core.playback.effect_controls import EffectControls
from oddly.core.playback.transitions import SourceFormat
from tests.audio_capture import SAMPLE_RATE, measure_discontinuity, measure_pitch, measure_rms
from tests.audio_files import make_tone, make_voice

BLOCK_FRAMES = 8192


def apply_effects(signal, settings, sample_rate=SAMPLE_RATE):
    """`settings` maps a block's index to the equaliser and speed from that block on."""
    controls, blocks = EffectControls(lambda _: True), []
    controls.set_equaliser(settings[0][0])
    chain = EffectChain(sample_rate, controls)
    chain.source_format = SourceFormat(Track("id", "", ""), sample_rate)
    stereo = np.stack([signal] * 2, axis=1).astype(np.float32)
    for index, start in enumerate(range(0, len(signal), BLOCK_FRAMES)):
        if index in settings:
            controls.set_equaliser(settings[index][0])
            controls.set_speed(None, settings[index][1])
        blocks.append(chain.process_block(stereo[start : start + BLOCK_FRAMES])[0])
    output = np.concatenate([*blocks, chain.flush()])
    assert output.dtype == np.float32
    return output[:, 0]


@pytest.mark.parametrize("sample_rate", [44100, 192000])
@pytest.mark.parametrize("gains", [PRESETS["rock"], PRESETS["less-bass"], (12, -12) * 5])
def test_each_band_has_its_gain_relative_to_the_highest(gains, sample_rate):
    impulse = np.zeros(sample_rate)
    impulse[0] = 0.5
    response = np.abs(np.fft.rfft(apply_effects(impulse, {0: (gains, 1)}, sample_rate))) / 0.5
    actual_db = 20 * np.log10(response[list(BAND_FREQUENCIES_HERTZ)])
    assert actual_db == pytest.approx(np.array(gains) - max(gains), abs=0.5)


def test_the_equaliser_does_not_clip_a_full_scale_square_wave():
    square = np.sign(make_tone(100, 2))
    output = apply_effects(square, {0: ("treble", 1.3)})
    assert 0.9 < np.abs(output).max() <= 1
    assert np.count_nonzero(np.abs(output) > 0.9999) < len(output) / 100


@pytest.mark.parametrize("sample_rate", [8000, 44100, 192000])
@pytest.mark.parametrize("speed", [0.5, 1.05, 1.5, 3])
def test_speed_changes_the_length_and_keeps_pitch_and_level(speed, sample_rate):
    output = apply_effects(make_tone(137, 4, sample_rate), {0: ("off", speed)}, sample_rate)
    assert len(output) / sample_rate == pytest.approx(4 / speed, abs=0.1)
    assert measure_pitch(output, sample_rate) == pytest.approx(137, abs=1)
    assert measure_rms(output) == pytest.approx(0.25 / 2**0.5, rel=0.01)


def test_speed_keeps_the_level_of_a_voice():
    voice = make_voice(0, 8, SAMPLE_RATE)
    output = apply_effects(voice, {0: ("off", 1.7)})
    assert measure_rms(output) == pytest.approx(measure_rms(voice), rel=0.05)


def test_changes_leave_no_click_and_turning_off_restores_the_exact_samples():
    rng, tone = np.random.default_rng(0), make_tone(180, 12, level=0.98)
    settings = {
        index: (tuple(rng.uniform(-12, 12, 10)), rng.choice([0.5, 1, 1.1, 2, 3]))
        for index in range(2, 50)
    }
    output = apply_effects(tone, {0: ("off", 1), **settings, 50: ("off", 1)})
    assert measure_discontinuity(output, 180) < 1e-3
    np.testing.assert_array_equal(output[:BLOCK_FRAMES], tone[:BLOCK_FRAMES])
    np.testing.assert_array_equal(output[-SAMPLE_RATE:], tone[-SAMPLE_RATE:])
