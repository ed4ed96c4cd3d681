"""The widget that draws the map, the queue's route and the cursor."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.message import Message

from oddly.core.library.track import Track
from oddly.tui.keys.bindings import create_bindings
from oddly.tui.widgets.pane import Pane

if TYPE_CHECKING:
    from oddly.tui.views.map_raster import MapData, MapRaster

MAX_ZOOM = 64
# (for dark themes, for light themes). The last pair is for all remaining genres.
GENRE_COLOURS = [
    ("#7fb4ff", "#2563b8"),
    ("#ff8f8f", "#cf3040"),
    ("#8fd694", "#24873a"),
    ("#d7a6ff", "#8a3fd0"),
    ("#f2d479", "#a88400"),
    ("#6fd8d0", "#0a8c86"),
    ("#ff9fd2", "#d0408f"),
    ("#c2a07e", "#85592f"),
    ("#6b7280", "#9a9890"),
]


class MapCanvas(Pane, can_focus=True):
    COMPONENT_CLASSES = {"map--label", "map--path", "map--waypoint", "map--cursor"}
    BINDINGS = create_bindings(
        {
            "map.left": "move_cursor(-1, 0)",
            "map.right": "move_cursor(1, 0)",
            "map.up": "move_cursor(0, -1)",
            "map.down": "move_cursor(0, 1)",
            "map.far_left": "move_cursor(-1, 0, 10)",
            "map.far_right": "move_cursor(1, 0, 10)",
            "map.far_up": "move_cursor(0, -1, 5)",
            "map.far_down": "move_cursor(0, 1, 5)",
            "map.zoom_in": "zoom_by(2)",
            "map.zoom_out": "zoom_by(0.5)",
        }
    )

    class CursorMoved(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.map_data: MapData | None = None
        self.empty_text = "Drawing the map…"
        self._raster: MapRaster | None = None
        self._cursor_row, self._zoom = 0, 1.0
        self._route: Sequence[Track] = ()
        self._overlay: dict[int, dict[int, tuple[str, str]]] = {}  # [y][x]: (glyph, component)

    @property
    def current_track(self) -> Track | None:
        tracks = self.map_data.tracks if self.map_data else ()
        return tracks[self._cursor_row] if tracks else None

    @property
    def palette(self) -> list[str]:
        return [dark if self.app.current_theme.dark else light for dark, light in GENRE_COLOURS]

    def list_adjacent_tracks(self, count: int) -> list[Track]:
        if not (self._raster and self.map_data):
            return []
        rows = self._raster.list_adjacent_rows(self._cursor_row, count)
        return [self.map_data.tracks[row] for row in rows]

    def set_data(self, map_data: MapData, cursor_track: Track | None) -> None:
        self.map_data = map_data
        self._cursor_row = map_data.rows_by_id.get(cursor_track.id, 0) if cursor_track else 0
        self._rasterise_map()

    def set_route(self, tracks: Sequence[Track]) -> None:
        """Draw a numbered path through `tracks`, of which the first is the current track."""
        if tracks != self._route:
            self._route = tracks
            self._update_overlay()

    def _update_overlay(self) -> None:
        self._overlay = {}
        if self._raster and self.map_data:
            rows_by_id = self.map_data.rows_by_id
            rows = {
                index: rows_by_id[track.id]
                for index, track in enumerate(self._route)
                if track.id in rows_by_id
            }
            path = self._raster.draw_path(list(rows.values()))
            overlay = {cell: (glyph, "map--path") for cell, glyph in path.items()}
            labels = self._raster.place_labels(set(map(self._raster.get_cell, rows.values())))
            overlay |= {cell: (glyph, "map--label") for cell, glyph in labels.items()}
            for index, row in reversed(rows.items()):
                glyph = "▶" if index == 0 else str(index) if index < 10 else "◆"
                if self._raster.is_visible(row):
                    overlay[self._raster.get_cell(row)] = glyph, "map--waypoint"
            for (x, y), cell in overlay.items():
                if x < self._raster.width:
                    self._overlay.setdefault(y, {})[x] = cell
        self.refresh()

    def action_move_cursor(self, dx: int, dy: int, distance_cells: int = 1) -> None:
        if self._raster:
            self._set_cursor(self._raster.find_next_row(self._cursor_row, dx, dy, distance_cells))

    def action_zoom_by(self, factor: float) -> None:
        self._zoom = min(MAX_ZOOM, max(1, self._zoom * factor))
        self._rasterise_map()

    def on_resize(self) -> None:
        if not self._raster or (self._raster.width, self._raster.height) != self.size:
            self._rasterise_map()

    def on_click(self, event: events.Click) -> None:
        if self._raster and (offset := event.get_content_offset(self)) is not None:
            self._set_cursor(self._raster.find_nearest_row(*offset))

    def on_mouse_scroll_up(self) -> None:
        self.action_zoom_by(2)

    def on_mouse_scroll_down(self) -> None:
        self.action_zoom_by(0.5)

    def render_segments(self, y: int, width: int, height: int) -> list[Segment]:
        raster = self._raster
        if not raster or (raster.width, raster.height) != (width, height):
            return self.render_empty_line(y, width, height)
        colours = map(self.palette.__getitem__, raster.genre_indices[y])
        cells = list(zip(raster.glyphs[y], colours, strict=True))
        for x, cell in self._overlay.get(y, {}).items():
            cells[x] = cell
        cursor_x, cursor_y = raster.get_cell(self._cursor_row)
        if cursor_y == y and 0 <= cursor_x < raster.width:
            cells[cursor_x] = "◎", "map--cursor"
        return [
            Segment("".join(map(itemgetter(0), run)), self._resolve_style(style_name))
            for style_name, run in groupby(cells, itemgetter(1))
        ]

    def _resolve_style(self, name: str) -> Style:
        """`name` is a component class or a hexadecimal colour."""
        if name.startswith("#"):
            return self.get_layered_style() + Style.parse(name)
        return self.get_layered_style(name)

    def _rasterise_map(self) -> None:
        self._raster = None
        if self.map_data and self.map_data.tracks and self.size.area:
            from oddly.tui.views.map_raster import MapRaster

            self._raster = MapRaster(self.map_data, *self.size, self._zoom, self._cursor_row)
        self._update_overlay()
        self.post_message(self.CursorMoved())

    def _set_cursor(self, row: int) -> None:
        previous, self._cursor_row = self._cursor_row, row
        if self._raster and self._raster.is_visible(row):
            for changed in previous, row:
                self.refresh(Region(0, self._raster.get_cell(changed)[1], self.size.width, 1))
            self.post_message(self.CursorMoved())
        else:
            self._rasterise_map()
