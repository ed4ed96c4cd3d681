"""The dialog that replays a stored answer, and can change it."""

from functools import partial

from textual.content import Content

from oddly.core.library.clip import Clip
from oddly.core.services.container import Services
from oddly.core.taste.records import Answer
from oddly.tui.background import run_write
from oddly.tui.taste.clip_sequence import ClipSequence
from oddly.tui.taste.triplet_screen import TripletScreen, render_track_labels


class ReviewScreen(TripletScreen):
    def __init__(self, services: Services, answer: Answer) -> None:
        super().__init__(services)
        self._answer, self.odd_index = answer, answer.odd_index
        library = services.library.snapshot
        clips = [Clip(item.resolve_track(library), item.start_seconds) for item in answer.items]
        self.sequence = ClipSequence(services.playback, clips)

    def on_mount(self) -> None:
        labels = [clip.track.label for clip in self.sequence.clips]
        instruction = Content.styled("Answer again to change it.", "dim")
        self.set_note([instruction, *render_track_labels(labels, self.odd_index)])
        self.action_play_all_clips()

    def action_submit_answer(self, odd_index: int | None) -> None:
        heard_seconds = list(self.sequence.heard_seconds)
        job = partial(self.services.taste.change_answer, self._answer, odd_index, heard_seconds)
        run_write(self, job, lambda _: self.close(None))
