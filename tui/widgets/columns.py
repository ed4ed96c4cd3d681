"""A table's columns, and the division of its width among them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

MARGIN_CELLS = 1
GAP_CELLS = 2


@dataclass(frozen=True)
class Column[Row]:
    """A column of fixed `width` in cells or, if that is 0, a `weight` of the remaining width.

    It is hidden in tables narrower than `min_table_width` cells.
    """

    title: str
    format_cell: Callable[[Row], str]
    width: int = 0
    weight: int = 1
    min_table_width: int = 0
    is_right_aligned: bool = False
    style: str = ""  # A component class, without its "table--" prefix.
    sort_field: str = ""
    is_position: bool = False  # Shows the row's position, from 1, instead of `format_cell`.


@lru_cache(maxsize=64)
def compute_layout[Row](
    columns: tuple[Column[Row], ...], table_width: int
) -> list[tuple[Column[Row], int]]:
    """Return each visible column with its width in cells, excluding gaps and margins."""
    visible = [column for column in columns if table_width >= column.min_table_width]
    fixed_width = sum(column.width + GAP_CELLS for column in visible) - GAP_CELLS
    free_width = max(0, table_width - 2 * MARGIN_CELLS - fixed_width)
    total_weight = sum(column.weight for column in visible if not column.width)
    layout = []
    for column in visible:
        width = column.width
        if not width:
            width = free_width * column.weight // total_weight
            free_width, total_weight = free_width - width, total_weight - column.weight
        layout.append((column, width))
    return layout
