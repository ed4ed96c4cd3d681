import shutil

import numpy as np
import pytest

from oddly.core.audio.sampling import SAMPLE_RATE
from oddly.core.features.cache import MAX_SMALL_SEGMENTS
from tests.analyses import encode_results, open_descriptor_cache
from tests.audio_files import make_song, make_voice, write_audio


@pytest.mark.parametrize(("seed", "name"), [(1, "a.flac"), (2, "a.mp3"), (3, "a.opus")])
def test_synthetic_voice_is_speech(analyse_samples, seed, name):
    assert analyse_samples(make_voice(seed), name).is_spoken


def test_majority_of_excerpts_decides(analyse_samples):
    assert analyse_samples(np.append(make_song("bells", 1, 6), make_voice(1, 24))).is_spoken
    assert not analyse_samples(np.append(make_voice(1, 10), make_song("bells", 1, 20))).is_spoken


def test_unaccompanied_singing_is_music(analyse_samples):
    assert not analyse_samples(make_voice(1, sung=True)).is_spoken


def test_voice_over_a_sparse_beat_is_music(analyse_samples):
    time = np.arange(30 * SAMPLE_RATE) / SAMPLE_RATE
    hits = np.random.default_rng(0).standard_normal(len(time)) * np.exp(-60 * (time % 0.65))
    assert not analyse_samples(make_voice(1) + 0.15 * hits).is_spoken


def test_noise_with_a_speech_envelope_is_not_speech(analyse_samples):
    speech = make_voice(1)
    envelope = np.convolve(np.abs(speech), np.hanning(600) / 300, "same")
    assert not analyse_samples(
        envelope * np.random.default_rng(0).standard_normal(len(speech))
    ).is_spoken


def test_speech_flag_survives_segment_compaction(analyse_samples, home):
    store, speech, music = (
        open_descriptor_cache(home),
        analyse_samples(make_voice(1)),
        analyse_samples(make_song("beat", 1)),
    )
    for number in range(MAX_SMALL_SEGMENTS + 1):
        store.add_results(encode_results({str(number): speech if number in (2, 5) else music}))
    assert len(store.get_fingerprint()) == 1 and open_descriptor_cache(home).get_spoken_ids() == {
        "2",
        "5",
    }


def test_untagged_speech_is_excluded_from_mixes_until_marked_always(oddly, songs, home, tmp_path):
    music = shutil.copytree(songs, tmp_path / "music")
    chapter = write_audio(music / "Moby Dick/01.mp3", make_voice(1), SAMPLE_RATE)
    oddly("scan", music)
    assert "sounds like speech" in oddly("mix", "--list-excluded", "--json").stdout
    (home.cache / "spoken.json").write_text("corrupt")
    oddly("scan")
    assert str(chapter) not in oddly("mix", "-n", "19").stdout
    oddly("mark", "always", chapter)
    assert str(chapter) in oddly("mix", "-n", "19").stdout
