"""Ratings as values: 0.5 to 5 stars, in halves. `oddly ctl` imports this module."""

import math
import re

from oddly.core.errors import OddlyError

MAX_STARS = 5
STAR_STEP = 0.5
ALL_RATINGS = tuple(step * STAR_STEP for step in range(1, 2 * MAX_STARS + 1))


def validate_stars(stars: float) -> None:
    """0 is valid, and clears a rating."""
    if stars and stars not in ALL_RATINGS:
        raise _make_range_error(f"{stars:g}")


def parse_stars(text: str) -> float:
    """Parse "4", "3.5" or "3,5". Raises OddlyError."""
    if not re.fullmatch(r"\d{1,9}|\d{0,9}[.,]\d{1,9}", text):
        raise _make_range_error(text)
    validate_stars(stars := float(text.replace(",", ".")))
    return stars


def convert_to_stars(value: float | None, maximum: float) -> float | None:
    """Round `value`, on a linear scale up to `maximum`, to half stars. None unless 0 < value."""
    if value is None or not 0 < value <= maximum:
        return None
    return max(1, math.floor(value / maximum * len(ALL_RATINGS) + 0.5)) * STAR_STEP


def format_stars(stars: float) -> str:
    return "★" * int(stars) + "½" * bool(stars % 1)


def _make_range_error(text: str) -> OddlyError:
    return OddlyError(f"a rating is 0.5 to {MAX_STARS} in halves, or 0 to clear it, not '{text}'")
