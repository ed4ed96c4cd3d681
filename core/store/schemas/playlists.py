"""`playlists.json`: the playlists, and the deleted ones that can be restored."""

from msgspec import Struct, field

from oddly.core.store.database import DocumentSchema, Tables, TableSchema


class PlaylistItemRow(Struct, frozen=True, omit_defaults=True):
    """A location is a library root and a path relative to it, both escaped."""

    track_id: str = field(name="id")
    label: str = field(name="label")
    location: tuple[str, str] | None = field(default=None, name="location")
    album: str = field(default="", name="album")
    other_locations: tuple[tuple[str, str], ...] = field(default=(), name="copies")


class PlaylistRow(Struct, frozen=True):
    name: str = field(name="name")
    items: list[PlaylistItemRow] = field(default_factory=list, name="places")
    query: str | None = field(default=None, name="query")


def name_playlist_item_fields(tables: Tables) -> Tables:
    """Format 1 stored an item as the array [id, label]."""
    for row in tables.get("playlists", {}).values():
        row["places"] = [{"id": track_id, "label": label} for track_id, label in row["places"]]
    return tables


PLAYLISTS_TABLE = TableSchema("playlists", PlaylistRow)
DELETED_PLAYLISTS_TABLE = TableSchema("deleted", PlaylistRow)  # Oldest first.
PLAYLISTS_SCHEMA = DocumentSchema(
    [PLAYLISTS_TABLE, DELETED_PLAYLISTS_TABLE], [name_playlist_item_fields]
)
