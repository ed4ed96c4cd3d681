"""The dialog in which the columns of track tables are selected and ordered."""

from collections.abc import Iterator, Mapping, Sequence

from textual.binding import Binding
from textual.widget import Widget

from oddly.tui.widgets.columns import Column
from oddly.tui.widgets.dialogs import Dialog
from oddly.tui.widgets.table import Table

MAX_VISIBLE_ROWS = 16


class ColumnDialog(Dialog[list[str]]):
    """`labels` maps column names to titles. The result is the selected names, in order.

    An empty result stands for the automatic columns.
    """

    BINDINGS = [
        Binding("space", "toggle_column", priority=True),
        Binding("J,shift+down", "move_column(1)", priority=True),
        Binding("K,shift+up", "move_column(-1)", priority=True),
        Binding("r", "reset_columns", priority=True),
        Binding("enter", "confirm", priority=True),
        Binding("escape", "dismiss", priority=True),
    ]
    KEY_HINTS = "space show or hide · J K move · r reset · enter confirm · esc cancel"

    def __init__(self, labels: Mapping[str, str], selected_names: Sequence[str]) -> None:
        super().__init__("Columns")
        self._column_names = list(dict.fromkeys([*selected_names, *labels]))
        self._selected_names = set(selected_names)
        self._table: Table[str] = Table(
            [
                Column("", lambda name: "●" if name in self._selected_names else "○", 1),
                Column("", labels.__getitem__),
            ],
            has_header=False,
        )

    def compose_body(self) -> Iterator[Widget]:
        self._table.styles.height = min(len(self._column_names), MAX_VISIBLE_ROWS)
        yield self._table

    def on_mount(self) -> None:
        self._table.set_rows(self._column_names)

    def on_table_activated(self) -> None:
        self.action_toggle_column()

    def action_toggle_column(self) -> None:
        self._selected_names ^= {self._column_names[self._table.cursor]}
        self._table.refresh()

    def action_move_column(self, offset: int) -> None:
        names, source = self._column_names, self._table.cursor
        target = max(0, min(source + offset, len(names) - 1))
        names.insert(target, names.pop(source))
        self._table.set_rows(names, target)

    def action_reset_columns(self) -> None:
        self.close([])

    def action_confirm(self) -> None:
        self.close([name for name in self._column_names if name in self._selected_names])
