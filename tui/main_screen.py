"""The player's main screen: the tab bar, the current view, and the bars below it."""

import asyncio
import pkgutil
from collections.abc import Set
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, cast

from msgspec.structs import replace
from textual import events
from textual.app import ComposeResult
from textual.reactive import Reactive
from textual.widget import Widget

from oddly.core.api import LibraryChanged, StoreEvent
from oddly.core.services.container import Services
from oddly.core.store.schemas.screen import ScreenPosition
from oddly.core.text import format_count
from oddly.tui.background import run_in_background
from oddly.tui.global_actions import GlobalActions
from oddly.tui.keys.actions import VIEW_NAMES
from oddly.tui.keys.bindings import create_bindings, describe_key, get_keymap
from oddly.tui.messages import LocateRequested, SimilarRequested
from oddly.tui.network_actions import NetworkActions
from oddly.tui.notifications import notify_warning
from oddly.tui.now_playing.bar import NowPlayingBar
from oddly.tui.scrobble_actions import ScrobbleActions
from oddly.tui.taste.training_panel import TrainingPanel
from oddly.tui.views.library import LibraryView
from oddly.tui.views.track_view import TrackView
from oddly.tui.widgets.bars import HintBar, TabBar
from oddly.tui.widgets.pane import PaneContainer
from oddly.tui.widgets.track_table import remove_placeholders

if TYPE_CHECKING:
    from oddly.tui.importing import ImportFlow
    from oddly.tui.views.map import MapView
    from oddly.tui.views.playlists import PlaylistsView
    from oddly.tui.views.queue import QueueView

MIN_WIDE_CELLS = 150
# Imported after the first frame, which therefore does not wait for them.
VIEW_CLASSES = {
    "queue": "oddly.tui.views.queue:QueueView",
    "playlists": "oddly.tui.views.playlists:PlaylistsView",
    "map": "oddly.tui.views.map:MapView",
    "taste": "oddly.tui.taste.view:TasteView",
    "playing": "oddly.tui.views.playing:PlayingView",
    "stats": "oddly.tui.views.statistics:StatisticsView",
}
DIALOG_MODULES = (
    "oddly.tui.help",
    "oddly.tui.importing",
    "oddly.tui.mix_dialog",
    "oddly.tui.palette",
)


class View(Protocol):
    """What the screen calls on each view, which is also a widget."""

    def refresh_playback(self) -> None: ...

    def handle_store_changes(self, changes: Set[type[StoreEvent]]) -> None: ...


class MainScreen(GlobalActions, NetworkActions, ScrobbleActions):
    """Every view except the library is created and mounted when it is first shown."""

    BLANK = True
    AUTO_FOCUS = ""  # `on_mount` restores the focus.
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (MIN_WIDE_CELLS, "-wide")]
    BINDINGS = create_bindings(
        {
            **{f"view.{name}": f"show_view('{name}')" for name in VIEW_NAMES},
            "folders.import": "import_library",
            "app.search": "start_search",
            "app.ask": "ask_questions",
            "recent.odd_a": "answer_question(0)",
            "recent.odd_b": "answer_question(1)",
            "recent.odd_c": "answer_question(2)",
            "recent.unsure": "answer_question(None)",
            "recent.good_step": "rate_step(True)",
            "recent.bad_step": "rate_step(False)",
            "recent.undo": "undo_answer",
            "player.mix": "create_mix",
            "app.current": "locate_current_track",
            "app.help": "show_help",
            "app.palette": "app.command_palette",
            "app.detach": "app.detach",
            "app.quit": "app.quit",
        }
    )

    # Textual would repaint the whole screen; the panes that change repaint themselves.
    focused: Reactive[Widget | None] = Reactive(None, repaint=False)

    def __init__(self, services: Services, has_graphics: bool) -> None:
        super().__init__(services)
        # Set before mounting, so that the first resize does not restyle every widget.
        self.add_class("-wide" if self.app.size.width >= MIN_WIDE_CELLS else "-narrow")
        self._has_graphics = has_graphics
        self.library = LibraryView(services)
        self.view: Widget = self.library
        self._view_name = "library"
        self.training = TrainingPanel(services)
        self._tab_bar, self._now_playing_bar = (
            TabBar(),
            NowPlayingBar(services.playback, services.auto_queue),
        )
        self._view_container = PaneContainer(self.library, id="views")
        self._mounted_views: dict[str, Widget] = {"library": self.library}
        self._last_focus_by_view: dict[Widget, Widget | None] = {}

    @cached_property
    def import_flow(self) -> ImportFlow:
        from oddly.tui.importing import ImportFlow  # After the first paint: it loads every reader.

        return ImportFlow(self, self.services.imports)

    def compose(self) -> ComposeResult:
        yield self._tab_bar
        yield self._view_container
        yield self.training
        yield self._now_playing_bar
        yield HintBar()

    async def on_mount(self) -> None:
        self.set_focus(self.library.browser.focused_pane, scroll_visible=False)
        view_name = self.services.screen_state.get_position().view_name
        if view_name in VIEW_CLASSES:
            await self.action_show_view(view_name)

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False  # A change of theme restyles every screen anyway.

    def preload_modules(self) -> None:
        """Import the other views and the dialogs in the background, ahead of their first use."""
        names = *VIEW_CLASSES.values(), *DIALOG_MODULES
        run_in_background(
            self,
            lambda: list(map(pkgutil.resolve_name, names)),
            lambda _: self.import_flow.offer_import(),
        )

    def get_position(self) -> ScreenPosition:
        view = cast("PlaylistsView | None", self._mounted_views.get("playlists"))
        if view is not None and view.names.current_row:
            playlist_name = view.names.current_row.name
        else:
            playlist_name = self.services.screen_state.get_position().playlist_name
        position = self.library.browser.get_position()
        return replace(position, view_name=self._view_name, playlist_name=playlist_name)

    def refresh_playback(self) -> None:
        self._now_playing_bar.refresh_playback()
        cast(View, self.view).refresh_playback()

    def handle_store_changes(self, changes: Set[type[StoreEvent]]) -> None:
        for view in self._mounted_views.values():
            cast(View, view).handle_store_changes(changes)
        if LibraryChanged in changes:
            self.import_flow.offer_import()

    def show_scan_progress(self, status: str) -> None:
        self._tab_bar.set_status("Analysis paused" if self.services.scan.is_paused else status)
        if not self.library.browser.groups.rows:
            self.library.update_empty_text()

    def handle_scan_end(self, error_count: int) -> None:
        self.show_scan_progress("")
        if error_count:
            self.notify_scan_errors(error_count)

    def notify_scan_errors(self, error_count: int) -> None:
        files, key = format_count(error_count, "file"), describe_key(self, "folders.problems")
        notify_warning(self, f"{files} could not be read or analysed. Press {key} to see why.")

    def action_toggle_analysis(self) -> None:
        super().action_toggle_analysis()
        self.show_scan_progress("")

    async def action_show_view(self, name: str) -> None:
        if not self.is_attached:  # The app is shutting down, and can mount nothing.
            return
        if name not in self._mounted_views:
            options = {"has_graphics": self._has_graphics} if name == "playing" else {}
            view = pkgutil.resolve_name(VIEW_CLASSES[name])(self.services, **options)
            view.display = False
            await self._view_container.mount(view)
            self._mounted_views[name] = view
        view = self._mounted_views[name]
        self._last_focus_by_view[self.view] = self.focused
        focusable = (node for node in view.walk_children(Widget, with_self=True) if node.focusable)
        with self.app.batch_update():
            self.view.display, self.view, view.display = False, view, True
            self._view_name = name
            self._tab_bar.set_current_view(name)
            cast(View, view).refresh_playback()
            target = self._last_focus_by_view.get(view) or next(focusable, None)
            self.set_focus(target, scroll_visible=False)
            await asyncio.sleep(0)  # Delivers the focus event, so that one repaint shows both.

    async def action_start_search(self) -> None:
        await self.action_show_view("library")
        self.library.start_search()

    def action_ask_questions(self) -> None:
        self.training.open_questions()

    def action_answer_question(self, odd_index: int | None) -> None:
        self.training.answer_question(odd_index)

    def action_rate_step(self, is_good: bool) -> None:
        self.training.rate_step(is_good)

    def action_undo_answer(self) -> None:
        self.training.undo_answer()

    def action_create_mix(self) -> None:
        from oddly.tui.mix_dialog import MixDialog

        selection = self.view.get_selected_tracks() if isinstance(self.view, TrackView) else []
        dialog = MixDialog(self.services, remove_placeholders(selection))
        dialog.open(self.app, self.services.auto_queue.play_mix)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "answer_question":
            return bool(self.training.clips)
        return super().check_action(action, parameters)

    async def action_locate_current_track(self) -> None:
        if self._view_name in ("queue", "map"):
            cast("QueueView | MapView", self.view).locate_current_track()
        elif track := self.services.playback.current_track:
            await self.on_locate_requested(LocateRequested(track))

    def action_import_library(self) -> None:
        self.import_flow.select_source()

    def action_show_help(self) -> None:
        from oddly.tui.help import HelpDialog

        self.app.push_screen(HelpDialog(get_keymap(self), self._view_name))

    async def on_similar_requested(self, message: SimilarRequested) -> None:
        await self.action_show_view("library")
        self.library.show_similar(message.tracks)

    async def on_locate_requested(self, message: LocateRequested) -> None:
        await self.action_show_view("library")
        self.library.locate_track(message.track)
