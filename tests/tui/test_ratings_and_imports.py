import asyncio
import json

from tests.driving import run_app
from tests.other_players import Song, write_rhythmbox


def write_usual_rhythmbox_library(services, tmp_path):
    (directory := tmp_path / "user/.local/share/rhythmbox").mkdir(parents=True)
    songs = [Song.from_track(services.library.snapshot.tracks[0], stars=4), Song("/no/where.mp3")]
    return write_rhythmbox(directory, songs, {"Old favourites": [0]})


def test_rate_and_import_commands(scanned, oddly, tmp_path):
    write_usual_rhythmbox_library(scanned, tmp_path)
    assert "1 of 2 tracks" in oddly("import", "rhythmbox", "--dry-run").stdout
    report = json.loads(oddly("import", "rhythmbox", "--json").stdout)
    assert (report["ratings"], report["unmatched"]) == (1, ["file:///no/where.mp3"])
    assert "found no beets library" in oddly("import", "beets", status=1).stderr
    oddly("rate", "2.5", scanned.library.snapshot.tracks[1].path)
    assert [row["rating"] for row in json.loads(oddly("list", "--json").stdout)][:3] == [
        4,
        2.5,
        None,
    ]


async def test_rating_by_key_and_by_remote_control(scanned, oddly):
    track = scanned.library.snapshot.tracks[0]
    async with run_app(scanned.paths, [track], size=(200, 30)) as driver:
        await driver.press("2", "asterisk", "down", "enter", "left_parenthesis")
        assert scanned.ratings.get_rating(track) == 4
        await asyncio.to_thread(oddly, "ctl", "rate", "1.5")
        assert scanned.ratings.get_rating(track) == 1.5


async def test_the_offer_leads_to_an_import_and_is_made_once(scanned, tmp_path):
    write_usual_rhythmbox_library(scanned, tmp_path)
    async with run_app(scanned.paths) as driver:
        await driver.wait_for_text("Found Rhythmbox")
        await driver.wait_until(lambda: not scanned.imports.list_sources_to_offer())
        await driver.press("ctrl+e")
        await driver.wait_for_text("Rhythmbox (found)")
        await driver.press("enter", "enter")
        await driver.wait_for_text("Old favourites: created")
        await driver.wait_until(lambda: driver.services.library.search_tracks("rating:4"))
