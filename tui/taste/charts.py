"""The Taste view's charts: the importance of each facet, and the accuracy of both metrics."""

from collections.abc import Sequence

from textual.content import Content
from textual.widget import Widget

from oddly.core.services.taste import TasteStatus
from oddly.core.taste.validation import CHANCE_ACCURACY, AccuracyEstimate, Verdict
from oddly.tui.taste import formatting
from oddly.tui.themes import MUTED
from oddly.tui.widgets import braille

FACET_NAME_CELLS = 12
INTERVAL_CELLS = 14
PERCENTAGE_CELLS = 5
LEGEND_GAP = "    "
LINES_PER_VOTE_ROW = 6  # The chart shows one row of votes for each 6 lines of its height.
BAR_STYLES = {
    formatting.CERTAIN_GLYPH: "$primary",
    formatting.PERSONAL_GLYPH: "$primary",
    formatting.INTERVAL_GLYPH: "$primary 70%",
    formatting.DEFAULT_GLYPH: "$accent",
    formatting.EMPTY_GLYPH: "$foreground 22%",
}
VERDICT_COLOURS = {Verdict.BETTER: "$success", Verdict.WORSE: "$warning"}
# By whether a cell is within (the personal interval, the default's interval).
INTERVAL_BACKGROUNDS = {
    (True, True): " on $secondary 16%",
    (True, False): " on $primary 14%",
    (False, True): " on $accent 12%",
    (False, False): "",
}
NO_PREDICTIONS_TEXT = (
    "Before each answer, your taste and the default both guess it. Their record will be here."
)


class TasteChart(Widget):
    DEFAULT_CSS = """
    TasteChart {
        width: 1fr; height: 1fr; padding: 0 1; border: round $foreground 22%;
        border-title-color: $foreground 75%; border-subtitle-color: $foreground 62%;
    }
    """
    status: TasteStatus | None = None

    def set_status(self, status: TasteStatus) -> None:
        self.status = status
        self.refresh()


class FacetChart(TasteChart):
    """One bar per facet, in descending order of importance, for as many as fit."""

    BORDER_TITLE = "What you hear"
    BORDER_SUBTITLE = formatting.BAR_LEGEND

    def render(self) -> Content:
        if not self.status:
            return Content()
        if not self.status.facet_importances:
            return Content.styled("Too few tracks have been analysed yet.", MUTED)
        width, height = self.size
        is_wide = width > 3 * INTERVAL_CELLS
        value_width = INTERVAL_CELLS if is_wide else PERCENTAGE_CELLS
        bar_width = max(1, width - FACET_NAME_CELLS - value_width)
        lines = []
        for importance in self.status.facet_importances[:height]:
            glyphs = formatting.build_bar_cells(importance, bar_width)
            value = (
                formatting.format_importance(importance)
                if is_wide
                else f"{importance.personal:4.0%}"
            )
            bar = ((glyph, BAR_STYLES[glyph]) for glyph in glyphs)
            name = importance.facet.ljust(FACET_NAME_CELLS)
            lines.append(Content.assemble(name, *bar, (f" {value}", MUTED)))
        return Content("\n").join(lines)


class AccuracyChart(TasteChart):
    """Each metric's cumulative accuracy after every answer, with its 95% interval."""

    BORDER_TITLE = "Guessed before you answered"

    def set_status(self, status: TasteStatus) -> None:
        count = len(status.validation.personal)
        self.border_subtitle = f"answers 1 to {count:,} · 95% intervals" if count > 1 else ""
        super().set_status(status)

    def render(self) -> Content:
        if not self.status:
            return Content()
        (width, height), validation = self.size, self.status.validation
        colour = VERDICT_COLOURS.get(validation.verdict, "")
        verdict = Content.styled(validation.verdict.capitalize(), f"bold {colour}")
        counts = {pair: counts for pair, counts in self.status.vote_counts.items() if any(counts)}
        vote_rows = formatting.format_vote_counts(counts)[: height // LINES_PER_VOTE_ROW]
        votes = [Content(f"Votes: {row}") for row in vote_rows]
        if not validation.personal:
            return Content("\n").join([verdict, Content.styled(NO_PREDICTIONS_TEXT, MUTED), *votes])
        personal, default = formatting.format_accuracies(validation)
        legend = [Content.styled(personal, "$primary"), Content.styled(default, "$accent")]
        if len(personal + LEGEND_GAP + default) <= width:
            legend = [Content(LEGEND_GAP).join(legend)]
        plot = _render_plot(
            validation.personal,
            validation.default,
            width=max(1, width - PERCENTAGE_CELLS),
            height=max(1, height - 1 - len(legend) - len(votes)),
        )
        return Content("\n").join([verdict, *plot, *legend, *votes])


def _render_plot(
    personal: list[AccuracyEstimate], default: list[AccuracyEstimate], width: int, height: int
) -> list[Content]:
    """Render both curves in `width` × `height` cells, to the right of the axis labels."""
    personal_bits, default_bits = (
        _rasterise_curve(estimates, width, height) for estimates in (personal, default)
    )
    axis_labels = {_scale_to_row(CHANCE_ACCURACY, height): "33%", height - 1: "0%", 0: "100%"}
    lines = []
    for y in range(height):
        cells, accuracy = [], 1 - (y + 0.5) / height
        for x in range(width):
            index = (len(personal) - 1) * (x + 1) // width
            background = INTERVAL_BACKGROUNDS[
                personal[index].low <= accuracy <= personal[index].high,
                default[index].low <= accuracy <= default[index].high,
            ]
            bits = personal_bits.get((x, y), 0) | default_bits.get((x, y), 0)
            colour = "$primary" if (x, y) in personal_bits else "$accent"
            glyph = chr(braille.BLANK_CODE_POINT + bits) if bits else " "
            cells.append((glyph, colour + background))
        lines.append(Content.assemble((f"{axis_labels.get(y, ''):>4} ", MUTED), *cells))
    return lines


def _rasterise_curve(
    estimates: Sequence[AccuracyEstimate], width: int, height: int
) -> dict[tuple[int, int], int]:
    """Return the braille bits of each (x, y) cell on the linearly interpolated curve."""
    dots, last_index = [], len(estimates) - 1
    for x in range(2 * width):
        index, fraction = divmod(last_index * x / (2 * width - 1), 1)
        start, end = (estimates[min(int(index) + step, last_index)].accuracy for step in (0, 1))
        dots.append((x, _scale_to_row(start + fraction * (end - start), 4 * height)))
    return braille.compute_cell_bits(dots)


def _scale_to_row(accuracy: float, row_count: int) -> int:
    return min(row_count - 1, int((1 - accuracy) * row_count))
