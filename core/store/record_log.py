"""Append-only JSON-lines files, for data whose write cost must not depend on its size."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from oddly.core.store.atomic import (
    FileFingerprint,
    FormatVersionError,
    delete_files,
    get_backup_path,
    get_file_fingerprint,
    lock_file,
    preserve_corrupt_file,
    sync_file,
    translate_write_errors,
    write_bytes_atomically,
)


class _Header(msgspec.Struct):
    version: int = msgspec.field(name="format")


class _Snapshot[Row](NamedTuple):
    fingerprints: tuple[FileFingerprint, FileFingerprint]  # Of the file and its backup.
    rows: list[Row]
    needs_repair: bool = False
    corrupt_paths: Sequence[Path] = ()


class RecordLog[Row]:
    """A header line with the format `version`, then one `row_type` per line. Thread-safe.

    Every line is also written to `NAME.backup`, from which corrupt or truncated lines are restored.
    `row_type` is a Struct or a tagged union of Structs.
    """

    def __init__(self, path: Path, row_type: Any, version: int = 1) -> None:
        self.path, self._backup_path = path, get_backup_path(path)
        self._version = version
        self._decoder: msgspec.json.Decoder[Row] = msgspec.json.Decoder(row_type)
        self._snapshot: _Snapshot[Row] | None = None
        self._thread_lock = threading.RLock()

    def get_fingerprint(self) -> FileFingerprint:
        return get_file_fingerprint(self.path)

    def read_rows(self) -> list[Row]:
        """Return all rows, oldest first. The list is shared: do not modify it."""
        return self._get_snapshot().rows

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Exclude other writers. Required by the methods that write; not re-entrant."""
        with lock_file(self.path):
            yield

    def append_rows(self, rows: Sequence[Row]) -> None:
        if not rows:
            return
        with self._thread_lock:
            snapshot = self._get_snapshot()
            if snapshot.needs_repair or not snapshot.rows:
                self.replace_rows([*snapshot.rows, *rows])
                return
            content = _encode_rows(rows)
            # The backup is written first, so that it holds every acknowledged row.
            for path in self._backup_path, self.path:
                with translate_write_errors(path), path.open("ab") as file:
                    file.write(content)
                    sync_file(file)
            self._snapshot = _Snapshot(self._get_fingerprints(), [*snapshot.rows, *rows])

    def replace_rows(self, rows: Sequence[Row]) -> None:
        with self._thread_lock:
            for path in self._get_snapshot().corrupt_paths:
                preserve_corrupt_file(path)
            header, content = msgspec.json.encode(_Header(self._version)), _encode_rows(rows)
            for path in self._backup_path, self.path:
                write_bytes_atomically(path, header, content)
            self._snapshot = _Snapshot(self._get_fingerprints(), list(rows))

    def delete(self) -> None:
        delete_files(self.path, self._backup_path)

    def _get_fingerprints(self) -> tuple[FileFingerprint, FileFingerprint]:
        return self.get_fingerprint(), get_file_fingerprint(self._backup_path)

    def _get_snapshot(self) -> _Snapshot[Row]:
        with self._thread_lock:
            fingerprints = self._get_fingerprints()
            if self._snapshot is None or self._snapshot.fingerprints != fingerprints:
                self._snapshot = _Snapshot(fingerprints, *self._load_rows())
            return self._snapshot

    def _load_rows(self) -> tuple[list[Row], bool, list[Path]]:
        """Return the rows, whether the two files need a rewrite, and which have invalid lines."""
        content, backup = (_read_if_present(path) for path in (self.path, self._backup_path))
        rows, is_valid = self._decode_lines(content, self.path)
        if is_valid and content == backup:
            return rows, False, []
        backup_rows, is_backup_valid = self._decode_lines(backup, self._backup_path)
        # A valid file that is not a prefix of its backup was edited by hand, and is authoritative.
        if not is_valid or backup.startswith(content):
            rows = _merge_rows(rows, backup_rows)
        validity = {self.path: is_valid, self._backup_path: is_backup_valid}
        return rows, True, [path for path, is_intact in validity.items() if not is_intact]

    def _decode_lines(self, content: bytes, path: Path) -> tuple[list[Row], bool]:
        """Return the valid rows, and whether every line was valid."""
        rows, is_valid = [], True
        header, _, body = content.partition(b"\n")
        try:
            if content and msgspec.json.decode(header, type=_Header).version > self._version:
                raise FormatVersionError(path)
        except ValueError:  # msgspec's errors and UnicodeDecodeError.
            body, is_valid = content, False
        with suppress(ValueError):
            return self._decoder.decode_lines(body), is_valid
        for line in filter(None, body.splitlines()):
            try:
                rows.append(self._decoder.decode(line))
            except ValueError:
                is_valid = False
        return rows, is_valid


def _read_if_present(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def _encode_rows(rows: Sequence[object]) -> bytes:
    # The newline precedes a row, so that a line torn by a kill cannot corrupt the next one.
    return b"".join(b"\n" + msgspec.json.encode(row) for row in rows)


def _merge_rows[Row](rows: list[Row], backup_rows: list[Row]) -> list[Row]:
    """Return the union of two subsequences of one log, in the log's order."""
    backup_indices = {key: index for index, key in enumerate(_iterate_keys(backup_rows))}
    merged: list[Row] = []
    next_index = 0
    for row, key in zip(rows, _iterate_keys(rows), strict=True):
        if (index := backup_indices.get(key)) is None:
            merged.append(row)
        elif index >= next_index:
            merged += backup_rows[next_index : index + 1]
            next_index = index + 1
    return merged + backup_rows[next_index:]


def _iterate_keys(rows: Sequence[object]) -> Iterator[tuple[bytes, int]]:
    """Identify each row by its content and, because rows can repeat, its occurrence number."""
    counts: Counter[bytes] = Counter()
    for line in map(msgspec.json.encode, rows):
        counts[line] += 1
        yield line, counts[line]
