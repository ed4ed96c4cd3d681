"""Formats a taste's status for the listener. The Taste view and `oddly taste` share this text."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from oddly.core.services.taste import TasteStatus
from oddly.core.taste.records import Answer, AnswerKind, TasteData, TasteMethod
from oddly.core.taste.validation import ValidationResult, VoteCounts
from oddly.core.text import format_count, sanitise_text

if TYPE_CHECKING:
    from oddly.core.taste.facet_importance import FacetImportance

CERTAIN_GLYPH, INTERVAL_GLYPH, EMPTY_GLYPH = "━", "┅", "·"
PERSONAL_GLYPH, DEFAULT_GLYPH = "●", "┃"
BAR_LEGEND = f"{PERSONAL_GLYPH} yours  {INTERVAL_GLYPH} uncertain  {DEFAULT_GLYPH} default"
DIALOG_WIDTH_CELLS = 68


def format_summary(status: TasteStatus) -> str:
    data = status.data
    text = f"Taste '{status.name}': {format_count(len(data.answers), 'answer')}"
    if status.fitted_answer_count < len(data.answers):
        text += f", {status.fitted_answer_count:,} in use"
    if data.groups:
        text += f", on top of {format_count(len(data.groups), 'group')} of alike tracks"
    if data.method == TasteMethod.THESIS:
        text += ", by the thesis's method"
    return text


def build_bar_cells(importance: FacetImportance, width: int) -> list[str]:
    """Return `width` glyphs: solid below the interval, dashed within it, and a mark per metric."""
    low, high = round(importance.low * width), round(importance.high * width)
    bar = [CERTAIN_GLYPH] * low + [INTERVAL_GLYPH] * (high - low) + [EMPTY_GLYPH] * (width - high)
    for value, glyph in (importance.personal, PERSONAL_GLYPH), (importance.default, DEFAULT_GLYPH):
        bar[max(0, round(value * width) - 1)] = glyph
    return bar


def format_importance(importance: FacetImportance) -> str:
    return _format_estimate(importance.personal, importance.low, importance.high)


def format_accuracies(validation: ValidationResult) -> list[str]:
    return [
        f"{name:<7} {_format_estimate(*estimates[-1])}"
        for name, estimates in (("yours", validation.personal), ("default", validation.default))
        if estimates
    ]


def format_vote_counts(vote_counts: VoteCounts) -> list[str]:
    return [
        f"{first} {first_count} : {second_count} {second}"
        for (first, second), (first_count, second_count) in vote_counts.items()
    ]


def format_record_counts(data: TasteData) -> str:
    optional_tables = (data.votes, "vote"), (data.groups, "group")
    counts = [format_count(len(rows), noun) for rows, noun in optional_tables if rows]
    return ", ".join([format_count(len(data.answers), "answer"), *counts])


def format_export_result(data: TasteData, path: Path) -> str:
    return f"Exported {format_record_counts(data)} to {path}"


def format_import_result(offered: TasteData, added: TasteData) -> str:
    duplicate_count = len(offered.answers) - len(added.answers)
    suffix = f"; {duplicate_count:,} already there" if duplicate_count else ""
    return f"Imported {format_record_counts(added)}{suffix}"


def format_backup_result(outcome: str, backup_path: Path | None) -> str:
    return f"{outcome}. To get it back, import {backup_path}" if backup_path else outcome


def format_answer(answer: Answer) -> str:
    """Restate `answer`. The reference track of step feedback is not named: it was never heard."""
    previous, current, _ = (sanitise_text(item.label) for item in answer.items)
    if answer.kind is not AnswerKind.QUESTION:
        verdict = "Good step" if answer.kind is AnswerKind.GOOD_STEP else "Did not belong"
        return f"{verdict}: {current}, after {previous}"
    if answer.odd_index is None:
        return "You could not tell"
    return f"Odd one out: {sanitise_text(answer.items[answer.odd_index].label)}"


def wrap_error_message(message: str) -> list[str]:
    """Format `message` as a sentence, wrapped to the width of a dialog."""
    return textwrap.wrap(f"{message[:1].upper()}{message[1:]}.", DIALOG_WIDTH_CELLS)


def _format_estimate(value: float, low: float, high: float) -> str:
    return f"{value:4.0%} ({100 * low:.0f}–{100 * high:.0f})"
