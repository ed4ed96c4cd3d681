import pytest
from msgspec import Struct

from oddly.core.store.atomic import StoreError, get_backup_path
from oddly.core.store.record_log import RecordLog


class Row(Struct, array_like=True):
    text: str


@pytest.fixture
def path(tmp_path):
    append_texts(tmp_path / "log.jsonl", "abac")
    return tmp_path / "log.jsonl"


def append_texts(path, texts):
    log = RecordLog(path, Row)
    with log.lock():
        for text in texts:
            log.append_rows([Row(text)])


def read_texts(path):
    return "".join(row.text for row in RecordLog(path, Row).read_rows())


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda content: content + b'\n["tor',
        lambda content: b"\0" * 50,
        lambda content: b"",
        lambda content: content[: content.rindex(b"\n")],
        lambda content: content.replace(b'"a"', b"5", 1),
        lambda content: content.replace(b'"b"', b'"\xff"'),
        lambda content: content.replace(b"format", b"typo"),
    ],
)
@pytest.mark.parametrize("get_target", [lambda path: path, get_backup_path])
def test_corruption_of_either_file_loses_no_row_and_is_repaired(path, corrupt, get_target):
    get_target(path).write_bytes(corrupt(path.read_bytes()))
    assert read_texts(path) == "abac"
    append_texts(path, "d")
    assert read_texts(path) == "abacd"
    assert path.read_bytes() == get_backup_path(path).read_bytes()


def test_files_with_different_corrupt_lines_are_merged_in_order(path):
    content = path.read_bytes()
    path.write_bytes(content.replace(b'"b"', b"?"))
    get_backup_path(path).write_bytes(content.replace(b'"c"', b"?"))
    assert read_texts(path) == "abac"


def test_a_valid_manual_edit_is_kept(path):
    path.write_bytes(path.read_bytes().replace(b'\n["b"]', b""))
    append_texts(path, "d")
    assert read_texts(path) == "aacd"


def test_a_full_disk_leaves_earlier_rows_intact(path, limit_file_size):
    with pytest.raises(StoreError, match="cannot write"), limit_file_size(60):
        append_texts(path, ["x" * 100])
    append_texts(path, "d")
    assert read_texts(path) == "abacd"
