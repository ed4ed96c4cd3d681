import re

import mediafile
import pytest
from PIL import Image

from oddly.core.library.marks import Mark
from oddly.core.services.container import Services
from oddly.core.settings import get_settings_path
from oddly.tui.keys.bindings import list_commands
from tests.audio_files import make_song, write_audio
from tests.driving import create_app, run_app

HOSTILE_TAGS = ["[/]", "Song [live]", "[b red]x", "\x1b[2Jwiped\nline", "東京 🎵 wide"]


async def test_browsing_sorting_and_selecting(scanned, home):
    async with run_app(home) as oddly:
        await oddly.press("B", "j", "j", "l", "l")
        assert oddly.titles == [f"bells {n}" for n in range(1, 7)]
        await oddly.press("S", "j", "enter", "S", "j", "enter")
        assert oddly.titles == [f"bells {n}" for n in range(6, 0, -1)]
        await oddly.press("A", "v", "j", "V", "a", "2")
        await oddly.wait_until(lambda: oddly.titles == ["bells 6", "bells 5", "bells 4"])
        await oddly.press("g", "J", "J")
        assert oddly.titles == ["bells 5", "bells 4", "bells 6"]
        await oddly.press("d", "w")
        await oddly.submit_prompt("Saved")
        items = scanned.playlists.get_playlist("Saved").items
        assert [item.label[-7:] for item in items] == ["bells 5", "bells 4"]


async def test_the_mouse_sorts_plays_and_seeks(scanned, home):
    async with run_app(home) as oddly:
        table = oddly.view.browser.tracks
        for _ in range(2):
            await oddly.pilot.click(table, offset=(10, 1))
        assert oddly.titles[0] == "drone 6"
        await oddly.pilot.double_click(table, offset=(10, 3))
        assert oddly.playback.current_track.title == "drone 5"
        await oddly.press("space")
        await oddly.pilot.click("NowPlayingBar", offset=(60, 1))
        assert oddly.status.position_seconds == pytest.approx(6, abs=0.3)
        await oddly.pilot.click("TabBar", offset=(22, 0))
        await oddly.wait_for_text("to come")


async def test_search_follows_each_letter_and_can_be_saved(scanned, home):
    async with run_app(home) as oddly:
        await oddly.press("slash", *"DRO")
        await oddly.wait_for_text("6 tracks")
        await oddly.press(*" year:x")
        await oddly.wait_for_text("'year:' takes")
        await oddly.press("backspace", *">2004", "ctrl+s")
        await oddly.submit_prompt("Late")
        await oddly.press("enter", "3", "l")
        await oddly.wait_until(lambda: oddly.titles == ["drone 5", "drone 6"])


async def test_marking_listing_neighbours_and_locating_the_current_track(scanned, home):
    async with run_app(home) as oddly:
        await oddly.press("slash", *"beat 2", "enter", "f", "x", "enter")
        track = oddly.playback.current_track
        await oddly.wait_for_text("♥⊘")
        assert (
            scanned.mark_store.get_track_ids(Mark.FAVOURITE)
            == scanned.mark_store.get_track_ids(Mark.NEVER)
            == {track.id}
        )
        await oddly.press("L")
        await oddly.wait_for_text("Sounds like Beatr 2")
        assert all(title.startswith("beat") for title in oddly.titles[:3])
        await oddly.press("space", "c")
        assert oddly.view.get_selected_tracks() == [oddly.playback.current_track]
        await oddly.press("i")
        await oddly.wait_for_text(oddly.playback.current_track.id)


async def test_editing_exporting_and_importing_a_playlist(scanned, home, tmp_path):
    scanned.playlists.create_playlist("Mine", scanned.library.search_tracks("bells limit:3"))
    export_path = tmp_path / "Again.m3u8"
    async with run_app(home) as oddly:
        await oddly.press("3", "l", "J", "j", "d")
        assert oddly.titles == ["bells 2", "bells 1"]
        await oddly.press("u", "E")
        await oddly.submit_prompt(export_path)
        export_path.write_text(export_path.read_text() + "lost.mp3\n")
        await oddly.press("I")
        await oddly.submit_prompt(export_path)
        await oddly.wait_for_text("lost.mp3")
        await oddly.press("escape", "N")
        await oddly.submit_prompt("Mine")
        await oddly.wait_for_text("already a playlist")
    labels = [item.label[-1] for item in scanned.playlists.get_playlist("Again").items]
    assert labels == ["2", "1", "3"]


async def test_an_export_asks_before_it_replaces_a_file_of_the_users(scanned, home, tmp_path):
    scanned.playlists.create_playlist("Mine", query="bells")
    (path := tmp_path / "Mine.m3u8").write_text("by hand")
    async with run_app(home) as oddly:
        await oddly.press("3")
        for keys in ["enter"], ["down", "enter"]:
            assert path.read_text() == "by hand"
            await oddly.press("E")
            await oddly.submit_prompt(path)
            await oddly.wait_for_text("Replace it")
            await oddly.press(*keys)
        await oddly.wait_until(lambda: path.read_text().startswith("#EXTM3U"))


async def test_the_map_moves_its_cursor_plays_an_excerpt_and_starts_a_mix(scanned, home):
    async with run_app(home) as oddly:
        await oddly.press("4")
        canvas = oddly.view.canvas
        await oddly.wait_until(lambda: canvas.current_track)
        await oddly.wait_for_text("Drone")
        visited = set()
        for key in "lllhhhjjjkkk":
            await oddly.press(key)
            visited.add(canvas.current_track)
        assert len(visited) > 2
        await oddly.press("w")
        await oddly.wait_until(
            lambda: oddly.capture.frame_count and oddly.playback.get_excerpt_progress()
        )
        assert oddly.playback.get_excerpt_progress()[0] == canvas.current_track
        await oddly.press("K", "J", "m")
        assert oddly.playback.current_track == canvas.current_track
        map_data = canvas.map_data
        await oddly.press("B")
        await oddly.wait_until(lambda: canvas.map_data is not map_data)
        await oddly.wait_for_text("genres apart")


async def test_the_playing_view_shows_the_cover_and_follows_lyrics(home, tmp_path):
    path = write_audio(tmp_path / "song.flac", make_song("drone", 1), 22050)
    Image.new("RGB", (64, 64), "#123456").save(tmp_path / "cover.png")
    path.with_suffix(".lrc").write_text("[00:00]First\n[00:05]Second\n[00:11]Third")
    async with run_app(home, Services(home).library.find_playable_tracks(str(path))) as oddly:
        await oddly.press("X", "6")
        await oddly.wait_for_text("Third")
        await oddly.wait_until(lambda: "#123456" in oddly.app.export_screenshot())
        await oddly.press("full_stop")
        await oddly.wait_until(lambda: oddly.view.lyrics.current_row.text == "Second")


@pytest.mark.parametrize("size", [(80, 24), (200, 50), (20, 6)])
async def test_tags_stay_text_in_every_view(home, tmp_path, size):
    for number, name in enumerate(HOSTILE_TAGS):
        tags = dict.fromkeys(["title", "artist", "album", "genre", "lyrics"], name)
        write_audio(tmp_path / f"music/{number}.flac", make_song("beat", number, 8), 22050, **tags)
    assert mediafile.MediaFile(tmp_path / "music/3.flac").title == HOSTILE_TAGS[3]
    services = Services(home)
    services.root_store.add_roots([tmp_path / "music"])
    services.playlists.create_playlist("[/] [red]", query="")
    async with run_app(home, size=size) as oddly:
        await oddly.wait_until(
            lambda: len(oddly.services.feature_cache.get_analysed_ids()) == len(HOSTILE_TAGS)
        )
        await oddly.wait_until(lambda: len(oddly.view.browser.tracks.rows) == len(HOSTILE_TAGS))
        for _ in HOSTILE_TAGS:
            for keys in (["1", "j", "enter", "a"], ["2"], ["3"], ["4"], ["6", "i"], ["escape"]):
                await oddly.press(*keys)
                assert "\x1b" not in oddly.text
        await oddly.press("3")
        if size[0] >= 80:
            for expected in ["[/] [red]", "Song [live]", "[b red]x", "[2Jwiped line"]:
                await oddly.wait_for_text(expected)


async def test_keys_and_colours_follow_the_settings(scanned, home):
    settings = '[keys]\n"player.shuffle" = "j,+"\n[colours]\naccent = "#abcdef"'
    get_settings_path(home).write_text(settings)
    async with run_app(home) as oddly:
        await oddly.press("s")
        assert not oddly.status.is_shuffled
        await oddly.press("j", "plus", "j")
        assert oddly.status.is_shuffled
        assert "#abcdef" in oddly.app.export_screenshot()
        await oddly.press("colon", *"repeat all")
        await oddly.wait_until(lambda: re.search(r"or none +Everywhere +r", oddly.text))
        await oddly.press("enter")
        await oddly.wait_until(lambda: oddly.status.repeat == "all")
        await oddly.press("colon", *"theme", "enter")
        await oddly.wait_for_text("● oddly-dark")
        await oddly.press("down", "enter")
    assert create_app(home).theme == "oddly-light"


async def test_every_action_that_lost_its_key_stays_in_the_palette(scanned, home):
    get_settings_path(home).write_text('[keys]\nplayer.pause = "c"\nplayer.next = "f,L"')
    async with run_app(home) as oddly:
        titles = {command.description for command in list_commands(oddly.app.screen)}
        assert {"Jump to what is playing", "Favourite", "Sounds like"} <= titles
        await oddly.press("question_mark")
        await oddly.wait_for_text("Everywhere")
        assert "none:" not in oddly.text


async def test_enter_queues_the_album_or_without_auto_queue_the_whole_list(scanned, home):
    def list_manual_titles():
        return [
            entry.track.title for entry in oddly.queue.snapshot.upcoming if not entry.is_automatic
        ]

    async with run_app(home) as oddly:
        await oddly.press("l", "l", "j", "j", "j", "enter")
        assert list_manual_titles() == ["beat 5", "beat 6"]
        await oddly.press("A", "enter")
        assert list_manual_titles() == oddly.titles[4:]


async def test_playlists_with_duplicate_and_missing_tracks(scanned, home):
    a, b, c = scanned.library.search_tracks("bells limit:3")
    scanned.playlists.create_playlist("Mine", [a, a._replace(id="lost"), b, a, c, b])
    for name in "XYZ":
        scanned.playlists.create_playlist(name)
    async with run_app(home) as oddly:
        await oddly.press("3", "l", "j", "enter")
        assert oddly.playback.current_track == b
        await oddly.press("j", "j", "d", "d")
        assert oddly.titles == ["bells 1", a.label, "bells 2", "bells 2"]
        await oddly.press("h", "j", "v", "v", "d")
        assert [playlist.name for playlist in scanned.playlists.list_playlists()] == [
            "Mine",
            "Z",
        ]


async def test_the_focused_pane_has_a_highlighted_frame_and_cursor(scanned, home):
    async with run_app(home) as oddly:
        first_pane = oddly.app.focused

        def get_colours():
            x, y = first_pane.region.offset
            get_style_at = oddly.app.screen.get_style_at
            return get_style_at(x, y).color, get_style_at(x + 2, y + 1).bgcolor

        frame, cursor = get_colours()
        await oddly.press("l")
        assert get_colours()[0] != frame and get_colours()[1] != cursor
        await oddly.press("h")
        assert get_colours() == (frame, cursor)
