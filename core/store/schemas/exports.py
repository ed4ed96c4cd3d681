"""`exports.json`: the files that Oddly wrote at the user's request."""

from msgspec import Struct, field

from oddly.core.store.database import DocumentSchema, TableSchema


class ExportRow(Struct, frozen=True):
    uri: str = field(name="uri")
    sha256: str = field(name="sha256")


EXPORTS_TABLE = TableSchema("exports", ExportRow)  # Oldest first.
EXPORTS_SCHEMA = DocumentSchema([EXPORTS_TABLE])
