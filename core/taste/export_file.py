"""A taste as one JSON file that identifies tracks only by their ids."""

import codecs
from dataclasses import replace
from pathlib import Path

import msgspec

from oddly.core.errors import OddlyError
from oddly.core.store.atomic import (
    FormatVersionError,
    write_bytes_atomically,
)
from oddly.core.store.database import Database
from oddly.core.store.schemas.taste import (
    EXPORT_KIND,
    EXPORT_SCHEMA,
    AnswerRow,
    ExportBody,
    ExportHeader,
)
from oddly.core.taste.records import Answer, TasteData, TasteMethod
from oddly.core.taste.row_codec import decode_tables, encode_answer, encode_group, encode_vote

MAX_IMPORT_BYTES = 100 * 2**20
MAX_IMPORT_ROWS = 10_000  # Per table.
# Bounds the memory needed to count the rows. A file at the row limit has about 300,000 values.
MAX_IMPORT_VALUES = 500_000

_ZERO_VECTOR = bytes(2)


def write_export(path: Path, data: TasteData) -> None:
    answers, votes, groups = (
        [msgspec.Raw(msgspec.json.encode(row)) for row in rows]
        for rows in (
            map(_encode_exported_answer, data.answers),
            map(encode_vote, data.votes),
            map(encode_group, data.groups),
        )
    )
    header = msgspec.json.encode(ExportHeader(EXPORT_KIND, EXPORT_SCHEMA.version))
    body = msgspec.json.encode(ExportBody(answers, votes, groups, data.method.value))
    write_bytes_atomically(path, header[:-1], b",", memoryview(body)[1:])


def read_export(path: Path) -> TasteData:
    """Return the whole export, or raise OddlyError with the reason."""
    content = _read_bounded_content(path)
    try:
        header = msgspec.json.decode(content, type=ExportHeader)
    except (ValueError, RecursionError) as error:
        raise OddlyError(f"{path} is not a taste export, or is corrupt: {error}") from error
    if header.kind != EXPORT_KIND:
        raise OddlyError(f"{path} is not a taste export: its 'kind' is {header.kind!r:.40}")
    if header.version > EXPORT_SCHEMA.version:
        raise FormatVersionError(path)
    try:
        body = msgspec.json.decode(content, type=ExportBody)
        raw_tables = {"answers": body.answers, "votes": body.votes, "groups": body.groups}
        for name, rows in raw_tables.items():
            if len(rows) > MAX_IMPORT_ROWS:
                raise _make_limit_error(path, f"{MAX_IMPORT_ROWS:,} {name}")
        tables = {
            name: {str(number): msgspec.json.decode(row) for number, row in enumerate(rows, 1)}
            for name, rows in raw_tables.items()
        }
        tables = EXPORT_SCHEMA.migrate_tables(tables, header.version)
        EXPORT_SCHEMA.validate_tables(tables)
    except ValueError as error:
        raise make_corrupt_export_error(path, error) from error
    return decode_tables(Database(tables, path))._replace(method=TasteMethod(body.method))


def make_corrupt_export_error(path: Path, error: Exception) -> OddlyError:
    return OddlyError(f"{path} is corrupt: {error}")


def _encode_exported_answer(answer: Answer) -> AnswerRow[bytes]:
    # An untagged track's label is its file name, which must not be shared.
    answer = replace(answer, items=tuple(item._replace(label="") for item in answer.items))
    row = encode_answer(answer, bytes)
    if all(item.vector for item in row.items):
        return row
    # A vector was lost on disk. Without a feature version, the answer still imports, and gets
    # new vectors from its tracks' analyses.
    return encode_answer(replace(answer, feature_version=""), lambda _: _ZERO_VECTOR)


def _read_bounded_content(path: Path) -> memoryview:
    size_error = _make_limit_error(path, f"{MAX_IMPORT_BYTES // 2**20} MB")
    try:
        if path.stat().st_size > MAX_IMPORT_BYTES:
            raise size_error
        with path.open("rb") as file:
            content = file.read(MAX_IMPORT_BYTES + 1)  # A pipe reports no size.
    except OSError as error:
        raise OddlyError(f"cannot read {path}: {error.strerror or error}") from error
    if len(content) > MAX_IMPORT_BYTES:
        raise size_error
    if content.count(b",") > MAX_IMPORT_VALUES:
        raise _make_limit_error(path, f"{MAX_IMPORT_VALUES:,} JSON values")
    return memoryview(content)[len(codecs.BOM_UTF8) * content.startswith(codecs.BOM_UTF8) :]


def _make_limit_error(path: Path, limit: str) -> OddlyError:
    return OddlyError(f"{path} is over the limit of {limit} for an import")
