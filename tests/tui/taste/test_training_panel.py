"""Training while the music plays on, and the display of an answer's effect."""

import asyncio

from oddly.core.playback.play_queue import PlayQueue, QueueEntry
from oddly.core.settings import get_settings_path
from oddly.core.taste.records import AnswerKind
from oddly.tui.taste.effect_summary import render_queue_change
from tests.driving import run_app
from tests.libraries import add_answers


def record_plays(services, *queries):
    tracks = [services.library.resolve_track(f'title:"{query}"') for query in queries]
    for track in tracks:
        services.history_store.record_play(track.id, track.duration, False)
    return tracks


async def show_question(player):
    await player.press("R")
    panel = player.app.main_screen.training
    return await player.wait_until(lambda: panel.clips)


async def test_a_question_on_recent_tracks_takes_one_key_and_shows_its_effect(scanned, home):
    get_settings_path(home).write_text("ask_every = 1")
    tracks = record_plays(scanned, "beat 1", "bells 1", "drone 1")
    async with run_app(home, size=(80, 24)) as player:
        clips = await show_question(player)
        for track in tracks:
            await player.wait_for_text(track.label)
        await player.press("8")
        await player.wait_for_text(f"Odd one out: {clips[1].track.label}")
        await player.wait_for_text("changed")
        assert player.status.state == "playing"
        await player.press("9")
        (answer,) = scanned.taste.get_data().answers
        assert (answer.track_ids[answer.odd_index], answer.weight) == (clips[1].track.id, 1)
        await player.press("ctrl+z")
        assert not scanned.taste.get_data().answers


async def test_the_excerpts_of_a_recent_question_are_one_key_away(scanned, home):
    get_settings_path(home).write_text("ask_every = 1")
    record_plays(scanned, "beat 1", "bells 1", "drone 1")
    async with run_app(home, size=(80, 24)) as player:
        clips = await show_question(player)
        await player.press("o")
        progress = await player.wait_until(player.playback.get_excerpt_progress)
        assert progress.track == clips[0].track
        await player.press("1")
        await player.wait_for_text("Thank you")
    assert [answer.weight for answer in scanned.taste.get_data().answers] == [1]


async def test_steps_are_rated_by_key_and_by_ctl_and_are_listed(scanned, home, oddly):
    def list_kinds():
        return [answer.kind for answer in scanned.taste.get_data().answers]

    async with run_app(home, scanned.library.search_tracks("bells")) as player:
        await player.press("space", "y")
        await player.wait_for_text("no track of the library was played just before")
        (previous,) = record_plays(scanned, "beat 1")
        await player.press("y")
        await player.wait_for_text(f"Good step: Bellsr 1 – bells 1, after {previous.label}")
        await asyncio.to_thread(oddly, "ctl", "step", "bad")
        assert list_kinds() == [AnswerKind.GOOD_STEP, AnswerKind.BAD_STEP]
        await player.press("5")
        await player.wait_for_text("did not belong")
        await asyncio.to_thread(oddly, "ctl", "step", "undo")
        await player.press("W", "ctrl+z")
        assert list_kinds() == [AnswerKind.GOOD_STEP]


async def test_the_taste_view_compares_playable_neighbours(scanned, home):
    async with run_app(home, scanned.library.search_tracks("beat"), size=(80, 24)) as player:
        await player.press("space", "5")
        await player.wait_for_text("to teach Oddly your taste")
        await asyncio.to_thread(add_answers, player.services, 1)
        table = player.view.neighbours.personal_table
        await player.wait_until(lambda: table.rows)
        await player.press("h")
        assert table.has_focus
        nearest = (await player.wait_until(lambda: table.rows))[0]
        assert nearest == scanned.taste.compare_neighbours(player.playback.current_track, 1)[1][0]
        assert "What you hear" not in player.text
        await player.press("x")
        assert (await player.wait_until(player.playback.get_excerpt_progress)).track == nearest
        await player.press("enter")
        assert player.playback.current_track == nearest
        await player.wait_for_text(f"closest to {nearest.title}")


def test_the_queue_change_names_the_tracks_that_arrived_and_left(scanned):
    def describe_change(after):
        return [line.plain for line in render_queue_change(before, after)]

    def plan_tracks(queue, *tracks):
        return queue.append_entries([QueueEntry(track, is_automatic=True) for track in tracks])

    seed, first, second, third = scanned.library.search_tracks("beat limit:4")
    playing = PlayQueue().play_tracks([seed])
    before = plan_tracks(playing, first, second)
    assert describe_change(before) == ["The same tracks are coming up."]
    assert describe_change(plan_tracks(playing, second, third)) == [
        "Now coming up (1): beat 4",
        "No longer (1): beat 2",
    ]
    assert describe_change(before.play_tracks([third])) == []
