"""The spectrum of the current track at its playback position."""

from functools import partial

from rich.segment import Segment
from textual.strip import Strip
from textual.widget import Widget

from oddly.core.library.track import Track
from oddly.core.services.playback import PlaybackService
from oddly.tui.background import run_in_background

FRAMES_PER_SECOND = 10
CHUNK_SECONDS = 10
CHUNK_FRAMES = CHUNK_SECONDS * FRAMES_PER_SECOND
BAR_GLYPHS = " ▁▂▃▄▅▆▇█"

type Frames = list[list[float]]


class Spectrum(Widget):
    """The audio is in the daemon, so this decodes the file again, one chunk ahead.

    It does so only between `set_running(True)` and `set_running(False)`.
    """

    DEFAULT_CSS = """
    Spectrum { height: 16%; max-height: 8; padding: 0 1; color: $primary; }
    """

    def __init__(self, playback: PlaybackService) -> None:
        super().__init__()
        self.levels: list[float] = []
        self._playback = playback
        self._chunks: dict[tuple[Track, int], Frames] = {}
        self._is_loading = False

    def on_mount(self) -> None:
        self._frame_timer = self.set_interval(
            1 / FRAMES_PER_SECOND, self._update_levels, pause=True
        )

    def set_running(self, is_running: bool) -> None:
        if not self.is_mounted:  # During shutdown, a view mounts without its children.
            return
        if is_running:
            self._frame_timer.resume()
        else:
            self._frame_timer.pause()
            self._show_levels([])

    def render_line(self, y: int) -> Strip:
        (width, height), levels = self.size, self.levels or [0.0]
        step_count = len(BAR_GLYPHS) - 1
        floor = (height - 1 - y) * step_count
        glyphs = [
            BAR_GLYPHS[max(0, min(step_count, round(level * height * step_count) - floor))]
            for level in levels
        ]
        text = "".join(glyphs[x * len(glyphs) // width] for x in range(width))
        return Strip([Segment(text, self.rich_style)], width)

    def _update_levels(self) -> None:
        if not (track := self._playback.current_track):
            return
        position_seconds = self._playback.get_status().position_seconds
        chunk_index, offset = divmod(int(position_seconds * FRAMES_PER_SECOND), CHUNK_FRAMES)
        keys = (track, chunk_index), (track, chunk_index + 1)
        self._chunks = {key: self._chunks[key] for key in keys if key in self._chunks}
        if not self._is_loading and (missing := [key for key in keys if key not in self._chunks]):
            self._is_loading, store_chunk = True, partial(self._store_chunk, missing[0])
            job = partial(_compute_chunk, *missing[0])
            run_in_background(self, job, store_chunk, lambda _: store_chunk([]), is_optional=True)
        frames = self._chunks.get(keys[0], [])
        self._show_levels(frames[offset] if offset < len(frames) else [])

    def _store_chunk(self, key: tuple[Track, int], frames: Frames) -> None:
        self._chunks[key], self._is_loading = frames, False

    def _show_levels(self, levels: list[float]) -> None:
        if levels != self.levels:
            self.levels = levels
            self.refresh()


def _compute_chunk(track: Track, chunk_index: int) -> Frames:
    from oddly.core.playback.spectrogram import compute_spectrogram

    start_seconds = chunk_index * CHUNK_SECONDS
    if start_seconds >= track.duration:
        return []
    levels = compute_spectrogram(track.source, start_seconds, CHUNK_SECONDS, FRAMES_PER_SECOND)
    frames: Frames = levels.tolist()
    return frames
