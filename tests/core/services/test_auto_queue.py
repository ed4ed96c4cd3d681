"""The auto-queue in a running player."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from oddly.core.api import QueueChanged, ScanProgressed
from oddly.core.errors import OddlyError
from oddly.core.library.marks import Mark
from oddly.core.services.mix import MixRequest
from tests.audio_capture import measure_rms, wait_until
from tests.audio_files import STYLES, make_song
from tests.player_fixture import get_titles, remove_entry_at


@pytest.fixture
def analysed_songs(player_fixture):
    for style in STYLES:
        for seed in range(6):
            name = f"{style} {seed}"
            player_fixture.write_audio(
                f"{name}/{name}.wav", make_song(style, seed), 22050, artist=name, genre=style
            )
    return player_fixture.scan_tracks(analyses=True)


def get_picks(player):
    return [entry.track for entry in player.queue.snapshot.upcoming if entry.is_automatic]


def test_continues_smoothly_and_is_steered(player_fixture, analysed_songs):
    beat, bells = analysed_songs[0], analysed_songs[6]
    player = player_fixture.start_player(auto_queue=True)
    player.queue.play_tracks([beat])
    picks = wait_until(lambda: get_picks(player))
    assert [track.genre for track in picks[:3]] == ["beat"] * 3
    assert all(entry.reason for entry in player.queue.snapshot.upcoming)

    remove_entry_at(player, 1)
    player.mark_store.set_mark(Mark.NEVER, [picks[1].id], True)
    player.store_monitor.reload_stores()
    wait_until(lambda: len(tracks := get_picks(player)) == 10 and not {*picks[:2]} & {*tracks})

    player.auto_queue.steer_towards(bells)
    wait_until(lambda: [track.genre for track in get_picks(player)[:3]] == ["bells"] * 3)
    player.queue.add_tracks([analysed_songs[-1]])
    assert player.queue.snapshot.upcoming[0].track == analysed_songs[-1]
    player.auto_queue.set_enabled(False)
    wait_until(lambda: not get_picks(player))


def test_a_track_removed_from_a_list_does_not_come_back_as_a_pick(player_fixture, analysed_songs):
    player = player_fixture.start_player(auto_queue=True)
    player.queue.play_tracks(analysed_songs[:2])
    planned = wait_until(lambda: get_picks(player) and player.queue.snapshot.entries)
    remove_entry_at(player, 1)
    wait_until(lambda: len(get_picks(player)) == 10 and player.queue.snapshot.entries != planned)
    assert analysed_songs[1] not in get_picks(player)


def test_an_early_skip_steers_the_very_next_track(player_fixture, analysed_songs):
    player = player_fixture.start_player(auto_queue=True)
    player.queue.play_tracks([analysed_songs[0]])
    wait_until(lambda: get_picks(player))
    player.playback.skip_to_next()
    previous_next = player.queue.snapshot.upcoming[0]
    entry_id = player.queue.snapshot.current.id
    substitute = wait_until(lambda: player.auto_queue._skip_substitutes.get(entry_id))
    player.playback.skip_to_next()
    assert player.playback.current_track == substitute.track
    assert previous_next not in player.queue.snapshot.entries
    played = [entry.track for entry in player.queue.snapshot.entries]
    assert len(set(played)) == len(played)


def test_starts_a_journey_and_an_automatic_mix(player_fixture, analysed_songs):
    player = player_fixture.start_player()
    player.auto_queue.start_journey(analysed_songs[0], analysed_songs[-1], 4)
    wait_until(lambda: player.playback.current_track == analysed_songs[0])
    assert [entry.track for entry in player.queue.snapshot.entries][4:] == [analysed_songs[-1]]
    player.auto_queue.start_automatic_mix()
    wait_until(lambda: player.queue.snapshot.entries[0].is_automatic and get_picks(player))
    wait_until(lambda: measure_rms(player_fixture.capture.get_latest()) > 0.01)


def test_random_picks_are_replaced_after_analysis(player_fixture, monkeypatch):
    monkeypatch.setattr("oddly.core.playback.engine.POSITION_EVENT_INTERVAL_SECONDS", 0.1)
    player_fixture.add_tones(300, 400, 500)
    player = player_fixture.start_player(auto_queue=True)
    player.queue.play_tracks(player_fixture.scan_tracks()[:1])
    assert "until it is analysed" in wait_until(lambda: player.queue.snapshot.upcoming)[0].reason
    player.events.publish(ScanProgressed("Analysing"))  # Changes alone then cause no replanning.
    player_fixture.scan_tracks(analyses=True)
    wait_until(lambda: "until it is analysed" not in player.queue.snapshot.upcoming[0].reason)


def test_the_queue_is_filled_before_any_analysis(player_fixture):
    player = player_fixture.start_player(auto_queue=True)
    player.queue.play_tracks(player_fixture.add_tones(300, 700, seconds=0.3)[:1])
    wait_until(lambda: player.queue.snapshot.index >= 3)
    assert get_titles(player)[:4] == ["300", "700", "300", "700"]


def test_undo_restores_the_automatic_entries_of_a_mix(player_fixture):
    first, second, *_ = player_fixture.add_tones(300, 400, 500, 600)
    player = player_fixture.start_player([first], auto_queue=True)
    wait_until(lambda: len(get_picks(player)) == 10)
    entries = player.queue.snapshot.entries
    player.auto_queue.start_mix([second])
    wait_until(lambda: len(get_picks(player)) == 10)
    player.queue.undo()
    assert player.queue.snapshot.entries == entries


def test_undo_restores_the_steering_of_a_mix(player_fixture, analysed_songs):
    player = player_fixture.start_player(auto_queue=True)
    player.auto_queue.play_mix(MixRequest(analysed_songs[:1], within_query="genre:bells"))
    wait_until(lambda: get_picks(player))
    player.auto_queue.start_mix(analysed_songs[1:2])
    assert player.auto_queue.steering_description == ""
    player.queue.undo()
    assert player.auto_queue.steering_description == "genre:bells"
    declined = get_picks(player)[1]
    remove_entry_at(player, 2)
    wait_until(lambda: len(picks := get_picks(player)) == 10 and declined not in picks)
    assert {track.genre for track in get_picks(player)} == {"bells"}


def test_concurrent_edits_leave_a_consistent_and_filled_queue(player_fixture, caplog):
    tracks = player_fixture.add_tones(300, 400, 500, 600, seconds=20)
    player = player_fixture.start_player(tracks, auto_queue=True)
    queue, playback = player.queue, player.playback

    def edit_randomly(seed):
        rng = random.Random(seed)
        for _ in range(100):
            snapshot = queue.snapshot
            all_ids = [entry.id for entry in snapshot.entries]
            assert len(set(all_ids)) == len(all_ids) and -1 <= snapshot.index < len(all_ids)
            entry_ids = rng.sample(all_ids, min(2, len(all_ids)))
            edit, *arguments = rng.choice(
                [
                    (queue.remove_entries, entry_ids),
                    (queue.move_entries, entry_ids, rng.randint(-3, 3)),
                    (queue.add_tracks, tracks[:2]),
                    (queue.set_shuffle, rng.random() < 0.5),
                    (player.auto_queue.steer_towards, rng.choice(tracks)),
                    *[(edit,) for edit in (queue.clear, queue.undo, playback.skip_to_next)],
                ]
            )
            with suppress(OddlyError):  # There may be nothing to undo.
                edit(*arguments)

    with ThreadPoolExecutor() as threads:
        list(threads.map(edit_randomly, range(3)))
    player.events.flush(20)
    queue.play_tracks(tracks[:1])
    wait_until(lambda: queue.snapshot.upcoming_count >= 10)
    versions = [event.version for event in player_fixture.events if type(event) is QueueChanged]
    assert versions == list(range(1, len(versions) + 1))
    assert not (player_fixture.error_messages or caplog.records)
