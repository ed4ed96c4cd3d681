import asyncio

from msgspec.structs import replace

from oddly.core.store.socket_path import get_socket_path
from tests.driving import run_app


async def test_the_screen_follows_ctl_and_a_key_undoes_its_clear(scanned, home, oddly):
    async def run_ctl(*arguments):
        await asyncio.to_thread(oddly, "ctl", *arguments)

    async with run_app(home) as driver:
        await driver.wait_until(get_socket_path(home).exists)
        await driver.press("A", "2")
        await run_ctl("add", "--now", "album:drone")
        await run_ctl("next")
        await run_ctl("pause")
        await run_ctl("seek", "3")
        status = replace(driver.status, output=None)  # Known again once the track plays.
        await run_ctl("clear")
        await driver.wait_for_text("The queue is empty")
        await driver.press("u")
        assert driver.titles == [f"drone {number}" for number in range(1, 7)]
        assert driver.status == status and status.position_seconds == 3
        await run_ctl("quit")
        await driver.wait_until(lambda: driver.app.return_code == 0)
