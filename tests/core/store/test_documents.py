import fcntl

import orjson
import pytest
from msgspec import Struct, field

from oddly.core.store.atomic import FormatVersionError, StoreError
from oddly.core.store.database import DocumentSchema, TableSchema
from oddly.core.store.documents import DocumentFile


class Row(Struct):
    text: str = field(name="value")
    counts: dict[str, int] = field(default_factory=dict)


class RenamedRow(Struct):
    text: str = field(name="title")


def rename_value_to_title(tables):
    for row in tables["rows"].values():
        row["title"] = row.pop("value")
    return tables


TABLE, RENAMED_TABLE = TableSchema("rows", Row), TableSchema("rows", RenamedRow)


@pytest.fixture
def file(tmp_path):
    file = DocumentFile(tmp_path / "data.json", DocumentSchema([TABLE]))
    insert_row(file, "first")
    return file


@pytest.fixture
def upgraded_file(file):
    return DocumentFile(file.path, DocumentSchema([RENAMED_TABLE], [rename_value_to_title]))


def insert_row(file, text):
    with file.edit() as database:
        database.insert_rows(TABLE, [Row(text)])


def read_texts(file):
    return [row.text for row in file.read().get_rows(file.schema.tables[0])]


def write_rows_by_hand(file, *rows):
    tables = {"rows": {str(number): row for number, row in enumerate(rows, 1)}}
    file.path.write_bytes(orjson.dumps({"format": 1, "tables": tables}))


def test_a_failed_edit_saves_nothing(file):
    with pytest.raises(ZeroDivisionError), file.edit() as database:
        database.insert_rows(TABLE, [Row("second")])
        raise ZeroDivisionError
    assert read_texts(file) == ["first"]


def test_a_full_disk_leaves_earlier_data_intact(file, limit_file_size):
    with pytest.raises(StoreError, match="cannot write"), limit_file_size(100):
        insert_row(file, "x" * 1000)
    assert read_texts(file) == ["first"]
    assert not list(file.path.parent.glob("*.draft"))


@pytest.mark.parametrize(
    "content",
    [
        *(b"", b'{"format": 1, "tab', b"[]", b"{}", b"\xff" * 9),
        b'{"format": 0, "tables": {}}',
        b'{"format": 1, "tables": {"rows": {"one": {}}}}',
        b'{"format": 1, "tables": {"rows": {"1": 5}}}',
        b'{"format": 1, "tables": {"rows": {"1": {"value": 5}}}}',
    ],
)
def test_a_corrupt_file_is_preserved_and_its_backup_restored(file, content, caplog):
    insert_row(file, "second")
    file.path.write_bytes(content)
    assert read_texts(file) == ["first", "second"]
    (copy_path,) = file.path.parent.glob("data.json.damaged-*")
    assert copy_path.read_bytes() == content
    assert "its backup was restored" in caplog.text


def test_corruption_that_leaves_valid_json_is_detected(file):
    file.path.write_bytes(file.path.read_bytes().replace(b"first", b"firsT"))
    assert read_texts(file) == ["first"]


def test_a_missing_file_is_restored_from_its_backup(file):
    file.path.unlink()
    insert_row(file, "second")
    assert read_texts(file) == ["first", "second"]


def test_an_unknown_key_is_ignored_and_preserved(file, caplog):
    write_rows_by_hand(file, {"value": "edited", "unknown": 7})
    insert_row(file, "second")
    assert read_texts(file) == ["edited", "second"]
    assert b'"unknown":7' in file.path.read_bytes()
    assert not caplog.records


def test_without_a_backup_only_the_invalid_values_are_lost(file):
    file.backup_path.unlink()
    write_rows_by_hand(file, {"value": 5}, {"value": "kept", "counts": {"a": 1, "b": "x"}})
    assert file.read().get_rows(TABLE) == [Row("kept", {"a": 1})]


def test_a_newer_format_is_refused_and_not_modified(file):
    file.path.write_bytes(content := b'{"format": 2, "other": []}')
    with pytest.raises(FormatVersionError):
        insert_row(file, "second")
    assert file.path.read_bytes() == content


def test_a_migration_copies_the_file_first_and_runs_once(file, upgraded_file):
    original = file.path.read_bytes()
    assert read_texts(upgraded_file) == ["first"]
    fingerprint = file.get_fingerprint()
    assert read_texts(upgraded_file) == ["first"]
    assert file.get_fingerprint() == fingerprint
    assert file.path.with_name("data.json.format-1").read_bytes() == original
    assert orjson.loads(file.backup_path.read_bytes())["format"] == 2


def test_a_backup_in_an_older_format_is_migrated(file, upgraded_file):
    file.path.write_bytes(b"corrupt")
    assert read_texts(upgraded_file) == ["first"]


def test_a_file_that_cannot_be_written_is_migrated_in_memory(file, upgraded_file, limit_file_size):
    original = file.path.read_bytes()
    with limit_file_size(0):
        assert read_texts(upgraded_file) == ["first"]
    assert file.path.read_bytes() == original


def test_writes_use_a_full_sync_where_the_platform_has_one(file, monkeypatch):
    commands = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _file, command: commands.append(command))
    insert_row(file, "second")
    assert commands == [51, 51]
