"""A table of tracks, with their marks and the one that is playing."""

import math
from collections.abc import Iterable, Sequence, Set
from functools import partial
from operator import attrgetter

from oddly.core.library.browsing import find_album_slice
from oddly.core.library.query.fields import FIELDS
from oddly.core.library.query.sorting import sort_tracks
from oddly.core.library.track import Track
from oddly.core.services.container import Services
from oddly.core.text import format_count
from oddly.tui.background import run_write
from oddly.tui.widgets.column_dialog import ColumnDialog
from oddly.tui.widgets.columns import Column
from oddly.tui.widgets.dialogs import ChoiceDialog
from oddly.tui.widgets.searchable_table import SearchableTable
from oddly.tui.widgets.table import Table
from oddly.tui.widgets.track_columns import build_track_columns, get_column_labels

# Summing the durations of more tracks would slow each key press.
MAX_TIMED_TRACKS = 10_000

# Distinguishes the copies of a file, and is stable when its tags change.
get_copy_key = attrgetter("id", "root", "relative_path")


def remove_placeholders(tracks: Iterable[Track]) -> list[Track]:
    """Return `tracks` without the rows that stand for a playlist's deleted files."""
    return [track for track in tracks if track.relative_path]


def format_summary(tracks: Sequence[Track]) -> str:
    if len(tracks) > MAX_TIMED_TRACKS:
        return format_count(len(tracks), "track")
    hours, minutes = divmod(math.ceil(sum(map(attrgetter("duration"), tracks)) / 60), 60)
    length = f"{hours:,} h {minutes} min" if hours else f"{minutes} min"
    return f"{format_count(len(tracks), 'track')} · {length}" if tracks else ""


class TrackTable(SearchableTable[Track]):
    """With `is_numbered`, the # column shows the position in the list, not the track number."""

    def __init__(
        self, services: Services, id: str | None = None, is_numbered: bool = False
    ) -> None:
        super().__init__((), id=id)
        self._services, self._is_numbered = services, is_numbered
        self._redundant_names: Set[str] = set()
        self.get_row_style = self._get_row_style
        self.set_column_names(services.screen_state.get_columns(get_column_labels()))

    def set_column_names(self, names: Sequence[str]) -> None:
        columns = build_track_columns(self._services.library, names)
        self._column_names, self._is_automatic = list(columns), not names
        if self._is_numbered:
            columns.pop("track", None)
            position = Column[Track](
                "#", str, 5, is_right_aligned=True, style="muted", is_position=True
            )
            columns = {"position": position} | columns
        self._columns_by_name = columns
        self.set_redundant_columns(self._redundant_names)

    def set_redundant_columns(self, names: Set[str]) -> None:
        """Hide the columns in `names`, unless the user has selected the columns."""
        self._redundant_names = names
        hidden_names = names if self._is_automatic else ()
        columns = self._columns_by_name
        self.columns = tuple(columns[name] for name in columns if name not in hidden_names)
        self.refresh()

    def get_search_text(self, row: Track) -> str:
        return f"{row.title} {row.artist} {row.album}"

    def select_columns(self) -> None:
        def apply_columns(names: list[str]) -> None:
            for table in self.screen.query(TrackTable):
                table.set_column_names(names)
            run_write(
                self, partial(self._services.screen_state.set_columns, names), delays_keys=True
            )

        ColumnDialog(get_column_labels(), self._column_names).open(self.app, apply_columns)

    def set_title(self, title: str, tracks: Sequence[Track]) -> None:
        self.title, self.subtitle = title, format_summary(tracks)

    def play_selection(self) -> None:
        """Play the marked rows, or else the list from the cursor on."""
        tracks = self.selected_rows if self.marked_indices else self.rows
        start = 0 if self.marked_indices else self.cursor
        start = len(remove_placeholders(tracks[:start]))
        self._services.queue.play_tracks(remove_placeholders(tracks), start)
        self.clear_marks()

    def _get_row_style(self, index: int, track: Track) -> str:
        playing = self._services.playback.current_track
        if playing and get_copy_key(playing) == get_copy_key(track):
            return "playing"
        return "" if track.available else "muted"


class SortableTrackTable(TrackTable):
    """Keeps the list's own order until a sort field is selected."""

    _unsorted: Sequence[Track] = ()

    def set_tracks(self, title: str, tracks: Sequence[Track], is_same_list: bool = False) -> None:
        self._unsorted = tracks
        if not is_same_list:
            self.sorted_by = ("", False)
        self.set_title(title, tracks)
        if is_same_list and (self.cursor or self.marked_indices):
            self.update_rows(self._get_sorted_tracks(), get_copy_key)
        else:
            self.set_rows(self._get_sorted_tracks())

    def play_album_at_cursor(self) -> None:
        """Like ``play_selection``, but let the auto-queue follow the cursor's album."""
        status = self._services.playback.get_status()
        if self.marked_indices or status.is_shuffled or not status.is_auto_queue_enabled:
            self.play_selection()
        else:
            album = find_album_slice(self.rows, self.cursor)
            self._services.queue.play_tracks(self.rows[album], self.cursor - album.start)

    def select_sort_field(self) -> None:
        options = {"List order": ""} | {f.label: name for name, f in FIELDS.items() if f.label}
        ChoiceDialog("Sort by (again to reverse)", options).open(self.app, self._sort_by_field)

    def on_table_header_clicked(self, event: Table.HeaderClicked) -> None:
        self._sort_by_field(event.sort_field)

    def _sort_by_field(self, field_name: str) -> None:
        self.sorted_by = field_name, self.sorted_by == (field_name, False)
        self.set_rows(self._get_sorted_tracks())

    def _get_sorted_tracks(self) -> Sequence[Track]:
        if not self.sorted_by[0]:
            return self._unsorted
        return sort_tracks(self._unsorted, *self.sorted_by, self._services.library.context)
