"""The panel below the view in which the listener trains the taste while the music plays on."""

from collections.abc import Callable
from functools import partial

from textual.app import ComposeResult
from textual.content import Content
from textual.timer import Timer
from textual.widget import Widget
from textual.widgets import Static

from oddly.core.errors import OddlyError
from oddly.core.library.clip import Clip
from oddly.core.services.container import Services
from oddly.core.taste.records import Answer
from oddly.core.text import format_count
from oddly.tui.background import run_in_background, run_write
from oddly.tui.keys.bindings import describe_key
from oddly.tui.taste import formatting
from oddly.tui.taste.effect_summary import EffectSummary
from oddly.tui.taste.question import QuestionScreen
from oddly.tui.themes import MUTED

RESULT_SECONDS = 20
ANSWER_ACTION_IDS = ("recent.odd_a", "recent.odd_b", "recent.odd_c")


class TrainingPanel(Widget):
    """Shows a due question for one track, or the effect of an answer. It never takes the focus.

    The question is about three tracks just heard. If there are none, the panel invites the
    listener to a blind session instead.
    """

    DEFAULT_CSS = """
    TrainingPanel { display: none; height: auto; padding: 0 1; background: $accent 14%; }
    TrainingPanel > #heading { text-wrap: nowrap; text-overflow: ellipsis; }
    """

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.clips: list[Clip] = []  # Of the question on display.
        self.is_inviting = False
        self._services = services
        self._heading, self._effect = Static(id="heading"), EffectSummary(services)
        self._track_count = 0  # Tracks started since the last invitation or question.
        self._undo_stack: list[Answer] = []
        self._hide_timer: Timer | None = None

    def compose(self) -> ComposeResult:
        yield self._heading
        yield self._effect

    def handle_track_start(self) -> None:
        invitations = self._services.invitations
        if self.is_inviting:
            self._hide_panel()
            self._track_count = 0
            run_write(self, invitations.ignore_invitation)
        else:
            self._track_count += 1
            # Only a read, but it must see the back-off that a pending write stores.
            job = partial(invitations.get_invitation_size, self._track_count)
            run_write(self, job, self._select_question)

    def open_questions(self) -> None:
        """Play the excerpts of the question on display, or else start a blind session."""
        start_session = partial(self._services.invitations.accept_invitation, self.is_inviting)
        screen = QuestionScreen(self._services, start_session, self.clips)
        self._hide_panel()
        self._track_count = 0
        self.app.push_screen(screen)

    def answer_question(self, odd_index: int | None) -> None:
        def store_answer() -> Answer:
            answer = taste.add_answer(clips, odd_index)
            self._services.invitations.accept_invitation(is_invited=True)
            return answer

        taste, clips = self._services.taste, self.clips
        self._hide_panel()
        self._track_count = 0
        self._submit_answer(store_answer)

    def rate_step(self, is_good: bool) -> None:
        if not (track := self._services.playback.current_track):
            raise OddlyError("nothing is playing")
        self._submit_answer(partial(self._services.taste.rate_latest_step, track, is_good))

    def undo_answer(self) -> None:
        def confirm_undo(_: object) -> None:
            self._undo_stack = [other for other in self._undo_stack if other is not answer]
            if not self.is_inviting:
                self._hide_panel()
            self.notify(f"Undone. {formatting.format_answer(answer)}")

        if not self._undo_stack:
            raise OddlyError("there is no answer to undo; the Taste view lists earlier ones")
        answer = self._undo_stack[-1]
        job = partial(self._services.taste.remove_answers, [answer])
        run_write(self, job, confirm_undo, delays_keys=True)

    def on_click(self) -> None:
        if self.is_inviting:
            self.open_questions()

    def _submit_answer(self, store_answer: Callable[[], Answer]) -> None:
        def show_result(answer: Answer) -> None:
            self._undo_stack.append(answer)
            undo_hint = f"{describe_key(self, 'recent.undo')} undoes · "
            self._show_panel(Content.assemble((undo_hint, MUTED), formatting.format_answer(answer)))
            self._hide_timer = self.set_timer(RESULT_SECONDS, self._hide_panel)

        self._effect.submit_answer(store_answer, show_result)

    def _select_question(self, question_count: int) -> None:
        if question_count:
            job = self._services.taste.select_recent_question
            run_in_background(self, job, partial(self._show_question, question_count))

    def _show_question(self, question_count: int, clips: list[Clip] | None) -> None:
        # The listener may have answered, or opened a question, in the meantime.
        if not self._track_count or self.display or self._services.playback.get_excerpt_progress():
            return
        title, ask_key = ("Which is odd?", "bold $accent"), (describe_key(self, "app.ask"), "bold")
        if clips:
            unsure_key = describe_key(self, "recent.unsure"), "bold"
            intro = " You just heard these. "
            lines = [Content.assemble(title, intro, unsure_key, " can't tell · ", ask_key, " hear")]
            for action_id, clip in zip(ANSWER_ACTION_IDS, clips, strict=True):
                key = describe_key(self, action_id), "bold $accent"
                lines.append(Content.assemble(" ", key, "  ", clip.track.label))
        else:
            offer = (
                f"to teach Oddly your ear in {format_count(question_count, 'question')}"
                if question_count > 1
                else "for one question that tunes the queue to you"
            )
            lines = [Content.assemble(title, " Press ", ask_key, f" {offer}.")]
        self._show_panel(Content("\n").join(lines))
        self.clips, self.is_inviting = clips or [], True

    def _show_panel(self, heading: Content) -> None:
        if self._hide_timer:
            self._hide_timer.stop()
        self._heading.update(heading)
        self.display, self.is_inviting, self.clips = True, False, []

    def _hide_panel(self) -> None:
        self.display, self.is_inviting, self.clips = False, False, []
        self._effect.hide_effect()
