"""A track's fields as JSON, MPRIS metadata and details, and the help for the query language."""

from collections.abc import Iterable

from oddly.core.library.query.context import FieldContext
from oddly.core.library.query.field_types import MultiTextType, TextType
from oddly.core.library.query.fields import FIELDS
from oddly.core.library.sound.vocabulary import MOOD_WORDS
from oddly.core.library.tag_values import split_values
from oddly.core.library.track import Track


def serialise_tracks(tracks: Iterable[Track], context: FieldContext) -> list[dict[str, object]]:
    """Return the objects of ``--json``, which also feed ``ctl status`` and the hook."""
    getters = [
        (field.json_key, field.make_getter(context), field.type.serialise_value, field.placeholder)
        for field in FIELDS.values()
        if field.json_key
    ]
    return [
        {
            key: placeholder if (value := get_value(track)) is None else serialise(value)
            for key, get_value, serialise, placeholder in getters
        }
        | {"available": track.available}
        | ({} if track.start is None else {"start": track.start})
        for track in tracks
    ]


def serialise_track(track: Track, context: FieldContext) -> dict[str, object]:
    return serialise_tracks([track], context)[0]


def get_mpris_values(track: Track, context: FieldContext) -> dict[str, object]:
    """Return the non-empty values by MPRIS key. A multi-valued field gives a list of strings."""
    return {
        field.mpris_key: split_values(value) if isinstance(field.type, MultiTextType) else value
        for field in FIELDS.values()
        if field.mpris_key and (value := field.make_getter(context)(track))
    }


def format_details(track: Track, context: FieldContext) -> dict[str, str]:
    """Return the non-empty values by label, names first."""
    fields = sorted(FIELDS.values(), key=lambda field: not isinstance(field.type, TextType))
    return {
        field.label: text
        for field in fields
        if field.label and (text := field.format_value(track, context))
    }


def build_query_help() -> dict[str, str]:
    """Return explanations by example query."""

    def join_names(help_topic: str) -> str:
        return " ".join(f.name for f in FIELDS.values() if f.type.help_topic == help_topic)

    return {
        "blue train": "every word, in any name, whatever its case, accents or punctuation",
        'album:"kid a"': f"one field: {join_names('text')}",
        "artist:=air": "the whole field, or one of its values",
        "year:1995..2001": f"a range, or >1995: {join_names('number')}",
        "duration:>20m": f"a length, or 3:00..4:30: {join_names('duration')}",
        "added:7d": f"within 7 days (h d w y), or >1y, or 2024-05: {join_names('date')}",
        "rating:>=4": "stars, in halves; rating:0 is unrated",
        'key:"F minor"': "also key:Fm, key:4A, key:minor",
        'sound:"calm piano"': "by what is heard, best first: genres, instruments, voices, pace",
        "mood:tense": f"best first: {' '.join(MOOD_WORDS)}",
        'like:"so what"': "the tracks that sound most like one, nearest first",
        "is:favourite": "also is:never is:always is:unavailable",
        "-genre:live": "not",
        "jazz OR soul": "either side",
        "sort:-plays limit:50": "most played first, and no more than 50",
    }
