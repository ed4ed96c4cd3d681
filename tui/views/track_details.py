"""Describes a track in words, for the details dialog and the Playing view."""

from collections.abc import Sequence

from oddly.core.autoqueue.exclusions import get_exclusion_reason
from oddly.core.library.marks import Mark
from oddly.core.library.query.context import FieldContext
from oddly.core.library.query.fields import FIELDS
from oddly.core.library.query.presentation import format_details
from oddly.core.library.track import Track
from oddly.core.services.container import Services
from oddly.core.text import format_count

FILE_FIELD_UNITS = {"codec": "", "bitrate": " kbit/s", "samplerate": " Hz"}


def format_all_details(track: Track, services: Services) -> dict[str, str]:
    """Return the non-empty values by label."""
    library = services.library
    details = {
        **format_details(track, library.context),
        **_format_file_fields(track, library.context),
        "Sound": services.sound.describe_track(track),
        "Analysis": library.get_analysis_status(track),
        "No auto-play": get_exclusion_reason(track, library.exclusions),
        "File": track.path if track.available else f"{track.path} (unavailable)",
        "Id": track.id,
    }
    return {name: str(value) for name, value in details.items() if value}


def format_file_summary(track: Track, context: FieldContext) -> str:
    return " · ".join(_format_file_fields(track, context).values())


def format_history(track: Track, context: FieldContext) -> str:
    rating, played = (FIELDS[name].format_value(track, context) for name in ("rating", "played"))
    play_count = context.play_counts.get(track.id, 0)
    parts = (
        "♥" * (track.id in context.marked_ids[Mark.FAVOURITE]),
        rating,
        format_count(play_count, "play") if play_count else "never played before",
        played and f"last on {played}",
    )
    return " · ".join(filter(None, parts))


def describe_tracks(tracks: Sequence[Track]) -> str:
    return tracks[0].label if len(tracks) == 1 else format_count(len(tracks), "track")


def _format_file_fields(track: Track, context: FieldContext) -> dict[str, str]:
    return {
        FIELDS[name].label: value + unit
        for name, unit in FILE_FIELD_UNITS.items()
        if (value := FIELDS[name].format_value(track, context))
    }
