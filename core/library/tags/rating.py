"""A file's rating, from the several scales that players write."""

from bisect import bisect_right
from collections.abc import Callable
from functools import partial

from oddly.core.library.stars import MAX_STARS, convert_to_stars
from oddly.core.library.tags.fields import FileTags
from oddly.core.library.tags.values import parse_number

# Windows Media Player writes 1 to 5 stars as 1, 64, 128, 196 and 255, and most players follow it.
_POPM_THRESHOLDS = (1, 32, 96, 160, 224)
_POPM_HALF_STARS = {13: 0.5, 54: 1.5, 118: 2.5, 186: 3.5, 242: 4.5}  # MusicBee and MediaMonkey.
_LINEAR_POPM_WRITERS = ("traktor@native-instruments.de", "quodlibet@")
_ASF_THRESHOLDS = (1, 13, 38, 63, 87)  # Around the values 1, 25, 50, 75 and 99.


def read_rating(tags: FileTags) -> float | None:
    """Return stars, or None. The fractional tags are preferred, because they have one scale."""
    parsers: dict[str, Callable[[float], float | None]] = {
        "rating_fraction": partial(convert_to_stars, maximum=1),
        "rating_asf": lambda value: bisect_right(_ASF_THRESHOLDS, value) if value <= 100 else None,
        "rating": lambda value: convert_to_stars(value, MAX_STARS if value <= MAX_STARS else 100),
    }
    ratings = (
        tags.parse_first(field, partial(_parse_rating, convert))
        for field, convert in parsers.items()
    )
    return next(filter(None, ratings), None)


def convert_popm_rating(email: str, value: int) -> float:
    """Return the stars for the byte `value` of the ID3 POPM frame of `email`. 0 is unrated."""
    if email.lower().startswith(_LINEAR_POPM_WRITERS):
        return convert_to_stars(value, 255) or 0
    return _POPM_HALF_STARS.get(value, bisect_right(_POPM_THRESHOLDS, value))


def _parse_rating(convert: Callable[[float], float | None], text: str) -> float | None:
    stars = convert(parse_number(text) or 0)
    return float(stars) if stars else None
