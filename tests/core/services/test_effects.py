"""The equaliser, the speed and the output's format in a running player."""

import math

import numpy as np
import pytest

from oddly.core.audio.effect_parameters import PRESETS
from oddly.core.errors import OddlyError
from oddly.core.features.spoken_tracks import SpokenTrackStore
from oddly.core.playback.output_text import format_output
from oddly.core.settings import SettingsError, get_settings_path, read_settings
from tests.audio_capture import SAMPLE_RATE, measure_discontinuity, trim_silence, wait_until
from tests.audio_files import make_tone

CUSTOM_GAINS = (1, 2, 3, 4, 5, -1, -2, -3, -4, -5.5)


def add_tracks(player_fixture, *tags, seconds=30):
    for index, track_tags in enumerate(tags):
        player_fixture.write_audio(f"{index}.flac", make_tone(300 + index, seconds), **track_tags)
    return player_fixture.scan_tracks()


def test_speech_plays_faster_and_the_music_after_it_does_not(player_fixture):
    player_fixture.write_audio("1.flac", make_tone(300, 3), genre="Audiobook")
    player_fixture.write_audio("2.flac", make_tone(700, 1))
    book, song = player_fixture.scan_tracks()
    player = player_fixture.start_player(speech_speed=3, crossfade_seconds=0, even_loudness=False)
    player.queue.play_tracks([book, song])
    wait_until(lambda: player.playback.get_status().position_seconds > 1)
    status = player.playback.get_status()
    assert (status.speed, status.position_rate) == (3, 3)
    assert format_output(status) == "44.1 kHz · 32-bit float · 3× speed"
    wait_until(lambda: player.playback.current_track == song)
    assert player.playback.get_status().speed == 1
    wait_until(lambda: len(player.history_store.get_plays()) == 2)
    plays = player.history_store.get_plays()
    assert [play.listened_seconds for play in plays] == pytest.approx([3, 1], abs=0.1)
    assert not any(play.is_skipped for play in plays)
    samples = trim_silence(player_fixture.capture.get_mono())
    assert len(samples) / SAMPLE_RATE == pytest.approx(2, abs=0.1)


def test_effects_change_during_playback_without_a_gap(player_fixture):
    player_fixture.write_audio("tone.flac", make_tone(180, 30, level=0.9))
    player = player_fixture.start_player(player_fixture.scan_tracks(), even_loudness=False)
    playback = player.playback
    playback.set_equaliser("off")  # Shortens the delay of the changes below.
    for preset, speed in ("off", 1), ("treble", 2), ("off", 1):
        playback.set_equaliser(preset)
        playback.set_speed(speed)
        wait_until(lambda speed=speed: (out := playback.get_status().output) and out.speed == speed)
    wait_until(lambda: playback.get_status().is_bit_exact)
    samples = player_fixture.capture.get_mono()
    assert measure_discontinuity(trim_silence(samples), 180) < 1e-3
    assert min(np.abs(part).max() for part in np.array_split(samples, 50)) < 0.5


def test_an_albums_speed_lasts_until_another_album_starts(player_fixture):
    tracks = add_tracks(player_fixture, {"album": "A"}, {"album": "A"}, {"album": "B"})
    player = player_fixture.start_player(tracks)
    player.playback.set_speed(0.75)
    player.playback.skip_to_next()
    assert player.playback.get_status().speed == 0.75
    player.playback.skip_to_next()
    assert player.playback.get_status().speed == 1
    player.events.flush(5)
    player.queue.play_tracks(tracks)
    assert player.playback.get_status().speed == 1


def test_speech_is_recognised_by_album_so_that_a_skit_keeps_its_speed(player_fixture):
    tracks = add_tracks(player_fixture, *({"album": name} for name in "AAABBB"), seconds=1)
    SpokenTrackStore(player_fixture.paths).replace_ids({track.id for track in tracks[1:4]})
    player = player_fixture.start_player(speech_speed=2)
    assert [player.effect_controls.get_speed(track) for track in tracks] == [2, 2, 2, 1, 1, 1]


def test_effects_are_remembered_until_the_settings_change(player_fixture):
    book, song = add_tracks(player_fixture, {"genre": "Podcast"}, {})
    player = player_fixture.start_player([book, song])
    player.playback.set_speed(1.5)
    player.playback.skip_to_next()
    player.playback.set_speed(0.8)
    player.playback.set_equaliser(CUSTOM_GAINS)
    player.playback.set_equaliser("rock")
    player_fixture.close_player(player)

    player = player_fixture.start_player()
    wait_until(lambda: player.playback.current_track)
    status = player.playback.get_status()
    assert (status.speed, status.equaliser_gains) == (0.8, PRESETS["rock"])
    assert player.effect_controls.get_speed(book) == 1.5
    player.playback.set_equaliser("custom")
    assert player.playback.get_status().equaliser_gains == CUSTOM_GAINS
    player_fixture.close_player(player)

    player = player_fixture.start_player(equaliser="jazz", speech_speed=2)
    assert player.playback.get_status().equaliser_gains == PRESETS["jazz"]
    assert player.effect_controls.get_speed(book) == 2


def test_invalid_effects_change_nothing(player_fixture):
    playback = player_fixture.start_player().playback
    for setting in "disco", (1, 2), (13,) * 10, (math.nan,) * 10:
        with pytest.raises(OddlyError, match=r"not a preset|takes 10 gains"):
            playback.set_equaliser(setting)
    assert playback.get_status().equaliser_gains == PRESETS["off"]
    for speed, expected in (math.nan, 1), (math.inf, 3), (-1, 0.5):
        playback.set_speed(speed)
        assert playback.get_status().speed == expected


def test_the_equaliser_setting_is_a_preset_or_ten_gains(player_fixture):
    path = get_settings_path(player_fixture.paths)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"equaliser = {list(CUSTOM_GAINS)}")
    assert read_settings(player_fixture.paths).equaliser == CUSTOM_GAINS
    for value in '"rocky"', "[1, 2]", str([20] * 10), "true":
        path.write_text(f"equaliser = {value}")
        with pytest.raises(SettingsError, match="'equaliser' must be a list of 10 gains"):
            read_settings(player_fixture.paths)


@pytest.mark.parametrize(
    ("is_levelled", "expected"),
    [
        (False, ["44.1 kHz · 16-bit · bit-exact", "48 kHz · 16-bit", "96 kHz · 16-bit"]),
        (True, ["44.1 kHz · 32-bit float", "44.1 kHz · 32-bit float · from 48", "96 kHz · 32"]),
    ],
)
def test_the_stream_follows_each_tracks_rate(player_fixture, is_levelled, expected):
    for index, rate in enumerate([44100, 48000, 96000]):
        path = f"{index}/{index}.wav"
        player_fixture.write_audio(path, make_tone(300, 0.7, rate), rate)
    player = player_fixture.start_player(player_fixture.scan_tracks(), even_loudness=is_levelled)
    for prefix in expected:
        wait_until(lambda p=prefix: format_output(player.playback.get_status()).startswith(p))
    wait_until(lambda: len(player.history_store.get_plays()) == 3)
    assert player_fixture.error_messages == []
