"""The library view: the browser or, instead of it, search results or similar tracks."""

from collections.abc import Set
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.suggester import Suggester
from textual.widgets import Input

from oddly.core.api import ExclusionsChanged, HistoryChanged, LibraryChanged, StoreEvent
from oddly.core.library.query.completion import complete_query
from oddly.core.library.query.predicates import QueryError
from oddly.core.library.track import Track
from oddly.core.services.container import Services
from oddly.core.services.sound import NetworkMissingError
from oddly.tui.background import run_in_background
from oddly.tui.keys.bindings import create_bindings, describe_key, get_keymap
from oddly.tui.network_actions import format_network_offer
from oddly.tui.views.browser import DYNAMIC_BROWSE_MODES, Browser
from oddly.tui.views.track_details import describe_tracks
from oddly.tui.views.track_view import TrackView
from oddly.tui.widgets.dialogs import PromptDialog
from oddly.tui.widgets.table import Table
from oddly.tui.widgets.track_table import SortableTrackTable

SIMILAR_TRACK_COUNT = 100
QUERY_EXAMPLE = "words, or artist:björk year:1995..2001 -genre:live sound:piano"


class _QuerySuggester(Suggester):
    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)

    async def get_suggestion(self, value: str) -> str | None:
        return complete_query(value)


class LibraryView(TrackView):
    BINDINGS = [
        *create_bindings(
            {
                "library.browse_by": "cycle_browse_mode",
                "list.sort": "select_sort_field",
                "library.back": "show_browser",
                "library.save_search": "save_search",
            }
        ),
        Binding("down", "focus_results"),
    ]

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.browser = Browser(services)
        self.results = SortableTrackTable(services, id="results")
        self._search_box = Input(
            placeholder=QUERY_EXAMPLE, suggester=_QuerySuggester(), compact=True, id="query"
        )
        self._search_box.cursor_blink = False
        self._latest_seeds: list[Track] = []
        help_key = get_keymap(self).describe_key("app.help", is_typing=True)
        self._no_match_text = f"No track matches. Press {help_key} for the query language."
        self._add_key = describe_key(self, "folders.add")

    def compose(self) -> ComposeResult:
        self._search_box.display = self.results.display = False
        yield self._search_box
        yield self.browser
        yield self.results

    def on_mount(self) -> None:
        self.browser.restore_position(self.services.screen_state.get_position())
        self.update_empty_text()

    def get_selected_tracks(self) -> list[Track]:
        if self.results.display:
            return self.results.selected_rows
        return self.browser.get_selected_tracks()

    def handle_store_changes(self, changes: Set[type[StoreEvent]]) -> None:
        super().handle_store_changes(changes)
        self.update_empty_text()
        if LibraryChanged in changes or (
            changes & {HistoryChanged, ExclusionsChanged}
            and self.browser.browse_mode in DYNAMIC_BROWSE_MODES
        ):
            self.browser.reload_rows()
        if changes & {LibraryChanged, HistoryChanged} and self._search_box.display:
            self._run_search(is_same_list=True)

    def update_empty_text(self) -> None:
        services = self.services
        if self.browser.browse_mode == "sounds" and not services.model.is_network_installed:
            text = format_network_offer(self)
        elif services.library.snapshot.tracks:
            text = "Nothing here yet."
        elif not services.library.get_roots():
            text = f"No music yet. Press {self._add_key} to add a folder."
        elif self._has_scan_ended():
            text = f"No music found in your folders. Press {self._add_key} to add another."
        else:
            text = "Looking for music…"
        self.browser.tracks.empty_text = text

    def start_search(self) -> None:
        self._show_results(has_search_box=True)
        self._run_search()
        self._search_box.focus()

    def locate_track(self, track: Track) -> None:
        self.action_show_browser()
        self.browser.locate_track(track)

    def show_similar(self, seeds: list[Track]) -> None:
        def show_neighbours(neighbours: list[tuple[Track, float]]) -> None:
            if seeds is self._latest_seeds:
                self._show_results(has_search_box=False)
                self.results.empty_text = "No other track has been analysed yet."
                title = f"Sounds like {_describe_seeds(seeds)}"
                self.results.set_tracks(title, [track for track, _ in neighbours])
                self.results.focus()

        self._latest_seeds = seeds
        job = partial(self.services.similarity.find_similar_tracks, seeds, SIMILAR_TRACK_COUNT)
        run_in_background(self, job, show_neighbours)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {
            "cycle_browse_mode": self.browser.display,
            "show_browser": self.results.display,
            "save_search": self._search_box.display,
            "focus_results": self._search_box.has_focus,
        }.get(action, super().check_action(action, parameters))

    def action_select_sort_field(self) -> None:
        (self.results if self.results.display else self.browser.tracks).select_sort_field()

    def action_cycle_browse_mode(self) -> None:
        self.browser.cycle_browse_mode()
        self.update_empty_text()
        self.browser.groups.focus()

    def action_show_browser(self) -> None:
        self._search_box.display = self.results.display = False
        self.browser.display = True
        self.browser.focused_pane.focus()

    def action_save_search(self) -> None:
        query = self._search_box.value
        PromptDialog("Save as a smart playlist", query).open(
            self.app, partial(self.create_playlist, query=query)
        )

    def action_focus_results(self) -> None:
        self.results.focus()

    def on_input_changed(self) -> None:
        self._run_search()

    def on_input_submitted(self) -> None:
        self.results.focus()

    def on_table_activated(self, event: Table.Activated) -> None:
        if isinstance(event.table, SortableTrackTable):
            event.table.play_album_at_cursor()
        elif tracks := self.get_selected_tracks():
            self.services.queue.play_tracks(tracks)

    def _has_scan_ended(self) -> bool:
        started_count, finished_count = self.services.scan.get_scan_counts()
        return 0 < started_count == finished_count

    def _run_search(self, is_same_list: bool = False) -> None:
        try:
            tracks = self.services.library.search_tracks(self._search_box.value)
            self.results.empty_text = self._no_match_text
        except NetworkMissingError:
            tracks, self.results.empty_text = [], format_network_offer(self)
        except QueryError as error:
            tracks, self.results.empty_text = [], str(error)
        self.results.set_tracks("Search", tracks, is_same_list=is_same_list)

    def _show_results(self, has_search_box: bool) -> None:
        self._search_box.display = has_search_box
        self.results.display, self.browser.display = True, False


def _describe_seeds(seeds: list[Track]) -> str:
    is_album = len(seeds) > 1 and len({seed.album_key for seed in seeds}) == 1
    return (is_album and seeds[0].album) or describe_tracks(seeds)
