"""MPD's tag names, and their values for a track."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from oddly.core.adapters.mpd.errors import AckError
from oddly.core.library.query.context import FieldContext
from oddly.core.library.query.field_types import MultiTextType
from oddly.core.library.query.fields import FIELDS
from oddly.core.library.tag_values import split_values
from oddly.core.library.track import Track

# libmpdclient fails on a line over 4096 bytes, and a character takes up to 4.
MAX_VALUE_LENGTH = 1000

# Clients name these without checking `tagtypes`, so those that Oddly lacks are valid but empty.
STANDARD_TAGS = (
    *("Artist", "ArtistSort", "Album", "AlbumSort", "AlbumArtist", "AlbumArtistSort", "Title"),
    *("Track", "Name", "Genre", "Date", "OriginalDate", "Composer", "ComposerSort", "Performer"),
    *("Conductor", "Work", "Movement", "MovementNumber", "Ensemble", "Location", "Grouping"),
    *("Comment", "Disc", "Label", "MUSICBRAINZ_ARTISTID", "MUSICBRAINZ_ALBUMID"),
    *("MUSICBRAINZ_ALBUMARTISTID", "MUSICBRAINZ_TRACKID", "MUSICBRAINZ_RELEASETRACKID"),
    "MUSICBRAINZ_WORKID",
)
NUMERIC_TAGS = "Track", "Disc"

_TAGS_BY_LOWERCASE_NAME = {tag.lower(): tag for tag in STANDARD_TAGS}


class TagReader(NamedTuple):
    get_field: Callable[[Track], Hashable]  # False in a Boolean context if the tag is missing.
    is_multi_valued: bool = False

    def split_field(self, field: Hashable) -> list[str]:
        """Return the tag's values for a result of `get_field`."""
        if not field:
            return []
        text = str(field)[:MAX_VALUE_LENGTH]
        return split_values(text) if self.is_multi_valued and ";" in text else [text]

    def read_values(self, track: Track) -> list[str]:
        return self.split_field(self.get_field(track))


def _make_readers() -> dict[str, TagReader]:
    readers = {}
    for field in FIELDS.values():
        if field.mpd_tag:
            is_multi_valued = isinstance(field.type, MultiTextType)
            readers[field.mpd_tag] = TagReader(field.make_getter(FieldContext()), is_multi_valued)
            if field.get_sort_name:
                readers[f"{field.mpd_tag}Sort"] = TagReader(field.get_sort_name)
    return readers


TAG_READERS = _make_readers()


def parse_tag(text: str) -> str:
    """Return the canonical spelling of the tag that `text` names in any case."""
    if not (tag := _TAGS_BY_LOWERCASE_NAME.get(text.lower())):
        raise AckError(f"Unknown tag type: {text}")
    return tag


def get_fallback_reader(tag: str) -> TagReader:
    """Filters and sorting use the plain tag where a track lacks the sort tag."""
    if tag not in TAG_READERS:
        return TagReader(lambda track: None)
    reader, fallback = TAG_READERS[tag], TAG_READERS[tag.removesuffix("Sort")]
    if reader is fallback:
        return reader
    return fallback._replace(
        get_field=lambda track: reader.get_field(track) or fallback.get_field(track)
    )
