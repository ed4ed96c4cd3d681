"""Modal dialogs: a text prompt, a choice from a list, and a read-only page of details."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.suggester import Suggester
from textual.widget import Widget
from textual.widgets import Input, Label

from oddly.core.text import sanitise_text
from oddly.tui.notifications import notify_errors
from oddly.tui.widgets.backdrop import BackdropScreen
from oddly.tui.widgets.columns import Column
from oddly.tui.widgets.table import Table
from oddly.tui.widgets.text_page import TextPage

MAX_CHOICE_ROWS = 16


class Dialog[Result](BackdropScreen[Result | None]):
    """A result of None means cancelled. The keys in `KEY_HINTS` cannot be rebound."""

    BINDINGS = [Binding("escape", "dismiss")]
    KEY_HINTS = "esc close"

    def __init__(self, title: str) -> None:
        super().__init__(classes="dialog")
        # Children are stored, not queried: during shutdown, a screen mounts without them.
        self.box = Vertical(classes="dialog-box")
        self.box.border_title = Content(sanitise_text(title))
        self.box.border_subtitle = self.KEY_HINTS

    def compose(self) -> ComposeResult:
        with self.box:
            yield from self.compose_body()

    def compose_body(self) -> Iterator[Widget]:
        raise NotImplementedError

    def open(self, app: App[Any], on_result: Callable[[Result], object]) -> None:
        """Show the dialog, and call `on_result` unless it is cancelled."""

        def handle_result(result: Result | None) -> None:
            if result is not None:
                with notify_errors(app):
                    on_result(result)

        app.push_screen(self, handle_result)

    def close(self, result: Result | None) -> None:
        if self.is_active:  # A second call would dismiss the screen below.
            self.dismiss(result)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.close(None)


class _PathSuggester(Suggester):
    async def get_suggestion(self, value: str) -> str | None:
        directory, prefix = os.path.split(os.path.expanduser(value))
        with suppress(OSError, ValueError):
            for name in sorted(os.listdir(directory or ".")):
                if prefix and name.startswith(prefix) and name.isprintable():
                    separator = os.sep * os.path.isdir(os.path.join(directory, name))
                    return value + name[len(prefix) :] + separator
        return None


class PromptDialog(Dialog[str]):
    """Asks for one line of text. With `is_path`, it completes file names."""

    KEY_HINTS = "enter confirm · esc cancel"

    def __init__(
        self,
        title: str,
        value: str = "",
        note: str = "",
        *,
        is_path: bool = False,
        is_secret: bool = False,
    ) -> None:
        super().__init__(title)
        self._value, self._note, self._is_path = value, note, is_path
        self._is_secret = is_secret

    def compose_body(self) -> Iterator[Widget]:
        if self._note:
            yield Label(sanitise_text(self._note), markup=False, classes="dialog-note")
        suggester = _PathSuggester(use_cache=False, case_sensitive=True) if self._is_path else None
        yield Input(self._value, password=self._is_secret, suggester=suggester, compact=True)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.close(event.value.strip() or None)


class ChoiceDialog[Result](Dialog[Result]):
    """Lists the keys of `options`, and closes with the value of the selected one."""

    # With priority, they work however the table's own actions are rebound.
    BINDINGS = [
        Binding("enter", "select", priority=True),
        Binding("escape", "dismiss", priority=True),
    ]
    KEY_HINTS = "enter choose · esc cancel"

    def __init__(self, title: str, options: Mapping[str, Result | None]) -> None:
        super().__init__(title)
        self._options = options
        self._table = Table([Column("", sanitise_text)], has_header=False)
        self._table.set_rows(list(options))

    def compose_body(self) -> Iterator[Widget]:
        self._table.styles.height = min(len(self._options), MAX_CHOICE_ROWS)
        yield self._table

    def on_table_activated(self) -> None:
        self.action_select()

    def action_select(self) -> None:
        if (label := self._table.current_row) is not None:
            self.close(self._options[label])


def mark_current_option[Value](options: Mapping[str, Value], current: Value) -> dict[str, Value]:
    """Prefix each label of a ChoiceDialog's `options` with whether its value is `current`."""
    return {
        f"{'●' if value == current else '○'} {label}": value for label, value in options.items()
    }


class DetailsDialog(Dialog[None]):
    """Shows `sections`, which maps headings to names and values, as plain text."""

    BINDINGS = [
        Binding("enter,q,i,question_mark", "dismiss"),
        Binding("down,j", "scroll_lines(1)"),
        Binding("up,k", "scroll_lines(-1)"),
        Binding("pagedown,space", "scroll_lines(15)"),
        Binding("pageup", "scroll_lines(-15)"),
        Binding("end,G", "scroll_lines(1_000_000)"),
        Binding("home,g", "scroll_lines(-1_000_000)"),
    ]

    def __init__(self, title: str, sections: Mapping[str, Mapping[str, str]]) -> None:
        super().__init__(title)
        self._page = TextPage({heading: details.items() for heading, details in sections.items()})

    def compose_body(self) -> Iterator[Widget]:
        yield self._page

    def action_scroll_lines(self, line_count: int) -> None:
        self._page.scroll_lines(line_count)
