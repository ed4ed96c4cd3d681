"""The Stats view: listening charts, and playable lists of rankings, favourites and duplicates."""

from collections.abc import Set
from datetime import date
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from textual.app import ComposeResult

from oddly.core.api import HistoryChanged, LibraryChanged, MarksChanged, StoreEvent
from oddly.core.library.periods import ALL_TIME, DAY_COUNTS, parse_period
from oddly.core.library.track import Track
from oddly.core.services.container import Services
from oddly.core.text import format_count
from oddly.tui.background import run_in_background
from oddly.tui.column_chart import label_hours, label_months
from oddly.tui.keys.bindings import create_bindings
from oddly.tui.network_actions import format_network_offer
from oddly.tui.views.track_view import TrackView
from oddly.tui.widgets.chart_pane import ChartPane
from oddly.tui.widgets.columns import Column
from oddly.tui.widgets.dialogs import ChoiceDialog, PromptDialog
from oddly.tui.widgets.pane import PaneContainer
from oddly.tui.widgets.table import Table
from oddly.tui.widgets.track_columns import get_column_labels
from oddly.tui.widgets.track_table import TrackTable, get_copy_key

if TYPE_CHECKING:  # Imports numpy.
    from oddly.core.services.duplicates import DuplicateReport
    from oddly.core.services.statistics import Statistics

MAX_ENTRIES = 200
SECTION_TITLES = {
    "artists": "Top artists",
    "albums": "Top albums",
    "genres": "Top genres",
    "sounds": "Top sounds",
    "favourites": "Neglected favourites",
    "duplicates": "Duplicates",
}
EMPTY_TEXTS = {
    "favourites": "No favourite has gone unheard for three months.",
    "duplicates": "No recording is in two files.",
}


class _Entry(NamedTuple):
    name: str
    detail: str
    tracks: list[Track]


class StatisticsView(TrackView):
    BINDINGS = create_bindings({"stats.period": "select_period"})

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._period = ALL_TIME
        self._entries_by_section: dict[str, list[_Entry]] = {}
        self._is_stale = True
        self._are_duplicates_stale = True
        self._sizes: dict[Track, str] = {}
        self._statistics_summary = self._duplicates_summary = ""
        self._request_count = 0
        self.sections: Table[str] = Table(
            [Column("", SECTION_TITLES.__getitem__)], has_header=False, id="stats-sections"
        )
        self.entries: Table[_Entry] = Table(
            (),
            has_header=False,
            id="stats-entries",
        )
        self.tracks = TrackTable(services, is_numbered=True)
        self._hour_chart, self._month_chart = ChartPane("By hour"), ChartPane("By month")

    def compose(self) -> ComposeResult:
        yield PaneContainer(self.sections, self._hour_chart, self._month_chart, id="stats-charts")
        yield PaneContainer(self.entries, self.tracks, id="stats-lists")

    def on_mount(self) -> None:
        self.sections.set_rows(list(SECTION_TITLES))
        self._open_section()

    def get_selected_tracks(self) -> list[Track]:
        if self.tracks.has_focus:
            return self.tracks.selected_rows
        entries = self.entries.selected_rows if self.entries.has_focus else self.entries.rows
        return list(dict.fromkeys(track for entry in entries for track in entry.tracks))

    def handle_store_changes(self, changes: Set[type[StoreEvent]]) -> None:
        self._is_stale |= bool(changes & {HistoryChanged, LibraryChanged, MarksChanged})
        self._are_duplicates_stale |= LibraryChanged in changes
        super().handle_store_changes(changes)

    def refresh_playback(self) -> None:
        """Also called when the view is shown. A hidden view computes nothing."""
        super().refresh_playback()
        if self._is_stale and self.display:
            self._load_statistics()

    def action_select_period(self) -> None:
        def handle_choice(period: str) -> None:
            if period:
                self._set_period(period)
            else:
                note = "A year or a month, such as 2024 or 2024-05, or days, such as 90d"
                PromptDialog("Period", note=note).open(self.app, self._set_period)

        options = {parse_period(name, 0).label: name for name in (*DAY_COUNTS, ALL_TIME)}
        ChoiceDialog("Period", options | {"Another…": ""}).open(self.app, handle_choice)

    def on_table_cursor_moved(self, event: Table.CursorMoved) -> None:
        table: Table[Any] = event.table
        if table is self.sections:
            self._open_section()
        elif table is self.entries:
            self._open_entry()

    def on_table_activated(self) -> None:
        if self.tracks.has_focus:
            self.tracks.play_selection()
        elif tracks := self._take_selection():
            self.services.queue.play_tracks(tracks)

    def _set_period(self, period: str) -> None:
        parse_period(period, 0)  # Raises before an invalid period is kept.
        self._period = period
        self._load_statistics()

    def _load_statistics(self) -> None:
        self._is_stale, self._request_count, period = False, self._request_count + 1, self._period
        run_in_background(
            self,
            lambda: self.services.statistics.compute_statistics(period, MAX_ENTRIES),
            partial(self._show_statistics, self._request_count),
        )

    def _show_statistics(self, request_number: int, statistics: Statistics) -> None:
        if request_number != self._request_count:
            return
        for name, groups in statistics.rankings.items():
            self._entries_by_section[name] = [
                _Entry(group.name, f"{group.play_count:,}", group.tracks) for group in groups
            ]
        self._entries_by_section["favourites"] = [
            _Entry(track.label, str(date.fromtimestamp(time)) if time else "never", [track])
            for track, time in statistics.unplayed_favourites
        ]
        self.sections.title = statistics.period_label
        self._statistics_summary = statistics.format_summary().partition(": ")[2]
        self._hour_chart.set_columns(label_hours(statistics.seconds_by_hour))
        self._month_chart.set_columns(label_months(statistics.seconds_by_month))
        self._open_section(keeps_cursor=True)

    def _show_duplicates(self, report: DuplicateReport) -> None:
        self._entries_by_section["duplicates"] = [
            _Entry(group[0].track.label, f"{len(group)} copies", [copy.track for copy in group])
            for group in report.groups
        ]
        self._sizes = {copy.track: copy.format_size() for group in report.groups for copy in group}
        self._duplicates_summary = "Best copy first" if report.groups else ""
        if report.unanalysed_count:
            count = format_count(report.unanalysed_count, "track")
            self._duplicates_summary = f"{count} not analysed"
        self._open_section(keeps_cursor=True)

    def _show_copy_columns(self) -> None:
        self.tracks.set_column_names(["codec", "bitrate", "path"])
        *columns, path = self.tracks.columns[1:]
        size = Column[Track]("Size", lambda t: self._sizes.get(t, ""), 9, is_right_aligned=True)
        self.tracks.columns = (*columns, size, path)

    def _open_section(self, keeps_cursor: bool = False) -> None:
        section = self.sections.rows[self.sections.cursor]
        if section == "duplicates":
            self.entries.subtitle = self._duplicates_summary
            self._show_copy_columns()
            if self._are_duplicates_stale:
                self._are_duplicates_stale = False
                run_in_background(
                    self, lambda: self.services.duplicates.find_duplicates(), self._show_duplicates
                )
        else:
            self.entries.subtitle = self._statistics_summary
            self.tracks.set_column_names(
                self.services.screen_state.get_columns(get_column_labels())
            )
        self.entries.title = SECTION_TITLES[section]
        self.entries.empty_text = self._get_empty_text(section)
        entries = self._entries_by_section.get(section, [])
        detail_width = max((len(entry.detail) for entry in entries), default=1)
        self.entries.columns = (
            Column("", attrgetter("name")),
            Column("", attrgetter("detail"), detail_width, is_right_aligned=True, style="muted"),
        )
        if keeps_cursor:
            self.entries.update_rows(entries, lambda entry: entry.name)
        else:
            self.entries.set_rows(entries)
        self._open_entry(keeps_cursor)

    def _open_entry(self, keeps_cursor: bool = False) -> None:
        name, _, tracks = self.entries.current_row or _Entry("Tracks", "", [])
        self.tracks.set_title(name, tracks)
        if keeps_cursor:
            self.tracks.update_rows(tracks, get_copy_key)
        else:
            self.tracks.set_rows(tracks)

    def _get_empty_text(self, section: str) -> str:
        if section not in self._entries_by_section:
            return "Counting…"
        if section == "sounds" and not self.services.model.is_network_installed:
            return format_network_offer(self)
        return EMPTY_TEXTS.get(section, "Nothing played in this period.")
