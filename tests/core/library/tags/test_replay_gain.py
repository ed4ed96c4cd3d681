import mutagen
import pytest
from mutagen import apev2, id3

from tests.audio_files import make_tone, read_track, write_audio

TONE = make_tone(440, 0.3)
SOUND_CHECK = " 000007D0 000007D0" + " 00000000" * 4 + " 00004000 00004000" + " 00000000" * 2


def read_gains(path):
    track = read_track(path)
    return track.track_gain, track.track_peak, track.album_gain


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        (None, (-3.01, 0.5, None)),
        ("TXXX", (-8, None, -6)),
        ("APEv2", (-8, None, -6)),
        ("RVA2", (-8, None, -6)),
    ],
)
def test_any_mp3_form_beats_sound_check(tmp_path, form, expected):
    tag, ape_tag = id3.ID3(path := write_audio(tmp_path / "a.mp3", TONE)), apev2.APEv2()
    tag.add(id3.COMM(encoding=0, lang="eng", desc="iTunNORM", text=SOUND_CHECK))
    for scope, gain in ("track", -8), ("album", -6):
        if form == "TXXX":
            tag.add(id3.TXXX(encoding=0, desc=f"ReplayGain_{scope}_Gain", text=f"{gain} dB"))
        elif form == "RVA2":
            tag.add(id3.RVA2(desc=scope, channel=1, gain=gain, peak=0))
        elif form == "APEv2":
            ape_tag[f"REPLAYGAIN_{scope.upper()}_GAIN"] = f"{gain} dB"
    tag.save()
    ape_tag.save(path)
    assert read_gains(path) == expected


@pytest.mark.parametrize("name", ["REPLAYGAIN_TRACK_GAIN", "replaygain_track_gain"])
def test_mp4_atoms_match_in_either_case_and_beat_sound_check(tmp_path, name):
    file = mutagen.File(path := write_audio(tmp_path / "a.m4a", TONE))
    file["----:com.apple.iTunes:iTunNORM"] = [SOUND_CHECK.encode()]
    file[f"----:com.apple.iTunes:{name}"] = [b"-8.00 dB"]
    file.save()
    assert read_gains(path) == (-8, None, None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[("-7,50 dB", -7.5), ("+2.5dB", 2.5), ("−1.0 dB", -1), ("0.00 dB", 0)],
        *[("", None), ("n/a", None), ("nan dB", None), ("-inf dB", None), ("9999 dB", None)],
    ],
)
@pytest.mark.parametrize("suffix", [".flac", ".mka"])
def test_a_gain_is_a_number_or_absent(tmp_path, suffix, text, expected):
    path = write_audio(tmp_path / f"a{suffix}", TONE, metadata={"REPLAYGAIN_TRACK_GAIN": text})
    assert read_track(path).track_gain == expected


def test_an_r128_gain_is_converted(tmp_path):
    path = write_audio(tmp_path / "a.opus", TONE, metadata={"R128_TRACK_GAIN": "-2560"})
    assert read_track(path).track_gain == -5
