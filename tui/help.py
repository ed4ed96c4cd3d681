"""The help dialog: the current view's keys first, then every action and the query syntax."""

from collections.abc import Iterator
from itertools import zip_longest

from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Input

from oddly.core.library.query.presentation import build_query_help
from oddly.core.text import normalise_text
from oddly.tui.keys.actions import ACTIONS
from oddly.tui.keys.keymap import Keymap
from oddly.tui.keys.names import format_key_name
from oddly.tui.widgets.dialogs import Dialog
from oddly.tui.widgets.pane import fit_text
from oddly.tui.widgets.text_page import HEADING, LABEL, Line, Sections, TextPage

KEY_COLUMN_CELLS = 8
# The overview shows these after the view's own actions, where the view has them.
COMMON_ACTION_IDS = (
    *("list.activate", "list.left", "list.find", "list.select", "list.sort", "list.columns"),
    *("player.pause", "player.next", "player.back", "player.quieter", "player.shuffle"),
    *("player.something", "player.mix", "app.search", "app.ask", "app.palette"),
    *("app.detach", "app.quit", "recent.good_step"),
)
OMITTED_ACTION_PREFIXES = (
    "list.",
    "map.up",
    "map.down",
    "map.right",
    "map.far_",
    "track.rate_",
    "map.journey",
)
# These share a line of the overview. By the first action's id: the second's, and the description.
ACTION_PAIRS = {
    "list.left": ("list.right", "Previous, next pane"),
    "list.find": ("list.find_next", "Type to jump, next match"),
    "list.select": ("list.select_range", "Select, select up to here"),
    "player.next": ("player.previous", "Next, previous track"),
    "player.back": ("player.forward", "Back, forward 5 s"),
    "player.quieter": ("player.louder", "Quieter, louder"),
    "player.shuffle": ("player.repeat", "Shuffle, repeat"),
    "recent.good_step": ("recent.bad_step", "Good step, did not belong"),
    "track.add": ("track.play_next", "Queue, play next"),
    "track.favourite": ("track.rate", "Favourite, rate"),
    "queue.down": ("queue.up", "Move down, up"),
    "playlists.down": ("playlists.up", "Move down, up"),
    "playlists.import": ("playlists.export", "Import, export"),
    "playlists.remove": ("playlists.undo", "Remove, undo"),
    "map.left": ("map.right", "Left, right"),
    "map.zoom_in": ("map.zoom_out", "Zoom in, out"),
}


class _HelpPage(TextPage):
    """Shows `overview` in two columns, above the sections."""

    overview: Sections = {}

    def generate_lines(self, width: int) -> Iterator[Line]:
        column_width = width // 2
        lines: list[Line] = []
        for heading, entries in self.overview.items():
            lines.append([(fit_text(heading, column_width), HEADING)])
            for keys, description in entries:
                label = f"{keys} ".rjust(KEY_COLUMN_CELLS)
                text = fit_text(description, max(0, column_width - len(label)))
                lines.append([(label, LABEL), (text, "")])
        middle = (len(lines) + 1) // 2
        middle -= bool(lines) and len(lines[middle - 1]) == 1  # No heading ends a column.
        for left, right in zip_longest(lines[:middle], lines[middle:]):
            yield (left or [(" " * column_width, "")]) + (right or [])
        if lines:
            yield []
        yield from super().generate_lines(width)


class HelpDialog(Dialog[None]):
    """Typing filters all actions and query examples, by description, key, heading or action id."""

    BINDINGS = [
        Binding("f1", "dismiss"),
        Binding("down", "scroll_lines(1)"),
        Binding("up", "scroll_lines(-1)"),
        Binding("pagedown", "scroll_lines(15)"),
        Binding("pageup", "scroll_lines(-15)"),
    ]
    KEY_HINTS = "↓ all keys · esc close"

    def __init__(self, keymap: Keymap, view_name: str) -> None:
        super().__init__("Keys")
        self._overview = _build_overview(keymap, view_name)
        self._rows = list(_generate_rows(keymap))
        self._page = _HelpPage({})
        self._page.empty_text = "Nothing matches."
        self._show_matches("")

    def compose_body(self) -> Iterator[Widget]:
        yield Input(placeholder="Type to search every key and the query language", compact=True)
        yield self._page

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.value == "?":  # The key that opens the dialog also closes it.
            self.close(None)
        else:
            self._show_matches(event.value)

    def action_scroll_lines(self, line_count: int) -> None:
        self._page.scroll_lines(line_count)

    def _show_matches(self, query: str) -> None:
        words = normalise_text(query).split()
        sections: dict[str, list[tuple[str, str]]] = {}
        for heading, keys, description, aliases in self._rows:
            text = normalise_text(f"{heading} {keys} {description} {aliases}")
            if all(word in text for word in words):
                sections.setdefault(heading, []).append((keys, description))
        self._page.overview = {} if words else self._overview
        self._page.set_sections(sections)


def _generate_rows(keymap: Keymap) -> Iterator[tuple[str, str, str, str]]:
    """Yield the heading, keys or example, description and further search terms of every entry."""
    for action in ACTIONS.values():
        keys = " ".join(map(format_key_name, keymap.get_keys(action.id))) or "(palette)"
        yield action.group.title, keys, action.description, action.id
    for example, description in build_query_help().items():
        yield "Queries", example, description, "query search"


def _build_overview(keymap: Keymap, view_name: str) -> Sections:
    def format_shortest_key(action_id: str) -> str:
        names = map(format_key_name, keymap.get_unshadowed_keys(action_id))
        return min(names, key=len, default="")

    second_ids = {second_id for second_id, _ in ACTION_PAIRS.values()}
    view_actions = [
        action
        for action in ACTIONS.values()
        if action.group.focus_depth == 1
        and not (action.id in second_ids or action.id.startswith(OMITTED_ACTION_PREFIXES))
    ]
    view_actions.sort(key=lambda action: len(action.group.contexts))
    sections: dict[str, list[tuple[str, str]]] = {}
    for action in *view_actions, *map(ACTIONS.__getitem__, COMMON_ACTION_IDS):
        if view_name in action.group.contexts:
            entries = [(format_shortest_key(action.id), action.description)]
            if pair := ACTION_PAIRS.get(action.id):
                entries.append((format_shortest_key(pair[0]), ACTIONS[pair[0]].description))
                if all(key for key, _ in entries):
                    entries = [(" ".join(key for key, _ in entries), pair[1])]
            title = action.group.title if action.group.focus_depth else "Everywhere"
            sections.setdefault(title, []).extend(entry for entry in entries if entry[0])
    return sections
