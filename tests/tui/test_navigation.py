"""Jumping within a list, selecting columns, the restored position, and the help dialog."""

import pytest

from oddly.core.library.track import Track
from oddly.core.services.container import Services
from oddly.core.settings import get_settings_path
from oddly.tui.keys.actions import ACTIONS, VIEW_NAMES
from oddly.tui.widgets.row_finder import RowFinder
from oddly.tui.widgets.searchable_table import MAX_SYNCHRONOUS_ROWS
from tests.driving import run_app


def get_column_titles(table):
    return [column.title for column in table.columns]


async def test_a_small_terminal_shows_18_artists(scanned, home):
    async with run_app(home, size=(80, 24)) as oddly:
        assert oddly.view.browser.groups.size.height == 18


async def test_typing_jumps_within_the_list_without_triggering_actions(scanned, home):
    async with run_app(home) as oddly:
        await oddly.press("apostrophe", "v", "enter", "l", "l")
        assert oddly.view.browser.groups.current_row.name == "Various Artists"
        tracks = oddly.view.browser.tracks
        await oddly.press("apostrophe", *"DRÖ")
        assert tracks.current_row.title == "drone 1"
        await oddly.press("q")
        await oddly.wait_for_text("no match")
        await oddly.press("backspace", "enter")
        assert (oddly.playback.current_track, oddly.status.repeat) == (None, "off")
        await oddly.press("semicolon")
        assert tracks.current_row.title == "drone 2"
        await oddly.press("quotation_mark", "quotation_mark")
        assert tracks.current_row.title == "drone 6"
        await oddly.press("ctrl+f", "b", "escape")
        assert tracks.current_row.title == "drone 6"


async def test_a_long_list_is_indexed_in_the_background(scanned, home):
    tracks = [Track(str(n), "/", "a", f"Ünique {n}") for n in range(MAX_SYNCHRONOUS_ROWS + 1)]
    async with run_app(home) as oddly:
        await oddly.press("slash", "enter")
        table = oddly.app.focused
        table.set_tracks("Long", tracks)
        await oddly.press("apostrophe", *"unique 2999", "enter")
        await oddly.wait_until(lambda: table.cursor == 2999)


async def test_selected_columns_hold_until_the_setting_changes(scanned, home):
    get_settings_path(home).write_text('columns = ["title", "year", "album"]')
    scanned.playlists.create_playlist("Mine", scanned.library.search_tracks("beat sort:-track"))
    async with run_app(home) as oddly:
        assert get_column_titles(oddly.view.browser.tracks) == ["Title", "Year", "Album"]
        await oddly.press("3", "l", "vertical_line", "J", "j", "space", "j", "space", "enter")
        assert get_column_titles(oddly.view.tracks) == ["#", "Year", "Title", "Artist"]
        assert "1  2006    beat 6" in oddly.text
    async with run_app(home) as oddly:
        await oddly.press("1")
        assert get_column_titles(oddly.view.browser.tracks) == ["Year", "Title", "Artist"]
    get_settings_path(home).write_text('columns = ["added", "path"]')
    async with run_app(home) as oddly:
        assert get_column_titles(oddly.view.browser.tracks) == ["Date added", "Path"]
        await oddly.press("l", "l", "vertical_line", "r")
        assert get_column_titles(oddly.view.browser.tracks)[:2] == ["#", "Title"]


async def test_the_last_view_and_cursors_are_restored(scanned, home):
    for name in "AB":
        scanned.playlists.create_playlist(name)
    async with run_app(home) as oddly:
        await oddly.press("B", "j", "j", "l", "l", "j", "j", "3", "j")
    async with run_app(home) as oddly:
        await oddly.wait_until(lambda: oddly.view.names.current_row.name == "B")
        await oddly.press("1")
        assert oddly.view.browser.browse_mode == "genres"
        assert oddly.app.focused.current_row.title == "bells 3"


@pytest.mark.parametrize("view", VIEW_NAMES)
async def test_help_leads_with_one_screen_of_the_views_keys(scanned, home, view):
    labels = "Browse by", "Clear", "Rename", "Zoom in", "Listening test", "Details", "the period"
    expected = dict(zip(VIEW_NAMES, labels, strict=True))[view]
    async with run_app(home, size=(80, 24)) as oddly:
        await oddly.press(ACTIONS[f"view.{view}"].default_keys[0], "question_mark")
        await oddly.wait_for_text("q Quit")
        assert expected in oddly.text


async def test_help_is_searchable(scanned, home):
    async with run_app(home, size=(80, 24)) as oddly:
        await oddly.press("question_mark", *"sleep")
        await oddly.wait_until(lambda: "Sleep timer" in oddly.text and "Quit" not in oddly.text)
        await oddly.press("ctrl+u", *"range")
        await oddly.wait_for_text("year:1995..2001")
        await oddly.press("ctrl+u", "question_mark")
        assert oddly.app.screen is oddly.app.main_screen


async def test_panes_keep_the_focus_at_the_edges_and_across_a_search(scanned, home):
    async with run_app(home) as oddly:
        browser = oddly.view.browser
        await oddly.press("h")
        assert oddly.app.focused is browser.groups
        await oddly.press("l", "l", "l", "slash")
        await oddly.wait_for_text("f1 Help")
        assert "/ Search" not in oddly.text and "? Help" not in oddly.text
        await oddly.press("escape")
        assert oddly.app.focused is browser.tracks


async def test_automatic_columns_omit_the_selected_album(scanned, home):
    async with run_app(home, size=(160, 30)) as oddly:
        tracks = oddly.view.browser.tracks
        assert "Album" in get_column_titles(tracks)
        await oddly.press("l", "j")
        assert "Album" not in get_column_titles(tracks)
        await oddly.press("vertical_line", "enter")
        assert "Album" in get_column_titles(tracks)


async def test_a_narrow_tab_bar_keeps_its_names_during_a_scan(scanned, home):
    async with run_app(home, size=(80, 24)) as oddly:
        tab_bar = oddly.app.screen.query_one("TabBar")
        for status, expected in [
            ("Analysing 75/88, 4 s left", "Analysing 75/88"),
            ("Recognising styles 12,000/50,000, 9 min left", "12,000/50,000"),
        ]:
            tab_bar.set_status(status)
            line = tab_bar.render().plain
            assert len(line) == 80 and "Playlists" in line and expected in line


async def test_a_folder_without_music_is_not_mistaken_for_no_folder(home, tmp_path):
    (tmp_path / "empty").mkdir()
    Services(home).library.add_roots([tmp_path / "empty"])
    async with run_app(home) as oddly:
        assert "No music yet" not in oddly.text
        await oddly.wait_for_text("No music found in your folders")


@pytest.mark.parametrize(
    ("query", "origin", "expected"),
    [
        ("who", 0, 2),
        ("who", 3, 2),
        ("gue", 2, 0),
        ("ÉS", 0, 0),
        ("b", 0, 1),
        ("", 3, 3),
        ("x", 0, None),
    ],
)
def test_a_jump_prefers_the_start_of_a_row_and_then_of_a_word(query, origin, expected):
    finder = RowFinder(["Guess Who", "Abba Band", "The Who", "Zed"])
    assert finder.find_best_match(query, origin) == expected
