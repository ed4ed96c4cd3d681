"""Parses the numbers, ranges and positions in a command's arguments."""

import re

from oddly.core.adapters.mpd.errors import AckCode, AckError
from oddly.core.services.positional_queue import QueueView

MAX_INTEGER = 2**31 - 1

_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
_SECONDS = re.compile(r"[+-]?(?:[0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+)")


def parse_integer(text: str, minimum: int = 0, maximum: int = MAX_INTEGER) -> int:
    if not _INTEGER.fullmatch(text):
        raise AckError(f"Integer expected: {text}")
    if not minimum <= (value := int(text)) <= maximum:
        raise AckError(f"Number from {minimum} to {maximum} expected: {text}")
    return value


def parse_boolean(text: str) -> bool:
    return bool(parse_integer(text, 0, 1))


def parse_seconds(text: str, *, is_signed: bool = False) -> float:
    if not _SECONDS.fullmatch(text) or (float(text) < 0 and not is_signed):
        raise AckError(f"Time in seconds expected: {text}")
    return float(text)


def parse_range(text: str) -> slice[int, int, None]:
    """Parse "START:END", "START:", one index, or "-1" for everything."""
    if text == "-1":
        return slice(0, MAX_INTEGER)
    start_text, separator, stop_text = text.partition(":")
    start = parse_integer(start_text)
    if not separator:
        return slice(start, start + 1)
    return slice(start, parse_integer(stop_text, start) if stop_text else MAX_INTEGER)


def parse_index_range(text: str, length: int) -> range:
    """Like `parse_range`, with the end clamped to `length`, which the start must not exceed."""
    bounds = parse_range(text)
    if bounds.start > length:
        raise AckError(f"Bad song index: {text}")
    return range(length)[bounds]


def parse_index(text: str, length: int) -> int:
    if (index := parse_integer(text)) >= length:
        raise AckError(f"Bad song index: {text}")
    return index


def parse_entry_index(text: str, view: QueueView) -> int:
    """Return the index of the queue entry whose id is `text`."""
    if (index := view.queue.find_index(parse_integer(text))) is None:
        raise AckError(f"No such song: {text}", AckCode.NOT_FOUND)
    return view.get_index(index)


def parse_position(text: str, length: int, current_index: int | None) -> int:
    """Return an index from 0 to `length`. "+0" is right after `current_index`, and "-0" before."""
    if not text.startswith(("+", "-")):
        return parse_integer(text, 0, length)
    if current_index is None:
        raise AckError("No current song", AckCode.PLAYER_STATE)
    if text[0] == "+":
        return current_index + 1 + parse_integer(text[1:], 0, length - current_index - 1)
    return current_index - parse_integer(text[1:], 0, current_index)


def pop_option(arguments: list[str], name: str) -> str | None:
    """If `arguments` end with `name` and a value, remove both and return the value."""
    if len(arguments) < 2 or arguments[-2] != name:
        return None
    value = arguments.pop()
    arguments.pop()
    return value
