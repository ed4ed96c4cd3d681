"""A track's nearest neighbours under the default metric and under the taste, side by side."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal

from oddly.core.library.track import Track
from oddly.core.services.container import Services
from oddly.tui.background import run_in_background
from oddly.tui.excerpt_preview import ExcerptPreview
from oddly.tui.keys.bindings import create_bindings, describe_key
from oddly.tui.widgets.columns import Column
from oddly.tui.widgets.table import Table

NEIGHBOUR_COUNT = 20


class NeighbourComparison(Horizontal):
    """The tables follow the current track. A track that only one of them lists has a sign."""

    BINDINGS = create_bindings({"taste.hear": "toggle_excerpt"})

    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services, self._preview = services, ExcerptPreview(services)
        self._track: Track | None = None
        self._request: object = None
        self.default_table = self._create_table("−", "Before your answers")
        self.personal_table = self._create_table("+", "After your answers")

    def compose(self) -> ComposeResult:
        yield self.default_table
        yield self.personal_table

    def on_hide(self) -> None:
        self._preview.stop_excerpt()

    def on_table_activated(self, event: Table.Activated) -> None:
        event.stop()
        if track := event.table.current_row:
            self._services.queue.play_tracks([track])

    def action_toggle_excerpt(self) -> None:
        table = self.personal_table if self.personal_table.has_focus else self.default_table
        self._preview.toggle_excerpt(table.current_row)

    def refresh_playback(self) -> None:
        self._preview.resume_if_finished()
        if self._services.playback.current_track != self._track:
            self.reload_neighbours()

    def reload_neighbours(self) -> None:
        def show_if_latest(text: str, neighbours: tuple[list[Track], list[Track]]) -> None:
            if request is self._request:
                tables = self.default_table, self.personal_table
                for table, tracks in zip(tables, neighbours, strict=True):
                    table.subtitle = f"closest to {track.title}" if track and tracks else ""
                    table.empty_text = text
                    table.set_rows(tracks, table.cursor)
                if neighbours[0]:
                    key = describe_key(self, "app.ask")
                    self.personal_table.empty_text = f"Press {key} to teach Oddly your taste."

        track = self._track = self._services.playback.current_track
        request = self._request = object()
        if track:
            run_in_background(
                self,
                partial(self._services.taste.compare_neighbours, track, NEIGHBOUR_COUNT),
                partial(show_if_latest, "No other track has been analysed yet."),
                lambda message: show_if_latest(message, ([], [])),
            )
        else:
            key = describe_key(self, "player.something")
            show_if_latest(f"Press {key} to play something, and see what is close to it.", ([], []))

    def _create_table(self, sign: str, title: str) -> Table[Track]:
        def format_sign(track: Track) -> str:
            lists = self.default_table.rows, self.personal_table.rows
            return "" if all(track in rows for rows in lists if rows) else sign

        table: Table[Track] = Table(
            [Column("", format_sign, 1, style="accent"), Column("", lambda track: track.label)],
            has_header=False,
        )
        table.title = title
        return table
