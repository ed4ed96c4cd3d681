"""The playback and library actions that are available in every view."""

from functools import partial
from pathlib import Path

import platformdirs
from textual.screen import Screen

from oddly.core.api import RepeatMode, SteeringDirection
from oddly.core.autoqueue.moods import MOODS
from oddly.core.library.track import Track
from oddly.core.services.container import Services
from oddly.core.text import format_count
from oddly.tui.background import run_in_background, run_write
from oddly.tui.keys.bindings import create_bindings
from oddly.tui.network_actions import format_network_offer
from oddly.tui.now_playing.bar import WANDER_LABELS
from oddly.tui.now_playing.equaliser_dialog import EqualiserDialog
from oddly.tui.widgets.dialogs import ChoiceDialog, DetailsDialog, PromptDialog, mark_current_option

NEXT_REPEAT_MODE: dict[RepeatMode, RepeatMode] = {"off": "all", "all": "one", "one": "off"}
SPEEDS = (1, 1.25, 1.5, 1.75, 2, 2.5, 3, 0.75, 0.5)
SLEEP_MINUTES = (15, 30, 45, 60, 90, 120)
MAX_PROBLEMS_SHOWN = 300
SOUND_NOTE = "For example: calm piano, female vocals, fast rock without vocals"
ADD_ROOT_NOTE = "Where is your music? Oddly reads the folder and never changes a file in it."


class GlobalActions(Screen[None]):
    BINDINGS = create_bindings(
        {
            "player.pause": "toggle_pause",
            "player.next": "skip_to_next",
            "player.previous": "skip_to_previous",
            "player.stop": "stop_playback",
            "player.back": "seek_by(-5)",
            "player.forward": "seek_by(5)",
            "player.far_back": "seek_by(-60)",
            "player.far_forward": "seek_by(60)",
            "player.quieter": "change_volume(-5)",
            "player.louder": "change_volume(5)",
            "player.something": "start_automatic_mix",
            "player.mood": "select_mood",
            "player.sound": "play_sound",
            "player.auto_queue": "toggle_auto_queue",
            "player.closer": "change_wander(-1)",
            "player.wander": "change_wander(1)",
            "steer.calmer": "steer_mix('calmer')",
            "steer.intenser": "steer_mix('intenser')",
            "steer.slower": "steer_mix('slower')",
            "steer.faster": "steer_mix('faster')",
            "steer.vocals": "steer_mix('vocals')",
            "steer.instrumental": "steer_mix('instrumental')",
            "steer.reset": "steer_mix('reset')",
            "player.shuffle": "toggle_shuffle",
            "player.repeat": "cycle_repeat",
            "player.stop_after": "toggle_stop_after",
            "player.sleep": "set_sleep_timer",
            "player.equaliser": "show_equaliser",
            "player.speed": "select_speed",
            "player.slower": "change_speed(-0.1)",
            "player.faster": "change_speed(0.1)",
            "player.device": "select_device",
            "folders.add": "add_root",
            "folders.remove": "remove_root",
            "folders.rescan": "request_scan",
            "folders.pause": "toggle_analysis",
            "folders.problems": "show_problems",
        }
    )

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.services = services

    def action_toggle_pause(self) -> None:
        self.services.playback.toggle_pause()

    def action_skip_to_next(self) -> None:
        self.services.playback.skip_to_next()

    def action_skip_to_previous(self) -> None:
        self.services.playback.skip_to_previous()

    def action_stop_playback(self) -> None:
        self.services.playback.stop()

    def action_seek_by(self, seconds: int) -> None:
        self.services.playback.seek_by(seconds)

    def action_change_volume(self, delta: int) -> None:
        self.services.playback.change_volume(delta)

    def action_start_automatic_mix(self) -> None:
        self.services.auto_queue.start_automatic_mix()

    def action_select_mood(self) -> None:
        moods = {mood.capitalize(): mood for mood in MOODS}
        ChoiceDialog("Play something", moods).open(
            self.app, self.services.auto_queue.start_automatic_mix
        )

    def action_play_sound(self) -> None:
        if self.services.model.is_network_installed:
            self._prompt_for_sound("", SOUND_NOTE)
        else:
            self.notify(format_network_offer(self))

    def action_toggle_auto_queue(self) -> None:
        self.services.auto_queue.set_enabled(not self.services.auto_queue.is_enabled)

    def action_change_wander(self, step_count: int) -> None:
        self.services.auto_queue.set_wander(
            self.services.auto_queue.wander + step_count / (len(WANDER_LABELS) - 1)
        )

    def action_steer_mix(self, direction: SteeringDirection) -> None:
        self.services.auto_queue.steer(direction)

    def action_toggle_shuffle(self) -> None:
        self.services.queue.set_shuffle(not self.services.queue.snapshot.is_shuffled)

    def action_cycle_repeat(self) -> None:
        self.services.queue.set_repeat(NEXT_REPEAT_MODE[self.services.queue.snapshot.repeat])

    def action_toggle_stop_after(self) -> None:
        self.services.playback.set_stop_after(
            not self.services.playback.get_status().stops_after_current
        )

    def action_set_sleep_timer(self) -> None:
        options = {f"In {minutes} minutes": 60 * minutes for minutes in SLEEP_MINUTES} | {"Off": 0}
        ChoiceDialog("Fade out and pause", options).open(
            self.app, self.services.playback.set_sleep_timer
        )

    def action_show_equaliser(self) -> None:
        self.app.push_screen(EqualiserDialog(self.services.playback))

    def action_select_speed(self) -> None:
        current = self.services.playback.get_status().speed
        options = {f"{'●' if speed == current else '○'} {speed:g}×": speed for speed in SPEEDS}
        ChoiceDialog("Playback speed", options).open(self.app, self.services.playback.set_speed)

    def action_change_speed(self, offset: float) -> None:
        self.services.playback.change_speed(offset)

    def action_select_device(self) -> None:
        current_id = self.services.playback.get_status().device_id
        names = {"": "The system's default"} | dict(self.services.playback.list_devices())
        options = mark_current_option({name: key for key, name in names.items()}, current_id)
        ChoiceDialog("Play through", options).open(self.app, self.services.playback.set_device)

    def action_add_root(self) -> None:
        music_directory = platformdirs.user_music_path()
        self._prompt_for_root(str(music_directory) if music_directory.is_dir() else "")

    def action_remove_root(self) -> None:
        library = self.services.library
        if roots := {str(root): root for root in library.get_roots()}:
            ChoiceDialog("Remove from the library", roots).open(
                self.app, lambda root: run_write(self, partial(library.remove_root, root))
            )

    def action_request_scan(self) -> None:
        self.services.scan.request_scan()
        self.notify("Looking for changes")

    def action_toggle_analysis(self) -> None:
        scan = self.services.scan
        scan.set_paused(not scan.is_paused)
        self.notify("Analysis is paused" if scan.is_paused else "Analysis goes on")

    def action_show_problems(self) -> None:
        problems = sorted(self.services.library.get_problems().items())
        sections = {path: {"": reason} for path, reason in problems[:MAX_PROBLEMS_SHOWN]}
        if len(problems) > MAX_PROBLEMS_SHOWN:
            sections["`oddly doctor` lists the rest."] = {}
        if problems:
            title = f"{format_count(len(problems), 'file')} with problems"
            self.app.push_screen(DetailsDialog(title, sections))
        else:
            self.notify("Every file could be read")

    def _prompt_for_sound(self, value: str, note: str) -> None:
        """If the words are rejected, the prompt reopens with the error as its `note`."""

        def create_mix(text: str) -> list[Track]:
            from oddly.core.services.mix import MixRequest  # Imports numpy.

            request = MixRequest(within_query=self.services.sound.build_mix_query(text))
            return [pick.track for pick in self.services.mixes.create_mix(request).picks]

        def play_sound(text: str) -> None:
            job, on_error = partial(create_mix, text), partial(self._prompt_for_sound, text)
            run_in_background(self, job, self.services.queue.play_tracks, on_error)

        PromptDialog("Play a sound", value, note).open(self.app, play_sound)

    def _prompt_for_root(self, value: str, note: str = ADD_ROOT_NOTE) -> None:
        """If the directory is rejected, the prompt reopens with the error as its `note`."""

        def add_root(text: str) -> None:
            job = partial(self.services.library.add_roots, [Path(text)])
            run_write(self, job, on_error=partial(self._prompt_for_root, text), delays_keys=True)

        PromptDialog("Add a music folder", value, note, is_path=True).open(self.app, add_root)
