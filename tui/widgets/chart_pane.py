"""A pane that shows a column chart."""

from collections.abc import Sequence

from rich.segment import Segment

from oddly.tui.column_chart import render_chart
from oddly.tui.widgets.pane import Pane, fit_text


class ChartPane(Pane):
    COMPONENT_CLASSES = {"bar--played"}

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title, self.empty_text = title, "Nothing played yet."
        self._columns: Sequence[tuple[str, int]] = ()

    def set_columns(self, columns: Sequence[tuple[str, int]]) -> None:
        """Each of `columns` is a label and a value."""
        self._columns = columns
        self.refresh()

    def render_segments(self, y: int, width: int, height: int) -> list[Segment]:
        if not any(value for _, value in self._columns):
            return self.render_empty_line(y, width, height)
        line = render_chart(self._columns, width, height)[y]
        style = self.get_layered_style("pane--muted" if y == height - 1 else "bar--played")
        return [Segment(fit_text(line, width), style)]
