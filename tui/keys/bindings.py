"""Connects the action table and the keymap to Textual: bindings, the palette and key hints."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, cast

from textual.app import App
from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.screen import Screen
from textual.widgets import Input

from oddly.tui.keys.actions import ACTIONS
from oddly.tui.keys.keymap import PLACEHOLDER_PREFIX, Keymap
from oddly.tui.keys.names import get_typed_character

# Cursor movements would crowd the palette, so they are listed only if they have no key.
CURSOR_ACTION_PREFIXES = (
    *("list.down", "list.up", "list.page_", "list.top", "list.bottom", "list.left", "list.right"),
    *("map.down", "map.up", "map.left", "map.right", "map.far_"),
)


class KeymapApp(App[None]):
    """An app whose bindings follow `keymap`."""

    keymap: Keymap

    def on_load(self) -> None:
        self.set_keymap(self.keymap.to_textual())


class Command(NamedTuple):
    """An entry of the palette. `key` is "" if it has none."""

    description: str
    group_title: str
    key: str
    run: Callable[[], object]


def list_commands(screen: Screen[Any]) -> list[Command]:
    """Return the actions that are available in `screen`, given its focus."""
    callbacks = {
        binding.id: partial(screen.app.run_action, binding.action, node)
        for node, binding, is_enabled, _ in screen.active_bindings.values()
        if binding.id and is_enabled
    }
    commands = []
    for action_id, callback in callbacks.items():
        action, key = ACTIONS[action_id], format_short_key(screen, action_id)
        if not (key and action_id.startswith(CURSOR_ACTION_PREFIXES)):
            commands.append(Command(action.description, action.group.title, key, callback))
    return commands


def create_bindings(handlers: Mapping[str, str]) -> list[BindingType]:
    """Create a widget's `BINDINGS`. `handlers` maps action ids to Textual action strings."""
    return [
        Binding(",".join(action.default_keys), handlers[action.id], action.label, id=action.id)
        for action in map(ACTIONS.__getitem__, handlers)
    ]


def get_keymap(node: DOMNode) -> Keymap:
    return cast(KeymapApp, node.app).keymap


def describe_key(node: DOMNode, action_id: str) -> str:
    """Complete "Press …" for `action_id`. All text that names a key must come from here."""
    return get_keymap(node).describe_key(action_id)


def format_short_key(node: DOMNode, action_id: str) -> str:
    """Format the first key of `action_id` compactly ("^s"), or return "" if it has none."""
    keys = get_keymap(node).get_unshadowed_keys(action_id)
    return node.app.get_key_display(Binding(keys[0], "")) if keys else ""


def list_key_hints(screen: Screen[Any]) -> dict[str, tuple[str, str]]:
    """Return the (key, label) of each labelled action that a key triggers now, by action id."""
    hints: dict[str, tuple[str, str]] = {}
    is_typing = isinstance(screen.focused, Input)
    for _, binding, is_enabled, _ in screen.active_bindings.values():
        if not (binding.id and binding.description and is_enabled):
            continue
        is_typed = is_typing and get_typed_character(binding.key)
        if not (is_typed or binding.key.startswith(PLACEHOLDER_PREFIX)):
            hints.setdefault(binding.id, (screen.app.get_key_display(binding), binding.description))
    return hints
