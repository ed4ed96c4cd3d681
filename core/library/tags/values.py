"""Parsers for tag values. Each returns a falsy value or None for text that it cannot parse."""

import re
from collections.abc import Iterable
from itertools import islice

from oddly.core.library.musical_key import format_short_key, parse_key
from oddly.core.text import sanitise_text

MAX_TAG_LENGTH = 500
MAX_BPM = 999

_DATE = re.compile(r"([12]\d{3})(?:([-/.]?)(0[1-9]|1[0-2])(?:\2([0-3]\d))?(?!\d))?")
_SIDE_AND_NUMBER = re.compile(r"\s*([A-Ha-h])?(\d{1,4})")
_NUMBER = re.compile(r"\s*([+-]?)\s*(\d{1,9}(?:[.,]\d*)?|[.,]\d+)\s*(?:dB|LU|BPM)?\s*", re.I)
# A position on the Camelot or Open Key wheel, which may precede another spelling: "8A - Am".
_WHEEL_POSITION = re.compile(r"\d{1,2}[abmd]\b", re.IGNORECASE)
_MAJOR_SUFFIX, _MINOR_SUFFIX = re.compile(r"(?:M|(?i:dur))$"), re.compile(r"(?i:moll)$")


def join_values(values: Iterable[str]) -> str:
    """Join distinct, non-empty `values` with "; " into one line of at most MAX_TAG_LENGTH."""
    # Sanitising shortens text, so more than the limit is kept until it is done.
    lines = (sanitise_text(value[: 4 * MAX_TAG_LENGTH]) for value in islice(values, MAX_TAG_LENGTH))
    return "; ".join(dict.fromkeys(filter(None, lines)))[:MAX_TAG_LENGTH]


def parse_date(text: str) -> int:
    """Return the first date in `text` as YYYYMMDD, with 0 for an unknown month or day."""
    if not (match := _DATE.search(text[:MAX_TAG_LENGTH])):
        return 0
    return int(match[1] + (match[3] or "00") + (match[4] or "00"))


def get_year(date: int) -> int:
    return date // 10_000


def parse_position(text: str) -> tuple[int, int]:
    """Return a record's side, or 0, and the number: "3/12" is (0, 3) and "B1" is (2, 1)."""
    if not (match := _SIDE_AND_NUMBER.match(text)):
        return 0, 0
    return ord(match[1].upper()) - ord("@") if match[1] else 0, int(match[2])


def parse_number(text: str) -> float | None:
    """Parse a decimal with a point or a comma and an optional unit, such as "-7,50 dB"."""
    match = _NUMBER.fullmatch(text[:MAX_TAG_LENGTH].replace("−", "-"))
    return float(match[1] + match[2].replace(",", ".")) if match else None


def parse_bpm(text: str) -> float | None:
    bpm = parse_number(text)
    return bpm if bpm and 0 < bpm <= MAX_BPM else None


def normalise_key(text: str) -> str | None:
    """Return "F#" for "Gb major", "2B" or "7d". In a tag, a final "M" means major."""
    text = text[:MAX_TAG_LENGTH].strip()
    if position := _WHEEL_POSITION.match(text):
        text = position[0]
    else:
        text = _MINOR_SUFFIX.sub("minor", _MAJOR_SUFFIX.sub("major", text))
    return None if (index := parse_key(text)) is None else format_short_key(index)
