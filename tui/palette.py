"""The command palette: every action that is available now, found by its description."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Input

from oddly.core.text import normalise_text
from oddly.tui.keys.bindings import Command
from oddly.tui.widgets.columns import Column
from oddly.tui.widgets.dialogs import Dialog
from oddly.tui.widgets.table import Table


class PaletteDialog(Dialog[Command]):
    BINDINGS = [
        Binding("down", "move_rows(1)"),
        Binding("up", "move_rows(-1)"),
        Binding("pagedown", "move_rows(10)"),
        Binding("pageup", "move_rows(-10)"),
    ]
    KEY_HINTS = "enter run · esc cancel"

    def __init__(self, commands: Sequence[Command]) -> None:
        super().__init__("Commands")
        self._commands = sorted(commands, key=attrgetter("description"))
        self._table: Table[Command] = Table(
            [
                Column(
                    "",
                    attrgetter("description"),
                ),
                Column("", attrgetter("group_title"), 26, min_table_width=66, style="muted"),
                Column("", attrgetter("key"), 6, is_right_aligned=True, style="accent"),
            ],
            has_header=False,
        )
        self._table.can_focus, self._table.empty_text = False, "Nothing matches."
        self._table.set_rows(self._commands)

    def compose_body(self) -> Iterator[Widget]:
        yield Input(placeholder="Type what you want to do", compact=True)
        yield self._table

    def on_input_changed(self, event: Input.Changed) -> None:
        """List the commands that hold every word, first those that start with the query."""
        query = normalise_text(event.value).strip()
        matches = [
            command
            for command in self._commands
            if all(word in _get_search_text(command) for word in query.split())
        ]
        matches.sort(key=lambda command: not _get_search_text(command).startswith(query))
        self._table.set_rows(matches)

    def on_input_submitted(self) -> None:
        if command := self._table.current_row:
            self.close(command)

    def on_table_activated(self) -> None:
        self.on_input_submitted()

    def action_move_rows(self, row_count: int) -> None:
        self._table.action_move_rows(row_count)


def _get_search_text(command: Command) -> str:
    return normalise_text(f"{command.description} {command.group_title}")
