"""Splits a request line into the command's name and its arguments."""

import re

from oddly.core.adapters.mpd.errors import AckCode, AckError

# MPD treats every control character as whitespace.
WHITESPACE = "".join(map(chr, range(0x21)))

_NAME = re.compile(r"([A-Za-z]\w*+)(?:[\0- ]++|\Z)", re.ASCII)
_ARGUMENT = re.compile(r"""(?:([^\0- "']++)|"((?:[^"\\]|\\.)*+)")(?:[\0- ]++|\Z)""", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)


def unescape_text(text: str) -> str:
    """Replace each backslash and the character after it by that character."""
    return _ESCAPE.sub(r"\1", text)


def tokenise_line(line: str) -> list[str]:
    if not (match := _NAME.match(line)):
        raise AckError("Invalid character in the command's name", AckCode.UNKNOWN)
    tokens = [match[1]]
    while (offset := match.end()) < len(line):
        if not (match := _ARGUMENT.match(line, offset)):
            raise AckError(f"Invalid quoting in argument {len(tokens)}", AckCode.UNKNOWN)
        tokens.append(match[1] or unescape_text(match[2]))
    return tokens
