"""`screen.json`: the theme and columns that were selected in the player, and its last position."""

from msgspec import Struct, field

from oddly.core.store.database import DocumentSchema, TableSchema


class ThemeRow(Struct, frozen=True):
    configured_name: str = field(name="setting")  # The settings file's theme at that time.
    selected_name: str = field(name="name")


class ColumnsRow(Struct, frozen=True):
    configured_names: list[str] = field(name="setting")
    selected_names: list[str] = field(name="names")


class ScreenPosition(Struct, frozen=True):
    """The view and its cursors. Rows are named, not numbered, since the library may change."""

    view_name: str = field(default="library", name="view")
    browse_mode: str = field(default="artists", name="browse_mode")
    group_name: str = field(default="", name="group")
    album_track_id: str = field(default="", name="album")  # Its first track; "" for all albums.
    track_id: str = field(default="", name="track")
    pane_index: int = field(default=0, name="pane")  # The library's focused pane.
    playlist_name: str = field(default="", name="playlist")


THEME_TABLE = TableSchema("theme", ThemeRow)
COLUMNS_TABLE = TableSchema("columns", ColumnsRow)
POSITION_TABLE = TableSchema("position", ScreenPosition)
SCREEN_SCHEMA = DocumentSchema([THEME_TABLE, COLUMNS_TABLE, POSITION_TABLE])
