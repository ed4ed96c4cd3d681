"""The effective keys of every action: the defaults, overridden by `[keys]` in the settings."""

from collections.abc import Mapping

from oddly.core.settings import SettingsError, format_suggestion
from oddly.core.store.paths import AppPaths
from oddly.tui.keys.actions import ACTIONS, Action
from oddly.tui.keys.names import PALETTE_KEY, format_key_name, get_typed_character, normalise_key

# Textual offers only bound actions to the palette, and one binding per key name. An action with
# no usable key is therefore bound to this prefix and its id, a name that no terminal sends.
PLACEHOLDER_PREFIX = "none:"


class Keymap:
    """Raises SettingsError if `configured_keys` holds an unknown action or an unusable key.

    A configured key is removed from the defaults of each action whose contexts it covers. Where
    the contexts only overlap, both actions keep the key, and hints omit it for the shadowed one.
    """

    def __init__(self, configured_keys: Mapping[str, str], paths: AppPaths) -> None:
        self._overrides = _parse_overrides(configured_keys, paths)
        self._keys = {action.id: self._resolve_keys(action) for action in ACTIONS.values()}

    def get_keys(self, action_id: str) -> list[str]:
        return self._keys[action_id]

    def get_unshadowed_keys(self, action_id: str) -> list[str]:
        """Return the keys that trigger `action_id` in every context where it is available."""
        action = ACTIONS[action_id]
        # The defaults do not shadow one another, except where both do the same.
        other_ids = ACTIONS if action_id in self._overrides else self._overrides
        shadowed_keys = {
            key
            for other in map(ACTIONS.__getitem__, other_ids)
            if other.group.contexts & action.group.contexts
            and self._get_precedence(other) > self._get_precedence(action)
            for key in self._keys[other.id]
        }
        return [key for key in self._keys[action_id] if key not in shadowed_keys]

    def describe_key(self, action_id: str, *, is_typing: bool = False) -> str:
        """Say what to press for `action_id`: a key, or else the action's entry in the palette.

        With `is_typing`, a text input has the focus, so keys that type a character are skipped.
        """
        for key in self.get_unshadowed_keys(action_id):
            if not (is_typing and get_typed_character(key)):
                return format_key_name(key)
        return f"{PALETTE_KEY} › “{ACTIONS[action_id].description}”"

    def to_textual(self) -> dict[str, str]:
        """Return the differences from the defaults, in the format of `App.set_keymap`."""
        keymap = {}
        for action in ACTIONS.values():
            keys = self._keys[action.id]
            if not self.get_unshadowed_keys(action.id):
                keys = [*keys, PLACEHOLDER_PREFIX + action.id]
            if action.id in self._overrides or tuple(keys) != action.default_keys:
                keymap[action.id] = ",".join(keys)
        return keymap

    def _resolve_keys(self, action: Action) -> list[str]:
        if action.id in self._overrides:
            return self._overrides[action.id]
        reassigned_keys = {
            key
            for other_id, keys in self._overrides.items()
            if ACTIONS[other_id].group.contexts >= action.group.contexts
            for key in keys
        }
        return [key for key in action.default_keys if key not in reassigned_keys]

    def _get_precedence(self, action: Action) -> tuple[int, bool]:
        return action.group.focus_depth, action.id in self._overrides


def _parse_overrides(configured_keys: Mapping[str, str], paths: AppPaths) -> dict[str, list[str]]:
    overrides = {}
    for action_id, keys in configured_keys.items():
        if action_id not in ACTIONS:
            suggestion = format_suggestion(action_id, list(ACTIONS))
            raise SettingsError(paths, f"unknown action '{action_id}' in [keys]{suggestion}")
        try:
            overrides[action_id] = [
                name for key in keys.split(",") for name in normalise_key(key.strip())
            ]
        except ValueError as error:
            raise SettingsError(paths, f"'keys.{action_id}': {error}") from None
    return overrides
