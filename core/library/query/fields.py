"""The field registry behind queries, sorting, columns, details, help, JSON, MPRIS and MPD.

To add a field, append one ``Field`` to ``FIELDS``. A value that is not in ``Track`` comes from a
mapping of ``FieldContext``.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from operator import attrgetter
from typing import Any

from oddly.core.library.musical_key import parse_key
from oddly.core.library.query.context import FieldContext
from oddly.core.library.query.field_types import (
    DATE,
    DURATION,
    INTEGER,
    KEY,
    LITERAL_TEXT,
    MULTI_TEXT,
    RATING,
    ROUNDED,
    TEXT,
    FieldType,
)
from oddly.core.library.track import Track


@dataclass(frozen=True)
class ContextValue:
    """A value that is looked up by track id in one mapping of the context."""

    get_mapping: Callable[[FieldContext], Mapping[str, Any]]
    default: object = None
    get_tagged: Callable[[Track], Any] | None = None  # Takes precedence, unless it gives None.
    get_initial: Callable[[Track], Any] | None = None  # For an id that the mapping lacks.


@dataclass(frozen=True)
class ColumnLayout:
    """A field's column in track tables that are at least ``min_table_width`` cells wide."""

    min_table_width: int = 0
    width: int = 0  # In cells. With 0, the column gets `weight` shares of the remaining width.
    weight: int = 1
    is_muted: bool = True
    is_right_aligned: bool = False


@dataclass(frozen=True, eq=False)
class Field:
    """One property of a track. A value of None matches no range and sorts last."""

    name: str  # The query word and sort key.
    type: FieldType[Any]
    source: Callable[[Track], Any] | ContextValue
    _: KW_ONLY
    label: str = ""  # Lists the field in the details and the sort menu.
    json_key: str = ""  # Also names its `ctl status --format` field and its hook variable.
    mpris_key: str = ""
    mpd_tag: str = ""  # With `get_sort_name`, also that tag followed by "Sort".
    column: ColumnLayout | None = None
    is_default_searched: bool = False
    get_sort_name: Callable[[Track], str] | None = None  # If not empty, sorts instead of the value.
    # Stands for None in JSON, and selects the tracks without a value in a query: `year:0`.
    placeholder: int | None = None

    def make_getter(self, context: FieldContext) -> Callable[[Track], Any]:
        if not isinstance(self.source, ContextValue):
            return self.source
        values, default = self.source.get_mapping(context), self.source.default
        if get_tagged := self.source.get_tagged:
            return lambda t: values.get(t.id, default) if (tag := get_tagged(t)) is None else tag
        if get_initial := self.source.get_initial:
            return lambda track: values[track.id] if track.id in values else get_initial(track)
        return lambda track: values.get(track.id, default)

    def format_value(self, track: Track, context: FieldContext) -> str:
        value = self.make_getter(context)(track)
        return "" if value is None else self.type.format_value(value)


# `sort:` takes the first name with a given prefix, so a new field goes last: saved queries such
# as `sort:c` then keep their meaning.
FIELDS = {
    field.name: field
    for field in (
        Field("id", LITERAL_TEXT, attrgetter("id"), json_key="id"),
        Field("path", LITERAL_TEXT, attrgetter("path"), json_key="path"),
        Field(
            "title",
            TEXT,
            attrgetter("title"),
            label="Title",
            json_key="title",
            mpd_tag="Title",
            mpris_key="xesam:title",
            column=ColumnLayout(weight=5, is_muted=False),
            is_default_searched=True,
        ),
        Field(
            "artist",
            MULTI_TEXT,
            attrgetter("artist"),
            label="Artist",
            json_key="artist",
            mpd_tag="Artist",
            mpris_key="xesam:artist",
            get_sort_name=attrgetter("artist_sort"),
            column=ColumnLayout(40, weight=3, is_muted=False),
            is_default_searched=True,
        ),
        Field(
            "album",
            TEXT,
            attrgetter("album"),
            label="Album",
            json_key="album",
            mpd_tag="Album",
            mpris_key="xesam:album",
            get_sort_name=attrgetter("album_sort"),
            column=ColumnLayout(74, weight=4),
            is_default_searched=True,
        ),
        Field(
            "composer",
            MULTI_TEXT,
            attrgetter("composer"),
            label="Composer",
            json_key="composer",
            mpd_tag="Composer",
            mpris_key="xesam:composer",
            get_sort_name=attrgetter("composer_sort"),
            is_default_searched=True,
        ),
        Field(
            "genre",
            MULTI_TEXT,
            attrgetter("genre"),
            label="Genre",
            json_key="genre",
            mpd_tag="Genre",
            mpris_key="xesam:genre",
            column=ColumnLayout(120, weight=2),
            is_default_searched=True,
        ),
        Field(
            "year",
            INTEGER,
            lambda track: track.year or None,
            label="Year",
            json_key="year",
            mpd_tag="Date",
            column=ColumnLayout(104, width=6),
            placeholder=0,
        ),
        Field(
            "disc",
            INTEGER,
            attrgetter("disc"),
            label="Disc",
            json_key="disc",
            mpd_tag="Disc",
            mpris_key="xesam:discNumber",
        ),
        Field("duration", DURATION, attrgetter("duration"), label="Length", json_key="duration"),
        Field(
            "albumartist",
            MULTI_TEXT,
            attrgetter("effective_album_artist"),
            label="Album artist",
            json_key="album_artist",
            mpd_tag="AlbumArtist",
            mpris_key="xesam:albumArtist",
            get_sort_name=attrgetter("album_artist_sort"),
            is_default_searched=True,
        ),
        Field(
            "track",
            INTEGER,
            attrgetter("track_number"),
            label="Track",
            json_key="track",
            mpd_tag="Track",
            mpris_key="xesam:trackNumber",
        ),
        Field(
            "plays",
            INTEGER,
            ContextValue(attrgetter("play_counts"), 0),
            label="Plays",
            column=ColumnLayout(112, width=7, is_right_aligned=True),
        ),
        Field("skips", INTEGER, ContextValue(attrgetter("skip_counts"), 0), label="Skips"),
        Field("added", DATE, attrgetter("added"), label="Date added"),
        # The default of 0 makes `played:>1y` include the tracks that were never played.
        Field("played", DATE, ContextValue(attrgetter("last_play_times"), 0), label="Last played"),
        Field(
            "bpm",
            ROUNDED,
            ContextValue(lambda c: c.analysis.get_tempos(), get_tagged=attrgetter("tagged_bpm")),
            label="BPM",
            json_key="bpm",
            column=ColumnLayout(170, width=5, is_right_aligned=True),
        ),
        Field(
            "key",
            KEY,
            ContextValue(
                lambda context: context.analysis.get_keys(),
                get_tagged=lambda track: parse_key(track.tagged_key),
            ),
            label="Key",
            json_key="key",
            column=ColumnLayout(182, width=8),
        ),
        Field(
            "codec",
            TEXT,
            lambda track: track.codec or None,
            label="Codec",
            json_key="codec",
            column=ColumnLayout(200, width=7),
        ),
        Field(
            "bitrate",  # In kbit/s.
            INTEGER,
            lambda track: track.bitrate or None,
            label="Bit rate",
            json_key="bitrate",
            column=ColumnLayout(215, width=10, is_right_aligned=True),
        ),
        Field(
            "samplerate",  # In Hz.
            INTEGER,
            lambda track: track.samplerate or None,
            label="Sample rate",
            json_key="samplerate",
            column=ColumnLayout(230, width=13, is_right_aligned=True),
        ),
        Field(
            "rating",
            RATING,
            ContextValue(attrgetter("ratings"), get_initial=attrgetter("tagged_rating")),
            label="Rating",
            json_key="rating",
            column=ColumnLayout(135, width=8),
        ),
    )
}
