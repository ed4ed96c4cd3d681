"""Text sanitisation, normalisation, sort keys and number formatting."""

import re
import unicodedata

# Control codes, line breaks, and bidirectional overrides.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff]+")
_SURROGATES = re.compile("[\ud800-\udfff]")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Letters that Unicode does not decompose into a base and an accent, and typographic punctuation.
_TO_ASCII = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe"}
_TO_ASCII |= {"ı": "i", "’": "'", "‘": "'", "‐": "-", "–": "-", "—": "-"}
_NUMBER = re.compile(r"\d+")


def sanitise_text(text: str) -> str:
    """Return `text` as one NFC line, without control codes that a terminal would interpret."""
    if not text.isprintable():
        text = _SURROGATES.sub("\ufffd", _UNPRINTABLE.sub(" ", text))
    return unicodedata.normalize("NFC", text).strip()


def normalise_text(text: str) -> str:
    """Return `text` case-folded and without accents, for comparison."""
    if text.isascii():
        return text.lower()
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    if not text.isascii():
        for character, replacement in _TO_ASCII.items():
            text = text.replace(character, replacement)
    return text


def make_natural_sort_key(text: str) -> str:
    """Return a key that sorts "No. 2" before "No. 10"."""
    return _NUMBER.sub(lambda number: number[0].zfill(8), normalise_text(text))


def make_name_sort_key(name: str) -> str:
    """Return a key that sorts "The Who" under W, and the empty name last."""
    return make_natural_sort_key(name).removeprefix("the ") or "\U0010ffff"


def format_duration(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
