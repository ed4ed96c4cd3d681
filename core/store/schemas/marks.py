"""`marks.json`: one table per mark, named by the mark's value."""

from msgspec import Struct, field

from oddly.core.store.database import DocumentSchema, TableSchema


class MarkRow(Struct, frozen=True):
    track_id: str = field(name="id")


MARK_TABLES = {name: TableSchema(name, MarkRow) for name in ("favourite", "never", "always")}
MARKS_SCHEMA = DocumentSchema(list(MARK_TABLES.values()))
