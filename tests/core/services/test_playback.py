"""The playback service with real libVLC, checked against the audio that it outputs."""

import os

import numpy as np
import pytest

from oddly.core.api import Seeked, TrackStarted
from oddly.core.library.clip import Clip
from tests.audio_capture import SAMPLE_RATE, measure_rms, trim_silence, wait_until
from tests.audio_files import make_tone


def test_plays_pauses_resumes_and_skips(player_fixture):
    low, high = player_fixture.add_tones(300, 700)
    player = player_fixture.start_player()
    player.queue.play_tracks([low, high])
    assert (player.playback.get_status().state, player.playback.current_track) == ("playing", low)
    wait_until(
        lambda: (
            player_fixture.capture.has_tone(300)
            and player.playback.get_status().position_seconds > 0.2
        )
    )

    player.playback.toggle_pause()
    paused_seconds = player.playback.get_status().position_seconds
    assert player.playback.get_status().state == "paused"
    player.playback.toggle_pause()
    assert paused_seconds <= player.playback.get_status().position_seconds < paused_seconds + 1

    player.playback.skip_to_next()
    wait_until(lambda: player_fixture.capture.has_tone(700))
    player.playback.seek_to(0)
    player.playback.skip_to_previous()
    wait_until(lambda: player_fixture.capture.has_tone(300))
    started_ids = [e.track_id for e in player_fixture.events if isinstance(e, TrackStarted)]
    assert started_ids == [low.id, high.id, low.id]
    wait_until(lambda: player.history_store.get_plays())
    play = player.history_store.get_plays()[0]
    assert (play.track_id, play.is_skipped) == (low.id, True)


def test_a_tone_split_across_files_is_output_sample_for_sample(player_fixture):
    signal = np.round(make_tone(441.3, 1.2) * 32768) / 32768
    for number, part in enumerate(np.split(signal, [20_011, 33_333]), 1):
        player_fixture.write_audio(f"{number}.flac", part, album="Suite", artist="A", track=number)
    player = player_fixture.start_player(even_loudness=False)
    tracks = player_fixture.scan_tracks()
    player.queue.play_tracks(tracks)
    wait_until(lambda: player.playback.get_status().state == "stopped")
    np.testing.assert_array_equal(
        trim_silence(player_fixture.capture.get_mono()), trim_silence(signal)
    )
    wait_until(lambda: len(player.history_store.get_plays()) == 3)
    assert not any(play.is_skipped for play in player.history_store.get_plays())


def test_a_seek_is_audible_and_published(player_fixture):
    player_fixture.write_audio("two.flac", np.concatenate([make_tone(300, 20), make_tone(900, 20)]))
    player = player_fixture.start_player()
    player.queue.play_tracks(player_fixture.scan_tracks())
    player.playback.seek_to(20.5)
    wait_until(lambda: player_fixture.capture.has_tone(900))
    assert 20.5 <= player.playback.get_status().position_seconds < 25
    wait_until(lambda: Seeked(20.5) in player_fixture.events)


def test_the_volume_is_applied_and_survives_a_skip(player_fixture):
    player = player_fixture.start_player(even_loudness=False)
    player.queue.play_tracks(player_fixture.add_tones(300, 700))
    wait_until(lambda: player_fixture.capture.has_tone(300))
    full_rms = measure_rms(player_fixture.capture.get_latest())
    player.playback.set_volume(50)
    player.playback.skip_to_next()
    wait_until(
        lambda: (
            player_fixture.capture.has_tone(700)
            and player.playback.get_status().position_seconds > 0.1
        )
    )
    assert measure_rms(player_fixture.capture.get_latest()) == pytest.approx(full_rms / 8, rel=0.05)


@pytest.mark.parametrize("name", ["a#b%20?:'\"\n.flac", os.fsdecode(b"caf\xe9.flac")])
def test_plays_unusual_file_names(player_fixture, name):
    player_fixture.write_audio("plain.flac", make_tone(500, 10)).rename(
        player_fixture.music_directory / name
    )
    player_fixture.start_player().queue.play_tracks(player_fixture.scan_tracks())
    wait_until(lambda: player_fixture.capture.has_tone(500))


def test_a_deleted_file_is_reported_and_skipped(player_fixture):
    deleted, intact = player_fixture.add_tones(300, 700)
    os.remove(deleted.path)
    player = player_fixture.start_player()
    player.queue.play_tracks([deleted, intact])
    wait_until(lambda: player_fixture.capture.has_tone(700) and player_fixture.error_messages)
    assert player.playback.current_track == intact
    assert player_fixture.error_messages == [
        "Skipped 300: cannot be read: No such file or directory."
    ]


def test_a_truncated_file_plays_to_its_end_and_is_reported(player_fixture):
    truncated, intact = player_fixture.add_tones(300, 700)
    os.truncate(truncated.path, SAMPLE_RATE * 2)
    player_fixture.start_player().queue.play_tracks([truncated, intact])
    wait_until(lambda: player_fixture.capture.has_tone(300))
    wait_until(lambda: player_fixture.capture.has_tone(700) and player_fixture.error_messages)
    assert "truncated" in player_fixture.error_messages[0]


def test_a_file_that_blocks_is_skipped(player_fixture, monkeypatch):
    monkeypatch.setattr("oddly.core.playback.engine.STALL_TIMEOUT_SECONDS", 1.5)
    blocking, intact = player_fixture.add_tones(300, 700)
    os.remove(blocking.path)
    os.mkfifo(blocking.path)
    player_fixture.start_player().queue.play_tracks([blocking, intact])
    wait_until(lambda: player_fixture.capture.has_tone(700) and player_fixture.error_messages)
    assert "stopped responding" in player_fixture.error_messages[0]
    os.close(os.open(blocking.path, os.O_WRONLY))


def test_a_repeating_queue_of_unreadable_files_stops(player_fixture):
    tracks = player_fixture.add_tones(300, 700, seconds=1)
    for track in tracks:
        os.remove(track.path)
    player = player_fixture.start_player()
    player.queue.set_repeat("all")
    player.queue.play_tracks(tracks)
    wait_until(
        lambda: any(message.startswith("Stopped") for message in player_fixture.error_messages)
    )
    assert player.playback.get_status().state == "stopped"


def test_a_track_queued_at_the_last_moment_still_comes_next(player_fixture):
    first, listed, inserted = player_fixture.add_tones(300, 500, 700, seconds=1.5)
    player = player_fixture.start_player()
    player.queue.play_tracks([first, listed])
    wait_until(lambda: player_fixture.capture.has_tone(300))
    player.queue.insert_next([inserted])
    wait_until(lambda: player.playback.current_track != first)
    assert player.playback.current_track == inserted
    wait_until(lambda: player_fixture.capture.has_tone(700))


def test_stops_after_this_track_and_selects_the_next(player_fixture):
    first, second = player_fixture.add_tones(300, 700, seconds=0.6)
    player = player_fixture.start_player()
    player.playback.set_stop_after(True)
    player.queue.play_tracks([first, second])
    wait_until(lambda: player.playback.get_status().state == "stopped")
    assert (player.playback.current_track, player.playback.get_status().stops_after_current) == (
        second,
        False,
    )
    assert len(trim_silence(player_fixture.capture.get_mono())) == pytest.approx(
        0.6 * SAMPLE_RATE, abs=3
    )


def test_repeats_one_track(player_fixture):
    first, second = player_fixture.add_tones(300, 700, seconds=0.3)
    player = player_fixture.start_player()
    player.queue.set_repeat("one")
    player.queue.play_tracks([first, second])
    wait_until(lambda: len(player.history_store.get_plays()) >= 2)
    assert player.playback.current_track == first
    player.playback.skip_to_next()
    assert player.playback.current_track == second


def test_the_sleep_timer_pauses_and_keeps_the_volume(player_fixture):
    player = player_fixture.start_player()
    player.queue.play_tracks(player_fixture.add_tones(300))
    player.playback.set_sleep_timer(0.5)
    assert 0 < player.playback.get_status().sleep_remaining_seconds <= 0.5
    wait_until(lambda: player.playback.get_status().state == "paused")
    player.playback.resume()
    wait_until(lambda: player_fixture.capture.has_tone(300))
    assert (
        player.playback.get_status().sleep_remaining_seconds,
        player.playback.get_status().volume,
    ) == (None, 100)


def test_an_excerpt_pauses_the_queue_until_it_is_stopped(player_fixture):
    player_fixture.write_audio("quiet/excerpt.wav", make_tone(1000, 5, level=0.04))
    music, excerpt = player_fixture.add_tones(300)
    player = player_fixture.start_player()
    player.queue.play_tracks([music])
    player.playback.seek_to(10)
    player.playback.prefetch_excerpts([Clip(excerpt, 1, 1)])
    player.playback.play_excerpt(Clip(excerpt, 1, 1))
    assert (player.playback.get_status().state, player.playback.get_excerpt_progress()[0]) == (
        "paused",
        excerpt,
    )
    wait_until(lambda: player.playback.get_excerpt_progress() is None)
    samples = trim_silence(player_fixture.capture.get_mono())[-SAMPLE_RATE + 500 :]
    # A 1 kHz tone in both channels has the loudness of its peak level.
    assert 20 * np.log10(samples.max()) == pytest.approx(-18, abs=0.3)
    assert measure_rms(samples[-500:]) < 0.001

    player.playback.stop_excerpt()
    wait_until(lambda: player_fixture.capture.has_tone(300))
    assert 10 <= player.playback.get_status().position_seconds < 15


def test_a_long_file_resumes_where_it_was_left(player_fixture):
    player_fixture.write_audio("book/book.flac", make_tone(200, 1900, rate=1000), rate=1000)
    short, book = player_fixture.add_tones(700)
    player = player_fixture.start_player()
    player.queue.play_tracks([book, short])
    player.playback.seek_to(1000)
    wait_until(lambda: player.playback.get_status().position_seconds > 1000.1)
    player.playback.skip_to_next()
    player.playback.seek_to(20)
    wait_until(lambda: player.playback.get_status().position_seconds > 20.1)
    player.playback.play_entry(player.queue.snapshot.entries[0].id)
    assert 1000 < player.playback.get_status().position_seconds < 1010
    player.playback.play_entry(player.queue.snapshot.entries[1].id)
    assert player.playback.get_status().position_seconds < 1
