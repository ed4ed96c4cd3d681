"""The tab bar at the top of the screen, and the hint bar at the bottom."""

from rich.text import Text
from textual import events
from textual.widget import Widget

from oddly.tui.keys.actions import VIEW_NAMES
from oddly.tui.keys.bindings import format_short_key, list_key_hints

PINNED_ACTION_IDS = ("app.search", "app.ask", "app.help")
# Hints that do not fit are dropped from the end. The keys are action ids or their prefixes,
# and a view's own actions have rank 0.
HINT_RANKS = {"list.activate": -1, "map.play": -1, "track": 1, "list.find": 2, "player": 3}


class TabBar(Widget):
    COMPONENT_CLASSES = {"tabs--name", "tabs--current", "tabs--muted"}

    def __init__(self) -> None:
        super().__init__()
        self._current_view = VIEW_NAMES[0]
        self._status = ""
        self._keys = {view: format_short_key(self, f"view.{view}") for view in VIEW_NAMES}
        self._tab_spans: dict[str, range] = {}

    def set_current_view(self, view: str) -> None:
        self._current_view = view
        self.refresh()

    def set_status(self, status: str) -> None:
        if status != self._status:
            self._status = status
            self.refresh()

    def render(self) -> Text:
        """A narrow bar gives up the logo, then the status's details, and last the views' names."""
        width, brief_status = self.size.width, self._status.partition(", ")[0]
        for has_logo, has_names, status in (
            (True, True, self._status),
            (False, True, self._status),
            (False, True, brief_status),
            (False, True, brief_status and f"⟳ {brief_status.rpartition(' ')[2]}"),
            (False, False, brief_status),
        ):
            line = self._render_tabs(has_logo, has_names)
            if len(line) + len(status) < width:
                break
        muted_style = self.get_component_rich_style("tabs--muted")
        return line.append(f"{status} ".rjust(width - len(line)), muted_style)

    def _render_tabs(self, has_logo: bool, has_names: bool) -> Text:
        get_style = self.get_component_rich_style
        line = Text(no_wrap=True, overflow="crop")
        line.append(" oddly " * has_logo, get_style("tabs--name"))
        is_after_current = True
        for view, key in self._keys.items():
            is_current, start = view == self._current_view, len(line)
            name = f"{view.title()} " if has_names or is_current or not key else ""
            key_style = get_style("tabs--current" if is_current else "tabs--muted")
            padding = " " * (has_logo or is_current or is_after_current)
            line.append(f"{padding}{key} " if key else " ", key_style)
            line.append(name, key_style if is_current else "")
            self._tab_spans[view], is_after_current = range(start, len(line)), is_current
        return line

    async def on_click(self, event: events.Click) -> None:
        for view, span in self._tab_spans.items():
            if event.x in span:
                await self.screen.run_action(f"show_view('{view}')")


class HintBar(Widget):
    """Replaces Textual's Footer, which remounts one widget per key whenever the focus moves."""

    COMPONENT_CLASSES = {"hints--key"}

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Text:
        key_style = self.get_component_rich_style("hints--key")
        hints = {
            action_id: Text.assemble(" ", (key, key_style), f" {label} ")
            for action_id, (key, label) in list_key_hints(self.screen).items()
        }
        pinned = Text().join(hints.pop(name) for name in PINNED_ACTION_IDS if name in hints)
        line, free_width = Text(no_wrap=True, overflow="crop"), self.size.width - pinned.cell_len
        for action_id in sorted(hints, key=_get_hint_rank):
            if line.cell_len + hints[action_id].cell_len > free_width:
                break
            line.append(hints[action_id])
        line.pad_right(free_width - line.cell_len)
        return line.append(pinned)


def _get_hint_rank(action_id: str) -> int:
    return HINT_RANKS.get(action_id, HINT_RANKS.get(action_id.partition(".")[0], 0))
