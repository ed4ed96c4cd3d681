from oddly.core.taste.records import MIN_HEARD_SECONDS
from oddly.tui.taste.question import QuestionScreen
from tests.driving import run_app
from tests.libraries import add_answers


async def press_and_wait(oddly, key):
    """Press `key`, wait for the background job, and return the question's clips."""
    await oddly.press(key)
    await oddly.wait_until(lambda: not oddly.app.screen.is_busy)
    return oddly.app.screen.sequence.clips


async def test_a_session_hides_titles_and_supports_skip_and_undo(scanned):
    def get_answers():
        return scanned.similarity.taste.get_data().answers

    async with run_app(scanned.paths, size=(80, 24)) as oddly:
        oddly.app.push_screen(screen := QuestionScreen(oddly.services, lambda: 2))
        first = await press_and_wait(oddly, "x")
        await oddly.wait_for_text("1 of 2")
        assert not any(clip.track.label in oddly.text for clip in first)
        await oddly.press("b")
        await oddly.wait_until(lambda: screen.sequence.heard_seconds[1] > MIN_HEARD_SECONDS)
        second = await press_and_wait(oddly, "3")
        await oddly.wait_for_text("counts for less")
        assert not any(clip.track.label in oddly.text for clip in first)
        (answer,) = get_answers()
        assert answer.track_ids[answer.odd_index] == first[2].track.id
        assert answer.items[1].heard_seconds > MIN_HEARD_SECONDS and answer.weight < 1

        assert set(await press_and_wait(oddly, "s")) != set(second)
        assert (await press_and_wait(oddly, "u"), len(get_answers())) == (second, 1)
        assert (await press_and_wait(oddly, "u"), len(get_answers())) == (first, 0)
        await press_and_wait(oddly, "0")
        await press_and_wait(oddly, "1")
        await oddly.wait_for_text("Thank you")
        await press_and_wait(oddly, "2")
        assert [answer.odd_index for answer in get_answers()] == [None, 0]
        await press_and_wait(oddly, "enter")
        await oddly.wait_for_text("3 of 12")


async def test_the_queue_pauses_during_a_question_and_then_resumes(scanned):
    async with run_app(scanned.paths, scanned.library.snapshot.tracks) as oddly:
        await oddly.wait_until(lambda: oddly.status.position_seconds > 0.5)
        await press_and_wait(oddly, "o")
        await oddly.wait_until(
            lambda: (
                oddly.playback.get_excerpt_progress()
                and oddly.playback.get_excerpt_progress()[1] > 0.5
            )
        )
        assert oddly.status.state == "paused"
        track, position = oddly.playback.current_track, oddly.status.position_seconds
        await oddly.press("escape")
        await oddly.wait_until(lambda: oddly.status.state == "playing")
        assert not oddly.playback.get_excerpt_progress()
        assert (
            oddly.playback.current_track == track
            and oddly.status.position_seconds >= position > 0.5
        )


async def test_an_empty_library_explains_why_there_is_no_question(home):
    async with run_app(home) as oddly:
        await oddly.press("escape")
        await press_and_wait(oddly, "o")
        await oddly.wait_for_text("A question needs three analysed tracks")
        await oddly.press("a", "1", "space", "s", "u", "escape")
        assert oddly.app.screen is oddly.app.main_screen


async def test_the_invitation_appears_at_its_interval_and_backs_off(scanned):
    (scanned.paths.config / "settings.toml").write_text("ask_every = 2\n")
    async with run_app(scanned.paths) as oddly:
        invitation, focused = oddly.app.main_screen.training, oddly.app.focused

        async def count_tracks_until_invited():
            for track_count in range(1, 10):
                invitation.handle_track_start()
                await oddly.wait_for_jobs()
                if invitation.display:
                    return track_count
            return None

        async def count_questions():
            await press_and_wait(oddly, "o")
            question_count = oddly.app.screen.question_count
            await oddly.press("escape")
            await oddly.wait_until(lambda: not oddly.playback.get_excerpt_progress())
            return question_count

        assert await count_tracks_until_invited() == 2
        await oddly.wait_for_text("in 10 questions")
        assert oddly.app.focused is focused
        assert await count_tracks_until_invited() == 1 + 4
        assert (await count_questions(), invitation.display) == (10, False)

        add_answers(scanned, 10)
        assert await count_tracks_until_invited() == 2
        assert [await count_questions(), await count_questions()] == [1, 10]
        await oddly.press("5", "i")
        assert await count_tracks_until_invited() is None
