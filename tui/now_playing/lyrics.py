"""The lyrics of the current track, which follow the music if they are timed."""

from bisect import bisect_right
from operator import attrgetter
from typing import TYPE_CHECKING

from oddly.core.services.playback import PlaybackService
from oddly.tui.widgets.columns import Column
from oddly.tui.widgets.table import Table

if TYPE_CHECKING:
    from oddly.core.library.lyrics import LyricLine

POLL_INTERVAL_SECONDS = 0.25


class Lyrics(Table["LyricLine"]):
    """Hidden while it has no lines. Activating a timed line seeks to it."""

    def __init__(self, playback: PlaybackService) -> None:
        super().__init__([Column("", attrgetter("text"))], has_header=False, id="lyrics")
        self.title, self.display = "Lyrics", False
        self.get_row_style = lambda index, _: "playing" if index == self._sung_index else ""
        self._playback = playback
        self._sung_index = -1

    def on_mount(self) -> None:
        self._timer = self.set_interval(POLL_INTERVAL_SECONDS, self._follow_position, pause=True)

    def set_lines(self, lines: list[LyricLine]) -> None:
        self._sung_index, self.display = -1, bool(lines)
        self.set_rows(lines)
        self._follow_position()

    def set_running(self, is_running: bool) -> None:
        if not self.is_mounted:  # During shutdown, a view mounts without its children.
            return
        if is_running and self.rows:
            self._timer.resume()
        else:
            self._timer.pause()
            self._follow_position()  # A seek while paused also changes the line.

    def action_activate_row(self) -> None:
        if (line := self.current_row) and line.start_seconds is not None:
            self._playback.seek_to(line.start_seconds)

    def _follow_position(self) -> None:
        starts = [line.start_seconds for line in self.rows if line.start_seconds is not None]
        index = bisect_right(starts, self._playback.get_status().position_seconds) - 1
        if index != self._sung_index:
            self._sung_index = index
            self.move_cursor(index)
            self.centre_cursor()
