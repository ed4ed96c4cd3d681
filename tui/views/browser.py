"""The library's three panes: groups such as artists, one group's albums, and their tracks."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any

from textual import events
from textual.app import ComposeResult

from oddly.core.library.browsing import BROWSE_MODES, BrowseGroup, find_artist_group, get_album_name
from oddly.core.library.library import Library
from oddly.core.library.track import Track
from oddly.core.services.container import Services
from oddly.core.store.schemas.screen import ScreenPosition
from oddly.core.text import sanitise_text
from oddly.tui.background import prefetch, run_in_background
from oddly.tui.widgets.columns import Column
from oddly.tui.widgets.pane import PaneContainer
from oddly.tui.widgets.searchable_table import SearchableTable
from oddly.tui.widgets.table import Table
from oddly.tui.widgets.track_table import SortableTrackTable, get_copy_key

type Album = list[Track]

# The first row of a group with several albums, which selects all of them.
ALL_ALBUMS: Album = []
# These also depend on the history or the analysis, and are quick to list.
DYNAMIC_BROWSE_MODES = ("lists", "sounds")


class Browser(PaneContainer):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self.browse_mode = "artists"
        self._library = services.library
        self._cached_groups: dict[str, tuple[Library, list[BrowseGroup]]] = {}  # By browse mode.
        self.groups: Table[BrowseGroup] = SearchableTable(
            [Column("", lambda group: group.name)], has_header=False, id="groups"
        )
        self.albums: Table[Album] = SearchableTable(
            [
                Column("", self._format_album_name),
                Column("", _format_year, 4, min_table_width=24, style="muted"),
            ],
            has_header=False,
            id="albums",
        )
        self.tracks = SortableTrackTable(services)
        self._panes: tuple[Table[Any], ...] = self.groups, self.albums, self.tracks
        self.focused_pane: Table[Any] = self.groups

    def compose(self) -> ComposeResult:
        yield from self._panes

    def get_selected_tracks(self) -> list[Track]:
        if self.tracks.has_focus:
            return self.tracks.selected_rows
        if self.groups.marked_indices and self.groups.has_focus:
            albums = [album for group in self.groups.selected_rows for album in group.get_albums()]
            return list(chain.from_iterable(albums))
        if self.albums.marked_indices and self.albums.has_focus:
            return list(chain.from_iterable(self.albums.selected_rows))
        return list(self.tracks.rows)

    def get_position(self) -> ScreenPosition:
        group, album, track = (pane.current_row for pane in self._panes)
        return ScreenPosition(
            browse_mode=self.browse_mode,
            group_name=sanitise_text(group.name) if group else "",
            album_track_id=album[0].id if album and self.albums.cursor else "",
            track_id=track.id if track else "",
            pane_index=self._panes.index(self.focused_pane),
        )

    def restore_position(self, position: ScreenPosition) -> None:
        """Load the rows, with each cursor on its row of `position` if that still exists."""
        if position.browse_mode in BROWSE_MODES:
            self.browse_mode = position.browse_mode
        self.groups.set_rows(self._load_groups())
        if name := position.group_name:
            self.groups.move_to_row(lambda group: sanitise_text(group.name) == name, is_silent=True)
        self.albums.set_rows(self._list_albums())
        if track_id := position.album_track_id:
            self.albums.move_to_row(
                lambda album: any(track.id == track_id for track in album), is_silent=True
            )
        self._open_album()
        if position.track_id:
            self.tracks.move_to_row(lambda track: track.id == position.track_id)
        self.focused_pane = self._panes[position.pane_index % len(self._panes)]

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self.focused_pane = next(pane for pane in self._panes if pane is event.widget)

    def cycle_browse_mode(self) -> None:
        """Show the next mode, and group the one after it in the background."""
        self.set_browse_mode(_get_next_mode(self.browse_mode))
        prefetch(self, partial(self._list_groups, _get_next_mode(self.browse_mode)))

    def set_browse_mode(self, browse_mode: str) -> None:
        self.browse_mode = browse_mode
        self.groups.set_rows(self._load_groups())
        self._open_group()

    def reload_rows(self) -> None:
        """Show the library's current snapshot, once grouped, keeping every cursor on its row."""
        self._cached_groups.clear()
        job = partial(self._list_groups, self.browse_mode)
        run_in_background(self, job, lambda _: self._update_rows())

    def _update_rows(self) -> None:
        self.groups.update_rows(self._load_groups(), lambda group: group.name)
        if self.albums.cursor:
            self.albums.update_rows(
                self._list_albums(), lambda album: album and get_copy_key(album[0])
            )
        else:  # Row 0 selects the whole group, also if that had only one album until now.
            self.albums.set_rows(self._list_albums())
        self._open_album(is_same_list=True)

    def locate_track(self, track: Track) -> None:
        if self.browse_mode != "artists":
            self.set_browse_mode("artists")
        album = self._library.snapshot.get_album(track)
        self.groups.move_cursor(find_artist_group(self.groups.rows, track), is_silent=True)
        self._open_group()
        if album in self.albums.rows:
            self.albums.move_cursor(self.albums.rows.index(album), is_silent=True)
            self._open_album()
        self.tracks.move_to_row(lambda row: get_copy_key(row) == get_copy_key(track))
        self.tracks.focus()

    def on_table_cursor_moved(self, event: Table.CursorMoved) -> None:
        table: Table[Any] = event.table
        if table is self.groups:
            self._open_group()
        elif table is self.albums:
            self._open_album()

    def _open_group(self) -> None:
        self.albums.set_rows(self._list_albums())
        self._open_album()
        if self.browse_mode in DYNAMIC_BROWSE_MODES:  # Each of their groups is a search.
            for group in self.groups.adjacent_rows:
                prefetch(self, group.get_albums)

    def _open_album(self, is_same_list: bool = False) -> None:
        """Columns that only repeat the selected artist or album give way to the others."""
        tracks, group, album = self._list_tracks(), self.groups.current_row, self.albums.current_row
        redundant_names = set()
        if group and all(track.artist == group.name for track in tracks):
            redundant_names.add("artist")
        if album and self.browse_mode != "folders":
            redundant_names.add("album")
        self.tracks.set_redundant_columns(redundant_names if tracks else set())
        self.tracks.set_tracks(self._get_tracks_title(), tracks, is_same_list)

    def _load_groups(self) -> list[BrowseGroup]:
        self.groups.title = self.browse_mode.title()
        self.albums.title = "Inside" if self.browse_mode == "folders" else "Albums"
        return self._list_groups(self.browse_mode)

    def _list_groups(self, browse_mode: str) -> list[BrowseGroup]:
        """May be called on any thread."""
        snapshot, cached = self._library.snapshot, self._cached_groups.get(browse_mode)
        if not cached or cached[0] is not snapshot or browse_mode in DYNAMIC_BROWSE_MODES:
            cached = snapshot, self._library.list_browse_groups(browse_mode)
            self._cached_groups[browse_mode] = cached
        return cached[1]

    def _list_albums(self) -> list[Album]:
        albums = self.groups.current_row.get_albums() if self.groups.current_row else []
        return [ALL_ALBUMS, *albums] if len(albums) > 1 else albums

    def _list_tracks(self) -> Sequence[Track]:
        return self.albums.current_row or list(chain.from_iterable(self.albums.rows))

    def _get_tracks_title(self) -> str:
        if self.albums.current_row:
            return self._format_album_name(self.albums.current_row)
        return self.groups.current_row.name if self.groups.current_row else "Tracks"

    def _format_album_name(self, album: Album) -> str:
        return get_album_name(album, self.browse_mode) if album else "Everything"


def _get_next_mode(browse_mode: str) -> str:
    return BROWSE_MODES[(BROWSE_MODES.index(browse_mode) + 1) % len(BROWSE_MODES)]


def _format_year(album: Album) -> str:
    return str(album[0].year or "") if album else ""
