"""The playlists view."""

from collections.abc import Callable, Sequence, Set
from functools import partial
from os.path import expanduser
from pathlib import Path

from textual.app import ComposeResult

from oddly.core.api import (
    HistoryChanged,
    LibraryChanged,
    PlaylistsChanged,
    StoreEvent,
)
from oddly.core.library.playlist_files import ImportResult
from oddly.core.library.playlists import Playlist
from oddly.core.library.reordering import move_rows
from oddly.core.library.track import Track
from oddly.core.services.container import Services
from oddly.core.services.playlists import require_editable
from oddly.core.text import format_count
from oddly.tui.background import prefetch, run_write
from oddly.tui.exporting import run_export
from oddly.tui.keys.bindings import create_bindings, describe_key
from oddly.tui.views.track_view import TrackView
from oddly.tui.widgets.columns import Column
from oddly.tui.widgets.dialogs import DetailsDialog, PromptDialog
from oddly.tui.widgets.searchable_table import SearchableTable
from oddly.tui.widgets.table import Table
from oddly.tui.widgets.track_table import TrackTable, get_copy_key, remove_placeholders

QUERY_NOTE = "For example: genre:jazz plays:0 sort:-added limit:50"
MAX_MISSING_LISTED = 200
_ACTIONS_ON_A_PLAYLIST = {"remove", "move", "rename", "export", "smooth"}


class PlaylistsView(TrackView):
    BINDINGS = create_bindings(
        {
            "playlists.new": "create",
            "playlists.remove": "remove",
            "playlists.undo": "undo",
            "playlists.import": "import",
            "playlists.export": "export",
            "playlists.smooth": "smooth",
            "playlists.query": "query",
            "playlists.rename": "rename",
            "playlists.down": "move(1)",
            "playlists.up": "move(-1)",
        }
    )

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._playlists = services.playlists
        self._tracks_by_query: dict[str, list[Track]] = {}
        self._is_stale = False
        self.names: Table[Playlist] = SearchableTable(
            [
                Column("", lambda playlist: playlist.name),
                Column("", _format_size, 5, is_right_aligned=True, style="muted"),
            ],
            has_header=False,
            id="names",
        )
        self.names.title = "Playlists"
        self.tracks = TrackTable(services, is_numbered=True)

    def compose(self) -> ComposeResult:
        yield self.names
        yield self.tracks

    def on_mount(self) -> None:
        self._reload_rows()
        self._select_playlist(self.services.screen_state.get_position().playlist_name)

    def get_selected_tracks(self) -> list[Track]:
        if self.tracks.has_focus:
            return self.tracks.selected_rows
        playlists = self.names.selected_rows
        return [track for tracks in map(self._resolve_tracks, playlists) for track in tracks]

    def handle_store_changes(self, changes: Set[type[StoreEvent]]) -> None:
        if changes & {LibraryChanged, HistoryChanged}:
            self._tracks_by_query = {}
        self._is_stale |= bool(changes & {PlaylistsChanged, LibraryChanged, HistoryChanged})
        super().handle_store_changes(changes)

    def refresh_playback(self) -> None:
        super().refresh_playback()
        if self._is_stale and self.display:
            self._reload_rows()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in _ACTIONS_ON_A_PLAYLIST or bool(self.names.rows)

    def on_table_cursor_moved(self, event: Table.CursorMoved) -> None:
        if event.table is self.names:
            self.tracks.set_rows(self._open_playlist())
            self._prefetch_adjacent_playlists()

    def on_table_activated(self, event: Table.Activated) -> None:
        if event.table is self.tracks:
            self.tracks.play_selection()
        else:
            self.services.queue.play_tracks(remove_placeholders(self.get_selected_tracks()))

    def action_create(self) -> None:
        PromptDialog("New playlist").open(self.app, self._create_and_select)

    def action_query(self) -> None:
        def prompt_for_name(query: str) -> None:
            create_playlist = partial(self._create_and_select, query=query)
            PromptDialog("Its name", query).open(self.app, create_playlist)

        if (playlist := self.names.current_row) and playlist.query is not None:
            PromptDialog(f"The query of {playlist.name}", playlist.query).open(
                self.app,
                lambda query: self._run_edit(
                    partial(self._playlists.set_query, playlist.name, query)
                ),
            )
        else:
            dialog = PromptDialog("A new smart playlist's query", note=QUERY_NOTE)
            dialog.open(self.app, prompt_for_name)

    def action_rename(self) -> None:
        rename = partial(self._playlists.rename_playlist, self._current_playlist.name)
        dialog = PromptDialog("Rename", self._current_playlist.name)
        dialog.open(self.app, lambda new_name: self._run_edit(partial(rename, new_name)))

    def action_remove(self) -> None:
        if self.names.has_focus:
            for playlist in self.names.selected_rows:
                self._run_edit(
                    partial(self._playlists.delete_playlist, playlist.name),
                    partial(self._offer_undo, f"Deleted {playlist.name}."),
                )
        elif removed := set(self.tracks.selected_indices):
            cursor = self.tracks.cursor - sum(index < self.tracks.cursor for index in removed)
            kept = [index for index in range(len(self.tracks.rows)) if index not in removed]
            self._rearrange_rows(kept, cursor, set())

    def action_move(self, offset: int) -> None:
        table = self.tracks
        order = move_rows(len(table.rows), table.selected_indices, offset)
        if table.has_focus and order:
            marked = {index for index, source in enumerate(order) if source in table.marked_indices}
            self._rearrange_rows(order, order.index(table.cursor), marked)

    def action_undo(self) -> None:
        self._run_edit(
            self._playlists.undo_edit, lambda name: self.notify(f"Undid the last change to {name}")
        )

    def action_smooth(self) -> None:
        playlist = self._current_playlist
        self._run_edit(
            partial(self._playlists.order_by_similarity, playlist),
            partial(self._offer_undo, f"Ordered {playlist.name} by sound."),
        )

    def action_import(self) -> None:
        def import_file(text: str) -> None:
            job = partial(self._playlists.import_playlist, Path(expanduser(text)))
            self._run_edit(job, lambda imported: self._show_import(*imported))

        dialog = PromptDialog("Import an m3u, m3u8 or pls file", "~/", is_path=True)
        dialog.open(self.app, import_file)

    def action_export(self) -> None:
        tracks = self.tracks.rows

        def export_file(text: str) -> None:
            def report(exported_count: int) -> None:
                missing_count = len(tracks) - exported_count
                note = f", without {format_count(missing_count, 'file')} now gone"
                self.notify(f"Exported to {path}{note if missing_count else ''}")

            path = Path(expanduser(text))
            run_export(
                self, lambda force: self._playlists.export_tracks(path, tracks, force=force), report
            )

        suggestion = f"~/{self._current_playlist.name.replace('/', '-')}.m3u8"
        PromptDialog("Export to", suggestion, is_path=True).open(self.app, export_file)

    @property
    def _current_playlist(self) -> Playlist:
        return self.names.rows[self.names.cursor]

    def _run_edit[Result](
        self, job: Callable[[], Result], on_success: Callable[[Result], object] | None = None
    ) -> None:
        """Run ``job`` off the UI thread, and show its effect before the next key is handled."""

        def finish_edit(result: Result) -> None:
            self._reload_rows()
            if on_success:
                on_success(result)

        run_write(self, job, finish_edit, delays_keys=True)

    def _create_and_select(self, name: str, query: str | None = None) -> None:
        job = partial(self._playlists.create_playlist, name, query=query)
        self._run_edit(job, lambda playlist: self._select_playlist(playlist.name))

    def _rearrange_rows(self, indices: Sequence[int], cursor: int, marked: set[int]) -> None:
        """Show the new order at once, and the stored one again if it cannot be written."""

        def show_error(message: str) -> None:
            self.notify(message, severity="error")
            self._reload_rows()

        playlist, rows = self._current_playlist, self.tracks.rows
        require_editable(playlist)
        self.tracks.set_rows([rows[index] for index in indices], cursor)
        self.tracks.marked_indices = marked
        job = partial(self._playlists.rearrange_items, playlist, indices)
        run_write(self, job, lambda _: self._reload_rows(), show_error, delays_keys=True)

    def _offer_undo(self, message: str, _: None) -> None:
        self.notify(f"{message} Press {describe_key(self, 'playlists.undo')} to undo.")

    def _show_import(self, playlist: Playlist, result: ImportResult) -> None:
        self._select_playlist(playlist.name)
        if result.missing:
            numbered = enumerate(result.missing[:MAX_MISSING_LISTED], 1)
            locations = {str(number): location for number, location in numbered}
            title = f"Not in the library: {format_count(len(result.missing), 'track')}"
            self.app.push_screen(DetailsDialog(title, {"": locations}))

    def _select_playlist(self, name: str) -> None:
        self.names.move_to_row(lambda playlist: playlist.name == name)

    def _reload_rows(self) -> None:
        self.names.update_rows(self._playlists.list_playlists(), lambda playlist: playlist.name)
        self.tracks.update_rows(self._open_playlist(), get_copy_key)
        self.refresh_bindings()
        self._is_stale = False
        self._prefetch_adjacent_playlists()

    def _prefetch_adjacent_playlists(self) -> None:
        """A smart playlist's query may take longer than a key press should."""
        for playlist in self.names.adjacent_rows:
            if playlist.query is not None and playlist.query not in self._tracks_by_query:
                prefetch(self, partial(self._resolve_tracks, playlist))

    def _resolve_tracks(self, playlist: Playlist) -> list[Track]:
        """May be called on any thread."""
        cache = self._tracks_by_query
        if playlist.query is None:
            return self._playlists.resolve_tracks(playlist)
        if playlist.query not in cache:
            cache.setdefault(playlist.query, self._playlists.resolve_tracks(playlist))
        return cache[playlist.query]

    def _open_playlist(self) -> list[Track]:
        """Set the table's texts for the playlist at the cursor, and return its tracks."""
        playlist = self.names.current_row
        tracks = self._resolve_tracks(playlist) if playlist else []
        title = " · ".join(filter(None, (playlist.name, playlist.query))) if playlist else ""
        self.tracks.set_title(title, tracks)
        self.tracks.empty_text = self._format_empty_text(playlist)
        return tracks

    def _format_empty_text(self, playlist: Playlist | None) -> str:
        add_key = describe_key(self, "track.to_playlist")
        if playlist is None:
            return (
                f"No playlists yet. Press {describe_key(self, 'playlists.new')} for a new one, "
                f"{describe_key(self, 'playlists.import')} to import one, "
                f"or {add_key} on any track."
            )
        if playlist.query:
            return "No track matches."
        return f"This playlist is empty. Press {add_key} on a track or an album to add it."


def _format_size(playlist: Playlist) -> str:
    return str(len(playlist.items)) if playlist.query is None else "smart"
