"""A session of "which is odd?" questions."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from oddly.core.library.clip import Clip
from oddly.core.services.container import Services
from oddly.core.services.taste import TasteStatus
from oddly.core.taste.invitations import FIRST_SESSION_QUESTION_COUNT
from oddly.core.taste.records import Answer
from oddly.tui.background import run_in_background, run_write
from oddly.tui.keys.bindings import create_bindings
from oddly.tui.taste import formatting
from oddly.tui.taste.clip_sequence import ClipSequence
from oddly.tui.taste.effect_summary import EffectSummary
from oddly.tui.taste.triplet_screen import TripletScreen, render_track_labels

INTRODUCTION = (
    "Two of these sound more alike. Which is the odd one out?",
    "Go by whatever matters to you: there is no wrong answer.",
    "Answer as soon as you know, without waiting for the end.",
)


class _PastQuestion(NamedTuple):
    sequence: ClipSequence
    answer: Answer | None  # None if the question was skipped.


class QuestionScreen(TripletScreen):
    """`start_session` returns the number of questions to ask. It runs in the write queue.

    With `recent_clips`, the session is that one question instead, and its titles are shown.
    """

    BINDINGS = create_bindings(
        {
            "question.skip": "skip_question",
            "question.undo": "undo_answer",
            "question.more": "extend_session",
        }
    )

    def __init__(
        self,
        services: Services,
        start_session: Callable[[], int],
        recent_clips: Sequence[Clip] = (),
    ) -> None:
        super().__init__(services)
        self.question_count = 1
        self.is_busy = True  # A background job is running, and answers are ignored.
        self._start_session = start_session
        self._recent_clips = recent_clips
        self._effect, self._headline = EffectSummary(services), Static(markup=False)
        self._history: list[_PastQuestion] = []

    @property
    def answer_count(self) -> int:
        return sum(question.answer is not None for question in self._history)

    def on_mount(self) -> None:
        if self._recent_clips:
            run_write(self, self._start_session)
            self.set_note(render_track_labels([c.track.label for c in self._recent_clips], None))
            self._show_question(self._recent_clips)
        else:
            run_write(self, self._start_session, self._set_question_count, self._show_error)

    def compose_footer(self) -> Iterable[Widget]:
        return self._effect, self._headline

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_finished = self.answer_count >= self.question_count
        if action in ("submit_answer", "skip_question", "play_all_clips"):
            return not is_finished
        return {"extend_session": is_finished, "undo_answer": bool(self._history)}.get(action, True)

    def action_submit_answer(self, odd_index: int | None) -> None:
        if self.sequence.clips and not self.is_busy:
            self.is_busy = True
            clips = self.sequence.clips
            # Tracks that were just heard in full need no excerpt to count.
            is_recent = clips is self._recent_clips
            heard_seconds = [
                None if is_recent else seconds for seconds in self.sequence.heard_seconds
            ]
            job = partial(self.services.taste.add_answer, clips, odd_index, heard_seconds)
            self._effect.submit_answer(job, self._advance_after_answer, self._notify_write_error)

    def action_skip_question(self) -> None:
        if self.sequence.clips and not self.is_busy:
            self._history.append(_PastQuestion(self.sequence, None))
            self._replace_effect([Content("Skipped.")])
            self._load_next_question()

    def action_undo_answer(self) -> None:
        if self.is_busy:
            return
        if answer := self._history[-1].answer:
            self.is_busy = True
            job = partial(self.services.taste.remove_answers, [answer])
            run_write(self, job, lambda _: self._repeat_last_question(), self._notify_write_error)
        else:
            self._repeat_last_question()

    def action_extend_session(self) -> None:
        if not self.is_busy:
            self._set_question_count(self.question_count + FIRST_SESSION_QUESTION_COUNT)

    def _set_question_count(self, question_count: int) -> None:
        self.question_count = question_count
        self._replace_effect(map(Content, INTRODUCTION))
        self._load_next_question()

    def _advance_after_answer(self, answer: Answer) -> None:
        self._history.append(_PastQuestion(self.sequence, answer))
        note = "That counts for less, as not all three were heard." if answer.weight < 1 else ""
        self.set_note([Content.styled(note or "Your last answer:", "dim")])
        self._load_next_question()

    def _repeat_last_question(self) -> None:
        self._replace_effect([Content("Undone: here is that question again.")])
        self._show_sequence(self._history.pop().sequence)

    def _notify_write_error(self, message: str) -> None:
        self.is_busy = False
        self.notify(message, severity="error")

    def _load_next_question(self) -> None:
        self.is_busy, taste = True, self.services.taste
        if self.answer_count >= self.question_count:
            run_in_background(self, taste.get_status, self._show_summary, self._show_error)
            return
        skipped = [
            tuple(clip.track.id for clip in question.sequence.clips)
            for question in self._history
            if not question.answer
        ]
        job = partial(taste.select_question, skipped)
        run_in_background(self, job, self._show_question, self._show_error)

    def _show_question(self, clips: Sequence[Clip]) -> None:
        self._show_sequence(ClipSequence(self.services.playback, clips))

    def _show_sequence(self, sequence: ClipSequence) -> None:
        self.sequence, self.odd_index, self.is_busy = sequence, None, False
        counter = f"  {self.answer_count + 1} of {self.question_count}"
        self.update_dialog(f"Which is odd?{counter if self.question_count > 1 else ''}")
        sequence.play_clips(range(len(sequence.clips)), has_preview=True)
        self.update_clips()

    def _show_summary(self, status: TasteStatus) -> None:
        answer = self._history[-1].answer
        self.odd_index, self.is_busy = answer.odd_index if answer else None, False
        labels = [clip.track.label for clip in self.sequence.clips]
        self.set_note(render_track_labels(labels, self.odd_index))
        self._headline.update(status.headline)
        self.sequence.stop_playback()
        self.update_dialog("Thank you")

    def _show_error(self, message: str) -> None:
        self.sequence.stop_playback()
        self._show_question([])
        self.set_note(map(Content, formatting.wrap_error_message(message)))

    def _replace_effect(self, lines: Iterable[Content]) -> None:
        self._effect.hide_effect()
        self._headline.update("")
        self.set_note(lines)
