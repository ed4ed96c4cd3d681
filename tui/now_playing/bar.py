"""The now-playing bar, which is shown below every view."""

import asyncio
from collections.abc import Sequence
from functools import partial

from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from oddly.core.audio.effect_parameters import get_preset_name
from oddly.core.library.track import Track
from oddly.core.services.auto_queue import AutoQueueService
from oddly.core.services.playback import PlaybackService
from oddly.core.text import format_duration
from oddly.tui.background import run_in_background
from oddly.tui.keys.bindings import describe_key

WAVEFORM_COLUMN_COUNT = 400
# Debounces the waveform, so that skipping through tracks does not start a decoder for each.
WAVEFORM_DELAY_SECONDS = 0.3
WHEEL_VOLUME_STEP = 2
LEVEL_GLYPHS = "▁▂▃▄▅▆▇"
STATE_ICONS = {"playing": "▶", "paused": "‖", "stopped": "■"}
WANDER_LABELS = ("stay close", "near", "auto", "roam", "wander")


class NowPlayingBar(Widget):
    COMPONENT_CLASSES = {"bar--accent", "bar--muted", "bar--played", "bar--remaining"}

    def __init__(self, playback: PlaybackService, auto_queue: AutoQueueService) -> None:
        super().__init__()
        self._auto_queue = auto_queue
        self._playback = playback
        self._waveform_track: Track | None = None
        self._waveform: Sequence[float] = ()
        self._glyphs = ""  # The waveform, at the width of the last paint.
        self._timer: asyncio.TimerHandle | None = None
        self._shows_sleep_timer = False
        self._seek_span = range(0)
        self._idle_text = (
            f"Press {describe_key(self, 'list.activate')} to play a track, "
            f"or {describe_key(self, 'player.something')} to just play something"
        )

    def on_unmount(self) -> None:
        self._cancel_timer()

    def refresh_playback(self) -> None:
        self._schedule_tick()
        if (track := self._playback.current_track) != self._waveform_track:
            self._waveform_track, self._waveform, self._glyphs = track, (), ""
            self.set_timer(WAVEFORM_DELAY_SECONDS, partial(self._load_waveform, track))
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        track, span = self._playback.current_track, self._seek_span
        offset = event.get_content_offset_capture(self)
        if offset.y == 0:
            self._playback.toggle_pause()
        elif track and offset.x in span:
            self._playback.seek_to(track.duration * (offset.x - span.start) / len(span))

    def on_mouse_scroll_up(self) -> None:
        self._playback.change_volume(WHEEL_VOLUME_STEP)

    def on_mouse_scroll_down(self) -> None:
        self._playback.change_volume(-WHEEL_VOLUME_STEP)

    def render_line(self, y: int) -> Strip:
        if y:
            return Strip(self._render_seek_bar()).apply_style(self.rich_style)
        return Strip(self._render_status_line().render(self.app.console)).apply_style(
            self.rich_style
        )

    def _render_status_line(self) -> Text:
        status, get_style = self._playback.get_status(), self.get_component_rich_style
        line = Text.assemble((f"{STATE_ICONS[status.state]} ", get_style("bar--accent")))
        if track := self._playback.current_track:
            line.append(track.title, "bold")
            line.append(track.artist and f"  {track.artist}")
            line.append(track.album and f"  {track.album}", get_style("bar--muted"))
        else:
            line.append(self._idle_text, get_style("bar--muted"))
        sleep_seconds = status.sleep_remaining_seconds
        self._shows_sleep_timer = bool(sleep_seconds)
        modes = (
            status.is_auto_queue_enabled and f"∞ {_format_wander(status.wander)}",
            status.is_auto_queue_enabled and self._auto_queue.steering_description,
            any(status.equaliser_gains) and f"eq {get_preset_name(status.equaliser_gains)}",
            status.speed != 1 and f"{status.speed:g}×",
            status.is_shuffled and "shuffle",
            status.repeat != "off" and f"repeat {status.repeat}",
            status.stops_after_current and "then stop",
            status.is_consuming and "consume",
            sleep_seconds and f"sleep {format_duration(sleep_seconds)}",
        )
        right = Text("".join(f"  {mode}" for mode in modes if mode), get_style("bar--accent"))
        right.append(f"  vol {status.volume}", get_style("bar--muted"))
        line.truncate(max(1, self.size.width - right.cell_len), overflow="ellipsis", pad=True)
        return line.append(right)

    def _render_seek_bar(self) -> list[Segment]:
        status, get_style = self._playback.get_status(), self.get_component_rich_style
        duration = track.duration if (track := self._playback.current_track) else 0
        total = format_duration(duration)
        left, right = f"{format_duration(status.position_seconds):>{len(total)}} ", f" {total}"
        width = max(1, self.size.width - len(left) - len(right))
        self._seek_span = range(len(left), len(left) + width)
        if len(self._glyphs) != width:
            levels = self._waveform or (0,)
            self._glyphs = "".join(
                LEVEL_GLYPHS[round(levels[x * len(levels) // width] * (len(LEVEL_GLYPHS) - 1))]
                for x in range(width)
            )
        played_width = round(width * status.position_seconds / duration) if duration else 0
        return [
            Segment(left),
            Segment(self._glyphs[:played_width], get_style("bar--played")),
            Segment(self._glyphs[played_width:], get_style("bar--remaining")),
            Segment(right, get_style("bar--muted")),
        ]

    def _schedule_tick(self) -> None:
        """Wake up only when a displayed second changes."""
        self._cancel_timer()
        status = self._playback.get_status()
        sleep_seconds = status.sleep_remaining_seconds
        delays = status.get_next_second_delay(), sleep_seconds and sleep_seconds % 1
        if delay_seconds := min(filter(None, delays), default=None):
            self._timer = asyncio.get_running_loop().call_later(delay_seconds, self._handle_tick)

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _handle_tick(self) -> None:
        self._schedule_tick()
        # The status line changes only with an event, unless it shows the sleep timer.
        first_line = 0 if self._shows_sleep_timer else 1
        self.refresh(Region(0, first_line, self.size.width, 2 - first_line))

    def _load_waveform(self, track: Track | None) -> None:
        def show_waveform(levels: list[float]) -> None:
            if track == self._waveform_track:
                self._waveform, self._glyphs = levels, ""
                self.refresh()

        if track and track == self._waveform_track:
            job = partial(_compute_levels, track)
            run_in_background(self, job, show_waveform, is_optional=True)


def _format_wander(wander: float) -> str:
    return WANDER_LABELS[round(wander * (len(WANDER_LABELS) - 1))]


def _compute_levels(track: Track) -> list[float]:
    from oddly.core.playback.waveform import compute_waveform

    levels: list[float] = compute_waveform(track.source, WAVEFORM_COLUMN_COUNT).tolist()
    return levels
