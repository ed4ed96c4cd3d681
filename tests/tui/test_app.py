"""End-to-end tests of the player: scanning, playback, training and restarting."""

import shutil

import numpy as np

from oddly.core.services.container import Services
from oddly.tui.taste.question import QuestionScreen
from tests.audio_capture import MIN_AUDIBLE_RMS, SAMPLE_RATE, measure_rms
from tests.audio_files import STYLES, make_song, make_tone, write_audio
from tests.driving import run_app


def write_song_with_tone(path, style, seed, hertz, **tags):
    """The tone of `hertz` identifies the track in the captured audio."""
    write_audio(
        path, 0.3 * make_song(style, seed) + make_tone(hertz, 12, 22050, 0.3), 22050, **tags
    )


async def test_from_an_empty_home_to_a_personal_queue(home, tmp_path):
    music, frequencies = tmp_path / "music", {}
    for number in range(15):
        title, style = f"Song {number:02}", STYLES[number % 3]
        frequencies[title] = 1500 + 40 * number
        tags = {"title": title, "artist": f"Artist {number:02}"}
        write_song_with_tone(music / f"{number}.flac", style, number, frequencies[title], **tags)
    home.config.mkdir()
    (home.config / "settings.toml").write_text("ask_every = 2\n")

    async with run_app(home) as oddly:
        capture = oddly.capture

        async def wait_for_current_tone():
            await oddly.wait_until(
                lambda: (
                    oddly.playback.current_track
                    and capture.has_tone(frequencies[oddly.playback.current_track.title])
                )
            )

        await oddly.wait_for_text("Where is your music?")
        await oddly.submit_prompt(music)
        await oddly.wait_for_text("15 tracks")
        await oddly.wait_until(lambda: len(oddly.services.feature_cache.get_analysed_ids()) == 15)

        await oddly.press("slash", *"song 04", "enter", "enter")
        await oddly.wait_until(lambda: capture.has_tone(frequencies["Song 04"]))
        await oddly.press("space")
        assert oddly.status.state == "paused"
        await oddly.press("full_stop", "minus", "space")
        assert (oddly.status.state, oddly.status.volume, oddly.status.position_seconds >= 5) == (
            "playing",
            95,
            True,
        )

        await oddly.wait_until(lambda: oddly.queue.snapshot.upcoming)
        assert all(entry.is_automatic and entry.reason for entry in oddly.queue.snapshot.upcoming)
        await oddly.press("n")
        assert oddly.playback.current_track.title != "Song 04"
        await wait_for_current_tone()
        second = oddly.playback.current_track
        await oddly.press("greater_than_sign")
        await oddly.wait_until(lambda: oddly.playback.current_track != second)
        await wait_for_current_tone()

        await oddly.wait_until(
            lambda: oddly.app.main_screen.training.display or oddly.playback.skip_to_next()
        )
        default = oddly.services.similarity.space.transform
        await oddly.press("o")
        question = oddly.app.screen
        assert isinstance(question, QuestionScreen)
        await oddly.wait_until(lambda: question.sequence.clips and not question.is_busy)
        clips = question.sequence.clips
        for key, clip in zip("abc", clips, strict=True):
            await oddly.press(key)
            await oddly.wait_until(
                lambda clip=clip: capture.has_tone(frequencies[clip.track.title])
            )
        planned = {entry.id for entry in oddly.queue.snapshot.upcoming}
        await oddly.press("2")
        await oddly.wait_until(lambda: question.answer_count == 1)
        await oddly.press("escape")
        await oddly.wait_until(
            lambda: not np.array_equal(oddly.services.similarity.space.transform, default)
        )
        await oddly.wait_until(
            lambda: {entry.id for entry in oddly.queue.snapshot.upcoming} - planned
        )
        await oddly.wait_until(lambda: oddly.status.state == "playing")
        await wait_for_current_tone()
        await oddly.press("space")
        personal, last_track = (
            oddly.services.similarity.space.transform,
            oddly.playback.current_track,
        )

    (answer,) = Services(home).similarity.taste.get_data().answers
    assert answer.items[answer.odd_index].label == clips[1].track.label
    async with run_app(home) as oddly:
        await oddly.wait_until(lambda: oddly.playback.current_track == last_track)
        assert oddly.status.state == "paused"
        np.testing.assert_allclose(oddly.services.similarity.space.transform, personal, atol=1e-3)


async def test_a_file_plays_without_joining_the_library(home, tmp_path):
    path = write_audio(tmp_path / "caf\udce9 #1?.mp3", make_tone(700, 5))
    async with run_app(home, Services(home).library.find_playable_tracks(str(path))) as oddly:
        await oddly.wait_until(lambda: oddly.capture.has_tone(700))
        await oddly.wait_for_text("No music yet")
        assert measure_rms(oddly.capture.get_mono()[: 2 * SAMPLE_RATE]) > MIN_AUDIBLE_RMS


async def test_files_added_while_it_runs_appear_and_are_analysed(home, tmp_path):
    write_audio(tmp_path / "music/first.flac", make_song("beat", 1), 22050)
    Services(home).root_store.add_roots([tmp_path / "music"])
    async with run_app(home) as oddly:
        await oddly.wait_until(lambda: len(oddly.services.feature_cache.get_analysed_ids()) == 1)
        write_audio(tmp_path / "music/new/caf\udce9 au lait.flac", make_song("bells", 1), 22050)
        write_audio(tmp_path / "music/click.flac", make_tone(440, 1))
        (tmp_path / "music/empty.mp3").touch()
        await oddly.wait_for_text("au lait")
        await oddly.wait_until(lambda: len(oddly.services.feature_cache.get_analysed_ids()) == 2)
        await oddly.wait_until(oddly.services.feature_cache.get_failures)
        await oddly.press("exclamation_mark")
        await oddly.wait_for_text("1 file with problems")
        await oddly.wait_for_text("the file is empty")


async def test_changes_by_other_processes_are_shown(scanned, home, oddly):
    async with run_app(home) as player:
        await player.press("3")
        default = player.services.similarity.space
        oddly("playlist", "create", "From a shell", "bells")
        oddly("taste", "answer", '"beat 1"', '"bells 1"', '"beat 2"')
        await player.wait_for_text("From a shell")
        await player.wait_until(lambda: player.services.similarity.space is not default)


async def test_the_queue_survives_deleting_the_caches(scanned, home):
    async with run_app(home) as oddly:
        await oddly.press("A", "j", "j", "a")
        queued = await oddly.wait_until(
            lambda: [entry.track.id for entry in oddly.queue.snapshot.entries]
        )
    shutil.rmtree(home.cache)
    async with run_app(home) as oddly:
        await oddly.wait_until(lambda: [e.track.id for e in oddly.queue.snapshot.entries] == queued)
