"""`imports.json`: one row per imported library, in order of first import. Keys are track ids."""

from typing import Annotated

from msgspec import Meta, Struct, field

from oddly.core.store.database import DocumentSchema, TableSchema
from oddly.core.store.schemas.ratings import Stars

type Count = Annotated[int, Meta(ge=0)]


class SourceRow(Struct, frozen=True):
    source_name: str = field(name="source")
    ratings: dict[str, Stars] = field(name="ratings", default_factory=dict)
    play_counts: dict[str, Count] = field(name="plays", default_factory=dict)
    skip_counts: dict[str, Count] = field(name="skips", default_factory=dict)
    last_play_times: dict[str, Count] = field(name="played", default_factory=dict)


class ImportedPlaylistRow(Struct, frozen=True):
    """The source's playlist `source_playlist` was saved as `name`, with items of that `digest`."""

    source_name: str = field(name="source")
    source_playlist: str = field(name="playlist")
    name: str = field(name="name")
    digest: str = field(name="digest")


class OfferRow(Struct, frozen=True):
    """The player has offered to import from this source."""

    source_name: str = field(name="source")


OFFERS_TABLE = TableSchema("offers", OfferRow)
SOURCES_TABLE = TableSchema("sources", SourceRow)
IMPORTED_PLAYLISTS_TABLE = TableSchema("playlists", ImportedPlaylistRow)
IMPORTS_SCHEMA = DocumentSchema([SOURCES_TABLE, IMPORTED_PLAYLISTS_TABLE, OFFERS_TABLE])
