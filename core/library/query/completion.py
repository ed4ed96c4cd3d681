"""Completing the word that is being typed after `sound:` or `mood:`."""

import re

from oddly.core.library.sound.vocabulary import list_completions

_OPEN_TERM = re.compile(r'(?:^|\s)-?(sound|mood):(?:"([^"]*)|([^"\s]+))$', re.IGNORECASE)


def complete_query(text: str) -> str | None:
    """Return ``text`` with its last word completed, or None if there is nothing to complete."""
    if not (term := _OPEN_TERM.search(text)):
        return None
    is_quoted = term[2] is not None
    words = (term[2] or term[3] or "").split(" ")
    for prefix in filter(None, (" ".join(words[-2:]), words[-1])):
        for spelling in list_completions(prefix, is_mood=term[1].lower() == "mood"):
            # A space would end an unquoted term.
            return text + (spelling if is_quoted else spelling.replace(" ", "-"))[len(prefix) :]
    return None
