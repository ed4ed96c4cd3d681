"""What a restarted player restores."""

import os
import shutil

from oddly.core.playback.state_store import PlayerStateStore
from oddly.core.store.schemas.player_state import PlayerStateRow
from tests.audio_capture import wait_until
from tests.audio_files import make_tone
from tests.player_fixture import get_titles


def test_resumes_queue_position_and_modes_after_a_restart(player_fixture):
    first, second, queued = player_fixture.add_tones(300, 500, 700)
    player = player_fixture.start_player()
    player.queue.play_tracks([first, second], 1)
    player.queue.add_tracks([queued._replace(id="outside the library", added=0)])
    player.playback.set_volume(80)
    player.queue.set_repeat("all")
    player.auto_queue.set_wander(0.9)
    player.playback.pause()
    player.playback.seek_to(12)
    player_fixture.close_player(player)

    restarted = player_fixture.start_player()
    wait_until(lambda: restarted.playback.current_track)
    assert restarted.queue.snapshot.entries == player.queue.snapshot.entries
    assert (
        restarted.playback.get_status().state,
        restarted.playback.current_track,
        restarted.playback.get_status().position_seconds,
    ) == ("paused", second, 12)
    assert (
        restarted.playback.get_status().volume,
        restarted.playback.get_status().repeat,
        restarted.auto_queue.wander,
    ) == (80, "all", 0.9)
    restarted.playback.resume()
    wait_until(lambda: player_fixture.capture.has_tone(500))
    assert player_fixture.start_player(wander=0.1).auto_queue.wander == 0.1


def test_a_crash_loses_little_of_the_position(player_fixture, monkeypatch):
    monkeypatch.setattr("oddly.core.playback.engine.POSITION_EVENT_INTERVAL_SECONDS", 0.1)
    player_fixture.start_player().queue.play_tracks(player_fixture.add_tones(300))
    state_path = player_fixture.paths.data / "playhead.json"
    wait_until(lambda: state_path.exists() and b'"position":1.' in state_path.read_bytes())
    recovered = player_fixture.start_player()
    assert wait_until(lambda: recovered.playback.get_status().position_seconds) >= 1


def test_the_queued_copy_of_a_track_is_restored_and_survives_a_scan(player_fixture):
    original = player_fixture.write_audio("album/1.flac", make_tone(300, 30))
    (directory := player_fixture.music_directory / os.fsdecode(b"best of \xe9")).mkdir()
    shutil.copy(original, directory)
    copies = player_fixture.scan_tracks()
    assert len(copies) == 2 and copies[0].id == copies[1].id
    player_fixture.close_player(player_fixture.start_player([*copies, *copies[::-1]]))

    player = player_fixture.start_player()
    wait_until(lambda: player.queue.snapshot.entries)
    player_fixture.add_tones(700)
    player.events.flush(20)
    player.storage_executor.flush(20)
    expected_paths = [track.path for track in [*copies, *copies[::-1]]]
    assert [entry.track.path for entry in player.queue.snapshot.entries] == expected_paths


def test_a_restored_shuffled_queue_can_be_unshuffled(player_fixture):
    tracks = player_fixture.add_tones(*range(300, 1100, 100), seconds=5)
    player = player_fixture.start_player(tracks)
    player.playback.pause()
    player.queue.set_shuffle(True)
    player_fixture.close_player(player)

    player = player_fixture.start_player()
    wait_until(lambda: player.queue.snapshot.entries)
    player.queue.set_shuffle(False)
    assert get_titles(player) == [track.title for track in tracks]


def test_undo_restores_the_stored_queue_that_a_launch_with_files_replaced(player_fixture):
    first, second, other = player_fixture.add_tones(300, 500, 700)
    player = player_fixture.start_player([first, second])
    player.playback.pause()
    player.playback.seek_to(12)
    player_fixture.close_player(player)

    player = player_fixture.start_player([other])
    player.storage_executor.flush(20)
    assert get_titles(player) == ["700"]
    player.queue.undo()
    status = player.playback.get_status()
    assert get_titles(player) == ["300", "500"]
    assert (status.state, status.position_seconds) == ("paused", 12)


def test_a_running_player_keeps_a_bookmark_that_a_scan_has_reassigned(player_fixture):
    store = PlayerStateStore(player_fixture.paths)
    store.save_state(PlayerStateRow(bookmarks={"dropped": 754.5}))
    player = player_fixture.start_player()
    player.events.flush(20)
    player.storage_executor.flush(20)
    store.reassign_tracks({"dropped": "kept"})
    player_fixture.close_player(player)
    assert store.load_state().bookmarks["kept"] == 754.5
