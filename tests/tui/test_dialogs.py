"""The details page, and the dimmed screen behind a dialog."""

from oddly.tui.widgets.dialogs import DetailsDialog
from tests.driving import run_app


async def test_details_wrap_wide_text_and_scroll_to_the_end(scanned, home):
    sections = {"Heading": {"File": "東京" * 60, **{str(n): f"value {n}" for n in range(100)}}}
    async with run_app(home, size=(80, 24)) as oddly:
        await oddly.app.push_screen(DetailsDialog("Title", sections))
        await oddly.wait_for_text("value 0")
        assert oddly.text.count("東") == 60 and "value 99" not in oddly.text
        await oddly.press("end")
        assert "value 99" in oddly.text


async def test_the_screen_behind_a_dialog_stays_current(scanned, home):
    async with run_app(home) as oddly:
        await oddly.press("Z")
        await oddly.wait_for_text("vol 100")
        oddly.playback.change_volume(-15)
        await oddly.wait_for_text("vol 85")


async def test_a_new_theme_recolours_a_hidden_view(scanned, home):
    async with run_app(home) as oddly:
        await oddly.press("2", "colon", *"theme", "enter")
        await oddly.wait_for_text("○ oddly-light")
        await oddly.press("j", "enter", "1")
        await oddly.wait_until(lambda: "#14161c" not in oddly.app.export_screenshot())
