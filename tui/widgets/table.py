"""A virtual table: it renders only the visible lines, so its cost is independent of row count."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.message import Message

from oddly.tui.keys.bindings import create_bindings
from oddly.tui.widgets.columns import GAP_CELLS, MARGIN_CELLS, Column, compute_layout
from oddly.tui.widgets.pane import ScrollingPane, fit_text


class Table[Row](ScrollingPane, can_focus=True):
    COMPONENT_CLASSES = {
        *("table--header", "table--cursor", "table--focused-cursor", "table--marked"),
        *("table--muted", "table--accent", "table--playing"),
    }
    BINDINGS = create_bindings(
        {
            "list.down": "move_rows(1)",
            "list.up": "move_rows(-1)",
            "list.page_down": "move_pages(1)",
            "list.page_up": "move_pages(-1)",
            "list.top": "move_to_top",
            "list.bottom": "move_to_bottom",
            "list.left": "focus_pane(-1)",
            "list.right": "focus_pane(1)",
            "list.activate": "activate_row",
            "list.select": "toggle_mark",
            "list.select_range": "mark_range",
            "list.select_all": "toggle_all_marks",
        }
    )

    @dataclass
    class CursorMoved(Message):
        table: Table[Any]

    @dataclass
    class Activated(Message):
        table: Table[Any]

    @dataclass
    class HeaderClicked(Message):
        sort_field: str

    def __init__(
        self, columns: Sequence[Column[Row]], *, has_header: bool = True, id: str | None = None
    ) -> None:
        super().__init__(id=id)
        self.columns = tuple(columns)
        self.rows: Sequence[Row] = ()
        self.cursor = 0
        self.marked_indices: set[int] = set()
        self.sorted_by: tuple[str, bool] = ("", False)  # (sort field, is descending)
        # Returns the component class, without its prefix, that styles a whole row.
        self.get_row_style: Callable[[int, Row], str] = lambda index, row: ""
        self._header_height = int(has_header)
        self._anchor_index = 0

    @property
    def line_count(self) -> int:
        return len(self.rows)

    @property
    def page_size(self) -> int:
        return max(1, self.size.height - self._header_height)

    @property
    def current_row(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    @property
    def adjacent_rows(self) -> Sequence[Row]:
        """The row under the cursor, and those before and after it."""
        return self.rows[max(0, self.cursor - 1) : self.cursor + 2]

    @property
    def selected_indices(self) -> list[int]:
        """The marked rows or, if there are none, the row under the cursor."""
        return sorted(self.marked_indices) or [self.cursor][: len(self.rows)]

    @property
    def selected_rows(self) -> list[Row]:
        return [self.rows[index] for index in self.selected_indices]

    def set_rows(self, rows: Sequence[Row], cursor: int = 0) -> None:
        if self.marked_indices and rows != self.rows:
            self.marked_indices = set()
        if self.has_focus and bool(rows) != bool(self.rows):
            self.refresh_bindings()
        self.rows = rows
        self.refresh()
        self.scroll_to_index(self.top_index)
        self.move_cursor(cursor, is_silent=True)

    def update_rows(self, rows: Sequence[Row], get_key: Callable[[Row], object]) -> None:
        """Replace the rows, keeping the cursor and the marks on rows with the same `get_key`."""
        marked_keys = {get_key(self.rows[index]) for index in self.marked_indices}
        cursor, cursor_offset = self.cursor, self.cursor - self.top_index
        if (current := self.current_row) is not None:
            key = get_key(current)
            if cursor >= len(rows) or get_key(rows[cursor]) != key:
                matches = (index for index, row in enumerate(rows) if get_key(row) == key)
                cursor = next(matches, cursor)
        self.set_rows(rows, cursor)
        self.scroll_to_index(self.cursor - cursor_offset)
        if marked_keys and not self.marked_indices:
            self.marked_indices = {
                index for index, row in enumerate(rows) if get_key(row) in marked_keys
            }

    def move_cursor(self, index: int, *, is_silent: bool = False) -> None:
        """Move the cursor to `index`, clamped to the rows. `is_silent` suppresses CursorMoved."""
        index = max(0, min(index, len(self.rows) - 1))
        previous, self.cursor = self.cursor, index
        if not 0 <= index - self.top_index < self.page_size:
            if abs(index - previous) > self.page_size:
                self.scroll_to_index(index - self.page_size // 2)
            elif index < self.top_index:
                self.scroll_to_index(index)
            else:
                self.scroll_to_index(index - self.page_size + 1)
        if index != previous:
            for changed in previous, index:
                y = changed - self.top_index + self._header_height
                self.refresh(Region(0, y, self.size.width, 1))
            if not is_silent:
                self.post_message(self.CursorMoved(self))

    def move_to_row(self, predicate: Callable[[Row], bool], *, is_silent: bool = False) -> None:
        """Move the cursor to the first row that satisfies `predicate`, if there is one."""
        matches = (index for index, row in enumerate(self.rows) if predicate(row))
        self.move_cursor(next(matches, self.cursor), is_silent=is_silent)

    def centre_cursor(self) -> None:
        self.scroll_to_index(self.cursor - self.page_size // 2)
        self.refresh()

    def clear_marks(self) -> None:
        if self.marked_indices:
            self.marked_indices = set()
            self.refresh()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("activate_row", "start_find") or bool(self.rows)

    def action_focus_pane(self, offset: int) -> None:
        """Unlike the tab key, stop at the first and the last pane."""
        panes = self.screen.focus_chain
        panes[max(0, min(panes.index(self) + offset, len(panes) - 1))].focus()

    def action_move_rows(self, row_count: int) -> None:
        self.move_cursor(self.cursor + row_count)

    def action_move_pages(self, page_count: int) -> None:
        self.move_cursor(self.cursor + page_count * self.page_size)

    def action_move_to_top(self) -> None:
        self.move_cursor(0)

    def action_move_to_bottom(self) -> None:
        self.move_cursor(len(self.rows))

    def action_activate_row(self) -> None:
        if self.rows:
            self.post_message(self.Activated(self))

    def action_toggle_mark(self) -> None:
        if self.rows:
            self.marked_indices ^= {self.cursor}
            self._anchor_index = self.cursor
            self.refresh()
            self.move_cursor(self.cursor + 1)

    def action_mark_range(self) -> None:
        anchor = self._anchor_index if self.marked_indices else self.cursor
        first, last = sorted((anchor, self.cursor))
        self.marked_indices |= set(range(first, min(last + 1, len(self.rows))))
        self.refresh()

    def action_toggle_all_marks(self) -> None:
        self.marked_indices = set() if self.marked_indices else set(range(len(self.rows)))
        self.refresh()

    def on_resize(self) -> None:
        self.scroll_to_index(self.top_index)
        self.move_cursor(self.cursor)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is None:
            return
        if offset.y < self._header_height:
            left = MARGIN_CELLS
            for column, width in compute_layout(self.columns, self.size.width):
                if left <= offset.x < left + width + GAP_CELLS and column.sort_field:
                    self.post_message(self.HeaderClicked(column.sort_field))
                left += width + GAP_CELLS
        elif (index := offset.y - self._header_height + self.top_index) < len(self.rows):
            self.move_cursor(index)
            if event.ctrl:
                self.marked_indices ^= {index}
                self.refresh()
            elif event.chain == 2:
                self.action_activate_row()

    def render_segments(self, y: int, width: int, height: int) -> list[Segment]:
        index = y - self._header_height + self.top_index
        if not self.rows:
            return self.render_empty_line(y, width, height)
        if index >= len(self.rows):
            return [Segment(" " * width, self.get_layered_style())]
        layout, is_marked = compute_layout(self.columns, width), False
        if y < self._header_height:
            sort_field, is_descending = self.sorted_by
            arrows = {sort_field: " ↓" if is_descending else " ↑", "": ""}
            texts = [column.title + arrows.get(column.sort_field, "") for column, _ in layout]
            components = ["table--header"]
        else:
            row, is_marked = self.rows[index], index in self.marked_indices
            texts = [
                str(index + 1) if column.is_position else column.format_cell(row)
                for column, _ in layout
            ]
            components = [_get_component_class(self.get_row_style(index, row))]
            is_active = self.has_focus or not self.can_focus  # A text input may drive the cursor.
            cursor = "table--focused-cursor" if is_active else "table--cursor"
            components += ["table--marked"] * is_marked + [cursor] * (index == self.cursor)
        segments, used_width = [], MARGIN_CELLS - GAP_CELLS
        prefix = "▌" if is_marked else " "
        for (column, column_width), text in zip(layout, texts, strict=True):
            style = self.get_layered_style(_get_component_class(column.style), *components)
            cell = fit_text(text, column_width, column.is_right_aligned)
            segments.append(Segment(prefix + cell, style))
            prefix, used_width = " " * GAP_CELLS, used_width + GAP_CELLS + column_width
        if used_width >= width:
            return Segment.adjust_line_length(segments, width)
        return [*segments, Segment(" " * (width - used_width), self.get_layered_style(*components))]


def _get_component_class(name: str) -> str:
    return name and f"table--{name}"
