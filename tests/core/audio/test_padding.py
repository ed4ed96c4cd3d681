import numpy as np
import pytest

from oddly.core.audio.source import AudioSource
from oddly.core.playback.pcm_reader import read_stereo
from tests.audio_files import decode_audio, make_tone, write_audio

RATE = 44100
WINDOW_FRAMES = 200  # Two periods of the tone.


@pytest.mark.parametrize("split_frame", [44100, 50_000, 61_234])
@pytest.mark.parametrize("suffix", [".aac", ".wma", ".mp3", ".mp2", ".ac3"])
def test_a_tone_split_across_two_files_has_no_dip(tmp_path, suffix, split_frame):
    options = {"write_xing": "0"} if suffix == ".mp3" else None
    rate = 32000 if suffix == ".mp3" else RATE  # PyAV 19.2 cannot encode this MP3 at 44.1 kHz.
    blocks = []
    for index, part in enumerate(np.split(make_tone(rate / 100, 2.5, rate), [split_frame])):
        path = write_audio(tmp_path / f"{index}{suffix}", [part, part], rate, options=options)
        blocks += [block[:, 0] for block, *_ in read_stereo(AudioSource(str(path)))]
    samples = np.concatenate(blocks)[RATE // 2 : -RATE // 2]
    powers = np.convolve(samples**2, np.ones(WINDOW_FRAMES), "valid")
    assert 10 * np.log10(powers.min() / np.median(powers)) > -6


def test_an_mp3_that_records_its_padding_is_not_trimmed(tmp_path):
    samples = np.concatenate([np.zeros(1105), make_tone(441, 1), np.zeros(1000)])
    path = write_audio(tmp_path / "a.mp3", samples)
    assert decode_audio(path, gapless=True)[0].shape[1] == len(samples)


def test_silence_and_analysed_samples_are_not_trimmed(tmp_path):
    silent = write_audio(tmp_path / "silent.aac", np.zeros(RATE))
    assert decode_audio(silent, gapless=True)[0].shape == decode_audio(silent)[0].shape
    tone = write_audio(tmp_path / "tone.aac", make_tone(441, 1))
    assert decode_audio(tone)[0].shape[1] % 1024 == 0
