"""A taste's answers on disk, stored so that one answer's cost is independent of their count."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import SupportsBytes

import msgspec

from oddly.core.store.atomic import FileFingerprint, StoreError
from oddly.core.store.blob_file import BlobFile, BlobLocation
from oddly.core.store.database import Tables
from oddly.core.store.record_log import RecordLog
from oddly.core.store.schemas.taste import ANSWERS_TABLE, AnswerLogRow
from oddly.core.taste.records import Answer
from oddly.core.taste.row_codec import decode_answer, encode_answer, list_vectors


@dataclass(slots=True, eq=False)
class _StoredVector:
    """A vector that is read when converted to bytes. Compares by content."""

    file: BlobFile
    location: BlobLocation

    def __bytes__(self) -> bytes:
        return self.file.read_blob(self.location)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, _StoredVector):
            return self.location[1:] == other.location[1:]
        return isinstance(other, SupportsBytes) and bytes(self) == bytes(other)

    def __hash__(self) -> int:
        return hash(bytes(self))


class AnswerLog:
    """`NAME.jsonl` logs each new, changed or deleted answer; `NAME.vectors` holds the vectors.

    The vectors are 95% of an answer's size, and are needed only for a track that has left the
    library, so they are not loaded with the log.
    """

    def __init__(self, directory: Path, taste_name: str) -> None:
        self._log = RecordLog[AnswerLogRow](directory / f"{taste_name}.jsonl", AnswerLogRow)
        self._vector_file = BlobFile(directory / f"{taste_name}.vectors")
        self._replayed_rows: list[AnswerLogRow] = []
        self._answers: dict[str, Answer | None] = {}
        self._replay_lock = threading.Lock()

    def get_fingerprint(self) -> FileFingerprint:
        return self._log.get_fingerprint()

    def lock(self) -> AbstractContextManager[None]:
        """Exclude other writers. Required by `put_answers`, `delete_answers` and `delete`."""
        return self._log.lock()

    def get_answers(self) -> Mapping[str, Answer | None]:
        """Return the latest value for each key: None for a deleted answer."""
        with self._replay_lock:
            rows, count = self._log.read_rows(), len(self._replayed_rows)
            if rows[:count] != self._replayed_rows:
                self._answers, count = {}, 0
            self._answers = self._answers | {row.key: self._decode_row(row) for row in rows[count:]}
            self._replayed_rows = rows
            return self._answers

    def put_answers(self, answers: Sequence[Answer]) -> None:
        """Add `answers`, replacing any with the same key."""
        vectors = [bytes(vector) for answer in answers for vector in list_vectors(answer)]
        # The vectors are written first, so that a logged answer always has them.
        locations = iter(self._vector_file.append_blobs(vectors))
        rows = [encode_answer(answer, lambda _: next(locations)) for answer in answers]
        self._log.append_rows([AnswerLogRow(row.key, row) for row in rows])

    def delete_answers(self, keys: Iterable[str]) -> None:
        self._log.append_rows([AnswerLogRow(key, None) for key in keys])

    def delete(self) -> None:
        self._log.delete()
        self._vector_file.delete()

    def move_answers_to_log(self, tables: Tables) -> Tables:
        """Migrate a taste file from format 1, which holds the answers and their vectors inline.

        Invalid rows stay in `tables`, as do all rows if the log cannot be written.
        """
        answers, invalid_rows = [], {}
        for number, row in tables.get(ANSWERS_TABLE.name, {}).items():
            try:
                answers.append(decode_answer(msgspec.convert(row, ANSWERS_TABLE.row_type), bytes))
            except msgspec.ValidationError:
                invalid_rows[number] = row
        try:
            with self.lock():
                logged = self.get_answers()
                self.put_answers([answer for answer in answers if answer.key not in logged])
        except StoreError:
            return tables
        return tables | {ANSWERS_TABLE.name: invalid_rows}

    def _decode_row(self, row: AnswerLogRow) -> Answer | None:
        if row.answer is None:
            return None
        return decode_answer(row.answer, partial(_StoredVector, self._vector_file))
