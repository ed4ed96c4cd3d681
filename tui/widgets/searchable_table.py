"""A table in which the user can type to jump to a row."""

from collections.abc import Callable, Sequence
from functools import partial

from textual import events

from oddly.tui.background import run_in_background
from oddly.tui.keys.bindings import create_bindings, describe_key
from oddly.tui.widgets.row_finder import RowFinder
from oddly.tui.widgets.table import Table

# A longer table is indexed in the background, so that the first key is not delayed.
MAX_SYNCHRONOUS_ROWS = 3000
MAX_QUERY_LENGTH = 100


class SearchableTable[Row](Table[Row]):
    """While the user types, printable keys extend the query instead of triggering actions."""

    BINDINGS = create_bindings(
        {
            "list.find": "start_find",
            "list.find_next": "find_again(1)",
            "list.find_previous": "find_again(-1)",
        }
    )

    _is_typing = False
    _find_query = ""
    _find_origin = 0
    _indexed_rows: Sequence[Row] | None = None
    _finder: RowFinder | None = None
    _pending_find: Callable[[RowFinder], None] | None = None

    def get_search_text(self, row: Row) -> str:
        """Return the text by which `row` is found: by default, its flexible columns."""
        return " ".join(column.format_cell(row) for column in self.columns if not column.width)

    def action_start_find(self) -> None:
        self._is_typing, self._find_query, self._find_origin = True, "", self.cursor
        self._update_find()

    def action_find_again(self, direction: int) -> None:
        def move_to_match(finder: RowFinder) -> None:
            index = finder.find_next_match(self._find_query, self.cursor, direction)
            if index is not None:
                self.move_cursor(index)
            else:
                self.notify(f"Nothing in this list matches '{self._find_query}'")

        if self._find_query:
            self._run_with_finder(move_to_match)
        else:
            self.notify(f"Press {describe_key(self, 'list.find')} first, and type what to find")

    def on_key(self, event: events.Key) -> None:
        if not self._is_typing:
            return
        if event.is_printable and event.character:
            self._find_query = (self._find_query + event.character)[:MAX_QUERY_LENGTH]
            self._update_find()
        elif event.key == "backspace":
            self._find_query = self._find_query[:-1]
            self._update_find()
        else:
            self._stop_typing()
            if event.key == "escape":
                self.move_cursor(self._find_origin)
            elif event.key != "enter":
                return  # Any other key, such as an arrow, also triggers its action.
        event.stop()
        event.prevent_default()

    def on_blur(self) -> None:
        self._stop_typing()

    def _stop_typing(self) -> None:
        self._is_typing, self.prompt = False, ""

    def _update_find(self) -> None:
        def move_to_match(finder: RowFinder) -> None:
            if (index := finder.find_best_match(self._find_query, self._find_origin)) is not None:
                self.move_cursor(index)
            elif self._is_typing:
                self.prompt += " no match"

        self.prompt = f"Jump to: {self._find_query}▏"
        if self.rows:
            self._run_with_finder(move_to_match)

    def _run_with_finder(self, callback: Callable[[RowFinder], None]) -> None:
        """Call `callback` once the rows are indexed. A later call supersedes a pending one."""
        rows, self._pending_find = self.rows, callback

        def deliver_finder(finder: RowFinder) -> None:
            if rows is self._indexed_rows:
                self._finder = finder
                if rows is self.rows and self._pending_find:
                    self._pending_find(finder)

        if rows is not self._indexed_rows:
            self._indexed_rows, self._finder = rows, None
            build_finder = partial(RowFinder, map(self.get_search_text, rows))
            if len(rows) <= MAX_SYNCHRONOUS_ROWS:
                deliver_finder(build_finder())
            else:
                run_in_background(self, build_finder, deliver_finder)
        elif self._finder:
            callback(self._finder)
