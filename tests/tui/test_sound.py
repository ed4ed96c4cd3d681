import pytest

from tests.driving import run_app
from tests.sounds import store_sounds


async def test_the_network_is_offered_and_installed_with_one_key(
    scanned, home, wheel_path, monkeypatch
):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(wheel_path.parent))
    async with run_app(home) as oddly:
        await oddly.press("slash", *"sound:pi", "right")
        await oddly.wait_for_text("29 MB")
        await oddly.press("ctrl+g")
        await oddly.wait_until(lambda: scanned.network_cache.get_analysed_ids(), 180)


@pytest.mark.usefixtures("installed_network")
async def test_a_sound_is_searched_played_described_and_browsed(scanned, home):
    store_sounds(scanned)
    async with run_app(home) as oddly:
        await oddly.press("H")
        await oddly.submit_prompt("pinao")
        await oddly.wait_for_text("the nearest are piano")
        await oddly.submit_prompt("mellow jazz piano")
        await oddly.wait_until(lambda: oddly.status.state == "playing")
        await oddly.press("6")
        await oddly.wait_for_text("piano, no vocals")
        await oddly.press("1", *"BBBBB")
        await oddly.wait_for_text("female vocals")
