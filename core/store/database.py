"""Declaring a document format, and typed access to its TinyDB tables."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from tinydb import Storage, TinyDB

# Table name -> row number as text -> row, as TinyDB stores them.
type Tables = dict[str, dict[str, Any]]
# Converts the tables of one format version to the next, and may modify its argument. A side effect
# must be idempotent, because a killed migration runs again.
type Migration = Callable[[Tables], Tables]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TableSchema[Row: msgspec.Struct]:
    name: str
    row_type: type[Row]


@dataclass(frozen=True)
class DocumentSchema:
    """`tables` describe the current version. `migrations[n]` converts version n + 1 to n + 2."""

    tables: Sequence[TableSchema[Any]]
    migrations: Sequence[Migration] = ()

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def migrate_tables(self, tables: Tables, from_version: int) -> Tables:
        for migration in self.migrations[from_version - 1 :]:
            tables = migration(tables)
        return tables

    def validate_tables(self, tables: Tables) -> None:
        """Raise ValueError if a row is invalid. Unknown keys are valid."""
        for table in self.tables:
            for number, row in tables.get(table.name, {}).items():
                try:
                    msgspec.convert(row, table.row_type)
                except msgspec.ValidationError as error:
                    raise ValueError(f"row {number} of '{table.name}': {error}") from error


class MemoryStorage(Storage):
    """Keeps TinyDB's writes in memory, so that an edit reaches the disk in one write."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def read(self) -> Tables:
        return self._tables

    def write(self, data: Tables) -> None:
        self._tables = data


class Database:
    """The contents of the file at `path`. Rows that an edit does not touch are saved verbatim."""

    def __init__(self, tables: Tables, path: Path) -> None:
        self._tinydb = TinyDB(tables, storage=MemoryStorage)
        self._path = path

    def get_tables(self) -> Tables:
        return self._tinydb.storage.read() or {}

    def drop_tables(self) -> None:
        self._tinydb.drop_tables()

    def get_rows[Row: msgspec.Struct](self, table: TableSchema[Row]) -> list[Row]:
        """Return the rows in insertion order. See `_decode_row` for invalid ones."""
        documents = self.get_tables().get(table.name, {}).values()
        rows = (self._decode_row(table, document) for document in documents)
        return [row for row in rows if row is not None]

    def get_first_row[Row: msgspec.Struct](self, table: TableSchema[Row]) -> Row | None:
        return next(iter(self.get_rows(table)), None)

    def insert_rows[Row: msgspec.Struct](
        self, table: TableSchema[Row], rows: Iterable[Row]
    ) -> None:
        self._tinydb.table(table.name).insert_multiple(map(msgspec.to_builtins, rows))

    def replace_rows[Row: msgspec.Struct](
        self, table: TableSchema[Row], rows: Iterable[Row]
    ) -> None:
        self._tinydb.table(table.name).truncate()
        self.insert_rows(table, rows)

    def remove_rows[Row: msgspec.Struct](
        self, table: TableSchema[Row], predicate: Callable[[Row], bool]
    ) -> int:
        """Remove the rows that satisfy `predicate`, and return their count."""
        documents = self._tinydb.table(table.name)
        document_ids = [
            document.doc_id
            for document in documents
            if (row := self._decode_row(table, document)) is not None and predicate(row)
        ]
        return len(documents.remove(doc_ids=document_ids))

    def _decode_row[Row: msgspec.Struct](
        self, table: TableSchema[Row], document: dict[str, Any]
    ) -> Row | None:
        """Convert `document`, omitting invalid values. None if a required one is among them."""
        try:
            return msgspec.convert(document, table.row_type)
        except msgspec.ValidationError as error:
            log.warning("%s: ignoring a value in table '%s': %s", self._path, table.name, error)
        valid_values = {}
        for field in msgspec.structs.fields(table.row_type):
            with suppress(KeyError, msgspec.ValidationError):
                value = _omit_invalid_items(document[field.encode_name], field.type)
                valid_values[field.encode_name] = msgspec.convert(value, field.type)
        try:
            return msgspec.convert(msgspec.to_builtins(valid_values), table.row_type)
        except msgspec.ValidationError:
            return None


def _omit_invalid_items(value: object, value_type: Any) -> object:
    """Filter an invalid list or dictionary, so that one bad item does not discard the others."""

    def is_valid(candidate: object) -> bool:
        try:
            msgspec.convert(candidate, value_type)
        except msgspec.ValidationError:
            return False
        return True

    if isinstance(value, dict) and not is_valid(value):
        return {key: item for key, item in value.items() if is_valid({key: item})}
    if isinstance(value, list) and not is_valid(value):
        return [item for item in value if is_valid([item])]
    return value
