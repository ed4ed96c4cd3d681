"""Column charts as lines of text, for `oddly stats` and the Stats view."""

import calendar
import math
from collections.abc import Mapping, Sequence

BLOCKS = " ▁▂▃▄▅▆▇█"
STEPS_PER_LINE = len(BLOCKS) - 1
MAX_COLUMN_CELLS = 4
HOUR_LABEL_INTERVAL = 3
MAX_NAMED_MONTHS = 13


def label_hours(seconds_by_hour: Sequence[int]) -> list[tuple[str, int]]:
    return [
        ("" if hour % HOUR_LABEL_INTERVAL else str(hour), seconds)
        for hour, seconds in enumerate(seconds_by_hour)
    ]


def label_months(seconds_by_month: Mapping[str, int]) -> list[tuple[str, int]]:
    """Label January with its year, and other months by name unless those would displace it."""
    names = calendar.month_abbr if len(seconds_by_month) <= MAX_NAMED_MONTHS else [""] * 13
    return [
        (month[:4] if month.endswith("-01") else names[int(month[-2:])], seconds)
        for month, seconds in seconds_by_month.items()
    ]


def render_chart(columns: Sequence[tuple[str, int]], width: int, height: int) -> list[str]:
    """Return `height` lines, the last with the labels that fit. Keeps the last `width` columns."""
    columns = columns[-max(1, width) :]
    cell_count = max(1, min(MAX_COLUMN_CELLS, width // max(1, len(columns))))
    bar_width = max(1, cell_count - 1)
    maximum = max((value for _, value in columns), default=0) or 1
    levels = [math.ceil(value * STEPS_PER_LINE * (height - 1) / maximum) for _, value in columns]
    lines = [
        "".join(
            (BLOCKS[min(max(level - floor, 0), STEPS_PER_LINE)] * bar_width).ljust(cell_count)
            for level in levels
        )
        for floor in reversed(range(0, STEPS_PER_LINE * (height - 1), STEPS_PER_LINE))
    ]
    axis = ""
    for index, (label, _) in enumerate(columns):
        offset = index * cell_count
        if label and (not axis or len(axis) < offset) and offset + len(label) <= width:
            axis = axis.ljust(offset) + label
    return [line.rstrip() for line in (*lines, axis)]
