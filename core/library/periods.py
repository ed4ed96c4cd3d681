"""The time ranges that listening statistics cover."""

import math
import re
from datetime import datetime
from typing import NamedTuple

from oddly.core.errors import OddlyError

SECONDS_PER_DAY = 86_400
DAY_COUNTS = {"week": 7, "month": 30, "year": 365}
ALL_TIME = "all"


class Period(NamedTuple):
    """The Unix times from `start` up to, but excluding, `end`."""

    label: str
    start: float = -math.inf
    end: float = math.inf


def parse_period(text: str, now: float) -> Period:
    """Parse "all", a key of DAY_COUNTS, "90d", or a local calendar year or month ("2024-05")."""
    name = text.strip().lower()
    if name == ALL_TIME:
        return Period("All time")
    if name in DAY_COUNTS or re.fullmatch(r"[1-9]\d{0,4}d", name):
        day_count = DAY_COUNTS.get(name) or int(name[:-1])
        label = f"Last {day_count} days" if day_count > 1 else "Last 24 hours"
        return Period(label, now - day_count * SECONDS_PER_DAY)
    if match := re.fullmatch(r"(19[7-9]\d|2\d{3})(?:-(0[1-9]|1[0-2]))?", name):
        start_index = 12 * int(match[1]) + int(match[2] or 1) - 1
        end_index = start_index + (1 if match[2] else 12)
        return Period(name, _get_month_start(start_index), _get_month_start(end_index))
    raise OddlyError(f"'{text}' is not a period: use week, month, year, all, 90d, 2024 or 2024-05")


def _get_month_start(month_index: int) -> float:
    year, month_offset = divmod(month_index, 12)
    return datetime(year, month_offset + 1, 1).timestamp()
