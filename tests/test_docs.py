import re
import tomllib
from dataclasses import asdict
from pathlib import Path

from oddly.core.services.container import Services
from oddly.core.settings import Settings, get_settings_path
from oddly.tui.cli import COMMANDS
from oddly.tui.keys.actions import ACTIONS
from oddly.tui.keys.keymap import Keymap
from oddly.tui.keys.names import normalise_key

PROJECT = Path(__file__).parents[1]
DOCS = PROJECT / "docs"


def test_the_list_of_keys_matches_the_action_table():
    documented, group_title = {}, ""
    for line in (DOCS / "keys.md").read_text().splitlines():
        if line.startswith("## "):
            group_title = line.removeprefix("## ")
        elif row := re.fullmatch(r"\| `(.+)` \| (.+) \| `([\w.]+)` \|", line):
            keys = [normalise_key(key.replace(",", "comma"))[0] for key in row[1].split("` `")]
            documented[row[3]] = (tuple(keys), row[2], group_title)
    assert documented == {
        action.id: (action.default_keys, action.description, action.group.title)
        for action in ACTIONS.values()
    }


def test_the_documented_cmus_keys_are_valid_and_unshadowed(home):
    example = re.search(r"```toml\n(.*?)```", (DOCS / "keys.md").read_text(), re.DOTALL)
    get_settings_path(home).parent.mkdir(parents=True, exist_ok=True)
    get_settings_path(home).write_text(example[1])
    keys = Services(home).settings.keys
    keymap = Keymap(keys, home)
    assert keys and all(keymap.get_unshadowed_keys(name) == keymap.get_keys(name) for name in keys)


def test_the_documented_settings_are_the_defaults():
    example = re.search(r"```toml\n(.*?)```", (DOCS / "settings.md").read_text(), re.DOTALL)
    assert tomllib.loads(example[1]) == asdict(Settings())


def test_every_command_is_documented():
    text = (DOCS / "commands.md").read_text()
    assert [name for name in COMMANDS if f"`oddly {name}" not in text] == []


def test_every_relative_link_has_a_target():
    for page in PROJECT / "README.md", *DOCS.glob("*.md"):
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
