"""`folders.json`: the library's root directories."""

from msgspec import Struct, field

from oddly.core.store.database import DocumentSchema, TableSchema


class RootRow(Struct, frozen=True):
    escaped_path: str = field(name="path")


ROOTS_TABLE = TableSchema("folders", RootRow)
ROOTS_SCHEMA = DocumentSchema([ROOTS_TABLE])
