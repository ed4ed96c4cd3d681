"""The base class of dialogs that play excerpts. The queue is paused until the dialog closes."""

from textual.content import Content

from oddly.core.audio.sampling import CLIP_SECONDS
from oddly.core.services.container import Services
from oddly.tui.keys.bindings import create_bindings, format_short_key, list_key_hints
from oddly.tui.taste.clip_sequence import POLL_INTERVAL_SECONDS, ClipSequence
from oddly.tui.widgets.dialogs import Dialog


class ExcerptScreen(Dialog[None]):
    BINDINGS = create_bindings(
        {
            "excerpts.close": "dismiss",
            "excerpts.quieter": "change_volume(-5)",
            "excerpts.louder": "change_volume(5)",
        }
    )

    def __init__(self, services: Services, title: str) -> None:
        super().__init__(title)
        self.services = services
        self.sequence = ClipSequence(services.playback)

    def on_mount(self) -> None:
        self.set_interval(POLL_INTERVAL_SECONDS, self._poll_progress)
        self.update_dialog()

    def on_unmount(self) -> None:
        self.sequence.stop_playback()

    def action_change_volume(self, delta: int) -> None:
        self.services.playback.change_volume(delta)

    def update_clips(self) -> None:
        """Display the state of `sequence`."""
        raise NotImplementedError

    def update_dialog(self, title: str = "") -> None:
        """Update the clips, the key hints and, unless `title` is empty, the title."""
        hints = list_key_hints(self)
        action_ids = sorted(hints, key=lambda action_id: action_id == "excerpts.close")
        labels = (f"{key} {label.lower()}" for key, label in map(hints.__getitem__, action_ids))
        self.box.border_subtitle = Content(" · ".join(labels))
        if title:
            self.box.border_title = Content(title)
        self.update_clips()

    def render_clip_keys(self, play_action_id: str, select_action_id: str, label: str) -> Content:
        """Render the keys that play and select one option. Disabled actions are omitted."""
        enabled_ids = {active.binding.id for active in self.active_bindings.values()}
        hints = (play_action_id, "hear", "$primary"), (select_action_id, label, "$accent")
        return Content("   ").join(
            Content.assemble((key, f"bold {colour}"), f" {text}")
            for action_id, text, colour in hints
            if action_id in enabled_ids and (key := format_short_key(self, action_id))
        )

    def render_progress_bar(self, is_playing: bool, width: int) -> Content:
        """Render the position in the playing clip, or an empty bar, in `width` cells."""
        fraction = min(1, self.sequence.position_seconds / CLIP_SECONDS) if is_playing else 0
        played_width = round(fraction * width)
        return Content.assemble(
            ("━" * played_width, "$primary"), ("─" * (width - played_width), "$foreground 22%")
        )

    def _poll_progress(self) -> None:
        if self.sequence.playing_index is not None:
            self.sequence.poll_progress()
            self.update_clips()
