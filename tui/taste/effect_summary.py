"""Shows what an answer changed: one sentence, and the upcoming tracks that left and arrived."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from textual.content import Content
from textual.widgets import Static

from oddly.core.playback.play_queue import PlayQueue, QueueEntry
from oddly.core.services.container import Services
from oddly.core.taste.records import Answer
from oddly.tui.background import run_in_background, run_write
from oddly.tui.themes import MUTED

# The daemon replans asynchronously. Only its first change of the queue within the timeout is
# attributed to the answer: a later one has another cause, such as steering.
POLL_INTERVAL_SECONDS = 0.1
REPLAN_TIMEOUT_SECONDS = 5


class EffectSummary(Static):
    DEFAULT_CSS = """
    EffectSummary { display: none; height: auto; }
    """

    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services = services
        self._queue_before = self._queue_after = services.queue.snapshot
        self._replan_deadline = 0.0
        self._answer: Answer | None = None
        self._sentence = ""

    def on_mount(self) -> None:
        self._poll_timer = self.set_interval(POLL_INTERVAL_SECONDS, self._poll_queue, pause=True)

    def submit_answer(
        self,
        store_answer: Callable[[], Answer],
        on_stored: Callable[[Answer], object],
        on_error: Callable[[str], object] | None = None,
    ) -> None:
        """Run `store_answer` in the write queue, and then display the answer's effect."""
        queue_before = self._services.queue.snapshot

        def show_effect(answer: Answer) -> None:
            self._queue_before = self._queue_after = queue_before
            self._answer, self._sentence = answer, "Learning…"
            self._replan_deadline = time.monotonic() + REPLAN_TIMEOUT_SECONDS
            self.display = True
            self._update_text()
            self._poll_timer.resume()
            job = partial(self._services.taste.describe_change, answer)
            show_sentence = partial(self._show_sentence, answer)
            run_in_background(self, job, show_sentence, show_sentence)
            on_stored(answer)

        run_write(self, store_answer, show_effect, on_error)

    def hide_effect(self) -> None:
        if self._answer:
            self.display, self._answer = False, None
            self._poll_timer.pause()

    def _show_sentence(self, answer: Answer, sentence: str) -> None:
        if answer is self._answer:
            self._sentence = sentence
            self._update_text()

    def _poll_queue(self) -> None:
        self._queue_after = self._services.queue.snapshot
        has_changed = self._queue_after.entries != self._queue_before.entries
        if has_changed or time.monotonic() > self._replan_deadline:
            self._poll_timer.pause()
            self._update_text()

    def _update_text(self) -> None:
        lines = [Content.styled(self._sentence, "bold")]
        lines += render_queue_change(self._queue_before, self._queue_after)
        text = Content("\n").join(
            [
                lines[0],
                *(line.truncate(self.size.width or 200, ellipsis=True) for line in lines[1:]),
            ]
        )
        if text != self.content:
            self.update(text)


def render_queue_change(before: PlayQueue, after: PlayQueue) -> list[Content]:
    """Render the differences between the automatic upcoming entries of two snapshots.

    Returns nothing if `before` had none, or if another track has started since.
    """
    old, new = (
        [entry for entry in queue.upcoming if entry.is_automatic] for queue in (before, after)
    )
    if not (old and before.current and after.current and before.current.id == after.current.id):
        return []
    changes = [
        ("Now coming up", "$success", _list_missing_titles(new, old)),
        ("No longer", "$warning", _list_missing_titles(old, new)),
    ]
    lines = [
        Content.assemble((f"{label} ({len(titles)}): ", colour), " · ".join(titles))
        for label, colour, titles in changes
        if titles
    ]
    return lines or [Content.styled("The same tracks are coming up.", MUTED)]


def _list_missing_titles(entries: Sequence[QueueEntry], others: Sequence[QueueEntry]) -> list[str]:
    other_ids = {entry.track.id for entry in others}
    return [entry.track.title for entry in entries if entry.track.id not in other_ids]
