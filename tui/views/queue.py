"""The queue view."""

from dataclasses import replace
from functools import partial
from operator import attrgetter

from textual.app import ComposeResult

from oddly.core.autoqueue.pick import shorten_reason
from oddly.core.library.track import Track
from oddly.core.playback.play_queue import QueueEntry
from oddly.core.services.container import Services
from oddly.tui.keys.bindings import create_bindings, describe_key
from oddly.tui.views.track_view import TrackView
from oddly.tui.widgets.columns import Column, compute_layout
from oddly.tui.widgets.dialogs import PromptDialog
from oddly.tui.widgets.searchable_table import SearchableTable
from oddly.tui.widgets.track_columns import adapt_column, build_track_columns
from oddly.tui.widgets.track_table import format_summary


class QueueView(TrackView):
    """Draws one queue snapshot, and edits by entry id: the live queue may already be different."""

    BINDINGS = create_bindings(
        {
            "queue.remove": "remove",
            "queue.down": "move(1)",
            "queue.up": "move(-1)",
            "queue.clear": "clear",
            "queue.undo": "undo",
            "queue.save": "save",
        }
    )

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._snapshot = services.queue.snapshot
        columns = build_track_columns(services.library)
        columns["album"] = replace(columns["album"], min_table_width=110)
        title, artist, album, marks, duration = (
            adapt_column(columns[name], attrgetter("track"))
            for name in ("title", "artist", "album", "marks", "duration")
        )
        marker: Column[QueueEntry] = Column("", self._format_marker, 1, style="accent")
        self._reason_column: Column[QueueEntry] = Column(
            "Why", self._format_reason, weight=5, style="muted"
        )
        self.table = SearchableTable(
            [marker, title, artist, album, self._reason_column, marks, duration]
        )
        self.table.title = "Queue"
        self.table.empty_text = (
            f"The queue is empty. Press {describe_key(self, 'player.something')} to just play "
            f"something, or {describe_key(self, 'view.library')} to pick a track."
        )
        self.table.get_row_style = self._get_row_style

    def compose(self) -> ComposeResult:
        yield self.table

    def on_show(self) -> None:
        self.locate_current_track()

    def locate_current_track(self) -> None:
        self.table.move_cursor(self._snapshot.index)

    def get_selected_tracks(self) -> list[Track]:
        return [entry.track for entry in self.table.selected_rows]

    def refresh_playback(self) -> None:
        queue = self._snapshot = self.services.queue.snapshot
        self.table.update_rows(queue.entries, attrgetter("id"))
        summary = format_summary(list(map(attrgetter("track"), queue.upcoming)))
        self.table.subtitle = summary and f"to come: {summary}"

    def on_table_activated(self) -> None:
        if entry := self.table.current_row:
            self.services.playback.play_entry(entry.id)

    def action_remove(self) -> None:
        self.services.queue.remove_entries(entry.id for entry in self.table.selected_rows)
        self.refresh_playback()

    def action_move(self, offset: int) -> None:
        self.services.queue.move_entries((entry.id for entry in self.table.selected_rows), offset)
        self.refresh_playback()

    def action_clear(self) -> None:
        self.services.queue.clear()
        self.refresh_playback()

    def action_undo(self) -> None:
        self.services.queue.undo()
        self.refresh_playback()
        self.locate_current_track()

    def action_save(self) -> None:
        tracks = self.filter_library_tracks([entry.track for entry in self.table.rows])
        PromptDialog("Save the queue as").open(
            self.app, partial(self.create_playlist, tracks=tracks)
        )

    def _format_reason(self, entry: QueueEntry) -> str:
        widths = dict(compute_layout(self.table.columns, self.table.size.width))
        return (
            "queued by you"
            if entry.is_manual
            else shorten_reason(entry.reason, widths[self._reason_column])
        )

    def _format_marker(self, entry: QueueEntry) -> str:
        return "▶" if entry is self._snapshot.current else "∞" if entry.is_automatic else ""

    def _get_row_style(self, index: int, entry: QueueEntry) -> str:
        current_index = self._snapshot.index
        return "playing" if index == current_index else "muted" if index < current_index else ""
