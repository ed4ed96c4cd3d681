"""A modal screen that dims the screen below it, at a fraction of Textual's cost.

Textual renders and tints the whole screen below at every repaint, three times as a dialog opens.
"""

from functools import lru_cache
from typing import Any, Self

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.color import Color
from textual.geometry import Region
from textual.renderables.background_screen import BackgroundScreen
from textual.screen import ModalScreen
from textual.strip import Strip


class BackdropScreen[Result](ModalScreen[Result]):
    """Its `background` style, which must be translucent, is the tint."""

    _backdrop: list[Strip] | None = None

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False  # They were applied on mounting, a moment ago.

    def refresh(self, *regions: Region, **options: Any) -> Self:
        if regions:  # The screen below passes on the regions in which it has changed.
            self._backdrop = None
        return super().refresh(*regions, **options)

    def render_lines(self, crop: Region) -> list[Strip]:
        if not self._backdrop or (self._backdrop[0].cell_length, len(self._backdrop)) != self.size:
            self._backdrop = self._render_backdrop()
        return [self._backdrop[y].crop(crop.x, crop.right) for y in crop.line_range]

    def _render_backdrop(self) -> list[Strip]:
        stack, (width, height) = self.app.screen_stack, self.size
        strips = stack[stack.index(self) - 1]._compositor.render_strips() if self in stack else []
        strips += [Strip.blank(width, self.rich_style)] * (height - len(strips))
        tint = Color(0, 0, 0, 0) if self.app.no_color else self.styles.background
        return [
            Strip(
                [Segment(text, _tint_style(style, tint)) for text, style, _ in strip],
                strip.cell_length,
            ).adjust_cell_length(width, self.rich_style)
            for strip in strips[:height]
        ]


@lru_cache(maxsize=4096)
def _tint_style(style: Style | None, tint: Color) -> Style | None:
    (segment,) = BackgroundScreen.process_segments([Segment("", style)], tint)
    return segment.style
