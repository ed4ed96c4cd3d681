"""The map view: the library projected into two dimensions."""

from collections.abc import Set
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from oddly.core.api import LibraryChanged, NetworkChanged, SpaceChanged, StoreEvent
from oddly.core.library.track import Track
from oddly.core.services.container import Services
from oddly.tui.background import run_in_background
from oddly.tui.excerpt_preview import ExcerptPreview
from oddly.tui.keys.bindings import create_bindings, describe_key
from oddly.tui.views.map_canvas import MapCanvas
from oddly.tui.views.track_view import TrackView
from oddly.tui.widgets.pane import fit_text

if TYPE_CHECKING:
    from oddly.tui.views.map_raster import MapData

MAX_ROUTE_LENGTH = 25
MAX_GENRE_LENGTH = 24
ADJACENT_LABEL_CELLS = 38


class MapView(TrackView):
    BINDINGS = create_bindings(
        {
            "map.play": "play_track",
            "map.hear": "toggle_excerpt",
            "map.journey": "start_journey",
            "map.layout": "toggle_layout",
        }
    )

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.canvas, self._legend = MapCanvas(), Static(id="legend")
        self._adjacent = Static(id="adjacent", markup=False)
        self._is_by_genre = self._is_loading = False
        self._preview = ExcerptPreview(services)
        self._is_stale = True

    def compose(self) -> ComposeResult:
        yield self.canvas
        yield self._adjacent
        yield self._legend

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._update_legend())

    def on_show(self) -> None:
        self._reload_if_stale()

    def on_resize(self) -> None:
        self._update_legend()

    def on_hide(self) -> None:
        self._preview.stop_excerpt()

    def locate_current_track(self) -> None:
        if self.canvas.map_data:
            self.canvas.set_data(self.canvas.map_data, self.services.playback.current_track)

    def get_selected_tracks(self) -> list[Track]:
        return [self.canvas.current_track] if self.canvas.current_track else []

    def handle_store_changes(self, changes: Set[type[StoreEvent]]) -> None:
        self._is_stale |= bool(changes & {SpaceChanged, LibraryChanged, NetworkChanged})
        if self.display:
            self._reload_if_stale()

    def refresh_playback(self) -> None:
        queue = self.services.queue.snapshot
        entries = queue.entries[max(0, queue.index) :][:MAX_ROUTE_LENGTH]
        self.canvas.set_route([entry.track for entry in entries])
        self._preview.resume_if_finished()

    def on_map_canvas_cursor_moved(self) -> None:
        if track := self.canvas.current_track:
            self.canvas.subtitle = " · ".join(filter(None, (track.label, track.genre)))
            count = max(1, self.size.width // ADJACENT_LABEL_CELLS)
            max_length = (self.size.width - len("Nearby: ")) // count - len(" · ")
            labels = [
                fit_text(" – ".join(filter(None, (other.title, other.artist))), max_length).rstrip()
                for other in self.canvas.list_adjacent_tracks(count)
            ]
            self._adjacent.update(f"Nearby: {' · '.join(labels)}" if labels else "", layout=False)

    def action_play_track(self) -> None:
        self.services.queue.play_tracks(self.get_selected_tracks())

    def action_toggle_excerpt(self) -> None:
        self._preview.toggle_excerpt(self.canvas.current_track)

    def action_toggle_layout(self) -> None:
        self._is_by_genre, self._is_stale = not self._is_by_genre, True
        self._reload_if_stale()

    def _reload_if_stale(self) -> None:
        self.canvas.title = "Map, genres apart" if self._is_by_genre else "Map, as you hear it"
        if self._is_stale and not self._is_loading:
            self._is_stale, self._is_loading = False, True
            job = partial(_load_map_data, self.services, self._is_by_genre)
            run_in_background(self, job, self._show_map, self._show_error)

    def _show_error(self, message: str) -> None:
        self.notify(message, severity="error")
        self._show_map(None)

    def _show_map(self, map_data: MapData | None) -> None:
        self._is_loading = False
        self.canvas.empty_text = (
            "Tracks appear here once they are analysed. "
            f"Press {describe_key(self, 'folders.add')} to add a folder."
        )
        if map_data:
            self.canvas.set_data(
                map_data, self.canvas.current_track or self.services.playback.current_track
            )
            self._update_legend()
        if self.display:
            self._reload_if_stale()

    def _update_legend(self) -> None:
        genres = self.canvas.map_data.genres if self.canvas.map_data else []
        lines = [Content()]
        for genre, colour in zip(genres, self.canvas.palette, strict=False):
            item = Content.assemble(("●", colour), f" {genre[:MAX_GENRE_LENGTH]}  ")
            if lines[-1].cell_length + item.cell_length > self.size.width:
                lines.append(Content())
            lines[-1] += item
        self._legend.update(Content("\n").join(lines))


def _load_map_data(services: Services, is_by_genre: bool) -> MapData:
    from oddly.tui.views.map_raster import MapData

    tracks, points = services.similarity.project_library(is_by_genre)
    strengths = services.sound.get_strength_matrix([track.id for track in tracks])
    return MapData.from_projection(tracks, points, strengths)
