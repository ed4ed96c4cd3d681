"""The now-playing view: the cover, the tags, the lyrics, and the next and nearest tracks."""

from collections.abc import Callable, Iterator, Set
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from textual.app import ComposeResult

from oddly.core.api import HistoryChanged, NetworkChanged, SpaceChanged, StoreEvent
from oddly.core.library.track import Track
from oddly.core.playback.output_text import format_output
from oddly.core.services.container import Services
from oddly.tui.background import run_in_background
from oddly.tui.keys.bindings import describe_key
from oddly.tui.network_actions import format_network_offer
from oddly.tui.now_playing.cover import Cover
from oddly.tui.now_playing.lyrics import Lyrics
from oddly.tui.now_playing.spectrum import Spectrum
from oddly.tui.views.track_details import format_file_summary, format_history
from oddly.tui.views.track_view import TrackView
from oddly.tui.widgets.columns import Column
from oddly.tui.widgets.pane import PaneContainer
from oddly.tui.widgets.table import Table
from oddly.tui.widgets.track_table import TrackTable, get_copy_key

if TYPE_CHECKING:
    from PIL.Image import Image

    from oddly.core.library.lyrics import LyricLine

COVER_WIDTH_FRACTION = 0.42
NEIGHBOUR_COUNT = 30
MIN_SUMMARY_LINES = 7  # A fixed height keeps the panes below from moving at each track.
FRAME_LINES = 2


class _SummaryLine(NamedTuple):
    text: str
    style: str = "muted"


class PlayingView(TrackView):
    """Actions apply to the current track, unless the list of its neighbours has the focus."""

    BLANK = False  # Its background is visible around the cover.

    def __init__(self, services: Services, has_graphics: bool = False) -> None:
        super().__init__(services)
        self._track: Track | None = None
        self._sound_lines: list[str] = []
        self._network_offer = format_network_offer(self)
        self._cover_art = Cover(has_graphics)
        self._cover_art.display = False
        self.summary: Table[_SummaryLine] = Table(
            [Column("", attrgetter("text"))], has_header=False, id="now-playing"
        )
        self.summary.title = "Now playing"
        self.summary.get_row_style = lambda _, line: line.style
        key = describe_key(self, "player.something")
        self.summary.empty_text = f"Nothing is playing. Press {key} to just play something."
        self.spectrum, self.lyrics = Spectrum(services.playback), Lyrics(services.playback)
        self.neighbours = TrackTable(services, id="neighbours")
        self.neighbours.set_redundant_columns({"track"})
        self.neighbours.title = "Sounds like"
        self.neighbours.empty_text = "Tracks that sound alike appear here after analysis."

    def compose(self) -> ComposeResult:
        yield self._cover_art
        with PaneContainer():
            yield self.summary
            yield self.spectrum
            yield PaneContainer(self.lyrics, self.neighbours, id="playing-lists")

    def on_hide(self) -> None:
        self.lyrics.set_running(False)
        self.spectrum.set_running(False)

    def on_resize(self) -> None:
        # A cell is about twice as high as it is wide.
        height = min(self.size.height, round(self.size.width * COVER_WIDTH_FRACTION / 2))
        self._cover_art.styles.width, self._cover_art.styles.height = 2 * height, height

    def get_selected_tracks(self) -> list[Track]:
        if self.neighbours.has_focus:
            return self.neighbours.selected_rows
        track = self.services.playback.current_track
        return [track] if track else []

    def refresh_playback(self) -> None:
        if (track := self.services.playback.current_track) != self._track:
            self._load_track(track)
        self._update_summary()
        is_playing = self.display and self.services.playback.get_status().state == "playing"
        self.spectrum.set_running(is_playing)
        self.lyrics.set_running(is_playing)

    def handle_store_changes(self, changes: Set[type[StoreEvent]]) -> None:
        super().handle_store_changes(changes)
        if SpaceChanged in changes:
            self._load_in_background(self._find_neighbours, self._show_neighbours)
        if changes & {HistoryChanged, NetworkChanged}:
            self._load_in_background(self._describe_sound, self._show_sound)

    def on_table_activated(self) -> None:
        if self.neighbours.has_focus:
            self.services.queue.play_tracks(self.neighbours.selected_rows)
        else:
            self.services.playback.resume()

    def _load_track(self, track: Track | None) -> None:
        self._track, self._sound_lines = track, []
        self.neighbours.set_rows(())
        self._show_cover(None)
        self._show_lyrics([])
        encoding = self.services.settings.legacy_tag_encoding or None
        read_lyrics = partial(_read_lyrics, legacy_encoding=encoding)
        self._load_in_background(_read_cover, self._show_cover)
        self._load_in_background(read_lyrics, self._show_lyrics)
        self._load_in_background(self._find_neighbours, self._show_neighbours)
        self._load_in_background(self._describe_sound, self._show_sound)

    def _update_summary(self) -> None:
        lines = [line for line in self._generate_summary() if line.text]
        if lines != self.summary.rows:
            self.summary.styles.height = max(MIN_SUMMARY_LINES, len(lines)) + FRAME_LINES
            self.summary.set_rows(lines)
        upcoming = self.services.queue.snapshot.upcoming
        self.summary.subtitle = f"next: {upcoming[0].track.label}" if upcoming else ""

    def _generate_summary(self) -> Iterator[_SummaryLine]:
        if not (track := self._track):
            return
        context, entry = self.services.library.context, self.services.queue.snapshot.current
        composer = track.composer and f"composed by {track.composer}"
        tags = track.album, track.year, track.genre, composer
        yield _SummaryLine(track.title, "playing")
        yield _SummaryLine(track.artist, "")
        yield _SummaryLine(" · ".join(str(tag) for tag in tags if tag))
        yield from (_SummaryLine(text, "") for text in self._sound_lines)
        yield _SummaryLine(format_file_summary(track, context))
        output = format_output(self.services.playback.get_status())
        yield _SummaryLine(output and f"sent as {output}")
        yield _SummaryLine(format_history(track, context))
        if entry and entry.is_automatic and entry.reason:
            yield _SummaryLine(f"∞ {entry.reason}")

    def _load_in_background[Result](
        self, read: Callable[[Track], Result], show: Callable[[Result], None]
    ) -> None:
        def show_if_current(result: Result) -> None:
            if track == self._track:
                show(result)

        if track := self._track:
            run_in_background(self, partial(read, track), show_if_current, is_optional=True)

    def _find_neighbours(self, track: Track) -> list[Track]:
        similarity = self.services.similarity
        if track.id not in similarity.space.rows:
            return []
        return [other for other, _ in similarity.find_similar_tracks([track], NEIGHBOUR_COUNT)]

    def _show_neighbours(self, tracks: list[Track]) -> None:
        self.neighbours.update_rows(tracks, get_copy_key)

    def _show_cover(self, image: Image | None) -> None:
        self._cover_art.display = image is not None
        self._cover_art.set_image(image)

    def _describe_sound(self, track: Track) -> list[str]:
        offer = "" if self.services.model.is_network_installed else self._network_offer
        return [self.services.sound.describe_track(track), offer]

    def _show_sound(self, lines: list[str]) -> None:
        self._sound_lines = lines
        self._update_summary()

    def _show_lyrics(self, lines: list[LyricLine]) -> None:
        if self.lyrics.has_focus and not lines:
            self.summary.focus()
        self.lyrics.set_lines(lines)
        self.refresh_playback()


def _read_cover(track: Track) -> Image | None:
    from oddly.core.library.covers import read_cover

    return read_cover(track)


def _read_lyrics(track: Track, legacy_encoding: str | None) -> list[LyricLine]:
    from oddly.core.library.lyrics import read_lyrics

    return read_lyrics(track, legacy_encoding)
