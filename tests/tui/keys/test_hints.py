"""Every text that names a key follows the keymap."""

import ast
import re
from pathlib import Path

import pytest
from textual.dom import DOMNode

from oddly.core.settings import get_settings_path
from oddly.tui.keys.actions import ACTIONS
from tests.driving import run_app
from tests.libraries import add_answers

PROJECT = Path(__file__).parents[3]
HINTED_ACTION_IDS = [
    *("folders.add", "folders.problems", "player.something", "list.activate", "view.library"),
    *("app.help", "app.ask", "playlists.new", "playlists.import", "playlists.undo"),
    *("track.to_playlist", "taste.undo", "list.find"),
]


@pytest.fixture(params=["rebound", "unbound"])
def expected_keys(request, home):
    """Rebinds every hinted action, or gives its keys to another. Returns what hints must say."""
    if request.param == "rebound":
        keys = expected = {name: f"f{number}" for number, name in enumerate(HINTED_ACTION_IDS, 2)}
    else:
        actions = [ACTIONS[name] for name in HINTED_ACTION_IDS]
        keys = {"player.stop": ",".join(key for action in actions for key in action.default_keys)}
        expected = {action.id: f"ctrl+p › “{action.description}”" for action in actions}
    home.config.mkdir(exist_ok=True)
    lines = [f'"{action_id}" = "{key}"' for action_id, key in keys.items()]
    get_settings_path(home).write_text("\n".join(["ask_every = 1", "[keys]", *lines]))
    return expected


async def run_from_palette(oddly, action_id):
    await oddly.press("ctrl+p", *ACTIONS[action_id].description)
    await oddly.wait_until(lambda: len(oddly.app.screen.query_one("Table").rows) == 1)
    await oddly.press("enter")
    await oddly.pilot.pause()


async def wait_for_hint(oddly, expected_keys, template):
    """Wait for `template`, in which {action.id} stands for a key, however its lines wrap."""

    def is_shown():
        panes = [pane for pane in oddly.app.screen.query("Pane") if pane.is_on_screen]
        toasts = [toast.render().plain for toast in oddly.app.screen.query("Toast")]
        texts = [oddly.text, *toasts, *(pane.empty_text for pane in panes)]
        return any(expected in text for text in texts)

    expected = re.sub(r"\{(.*?)\}", lambda match: expected_keys[match[1]], template)
    await oddly.wait_until(is_shown)


async def test_the_hints_of_an_empty_library(home, expected_keys):
    async with run_app(home, size=(160, 30)) as oddly:
        for keys, template in [
            (["escape"], "No music yet. Press {folders.add} to add"),
            ([], "Press {list.activate} to play a track, or {player.something} to"),
            (["slash", "x"], "Press {app.help} for the query language"),
            (["escape", "2"], "Press {player.something} to just play something, or {view.library}"),
            (["3"], "Press {playlists.new} for a new one, {playlists.import} to import one, or "),
            ([], "or {track.to_playlist} on any track"),
            (["4"], "analysed. Press {folders.add} to add"),
            (["5"], "No answers yet. Press {app.ask} for"),
            (["6"], "Nothing is playing. Press {player.something} to"),
        ]:
            await oddly.press(*keys)
            await wait_for_hint(oddly, expected_keys, template)
        oddly.app.main_screen.notify_scan_errors(2)
        await wait_for_hint(oddly, expected_keys, "Press {folders.problems} to see why")
        assert "none:" not in oddly.text


async def test_the_hints_of_playlists_and_tastes(scanned, home, expected_keys):
    scanned.playlists.create_playlist("Empty")
    scanned.playlists.create_playlist("Full", scanned.library.search_tracks("beat"))
    add_answers(scanned, 1)
    async with run_app(home, scanned.library.snapshot.tracks, size=(160, 30)) as oddly:
        for keys, template in [
            ([], "Which is odd? Press {app.ask} to"),
            (["3"], "This playlist is empty. Press {track.to_playlist} on"),
            (["d"], "Deleted Empty. Press {playlists.undo} to undo"),
            (["semicolon"], "Press {list.find} first"),
            (["S"], "by sound. Press {playlists.undo} to undo"),
            (["5"], "{list.activate} to hear or change"),
        ]:
            await oddly.press(*keys)
            await wait_for_hint(oddly, expected_keys, template)
        await oddly.wait_until(lambda: oddly.view.answers.rows)
        await oddly.press("d")
        await wait_for_hint(oddly, expected_keys, "1 answer. Press {taste.undo} to undo")
        await run_from_palette(oddly, "view.library")
        assert oddly.view is oddly.app.main_screen.library


async def test_tabs_bars_and_dialogs_show_the_effective_keys(scanned, home):
    get_settings_path(home).write_text(
        '[keys]\nview.queue = "f2"\napp.search = "f3"\nplayer.stop = "3,a,enter"\n'
        'question.hear_a = "x"\nquestion.skip = "0"\nquestion.odd_b = "b"'
    )
    async with run_app(home, size=(160, 30)) as oddly:
        await oddly.wait_for_text("f2 Queue  Playlists  4 Map")
        assert " f3 Search " in oddly.text and " a Queue " not in oddly.text
        await oddly.press("Z", "enter")
        await oddly.wait_for_text("sleep 1")
        await oddly.press("o")
        await oddly.wait_for_text("x hear   1 odd")
        assert "0 skip" in oddly.text and "b odd" in oddly.text
        assert not re.search("can't tell|b hear|none:", oddly.text)


def test_no_string_literal_names_a_key():
    """After "Press", a literal must end, which leaves the key to `describe_key`."""
    literals = [
        (path.name, node.value)
        for path in (PROJECT / "tui").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    assert any(text.endswith("Press ") for _, text in literals)
    assert [item for item in literals if re.search(r"\bPress \w", item[1])] == []


def test_every_action_is_bound_by_exactly_one_widget():
    def list_subclasses(node_class):
        return {node_class}.union(*map(list_subclasses, node_class.__subclasses__()))

    action_ids = [
        binding.id
        for node_class in list_subclasses(DOMNode)
        if node_class.__module__.startswith("oddly.")
        for binding in vars(node_class).get("BINDINGS", ())
    ]
    assert sorted(filter(None, action_ids)) == sorted(ACTIONS)
