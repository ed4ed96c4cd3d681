"""The Textual app: a screen attached to the daemon, whose events it routes to the main screen."""

import asyncio
import gc
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

from textual.binding import Binding
from textual.message import Message

from oddly.core import api
from oddly.core.library.track import Track
from oddly.core.remote.attached_services import AttachedServices
from oddly.core.remote.messages import LeaveMode
from oddly.core.store.log_file import log_to_file
from oddly.tui.background import run_write
from oddly.tui.keys.bindings import Command, KeymapApp, list_commands
from oddly.tui.keys.keymap import Keymap
from oddly.tui.keys.ordered_input import OrderedInputApp
from oddly.tui.main_screen import MainScreen
from oddly.tui.notifications import NotifyingApp, notify_errors, notify_warning, redirect_warnings
from oddly.tui.themes import build_themes
from oddly.tui.widgets.dialogs import ChoiceDialog, mark_current_option
from oddly.tui.widgets.track_columns import validate_column_names

SHUTDOWN_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
GC_DELAY_SECONDS = 0.04  # From a key until its result has been drawn.


@dataclass
class CoreEvent(Message):
    event: api.Event


class OddlyApp(OrderedInputApp, KeymapApp, NotifyingApp):
    """Plays `tracks` on launch. The constructor raises OddlyError for invalid settings or data.

    Call `services.link.attach` before running the app.
    """

    TITLE = "Oddly"
    CSS_PATH = "app.tcss"
    ALLOW_SELECT = False
    BINDINGS = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(
        self,
        services: AttachedServices,
        tracks: Sequence[Track] = (),
        *,
        has_graphics: bool = False,
    ) -> None:
        super().__init__()
        self.services, self._initial_tracks = services, tracks
        self._has_graphics = has_graphics
        self._leave_mode: LeaveMode = "close"
        self._store_changes: set[type[api.StoreEvent]] = set()
        self._is_collection_due = False
        self._exit_stack = ExitStack()
        self.animation_level = "none"
        self.keymap = Keymap(services.settings.keys, services.paths)
        validate_column_names(services.settings.columns, services.paths)
        for theme in build_themes(services.settings, services.paths):
            self.register_theme(theme)
        self._startup_warnings: list[str] = []
        with self._capture_logs(self._startup_warnings.append):
            services.store_monitor.load_stores()
            self.theme = self._stored_theme = services.screen_state.get_theme(self.available_themes)

    def on_load(self) -> None:
        """Handle signals from before the terminal's mode changes until everything is saved."""
        loop = asyncio.get_running_loop()
        for signal_number in SHUTDOWN_SIGNALS:
            loop.add_signal_handler(signal_number, self.exit)
            self._exit_stack.callback(loop.remove_signal_handler, signal_number)
        show_warning = partial(self.call_later, notify_warning, self)
        self._exit_stack.enter_context(self._capture_logs(show_warning))
        self._exit_stack.callback(self.write_queue.close)

    async def on_mount(self) -> None:
        self._exit_stack.callback(self._close_services)
        self._exit_stack.callback(self.services.events.subscribe(api.Event, self._post_core_event))
        self.services.link.start()
        if self._initial_tracks:
            self.services.queue.play_tracks(self._initial_tracks)
        self.main_screen = MainScreen(self.services, self._has_graphics)
        await self.push_screen(self.main_screen)
        self._exit_stack.callback(self._save_position)
        for message in self._startup_warnings:
            notify_warning(self, message)
        if not (self._initial_tracks or self.services.library.get_roots()):
            self.main_screen.action_add_root()

    def on_ready(self) -> None:
        self.services.store_monitor.start(is_screen=True)
        self.main_screen.refresh_playback()
        self.call_after_refresh(self.services.link.announce_first_frame)
        self.call_after_refresh(self.main_screen.preload_modules)

    def handle_key_arrival(self) -> None:
        self.services.store_monitor.record_input()
        if not self._is_collection_due:
            self._is_collection_due = True
            asyncio.get_running_loop().call_later(GC_DELAY_SECONDS, self._collect_garbage)

    def on_unmount(self) -> None:
        self._exit_stack.close()

    async def action_quit(self) -> None:
        self._leave_mode = "quit"
        self.exit()

    def action_detach(self) -> None:
        self._leave_mode = "detach"
        self.exit()

    def action_command_palette(self) -> None:
        from oddly.tui.palette import PaletteDialog

        if not isinstance(self.screen, PaletteDialog):
            theme = Command("Theme", "Choose the colours", "", self._select_theme)
            dialog = PaletteDialog([theme, *list_commands(self.screen)])
            dialog.open(self, lambda command: self.call_later(command.run))

    def refresh_css(self, animate: bool = True) -> None:
        """Before the first screen there is nothing to restyle, and so no need to parse."""
        if self.screen_stack:
            super().refresh_css(animate)
        else:
            self.stylesheet.set_variables(self.get_css_variables())

    def watch_theme(self, name: str) -> None:
        if self.is_running and name != self._stored_theme:
            self._stored_theme = name
            run_write(self, partial(self.services.screen_state.set_theme, name))

    def on_core_event(self, message: CoreEvent) -> None:
        if not self.is_running:  # During shutdown, the views and the write queue are closed.
            return
        screen = self.main_screen
        with notify_errors(self):
            match message.event:
                case api.ErrorReported(text):
                    notify_warning(self, text)
                case api.QuitRequested():
                    self.exit()
                case api.StoreEvent() as event:
                    self._store_changes.add(type(event))
                    self.call_later(self._deliver_store_changes)
                case api.ScanProgressed(description):
                    screen.show_scan_progress(description)
                case api.ScanFinished(error_count=error_count):
                    screen.handle_scan_end(error_count)
                case api.TrackStarted():
                    screen.refresh_playback()
                    screen.training.handle_track_start()
                case api.PlaybackEvent():
                    screen.refresh_playback()

    def _collect_garbage(self) -> None:
        self._is_collection_due = False
        gc.collect(1)

    def _select_theme(self) -> None:
        names = sorted(self.available_themes, key=lambda name: (not name.startswith("oddly"), name))
        options = mark_current_option({name: name for name in names}, self.theme)
        ChoiceDialog("Theme", options).open(self, partial(setattr, self, "theme"))

    def _save_position(self) -> None:
        def save_position() -> None:
            self.services.screen_state.set_position(self.main_screen.get_position())

        # Without rows, the screen closed before it had restored its position.
        if self.main_screen.library.browser.groups.rows:
            self.write_queue.submit(save_position, delays_keys=False)

    def _close_services(self) -> None:
        self.services.store_monitor.close()
        self.services.link.leave(self._leave_mode)
        self.services.events.close(0)

    def _post_core_event(self, event: api.Event) -> None:
        """Called on the event bus's thread."""
        self.post_message(CoreEvent(event))

    def _deliver_store_changes(self) -> None:
        """One reload publishes several events, for which the views should rebuild only once."""
        changes, self._store_changes = self._store_changes, set()
        if changes:
            with notify_errors(self):
                self.main_screen.handle_store_changes(changes)

    @contextmanager
    def _capture_logs(self, on_warning: Callable[[str], object]) -> Iterator[None]:
        with redirect_warnings(on_warning), log_to_file(self.services.paths):
            yield
