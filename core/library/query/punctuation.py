"""Spellings of a name with and without its punctuation, so that ``sos`` finds "S.O.S."."""

import re

from oddly.core.text import normalise_text

# Listed by code point: `\W` would also match the vowel signs of Indic scripts.
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~¡«·»¿ʼ\u2010-\u205e\u3001-\u3003\u3008-\u3011\u30fb]")
# These carry meaning in a query: `c#` is not `c`, and `(live)` is not `live`.
_SIGNIFICANT_MARK = re.compile(r"[#+$%@=()\[\]{}<>]")


def list_spellings(text: str) -> list[str]:
    """Return ``text`` normalised, then with its punctuation deleted, then with it as spaces.

    "Jay-Z" gives ["jay-z", "jayz", "jay z"]. Repeated and empty variants are omitted.
    """
    literal = normalise_text(text)
    # Normalisation turns an acute accent that was typed for an apostrophe into a space.
    marked = normalise_text(text.replace("´", "'")) if "´" in text else literal
    spellings = [literal]
    if len(fragments := _PUNCTUATION.split(marked)) > 1:
        joined = " ".join("".join(fragments).split())
        if "'" in marked:  # An apostrophe never separates words.
            fragments = _PUNCTUATION.split(marked.replace("'", ""))
        spaced = " ".join(" ".join(fragments).split())
        if joined:
            spellings += [joined] if joined == spaced else [joined, spaced]
    return spellings


def list_query_spellings(text: str) -> list[str]:
    """Like ``list_spellings``, but only the literal one if the punctuation is significant."""
    return [normalise_text(text)] if _SIGNIFICANT_MARK.search(text) else list_spellings(text)
