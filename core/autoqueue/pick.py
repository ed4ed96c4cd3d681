"""The result of selecting a track."""

from typing import NamedTuple

from oddly.core.library.track import Track


class Pick(NamedTuple):
    """`reason` tells the listener why `track` was selected."""

    track: Track
    reason: str = ""


def shorten_reason(reason: str, max_length: int) -> str:
    """Omit the clause after the comma, and then the words after "also", until `reason` fits.

    The last word is kept, so the result may still exceed `max_length`.
    """
    if len(reason) <= max_length:
        return reason
    words = reason.partition(", ")[0].split(" ")
    while words[0] == "also" and len(words) > 2 and len(" ".join(words)) > max_length:
        del words[1]
    return " ".join(words)
