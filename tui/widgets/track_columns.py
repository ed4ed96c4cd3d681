"""The columns of track tables: one for each labelled field of the registry, and the marks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

from oddly.core.autoqueue.exclusions import get_exclusion_reason
from oddly.core.library.marks import Mark
from oddly.core.library.query.field_types import TextType
from oddly.core.library.query.fields import FIELDS, ColumnLayout, Field
from oddly.core.library.track import Track
from oddly.core.services.library import LibraryService
from oddly.core.settings import SettingsError, format_suggestion
from oddly.core.store.paths import AppPaths
from oddly.core.text import format_duration
from oddly.tui.widgets.columns import GAP_CELLS, Column

MIN_FLEXIBLE_CELLS = 10
MIN_VALUE_CELLS = 10  # Fits a date.
SORT_ARROW_CELLS = 2


def get_column_labels() -> dict[str, str]:
    """Return the label of every column that can be selected, by name."""
    labels = {name: field.label for name, field in FIELDS.items() if field.label}
    return labels | {"path": "File", "marks": "Marks (♥ ⊘ ✗)"}


def validate_column_names(names: Sequence[str], paths: AppPaths) -> None:
    known_names = list(get_column_labels())
    for name in names:
        if name not in known_names:
            suggestion = format_suggestion(name, known_names)
            raise SettingsError(paths, f"'columns': there is no column '{name}'{suggestion}")


def build_track_columns(
    library: LibraryService, names: Sequence[str] = ()
) -> dict[str, Column[Track]]:
    """Return the columns in `names`, by name. Those that do not fit are hidden from the right.

    Without `names`, return the automatic columns: those that declare a `ColumnLayout` in the
    registry, each from its own minimum table width.
    """
    make_column = partial(Column[Track], is_right_aligned=True, style="muted")
    columns = {
        **{name: _build_field_column(field, library) for name, field in FIELDS.items()},
        "track": make_column("#", _format_number, 4, min_table_width=54, sort_field="track"),
        "marks": make_column("", partial(_format_marks, library), 2, style="accent"),
        "duration": make_column("Time", _format_length, 6, sort_field="duration"),
    }
    if not names:
        declared_names = [name for name, field in FIELDS.items() if field.column]
        return {name: columns[name] for name in ("track", *declared_names, "marks", "duration")}
    selected: dict[str, Column[Track]] = {}
    required_width = 0
    for name in dict.fromkeys(names):
        required_width += (columns[name].width or MIN_FLEXIBLE_CELLS) + GAP_CELLS
        selected[name] = replace(columns[name], min_table_width=required_width if selected else 0)
    return selected


def adapt_column[Row](column: Column[Track], get_track: Callable[[Row], Track]) -> Column[Row]:
    """Return `column` for rows that hold a track."""
    return replace(
        cast(Column[Row], column), format_cell=lambda row: column.format_cell(get_track(row))
    )


def _build_field_column(field: Field, library: LibraryService) -> Column[Track]:
    title = field.label or field.name.title()
    layout = field.column or (
        ColumnLayout(weight=3)
        if isinstance(field.type, TextType)
        else ColumnLayout(width=max(MIN_VALUE_CELLS, len(title) + SORT_ARROW_CELLS))
    )
    return Column(
        title,
        lambda track: field.format_value(track, library.context),
        width=layout.width,
        weight=layout.weight,
        min_table_width=layout.min_table_width,
        is_right_aligned=layout.is_right_aligned,
        style="muted" if layout.is_muted else "",
        sort_field=field.name,
    )


def _format_marks(library: LibraryService, track: Track) -> str:
    if not track.available:
        return "✗"
    is_favourite = track.id in library.context.marked_ids[Mark.FAVOURITE]
    return "♥" * is_favourite + "⊘" * bool(get_exclusion_reason(track, library.exclusions))


def _format_number(track: Track) -> str:
    if not track.track_number:
        return ""
    return f"{track.disc}.{track.track_number:02}" if track.disc > 1 else str(track.track_number)


def _format_length(track: Track) -> str:
    hours, minutes = divmod(int(track.duration // 60), 60)
    return f"{hours}h{minutes:02}" if hours else format_duration(track.duration)
