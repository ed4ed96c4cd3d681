"""Cover art: an image where the terminal has a graphics protocol, and half blocks elsewhere."""

from itertools import batched
from typing import TYPE_CHECKING

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.widget import Widget

if TYPE_CHECKING:
    from PIL.Image import Image


class Cover(Widget):
    def __init__(self, has_graphics: bool) -> None:
        super().__init__()
        self._has_graphics = has_graphics
        self._image: Image | None = None
        self._lines: list[Strip] = []

    def set_image(self, image: Image | None) -> None:
        self._image = image
        self.remove_children()
        if image and self._has_graphics and self.is_attached:
            from textual_image.widget import Image as ImageWidget

            self.mount(ImageWidget(image))
        self.on_resize()

    def on_resize(self) -> None:
        width, height = self.size
        if self._image and width and height and not self._has_graphics:
            self._lines = _render_half_blocks(self._image, width, height)
        else:
            self._lines = []
        self.refresh()

    def render_line(self, y: int) -> Strip:
        return self._lines[y] if y < len(self._lines) else self._blank_line

    @property
    def _blank_line(self) -> Strip:
        return Strip.blank(self.size.width, self.rich_style)


def _render_half_blocks(image: Image, width: int, height: int) -> list[Strip]:
    """Render an RGB `image` in `width` × `height` cells, with two pixel rows per line."""
    from PIL import ImageOps

    pixels = ImageOps.fit(image, (width, 2 * height)).tobytes()
    colours = [Color.from_rgb(*pixel) for pixel in batched(pixels, 3, strict=True)]
    return [
        Strip(Segment("▀", Style.from_color(*pair)) for pair in zip(upper, lower, strict=True))
        for upper, lower in batched(batched(colours, width, strict=True), 2, strict=True)
    ]
