"""Converts key names between the user's spelling and Textual's."""

from textual.binding import Binding
from textual.keys import REPLACED_KEYS, Keys, key_to_character

PALETTE_KEY = "ctrl+p"

_MODIFIERS = {"ctrl", "shift", "alt", "meta", "super"}
_RESERVED_KEY_REASONS = {
    "ctrl+c": "always quits",
    "ctrl+q": "always quits",
    PALETTE_KEY: "always opens the command palette",
    "ctrl+h": "reaches Oddly as 'backspace'",
    "ctrl+left_square_bracket": "reaches Oddly as 'escape'",
    "ctrl+i": "reaches Oddly as 'tab'",
    "ctrl+m": "reaches Oddly as 'enter'",
    "return": "reaches Oddly as 'enter'",
    "ctrl+slash": "reaches Oddly as 'ctrl+underscore'",
}
# Terminals differ in which of these they send.
_CTRL_SPACE_NAMES = ["ctrl+@", "ctrl+space", "ctrl+at"]


def normalise_key(key: str) -> list[str]:
    """Return the names under which Textual delivers `key`; raise ValueError if it is unusable.

    Textual spells punctuation out, sorts modifiers, and reports shift and a letter as a capital.
    """
    if not key:
        raise ValueError("commas separate keys, so write 'comma' for that key")
    *prefixes, base = [key] if len(key) == 1 else key.split("+")
    is_known = base in Keys or len(base) == 1 or get_typed_character(base)
    if not (is_known and _MODIFIERS.issuperset(prefixes)):
        raise ValueError(f"'{key}' is not a key")
    modifiers = sorted(set(prefixes))
    if len(base) == 1 and modifiers == ["shift"]:
        if not base.isalpha():
            raise ValueError(f"for '{key}', write the character that it types")
        modifiers, base = [], base.upper()
    elif "ctrl" in modifiers:
        base = base.lower()
    elif modifiers and len(base) == 1 and base.isupper():
        modifiers, base = sorted({*modifiers, "shift"}), base.lower()
    name = "+".join([*modifiers, next(iter(Binding.make_bindings([Binding(base, "")]))).key])
    if name in _RESERVED_KEY_REASONS:
        raise ValueError(f"'{key}' {_RESERVED_KEY_REASONS[name]}")
    return _CTRL_SPACE_NAMES if name in _CTRL_SPACE_NAMES else [name]


def get_typed_character(key: str) -> str:
    """Return the printable character that `key` types into a text input, or ""."""
    character = key_to_character(REPLACED_KEYS.get(key, key)) or ""
    return character if character.isprintable() else ""


def format_key_name(key: str) -> str:
    """Format `key` for a sentence: "?" for "question_mark", but "space" and "enter" by name."""
    return get_typed_character(key).strip() or key
