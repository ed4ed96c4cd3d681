"""The named tastes on disk, and which of them is current."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from oddly.core.errors import OddlyError
from oddly.core.store.atomic import FileFingerprint
from oddly.core.store.cached_value import CachedValue
from oddly.core.store.database import Database
from oddly.core.store.documents import DocumentFile
from oddly.core.store.paths import AppPaths
from oddly.core.store.schemas.taste import (
    CURRENT_TASTE_SCHEMA,
    CURRENT_TASTE_TABLE,
    GROUPS_TABLE,
    METHOD_TABLE,
    VOTES_TABLE,
    CurrentTasteRow,
    MethodRow,
    create_taste_schema,
)
from oddly.core.taste.answer_log import AnswerLog
from oddly.core.taste.export_file import write_export
from oddly.core.taste.records import Answer, Group, TasteData, TasteMethod, Vote
from oddly.core.taste.row_codec import decode_tables, encode_group, encode_vote
from oddly.core.text import make_name_sort_key, sanitise_text

DEFAULT_TASTE_NAME = "main"
MAX_NAME_LENGTH = 40
_NAME_PATTERN = re.compile(rf"\w[\w '&+.-]{{0,{MAX_NAME_LENGTH - 1}}}")


class TasteStore:
    """One taste: a document at `path` with its votes, groups and method, and an answer log.

    Each edit applies to the current contents on disk, and is durable when it returns. To avoid a
    deadlock, the document is never read or locked while the log is locked.
    """

    def __init__(self, path: Path) -> None:
        self.name = path.stem
        self._answer_log = AnswerLog(path.parent / "answers", self.name)
        self._file = DocumentFile(path, create_taste_schema(self._answer_log.move_answers_to_log))
        self._document = CachedValue(
            lambda: _decode_document(self._file.read()), self._file.get_fingerprint
        )
        self._data = CachedValue(
            lambda: self._merge_answers(self._document.get_current()), self.get_fingerprint
        )

    def get_fingerprint(self) -> tuple[str, FileFingerprint, FileFingerprint]:
        return self.name, self._file.get_fingerprint(), self._answer_log.get_fingerprint()

    def get_data(self) -> TasteData:
        return self._data.get_current()

    def add_records(self, data: TasteData) -> TasteData:
        """Store the records of `data` whose keys are new, and return them. Ignores its method."""
        votes: tuple[Vote, ...] = ()
        groups: tuple[Group, ...] = ()
        if data.votes or data.groups or not self._file.path.exists():
            with self._file.edit() as database:
                stored = decode_tables(database)
                votes = _select_new_records(data.votes, stored.votes)
                groups = _select_new_records(data.groups, stored.groups)
                database.insert_rows(VOTES_TABLE, map(encode_vote, votes))
                database.insert_rows(GROUPS_TABLE, map(encode_group, groups))
        with self._lock_answers() as stored_answers:
            answers = _select_new_records(data.answers, stored_answers)
            self._answer_log.put_answers(answers)
        return TasteData(answers, votes, groups)

    def update_answers(self, answers: Iterable[Answer], *fields: str) -> None:
        """Copy the attributes named in `fields` to the stored answers with the same keys."""
        changes = {
            answer.key: {name: getattr(answer, name) for name in fields} for answer in answers
        }
        with self._lock_answers() as stored_answers:
            self._answer_log.put_answers(
                [
                    replace(answer, **changes[answer.key])
                    for answer in stored_answers
                    if answer.key in changes
                ]
            )

    def change_answer(
        self, answer: Answer, odd_index: int | None, heard_seconds: Iterable[float]
    ) -> None:
        """Set `answer.odd_index`. `heard_seconds` is the additional play time of each item."""
        items = tuple(
            item
            if item.heard_seconds is None
            else item._replace(heard_seconds=item.heard_seconds + seconds)
            for item, seconds in zip(answer.items, heard_seconds, strict=True)
        )
        changed = replace(answer, odd_index=odd_index, items=items)
        self.update_answers([changed], "odd_index", "items", "feature_version")

    def remove_answers(self, *answers: Answer) -> None:
        with self._lock_answers():
            self._answer_log.delete_answers(answer.key for answer in answers)

    def set_groups(self, groups: Iterable[Group]) -> None:
        with self._file.edit() as database:
            database.replace_rows(GROUPS_TABLE, map(encode_group, groups))

    def set_method(self, method: TasteMethod) -> None:
        with self._file.edit() as database:
            database.replace_rows(METHOD_TABLE, [MethodRow(method.value)])

    def reassign_tracks(self, choose_id: Callable[[str, str], str]) -> None:
        """Replace each track id by `choose_id(track_id, label)`; a group member's label is "".

        An answer is left unchanged if its three ids would no longer be distinct.
        """
        groups = self.get_data().groups
        reassigned_groups = tuple(
            Group(group.key, tuple(dict.fromkeys(choose_id(key, "") for key in group.track_ids)))
            for group in groups
        )
        if reassigned_groups != groups:
            self.set_groups(reassigned_groups)
        with self._lock_answers() as answers:
            changed_answers = []
            for answer in answers:
                items = (
                    item._replace(track_id=choose_id(item.track_id, item.label))
                    for item in answer.items
                )
                changed = replace(answer, items=tuple(items))
                if changed.track_ids != answer.track_ids and len(set(changed.track_ids)) == 3:
                    changed_answers.append(changed)
            self._answer_log.put_answers(changed_answers)

    def reset(self) -> Path | None:
        """Remove all records. Return the path of an export of them, or None if there were none."""
        export_path = None
        with self._file.edit() as database, self._answer_log.lock():
            if (data := self._merge_answers(_decode_document(database))).has_records:
                timestamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**9:09}"
                export_path = self._file.path.parent / "backups" / f"{self.name}-{timestamp}.json"
                write_export(export_path, data)
            self._answer_log.delete()
            database.drop_tables()
        return export_path

    def delete(self) -> Path | None:
        """Delete the taste. Return the same as `reset`."""
        export_path = self.reset()
        self._file.delete()
        return export_path

    @contextmanager
    def _lock_answers(self) -> Iterator[tuple[Answer, ...]]:
        """Lock the answer log, and yield the current answers."""
        document = self._document.get_current()
        with self._answer_log.lock():
            yield self._merge_answers(document).answers

    def _merge_answers(self, document: TasteData) -> TasteData:
        """Apply the answer log to the answers that are still inline in `document`."""
        answers = {**{a.key: a for a in document.answers}, **self._answer_log.get_answers()}
        in_order = sorted(filter(None, answers.values()), key=lambda answer: answer.answered_at)
        return document._replace(answers=tuple(in_order))


def _decode_document(database: Database) -> TasteData:
    data, row = decode_tables(database), database.get_first_row(METHOD_TABLE)
    return data._replace(
        votes=tuple(sorted(data.votes, key=lambda vote: vote.voted_at)),
        method=TasteMethod(row.method) if row else data.method,
    )


def _select_new_records[Record: (Answer, Vote, Group)](
    offered: Iterable[Record], stored: Iterable[Record]
) -> tuple[Record, ...]:
    stored_keys = {record.key for record in stored}
    return tuple({new.key: new for new in offered if new.key not in stored_keys}.values())


class TasteRegistry:
    def __init__(self, paths: AppPaths) -> None:
        self._directory = paths.data / "tastes"
        self._current_file = DocumentFile(paths.data / "current-taste.json", CURRENT_TASTE_SCHEMA)
        self._stores: dict[str, TasteStore] = {}

    def list_names(self) -> list[str]:
        stored_names = {path.stem for path in self._directory.glob("*.json")}
        return sorted(stored_names | {DEFAULT_TASTE_NAME}, key=make_name_sort_key)

    def get_current(self) -> TasteStore:
        row = self._current_file.read().get_first_row(CURRENT_TASTE_TABLE)
        return self._open_store((row and self._find_name(row.name)) or DEFAULT_TASTE_NAME)

    def get_taste(self, name: str) -> TasteStore:
        if not (stored_name := self._find_name(name)):
            names = ", ".join(self.list_names())
            raise OddlyError(f"there is no taste named '{name}', only {names}")
        return self._open_store(stored_name)

    def get_or_create(self, name: str) -> TasteStore:
        name = sanitise_text(name)
        if not self._find_name(name):
            if not _NAME_PATTERN.fullmatch(name):
                raise OddlyError(
                    f"'{name}' cannot name a taste: "
                    f"use up to {MAX_NAME_LENGTH} letters, digits, spaces and dashes"
                )
            self._open_store(name).add_records(TasteData())
        return self.get_taste(name)

    def set_current(self, name: str) -> None:
        row = CurrentTasteRow(self.get_taste(name).name)
        with self._current_file.edit() as database:
            database.replace_rows(CURRENT_TASTE_TABLE, [row])

    def _find_name(self, name: str) -> str | None:
        """Return the stored name that equals `name`, ignoring case."""
        target = sanitise_text(name).casefold()
        return next((stored for stored in self.list_names() if stored.casefold() == target), None)

    def _open_store(self, name: str) -> TasteStore:
        return self._stores.get(name) or self._stores.setdefault(
            name, TasteStore(self._directory / f"{name}.json")
        )
