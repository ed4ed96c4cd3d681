from tests.driving import run_app
from tests.sounds import store_sounds


async def edit_option(player, label, text):
    table = player.app.focused
    table.move_to_row(lambda name: table.columns[0].format_cell(name).startswith(label))
    await player.press("enter")
    await player.submit_prompt(text)


async def test_a_mix_follows_its_options_and_can_be_undone(scanned, home):
    def list_titles():
        return [entry.track.title for entry in player.queue.snapshot.entries]

    store_sounds(scanned)
    async with run_app(home, scanned.library.search_tracks("drone"), size=(80, 24)) as player:
        await player.press("space", "l", "l", "ctrl+t")
        await edit_option(player, "Number", "many")
        await player.wait_for_text("'many' is not a whole number")
        await edit_option(player, "Number", "0")
        await player.press("home", "enter")
        await player.wait_for_text("the count must be from 1")
        await edit_option(player, "Number", "3")
        await edit_option(player, "Only tracks", "-drone")
        await edit_option(player, "Sound", "piano")
        await player.press("home", "enter")
        await player.wait_until(lambda: list_titles()[0] == "beat 1")
        assert [title.split()[0] for title in list_titles()[:3]] == ["beat", "bells", "bells"]
        await player.press("2", "u")
        assert list_titles()[0] == "drone 1"


async def test_the_bar_shows_the_steering_until_it_is_reset(scanned, home):
    async with run_app(home, scanned.library.search_tracks("beat limit:1")) as player:
        await player.press("dollar_sign")
        description = await player.wait_until(
            lambda: player.services.auto_queue.steering_description
        )
        await player.wait_for_text(f"{description}  vol")
        await player.press("circumflex_accent")
        await player.wait_for_text("∞ auto  vol")
