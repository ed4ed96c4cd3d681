"""The base class of dialogs with three clips, each with keys to play it and to call it odd."""

from collections.abc import Iterable, Iterator

from textual import events
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from oddly.core.services.container import Services
from oddly.core.taste.records import MIN_HEARD_SECONDS
from oddly.tui.keys.bindings import create_bindings
from oddly.tui.taste.excerpt_screen import ExcerptScreen

LETTERS = "abc"
LETTER_GLYPHS = ("┏━┓\n┣━┫\n╹ ╹", "┳━┓\n┣━┫\n┻━┛", "┏━╸\n┃  \n┗━╸")
PROGRESS_BAR_CELLS = 14


class ClipCard(Static):
    """A click plays the clip at `index`; a click on the last line answers with it."""

    def __init__(self, index: int) -> None:
        super().__init__()
        self._index = index

    async def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        action = "submit_answer" if offset and offset.y == self.size.height - 1 else "play_clip"
        await self.screen.run_action(f"{action}({self._index})")


class TripletScreen(ExcerptScreen):
    """A subclass implements `action_submit_answer(odd_index)`, where None is "can't tell"."""

    DEFAULT_CSS = """
    TripletScreen {
        #cards { height: 9; }
        ClipCard { width: 1fr; height: 9; border: round $foreground 22%; text-align: center; }
        ClipCard.-odd { border: round $accent; }
        ClipCard.-playing { border: heavy $primary; }
        #below { height: 8; margin-top: 1; }
        #note { text-wrap: nowrap; text-overflow: ellipsis; }
    }
    """
    BINDINGS = create_bindings(
        {
            "question.hear_a": "play_clip(0)",
            "question.hear_b": "play_clip(1)",
            "question.hear_c": "play_clip(2)",
            "question.odd_a": "submit_answer(0)",
            "question.odd_b": "submit_answer(1)",
            "question.odd_c": "submit_answer(2)",
            "question.unsure": "submit_answer(None)",
            "question.all": "play_all_clips",
        }
    )

    def __init__(self, services: Services) -> None:
        super().__init__(services, "Which is odd?")
        self.odd_index: int | None = None
        self._cards = [ClipCard(index) for index in range(len(LETTERS))]
        self._note = Static(id="note")

    def compose_body(self) -> Iterator[Widget]:
        yield Horizontal(*self._cards, id="cards")
        yield Vertical(self._note, *self.compose_footer(), id="below")

    def compose_footer(self) -> Iterable[Widget]:
        return ()

    def action_play_clip(self, index: int) -> None:
        """Play the clip at `index`, and then those that have not been heard yet."""
        if clips := self.sequence.clips:
            others = (other for other in range(len(clips)) if other != index)
            self.sequence.play_clips([index, *(i for i in others if not self._is_heard(i))])
            self.update_clips()

    def action_play_all_clips(self) -> None:
        self.sequence.play_clips(range(len(self.sequence.clips)))
        self.update_clips()

    def set_note(self, lines: Iterable[Content]) -> None:
        self._note.update(Content("\n").join(lines))

    def update_clips(self) -> None:
        clips = self.sequence.clips
        for index, (letter, card) in enumerate(zip(LETTERS, self._cards, strict=True)):
            is_playing, is_odd = index == self.sequence.playing_index, index == self.odd_index
            state = "playing" if is_playing else "heard" if self._is_heard(index) else ""
            if clips and not clips[index].track.available:
                state = "file is gone"
            colour = "$accent" if is_odd else "$primary" if is_playing else "$foreground"
            keys = self.render_clip_keys(f"question.hear_{letter}", f"question.odd_{letter}", "odd")
            lines = (
                Content.styled(LETTER_GLYPHS[index], colour if clips else "dim"),
                self.render_progress_bar(is_playing, PROGRESS_BAR_CELLS),
                Content.styled(state, "dim"),
                Content(),
                keys if clips else Content(),
            )
            card.update(Content("\n").join(lines), layout=False)
            card.set_class(is_playing, "-playing")
            card.set_class(is_odd, "-odd")

    def _is_heard(self, index: int) -> bool:
        return bool(self.sequence.clips) and self.sequence.heard_seconds[index] >= MIN_HEARD_SECONDS


def render_track_labels(labels: list[str], odd_index: int | None) -> list[Content]:
    """Render one line for each of the three `labels`, highlighting the one at `odd_index`."""
    return [
        Content.assemble(
            (f"{letter} odd  ", "bold $accent") if index == odd_index else (f"{letter:6} ", "dim"),
            label,
        )
        for index, (letter, label) in enumerate(zip(LETTERS.upper(), labels, strict=True))
    ]
