"""Queue edits and their undo, in a running player."""

import os

import pytest

from oddly.core.errors import OddlyError
from tests.audio_capture import wait_until
from tests.player_fixture import get_titles, remove_entry_at


def test_removing_the_current_entry_plays_the_next(player_fixture):
    player = player_fixture.start_player()
    player.queue.play_tracks(player_fixture.add_tones(300, 500, 700))
    remove_entry_at(player, 0)
    wait_until(lambda: player_fixture.capture.has_tone(500))
    player.queue.clear()
    assert (get_titles(player), player.playback.get_status().state) == (["500"], "playing")
    remove_entry_at(player, 0)
    assert (player.playback.current_track, player.playback.get_status().state) == (None, "stopped")


def test_an_edit_of_a_removed_entry_changes_nothing(player_fixture):
    player = player_fixture.start_player(player_fixture.add_tones(300, 500, 700))
    stale_id = player.queue.snapshot.entries[1].id
    player.queue.remove_entries([stale_id])
    player.queue.remove_entries([stale_id])
    player.queue.move_entries([stale_id], -1)
    player.playback.play_entry(stale_id)
    assert (get_titles(player), player.queue.snapshot.index) == (["300", "700"], 0)


def test_undo_steps_back_through_replacements_with_entry_and_position(player_fixture):
    *album, single, queued = player_fixture.add_tones(300, 500, 700, 900)
    player = player_fixture.start_player()
    player.queue.play_tracks(album, 1)
    player.playback.seek_to(20)
    player.queue.play_tracks([single])
    player.auto_queue.start_mix([queued])
    player.auto_queue.set_enabled(False)
    player.queue.add_tracks([queued])
    player.queue.undo()
    assert player.playback.current_track == single
    player.queue.undo()
    assert get_titles(player) == ["300", "500", "900"]
    wait_until(lambda: player_fixture.capture.has_tone(500))
    assert 20 <= player.playback.get_status().position_seconds < 30
    with pytest.raises(OddlyError, match="nothing to undo"):
        player.queue.undo()


@pytest.mark.parametrize("state", ["playing", "paused"])
def test_undo_reverts_a_clear(player_fixture, state):
    player = player_fixture.start_player()
    player.queue.play_tracks(player_fixture.add_tones(300, 500, 700), 1)
    if state == "paused":
        player.playback.pause()
    player.playback.seek_to(10)
    entries = player.queue.snapshot.entries
    player.queue.clear()
    player.queue.clear()
    assert get_titles(player) == (["500"] if state == "playing" else [])
    player.queue.undo()
    status = player.playback.get_status()
    assert (player.queue.snapshot.entries, status.entry_id) == (entries, entries[1].id)
    assert status.state == state and 10 <= status.position_seconds < 20


def test_undo_follows_a_file_that_has_moved_meanwhile(player_fixture):
    first, second = player_fixture.add_tones(300, 700)
    player = player_fixture.start_player([first])
    player.storage_executor.flush(20)
    player.queue.play_tracks([second])
    os.rename(first.path, moved_path := f"{first.path}.wav")
    player_fixture.scan_tracks()
    player.queue.undo()
    assert player.playback.current_track.path == moved_path
