"""The dialog in which the equaliser's preset and bands are set."""

from collections.abc import Iterator

from textual.binding import Binding
from textual.widget import Widget

from oddly.core.audio.effect_parameters import (
    BAND_FREQUENCIES_HERTZ,
    CUSTOM_PRESET,
    MAX_BAND_GAIN_DB,
    PRESETS,
    get_preset_name,
)
from oddly.core.services.playback import PlaybackService
from oddly.tui.widgets.columns import Column
from oddly.tui.widgets.dialogs import Dialog
from oddly.tui.widgets.table import Table

PRESET_NAMES = [*PRESETS, CUSTOM_PRESET]
PRESET_ROW = -1  # The other rows are band indices.


class EqualiserDialog(Dialog[None]):
    """Each change takes effect immediately, and remains after the dialog closes."""

    BINDINGS = [
        Binding("left,h,minus", "adjust_row(-1)", priority=True),
        Binding("right,l,plus,equals_sign", "adjust_row(1)", priority=True),
        Binding("0", "reset_row", priority=True),
        Binding("enter,escape,q", "dismiss", priority=True),
    ]
    KEY_HINTS = "↑ ↓ choose · ← → change · 0 reset · esc close"

    def __init__(self, playback: PlaybackService) -> None:
        super().__init__("Equaliser")
        self._playback = playback
        self._gains = playback.get_status().equaliser_gains
        self._preset_name = get_preset_name(self._gains)
        self._table: Table[int] = Table(
            [Column("", _format_label, 8), Column("", self._format_setting)], has_header=False
        )

    def compose_body(self) -> Iterator[Widget]:
        self._table.styles.height = 1 + len(BAND_FREQUENCIES_HERTZ)
        yield self._table

    def on_mount(self) -> None:
        self._table.set_rows(range(PRESET_ROW, len(BAND_FREQUENCIES_HERTZ)))
        self._playback.set_equaliser(self._gains)  # Shortens the delay of the first change.

    def action_adjust_row(self, step: int) -> None:
        if (row := self._table.current_row) == PRESET_ROW:
            index = PRESET_NAMES.index(self._preset_name) + step
            self._apply_setting(PRESET_NAMES[index % len(PRESET_NAMES)])
        elif row is not None:
            self._set_band(row, self._gains[row] + step)

    def action_reset_row(self) -> None:
        if (row := self._table.current_row) == PRESET_ROW:
            self._apply_setting("off")
        elif row is not None:
            self._set_band(row, 0)

    def _set_band(self, index: int, gain_db: float) -> None:
        gain_db = min(MAX_BAND_GAIN_DB, max(-MAX_BAND_GAIN_DB, gain_db))
        self._apply_setting((*self._gains[:index], gain_db, *self._gains[index + 1 :]))

    def _apply_setting(self, setting: str | tuple[float, ...]) -> None:
        self._playback.set_equaliser(setting)
        self._gains = self._playback.get_status().equaliser_gains
        self._preset_name = setting if isinstance(setting, str) else get_preset_name(self._gains)
        self._table.refresh()

    def _format_setting(self, row: int) -> str:
        if row == PRESET_ROW:
            return f"◂ {self._preset_name} ▸"
        gain_db, centre = self._gains[row], 2 * MAX_BAND_GAIN_DB
        cells = ["─"] * (2 * centre + 1)
        cells[centre] = "┼"
        cells[centre + round(2 * gain_db)] = "●"
        return f"{''.join(cells)} {gain_db:+5.3g} dB" if gain_db else "".join(cells)


def _format_label(row: int) -> str:
    if row == PRESET_ROW:
        return "Preset"
    hertz = BAND_FREQUENCIES_HERTZ[row]
    return f"{hertz:>3} Hz" if hertz < 1000 else f"{hertz // 1000:>3} kHz"
