"""A framed widget that is cheap to repaint.

Textual's borders and scrollbars copy every line several times, and lay the screen out again when
a list changes length. That alone exceeds the latency budget of a key press.
"""

import textwrap
from functools import lru_cache
from typing import Any, Self

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region, Size
from textual.reactive import reactive
from textual.strip import Strip
from textual.widget import Widget

from oddly.core.text import sanitise_text

MAX_EMPTY_TEXT_CELLS = 60
LINES_PER_WHEEL_STEP = 3


def fit_text(text: str, width: int, is_right_aligned: bool = False) -> str:
    """Pad `text`, or truncate it with an ellipsis, to exactly `width` cells."""
    padding = width - (len(text) if text.isascii() else cell_len(text))
    if padding < 0:
        return set_cell_size(text, max(0, width - 1)) + "…"[:width]
    return " " * padding + text if is_right_aligned else text + " " * padding


@lru_cache(maxsize=8)
def _wrap_text(text: str, width: int) -> list[str]:
    return textwrap.wrap(sanitise_text(text), width)


class Pane(Widget):
    """Draws its own frame from the `border` style. `title` and `subtitle` are plain text.

    Rendered lines are kept until `refresh` covers them, also while the pane is hidden.
    """

    COMPONENT_CLASSES = {
        *("pane--title", "pane--subtitle", "pane--muted"),
        *("pane--focused-title", "pane--focused-frame"),
    }

    empty_text = reactive("", init=False)
    title = reactive("", repaint=False, init=False)
    subtitle = reactive("", repaint=False, init=False)
    prompt = reactive("", repaint=False, init=False)  # Replaces `subtitle` while typing.

    def __init__(self, id: str | None = None) -> None:
        self._style_cache: dict[tuple[str, ...], Style] = {}
        self._strips: dict[int, Strip] = {}  # By y, from the frame's top edge.
        self._strips_key: tuple[Size, bool] | None = None
        super().__init__(id=id)

    def render_segments(self, y: int, width: int, height: int) -> list[Segment]:
        """Render line `y` inside the frame, exactly `width` cells long."""
        raise NotImplementedError

    def get_thumb_lines(self, height: int) -> range:
        """Return the lines on which the right edge shows the scrollbar's thumb."""
        return range(0)

    def get_layered_style(self, *components: str) -> Style:
        """Return the widget's style, overlaid with each component class in `components`."""
        if components not in self._style_cache:
            style = self.rich_style
            for name in filter(None, components):
                # Only the full style blends translucent colours.
                partial = self.get_component_rich_style(name, partial=True)
                full = self.get_component_rich_style(name)
                style += partial + Style.from_color(
                    partial.color and full.color, partial.bgcolor and full.bgcolor
                )
            self._style_cache[components] = style
        return self._style_cache[components]

    def render_empty_line(self, y: int, width: int, height: int) -> list[Segment]:
        """Render line `y` of the pane with `empty_text` centred in it."""
        lines = _wrap_text(self.empty_text, max(1, min(MAX_EMPTY_TEXT_CELLS, width - 2)))
        index = y - max(0, height - len(lines)) // 2
        text = lines[index].center(width).rstrip() if 0 <= index < len(lines) else ""
        return [Segment(fit_text(text, width), self.get_layered_style("pane--muted"))]

    def watch_has_focus(self, _has_focus: bool) -> None:
        """Skip restyling for `:focus`, a third of a key's latency. Components show the focus."""

    def notify_style_update(self) -> None:
        self._style_cache.clear()
        self._strips.clear()
        super().notify_style_update()

    def watch_title(self) -> None:
        self._refresh_edge(-1)

    def watch_subtitle(self) -> None:
        self._refresh_edge(self.size.height)

    def watch_prompt(self) -> None:
        self._refresh_edge(self.size.height)

    def refresh(self, *regions: Region, **options: Any) -> Self:
        if not regions:
            self._strips.clear()
        for region in regions:
            for y in region.line_range:
                self._strips.pop(y + self.gutter.top, None)
        return super().refresh(*regions, **options)

    def render_lines(self, crop: Region) -> list[Strip]:
        if (key := (self.size, self.has_focus)) != self._strips_key:
            self._strips, self._strips_key = {}, key
        if missing_lines := [y for y in crop.line_range if y not in self._strips]:
            self._strips.update(zip(missing_lines, self._render_strips(missing_lines), strict=True))
        return [self._strips[y].crop(crop.x, crop.right) for y in crop.line_range]

    def _refresh_edge(self, y: int) -> None:
        self.refresh(Region(0, y, self.size.width, 1))

    def _render_strips(self, lines: list[int]) -> list[Strip]:
        (width, height), (border_type, border_colour) = self.size, self.styles.border_top
        if self.has_focus:
            frame_style = self.get_layered_style("pane--focused-frame")
            title_style = self.get_layered_style("pane--focused-title")
        else:
            blended = (self.background_colors[1] + border_colour).rich_color
            frame_style = self.get_layered_style() + Style.from_color(blended)
            title_style = self.get_layered_style("pane--title")
        side, thumb_lines = Segment("│", frame_style), self.get_thumb_lines(height)
        outer_width, strips = width + 2 * bool(border_type), []
        for y in lines:
            if not border_type and thumb_lines:
                right = Segment("┃" if y in thumb_lines else " ", title_style)
                segments = [*self.render_segments(y, width - 1, height), right]
            elif not border_type:
                segments = self.render_segments(y, width, height)
            elif y == 0:
                edge = _render_edge(self.title, title_style, frame_style, width)
                segments = [Segment("╭", frame_style), *edge, Segment("╮", frame_style)]
            elif y > height:
                subtitle_style = self.get_layered_style("pane--subtitle")
                style = title_style if self.prompt else subtitle_style
                edge = _render_edge(self.prompt or self.subtitle, style, frame_style, width)
                segments = [Segment("╰", frame_style), *edge[::-1], Segment("╯", frame_style)]
            else:
                right = Segment("┃", title_style) if y - 1 in thumb_lines else side
                segments = [side, *self.render_segments(y - 1, width, height), right]
            strips.append(Strip(segments, outer_width))
        for line_filter in self.get_line_filters() if self.app.no_color else ():
            strips = [
                strip.apply_filter(line_filter, self.background_colors[1]) for strip in strips
            ]
        return strips


class ScrollingPane(Pane):
    """Shows `page_size` of `line_count` lines, from `top_index`. The right edge is a scrollbar."""

    top_index = 0

    @property
    def line_count(self) -> int:
        raise NotImplementedError

    @property
    def page_size(self) -> int:
        return max(1, self.size.height)

    def scroll_to_index(self, index: int) -> None:
        index = max(0, min(index, self.line_count - self.page_size))
        if index != self.top_index:
            self.top_index = index
            self.refresh()

    def get_thumb_lines(self, height: int) -> range:
        hidden_count = self.line_count - self.page_size
        if hidden_count <= 0:
            return range(0)
        length = max(1, height * self.page_size // self.line_count)
        first = round((height - length) * self.top_index / hidden_count)
        return range(first, first + length)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_to_index(self.top_index + LINES_PER_WHEEL_STEP)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_to_index(self.top_index - LINES_PER_WHEEL_STEP)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.x == self.outer_size.width - 1:
            self.capture_mouse()
            self._drag_thumb(event.y)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._drag_thumb(event.y)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def _drag_thumb(self, y: int) -> None:
        fraction = (y - self.gutter.top) / max(1, self.size.height - 1)
        self.scroll_to_index(round(fraction * (self.line_count - self.page_size)))


class PaneContainer(Widget):
    """A container that its children cover completely, and that is therefore never painted."""

    BLANK = True


def _render_edge(text: str, text_style: Style, frame_style: Style, width: int) -> list[Segment]:
    """Render a horizontal edge of `width` cells: one cell of line, `text`, and more line."""
    label = f" {sanitise_text(text)} " if text and width > 4 else ""
    label = fit_text(label, max(0, min(cell_len(label), width - 2)))
    indent = min(1, width)
    return [
        Segment("─" * indent, frame_style),
        Segment(label, text_style),
        Segment("─" * (width - indent - cell_len(label)), frame_style),
    ]
