"""A scrollable page of headings and labelled values, which renders only its visible lines."""

from collections.abc import Iterable, Iterator, Mapping

from rich.cells import cell_len
from rich.segment import Segment
from textual.content import Content
from textual.geometry import Size

from oddly.core.text import sanitise_text
from oddly.tui.widgets.columns import GAP_CELLS
from oddly.tui.widgets.pane import ScrollingPane, fit_text

type Line = list[tuple[str, str]]  # Runs of (text, component class).
type Sections = Mapping[str, Iterable[tuple[str, str]]]  # (label, value) pairs by heading.

HEADING, LABEL = "page--heading", "page--label"
MAX_LABEL_CELLS = 30
SCROLLBAR_CELLS = 1


class TextPage(ScrollingPane):
    """Shows `sections` as plain text, wrapped to its width. Its `auto` height fits them all."""

    COMPONENT_CLASSES = {HEADING, LABEL}

    def __init__(self, sections: Sections) -> None:
        super().__init__()
        self._sections = sections
        self._layout_width = 0
        self._lines: list[Line] = []

    @property
    def line_count(self) -> int:
        return len(self._lines)

    def set_sections(self, sections: Sections) -> None:
        self._sections, self._layout_width, self.top_index = sections, 0, 0
        self.refresh()

    def scroll_lines(self, line_count: int) -> None:
        self.scroll_to_index(self.top_index + line_count)

    def generate_lines(self, width: int) -> Iterator[Line]:
        for index, (heading, entries) in enumerate(self._sections.items()):
            if index:
                yield []
            if heading:
                yield from ([(text, HEADING)] for text in _wrap_cells(heading, width))
            yield from _generate_entry_lines(list(entries), width)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._get_lines(width))

    def render_segments(self, y: int, width: int, height: int) -> list[Segment]:
        lines, index = self._get_lines(self.size.width), self.top_index + y
        if not lines:
            return self.render_empty_line(y, width, height)
        runs = lines[index] if index < len(lines) else []
        segments = [Segment(text, self.get_layered_style(component)) for text, component in runs]
        return Segment.adjust_line_length(segments, width, self.get_layered_style())

    def get_thumb_lines(self, height: int) -> range:
        self._get_lines(self.size.width)
        return super().get_thumb_lines(height)

    def _get_lines(self, width: int) -> list[Line]:
        if width != self._layout_width:
            self._layout_width = width
            self._lines = list(self.generate_lines(max(1, width - SCROLLBAR_CELLS)))
        return self._lines


def _generate_entry_lines(entries: list[tuple[str, str]], width: int) -> Iterator[Line]:
    """A label that is too long for its column gets lines of its own."""
    widths = [cell_len(label) for label, _ in entries]
    max_width = min(MAX_LABEL_CELLS, width // 2)
    indent = max((cells for cells in widths if cells <= max_width), default=0) + GAP_CELLS
    for (label, value), label_width in zip(entries, widths, strict=True):
        prefix = sanitise_text(label)
        if label_width > max_width:
            yield from ([(text, LABEL)] for text in _wrap_cells(prefix, width))
            prefix = ""
        for text in _wrap_cells(value, max(1, width - indent)):
            yield [(fit_text(prefix, indent), LABEL), (text, "")]
            prefix = ""


def _wrap_cells(text: str, width: int) -> list[str]:
    if cell_len(text := sanitise_text(text)) <= width:
        return [text]
    return [line.plain for line in Content(text).wrap(width, overflow="fold")]
