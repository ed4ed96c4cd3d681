"""The dialog that fills in a MixRequest, with every option of `oddly mix`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from textual.binding import Binding
from textual.widget import Widget

from oddly.core.autoqueue.moods import MOODS
from oddly.core.errors import OddlyError
from oddly.core.library.track import Track
from oddly.core.services.container import Services
from oddly.core.text import sanitise_text
from oddly.tui.now_playing.bar import WANDER_LABELS
from oddly.tui.views.track_details import describe_tracks
from oddly.tui.widgets.columns import Column
from oddly.tui.widgets.dialogs import ChoiceDialog, Dialog, PromptDialog
from oddly.tui.widgets.table import Table

if TYPE_CHECKING:  # Imports numpy.
    from oddly.core.services.mix import MixRequest

START_ROW = ""
YES_OR_NO = {"No": False, "Yes": True}


class _Option(NamedTuple):
    """One of `choices`, of which the first is the default, or else text that `note` explains."""

    label: str
    choices: Mapping[str, object] = {}
    note: str = ""


class MixDialog(Dialog["MixRequest"]):
    """`selection` offers seeds. The rows are keyed by the attributes of MixRequest, and "sound"."""

    BINDINGS = [
        Binding("enter", "edit_row", priority=True),
        Binding("escape", "dismiss", priority=True),
    ]
    KEY_HINTS = "enter change or play · esc cancel"

    def __init__(self, services: Services, selection: Sequence[Track]) -> None:
        super().__init__("Make a mix")
        self._library, self._sound = services.library, services.sound
        seeds: dict[str, object] = {"Oddly's choice": ()}
        if selection:
            seeds = {describe_tracks(selection): tuple(selection)} | seeds
        steps = len(WANDER_LABELS) - 1
        wanders = {label.capitalize(): index / steps for index, label in enumerate(WANDER_LABELS)}
        self._options = {
            "seeds": _Option("Start from", seeds),
            "mood": _Option("Mood", {"Any": None} | {mood.capitalize(): mood for mood in MOODS}),
            "sound": _Option("Sound", note="For example: calm piano"),
            "within_query": _Option("Only tracks that match", note="For example: year:<1990"),
            "goal": _Option("Travel to", note="A search that finds one track"),
            "count": _Option("Number of tracks or albums", note="A whole number"),
            "minutes": _Option("Minutes at most", note="A number"),
            "wander": _Option("Wander", {"As set": None} | wanders),
            "has_whole_albums": _Option("Whole albums", YES_OR_NO),
            "reorders_seeds": _Option("Only reorder the selection", YES_OR_NO),
            "includes_excluded": _Option("Allow speech and skits", YES_OR_NO),
            "random_seed": _Option("Same mix again, by number", note="A whole number"),
        }
        # The text that each row shows, and the value for the request.
        self._values: dict[str, tuple[str, Any]] = {
            name: next(iter(option.choices.items()), ("", None))
            for name, option in self._options.items()
        }
        self._table: Table[str] = Table(
            [Column("", self._format_label, 28), Column("", self._format_value, style="accent")],
            has_header=False,
        )

    def compose_body(self) -> Iterator[Widget]:
        self._table.styles.height = len(self._options) + 1
        yield self._table

    def on_mount(self) -> None:
        self._table.set_rows([START_ROW, *self._options])

    async def on_table_activated(self) -> None:
        await self.run_action("edit_row")

    def action_edit_row(self) -> None:
        name = self._table.current_row
        if not name:
            self.close(self._create_request())
        elif choices := (option := self._options[name]).choices:
            ChoiceDialog(option.label, {label: label for label in choices}).open(
                self.app, lambda label: self._set_value(name, label, choices[label])
            )
        else:
            note = f"{option.note}. A - clears it."
            dialog = PromptDialog(option.label, self._values[name][0], note)
            dialog.open(self.app, partial(self._parse_value, name))

    def _create_request(self) -> MixRequest:
        from oddly.core.services.mix import MixRequest

        values = {name: value for name, (_, value) in self._values.items()}
        if sound := values.pop("sound"):
            query = self._sound.build_mix_query(sound, values["within_query"], values["count"])
            values["within_query"] = query
        request = MixRequest(**values)
        request.validate_options()
        return request

    def _parse_value(self, name: str, text: str) -> None:
        value: object = text
        if text == "-":
            text, value = "", None
        elif name == "goal":
            value = track = self._library.resolve_track(text)
            text = track.label
        elif name in ("count", "minutes", "random_seed"):
            try:
                value = float(text) if name == "minutes" else int(text)
            except ValueError:
                raise OddlyError(
                    f"'{text[:40]}' is not {self._options[name].note.lower()}"
                ) from None
        elif name == "within_query":
            self._library.search_tracks(text)  # Raises QueryError now, while it can be corrected.
        self._set_value(name, text, value)

    def _set_value(self, name: str, text: str, value: object) -> None:
        self._values[name] = text, value
        self._table.refresh()

    def _format_label(self, name: str) -> str:
        return self._options[name].label if name else "▶ Play this mix"

    def _format_value(self, name: str) -> str:
        return sanitise_text(self._values[name][0]) if name else ""
