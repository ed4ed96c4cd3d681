from oddly.core.audio.effect_parameters import PRESETS
from tests.driving import run_app


async def test_keys_set_the_equaliser_and_the_speed(scanned, home):
    async with run_app(home, scanned.library.search_tracks("drone"), size=(100, 24)) as player:
        await player.press("ampersand", "right")
        assert player.status.equaliser_gains == PRESETS["bass"]
        await player.press("down", "0", "down", *["right"] * 7)
        assert player.status.equaliser_gains == (0, 12, *PRESETS["bass"][2:])
        await player.wait_for_text("+12 dB")
        await player.press("escape", "backslash", "backslash", "underscore")
        await player.wait_for_text("eq custom  1.1×")
        await player.press("Y", "down", "down", "enter", "6")
        await player.wait_for_text("levelled · equalised · 1.5")
