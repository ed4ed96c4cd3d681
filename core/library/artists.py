"""The artists that an artist tag names, and their sort order."""

import re
from collections.abc import Iterable, Mapping

from oddly.core.library.tag_values import split_values
from oddly.core.library.track import Track
from oddly.core.text import make_name_sort_key, normalise_text

VARIOUS_ARTISTS = "Various Artists"

# A slash without spaces separates only longer names, which leaves "AC/DC" intact.
_GUESTS = r"\s*;\s*|\s+/\s+|(?<=\w{3})/(?=\w{3})|[\s(\[]+(?:feat\.|ft\.|featuring|(?-i:feat|ft))\s+"
_GUEST_SEPARATOR = re.compile(_GUESTS, re.IGNORECASE)
# These also occur inside band names, so the parts are used for comparison but never displayed.
_ANY_SEPARATOR = re.compile(rf"{_GUESTS}|\s*,\s+|\s+(?:&|vs\.?)\s+", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"(?:\[?unknown(?: artist)?\]?|various(?: artists)?|va|jr\.?|(?:his|her) .*|)"
)


def get_lead_artist(artist: str) -> str:
    """Return "A" for "A feat. B" and for "A; B"."""
    return _GUEST_SEPARATOR.split(artist, maxsplit=1)[0] or artist


def parse_credits(artist: str) -> str:
    """Return the value of `Track.credits` for the tag `artist`."""
    parts = _ANY_SEPARATOR.split(artist)
    names = (normalise_text(part).strip(" ()[]").removeprefix("the ") for part in parts)
    return ";".join(dict.fromkeys(name for name in names if not _PLACEHOLDER.fullmatch(name)))


def collect_sort_names(tracks: Iterable[Track]) -> dict[str, str]:
    """Map normalised artist and composer names to the sort names that any of `tracks` gives them.

    An artist is thereby filed in one position even if only some albums have the sort tag.
    """
    pairs = set()
    for track in tracks:
        if track.album_artist_sort:
            album_artist = track.album_artist or track.artist or track.effective_album_artist
            pairs.add((0, album_artist, track.album_artist_sort))
        if track.artist_sort:
            pairs.add((1, track.artist, track.artist_sort))
        if track.composer_sort:
            pairs.add((2, track.composer, track.composer_sort))
    sort_names: dict[str, str] = {}
    for _, tag, sort_tag in sorted(pairs):
        names, sort_values = split_values(tag), split_values(sort_tag)
        matched = zip(names, sort_values, strict=True) if len(names) == len(sort_values) else ()
        for name, sort_name in *matched, (get_lead_artist(tag), get_lead_artist(sort_tag)):
            sort_names.setdefault(normalise_text(name), sort_name)
    sort_names.pop("", None)
    return sort_names


def make_artist_sort_key(name: str, sort_names: Mapping[str, str]) -> str:
    """Return the sort key of one `name`. `sort_names` comes from `collect_sort_names`."""
    return make_name_sort_key(sort_names.get(normalise_text(name), name))
