"""Versioned TinyDB files that survive kills, corruption and concurrent writers."""

import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import orjson

from oddly.core.store.atomic import (
    FileFingerprint,
    FormatVersionError,
    StoreError,
    delete_files,
    get_backup_path,
    get_file_fingerprint,
    lock_file,
    preserve_corrupt_file,
    write_bytes_atomically,
)
from oddly.core.store.database import Database, DocumentSchema, Tables, TableSchema

_CHECKSUM_KEY = b',"checksum":'

log = logging.getLogger(__name__)


class CorruptFileError(Exception):
    """A file is malformed, fails its checksum, or is missing although it has a backup."""


class _Content(NamedTuple):
    tables: Tables
    version: int
    raw: bytes = b""
    needs_validation: bool = False  # True for a file that was edited by hand.


class _UndecodedDocument(msgspec.Struct):
    format: int
    tables: dict[str, dict[str, msgspec.Raw]]
    checksum: int


@dataclass(frozen=True)
class DocumentFile:
    """One TinyDB file in the format `schema`.

    A corrupt file is restored from its backup if `has_backup`; otherwise it is a cache, and is
    emptied. A file in an older format is copied to `NAME.format-N` and then migrated.
    """

    path: Path
    schema: DocumentSchema
    has_backup: bool = True

    @property
    def backup_path(self) -> Path:
        return get_backup_path(self.path)

    def get_fingerprint(self) -> FileFingerprint:
        return get_file_fingerprint(self.path)

    def read(self) -> Database:
        """Return a snapshot of the file. Changes to it are not saved."""
        with suppress(CorruptFileError):
            content = self._parse_file(self.path)
            if content.version == self.schema.version:
                return Database(content.tables, self.path)
        try:
            with lock_file(self.path):
                tables = self._load_tables(is_writable=True)
        except StoreError:  # A read-only directory or a full disk: recover and migrate in memory.
            tables = self._load_tables(is_writable=False)
        return Database(tables, self.path)

    def read_row_texts(self, table: TableSchema[Any]) -> list[msgspec.Raw] | None:
        """Return the JSON of each row. None unless the file is intact and of this version."""
        with suppress(FileNotFoundError, ValueError):
            document = msgspec.json.decode(raw := self.path.read_bytes(), type=_UndecodedDocument)
            if (document.format, document.checksum) == (self.schema.version, _compute_crc(raw)):
                return list(document.tables.get(table.name, {}).values())
        return None

    @contextmanager
    def edit(self) -> Iterator[Database]:
        """Lock the file and yield its contents, which are saved unless the block raises."""
        with lock_file(self.path):
            database = Database(self._load_tables(is_writable=True), self.path)
            yield database
            self._save_tables(database.get_tables())

    def delete(self) -> None:
        with lock_file(self.path):
            delete_files(self.path, self.backup_path)

    def _load_tables(self, is_writable: bool) -> Tables:
        """Read, recover and migrate the file. If `is_writable`, the caller holds the lock."""
        try:
            content = self._parse_file(self.path)
            if content.version == self.schema.version:
                return content.tables
            tables = self._migrate_content(content, is_writable)
        except CorruptFileError:
            tables = self._recover_tables(is_writable)
        if is_writable:
            self._save_tables(tables)
        return tables

    def _parse_file(self, path: Path, is_strict: bool = True) -> _Content:
        """Parse the file or its backup. Unless `is_strict`, only the structure is checked."""
        try:
            document = orjson.loads(raw := path.read_bytes())
            if (version := document["format"]) > self.schema.version:
                raise FormatVersionError(path)
            if type(version) is not int or version < 1:
                raise CorruptFileError
            if is_strict and "checksum" in document:
                if _compute_crc(raw) != document["checksum"]:
                    raise CorruptFileError
                return _Content(dict(document["tables"]), version, raw)
            # Edited by hand, so perhaps no longer in the structure that TinyDB requires.
            tables = {
                name: {str(int(number)): dict(row.items()) for number, row in table.items()}
                for name, table in document["tables"].items()
            }
            if is_strict and version == self.schema.version:
                self.schema.validate_tables(tables)
            return _Content(tables, version, raw, needs_validation=is_strict)
        except FileNotFoundError:
            if path == self.path and not self.backup_path.exists():
                return _Content({}, self.schema.version)
            raise CorruptFileError from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise CorruptFileError from error

    def _migrate_content(self, content: _Content, is_writable: bool) -> Tables:
        if content.version == self.schema.version:
            return content.tables
        if is_writable:
            copy_path = self.path.with_name(f"{self.path.name}.format-{content.version}")
            write_bytes_atomically(copy_path, content.raw)
        try:
            tables = self.schema.migrate_tables(content.tables, content.version)
            if content.needs_validation:
                self.schema.validate_tables(tables)
            return tables
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise CorruptFileError from error

    def _recover_tables(self, is_writable: bool) -> Tables:
        if not self.has_backup:
            log.warning("%s was corrupt and will be rebuilt", self.path)
            return {}
        tables: Tables = {}
        outcome = "it had no usable backup"
        for path, is_strict, description in (
            (self.backup_path, True, "its backup was restored"),
            (self.path, False, "its valid values were kept"),
            (self.backup_path, False, "the valid values of its backup were restored"),
        ):
            with suppress(CorruptFileError):
                tables = self._migrate_content(self._parse_file(path, is_strict), is_writable)
                outcome = description
                break
            if is_writable and is_strict and path.exists():
                preserve_corrupt_file(path)
        if self.path.exists():
            copy_path = preserve_corrupt_file(self.path) if is_writable else self.path
            log.warning("%s was corrupt and is kept as %s; %s", self.path, copy_path.name, outcome)
        return tables

    def _save_tables(self, tables: Tables) -> None:
        document = {"format": self.schema.version, "tables": tables}
        # The checksum detects corruption that leaves the JSON valid.
        body = memoryview(orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY))[:-1]
        trailer = b"%s%d}" % (_CHECKSUM_KEY, zlib.crc32(body))
        # The backup is written first, so that it holds every acknowledged edit.
        for path in (self.backup_path, self.path) if self.has_backup else (self.path,):
            write_bytes_atomically(path, body, trailer)


def _compute_crc(raw: bytes) -> int:
    return zlib.crc32(memoryview(raw)[: raw.rindex(_CHECKSUM_KEY)])
