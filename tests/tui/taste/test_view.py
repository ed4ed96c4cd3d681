from oddly.core.taste.records import TasteData, TasteMethod
from tests.driving import run_app
from tests.libraries import add_answers
from tests.tastes import make_answer


async def test_answers_are_shown_replayed_changed_and_deleted(scanned):
    def get_odd_indices():
        return [answer.odd_index for answer in scanned.similarity.taste.get_data().answers]

    async with run_app(scanned.paths, size=(80, 24)) as oddly:
        await oddly.press("5")
        await oddly.wait_for_text("Oddly does not know your taste yet")
        newest = add_answers(scanned, 3)[-1]
        await oddly.wait_for_text("3 answers")
        await oddly.press("S")
        await oddly.wait_for_text("Too early to tell")
        await oddly.press("enter", "c")
        await oddly.wait_until(
            lambda: (
                (progress := oddly.playback.get_excerpt_progress())
                and progress.track.id == newest.track_ids[2]
            )
        )
        await oddly.press("2")
        await oddly.wait_until(lambda: oddly.app.screen is oddly.app.main_screen)
        assert get_odd_indices() == [0, 0, 1]
        await oddly.press("d")
        await oddly.wait_for_text("2 answers")
        assert get_odd_indices() == [0, 0]
        await oddly.press("u")
        await oddly.wait_until(lambda: get_odd_indices() == [0, 0, 1])


async def test_an_answer_about_missing_files_is_shown_as_plain_text(scanned):
    scanned.similarity.taste.add_records(TasteData((make_answer(["[/]", "[bold]b", "\x1b[2J"]),)))
    async with run_app(scanned.paths) as oddly:
        await oddly.press("5")
        await oddly.wait_for_text("1 answer, 0 in use")
        await oddly.press("enter", "a")
        await oddly.wait_for_text("file is gone")
        assert "Title [/]" in oddly.text and "\x1b" not in oddly.text
        assert not oddly.playback.get_excerpt_progress()


async def test_tastes_are_exported_started_imported_and_reset(scanned, tmp_path):
    add_answers(scanned, 2)
    async with run_app(scanned.paths) as oddly:
        await oddly.press("5", "E")
        await oddly.submit_prompt(export_path := tmp_path / "mine.json")
        await oddly.wait_for_text("Exported 2 answers")
        await oddly.press("w", "end", "enter")
        await oddly.submit_prompt("party")
        await oddly.wait_for_text("Taste 'party': 0 answers")
        await oddly.press("I")
        await oddly.submit_prompt(export_path)
        await oddly.wait_for_text("Taste 'party': 2 answers")
        await oddly.press("ctrl+r", "enter")
        assert len(scanned.similarity.taste.get_data().answers) == 2
        await oddly.press("ctrl+r", "down", "enter")
        await oddly.wait_for_text("'party' is reset")
        await oddly.press("escape", "L", "enter")
        await oddly.wait_for_text("Taste 'by genre': 0 answers, on top of 3 groups")
    assert scanned.taste_registry.get_taste("party").get_data().answers == ()
    assert len(scanned.taste_registry.get_taste("main").get_data().answers) == 2


async def test_the_listening_test_names_its_playlists_only_after_the_vote(scanned):
    async with run_app(scanned.paths, size=(80, 24)) as oddly:
        await oddly.press("5", "S", "t")
        screen = oddly.app.screen
        first, second = await oddly.wait_until(lambda: screen.playlists)
        assert f"B: {second.source}" not in oddly.text
        await oddly.press("b", "space")
        assert oddly.playback.get_excerpt_progress().track == second.clips[1].track
        await oddly.press("2", "1")
        await oddly.wait_for_text(f"B: {second.source}")
        (vote,) = scanned.similarity.taste.get_data().votes
        assert (vote.winner, vote.loser) == (second.source, first.source)
        await oddly.press("escape")
        await oddly.wait_for_text(
            "default 1 : 0 random" if second.source == "default" else "0 : 1 random"
        )


async def test_the_method_of_a_taste_can_be_changed(scanned):
    async with run_app(scanned.paths, size=(80, 24)) as oddly:
        await oddly.press("5", "m")
        await oddly.wait_for_text("● Oddly's")
        await oddly.press("down", "enter")
        await oddly.wait_for_text("the thesis's metric, untrained")
        add_answers(scanned, 3)
        await oddly.wait_for_text("3 answers, by the thesis's method")
        await oddly.press("m")
        await oddly.wait_for_text("● The 2018 thesis's")
    assert scanned.taste.get_data().method == TasteMethod.THESIS
