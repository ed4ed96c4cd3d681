"""The listening test: two unlabelled playlists, and a vote for the one that flows better."""

from collections.abc import Iterator
from functools import partial

from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from oddly.core.services.container import Services
from oddly.core.taste.comparison import ComparisonPlaylist
from oddly.core.taste.validation import VoteCounts
from oddly.tui.background import run_in_background, run_write
from oddly.tui.keys.bindings import create_bindings
from oddly.tui.taste import formatting
from oddly.tui.taste.clip_sequence import ClipSequence
from oddly.tui.taste.excerpt_screen import ExcerptScreen

LETTERS = "ab"
PROGRESS_BAR_CELLS = 30
INTRODUCTION = (
    "Both start from the same track. Which flows better?\n"
    "Each was made by your taste, by the default or at random."
)


class ComparisonScreen(ExcerptScreen):
    """`sequence` holds the clips of both playlists. A `side` is an index into `playlists`."""

    DEFAULT_CSS = """
    ComparisonScreen {
        #sides { height: 10; }
        #sides Static {
            width: 1fr; height: 10; padding: 0 1; border: round $foreground 22%;
            border-title-color: $foreground; border-title-style: bold;
            text-wrap: nowrap; text-overflow: ellipsis;
        }
        #sides .-winner { border: round $accent; }
        #sides .-playing { border: heavy $primary; }
        #note { height: 4; margin-top: 1; }
    }
    """
    BINDINGS = create_bindings(
        {
            "test.hear_a": "play_side(0)",
            "test.hear_b": "play_side(1)",
            "test.vote_a": "submit_vote(0)",
            "test.vote_b": "submit_vote(1)",
            "test.forward": "skip_clip",
            "test.another": "load_playlists",
        }
    )

    def __init__(self, services: Services) -> None:
        super().__init__(services, "Listening test")
        self.playlists: list[ComparisonPlaylist] = []
        self._winning_side: int | None = None
        self._is_busy = False
        self._panels, self._note = [Static(), Static()], Static(id="note", markup=False)

    def compose_body(self) -> Iterator[Widget]:
        yield Horizontal(*self._panels, id="sides")
        yield self._note

    def on_mount(self) -> None:
        self.action_load_playlists()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "submit_vote" or self._winning_side is None

    def action_load_playlists(self) -> None:
        if not self._is_busy:
            self._is_busy = True
            self.sequence.stop_playback()
            job = self.services.listening_test.create_comparison
            run_in_background(self, job, self._show_playlists, self._show_error)

    def action_play_side(self, side: int) -> None:
        if self.playlists:
            self.sequence.play_clips(self._get_clip_indices(side))
            self.update_clips()

    def action_skip_clip(self) -> None:
        if (index := self.sequence.playing_index) is not None:
            side = 0 if index in self._get_clip_indices(0) else 1
            self.sequence.play_clips(range(index + 1, self._get_clip_indices(side).stop))
            self.update_clips()

    def action_submit_vote(self, side: int) -> None:
        if self.playlists and not self._is_busy:
            self._is_busy = True
            self.sequence.stop_playback()
            winner, loser = self.playlists[side], self.playlists[1 - side]
            job = partial(self.services.listening_test.add_vote, winner, loser)
            run_write(self, job, partial(self._show_vote_counts, side), self._show_error)

    def update_clips(self) -> None:
        playing_index = self.sequence.playing_index
        for side, playlist in enumerate(self.playlists):
            indices, letter, panel = self._get_clip_indices(side), LETTERS[side], self._panels[side]
            is_playing = playing_index in indices
            labels = [
                Content.styled(clip.track.label, "bold $primary" if index == playing_index else "")
                for index, clip in zip(indices, playlist.clips, strict=True)
            ]
            bar = self.render_progress_bar(is_playing, PROGRESS_BAR_CELLS)
            keys = self.render_clip_keys(f"test.hear_{letter}", f"test.vote_{letter}", "better")
            panel.update(Content("\n").join([*labels, bar, Content(), keys]), layout=False)
            source = "" if self._winning_side is None else f": {playlist.source}"
            panel.border_title = letter.upper() + source
            panel.set_class(is_playing, "-playing")
            panel.set_class(side == self._winning_side, "-winner")

    def _get_clip_indices(self, side: int) -> range:
        clip_count = len(self.playlists[side].clips)
        return range(side * clip_count, (side + 1) * clip_count)

    def _show_playlists(self, playlists: list[ComparisonPlaylist]) -> None:
        self._is_busy, self.playlists, self._winning_side = False, playlists, None
        clips = [clip for playlist in playlists for clip in playlist.clips]
        self.sequence = ClipSequence(self.services.playback, clips)
        self._note.update(INTRODUCTION)
        self.update_clips()

    def _show_vote_counts(self, winning_side: int, vote_counts: VoteCounts) -> None:
        self._is_busy, self._winning_side = False, winning_side
        self._note.update("\n".join(formatting.format_vote_counts(vote_counts)))
        self.update_clips()

    def _show_error(self, message: str) -> None:
        self._is_busy = False
        self._note.update("\n".join(formatting.wrap_error_message(message)))
