"""`stickers.json`: the named text values that MPD clients attach to tracks."""

from msgspec import Struct, field

from oddly.core.store.database import DocumentSchema, TableSchema


class StickerRow(Struct, frozen=True):
    track_id: str = field(name="id")
    name: str = field(name="name")
    value: str = field(name="value")


STICKERS_TABLE = TableSchema("stickers", StickerRow)
STICKERS_SCHEMA = DocumentSchema([STICKERS_TABLE])
