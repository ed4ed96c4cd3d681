"""Per-track marks: favourites and auto-play overrides."""

from collections.abc import Iterable
from enum import StrEnum

from oddly.core.store.atomic import FileFingerprint
from oddly.core.store.cached_value import CachedValue
from oddly.core.store.documents import DocumentFile
from oddly.core.store.paths import AppPaths
from oddly.core.store.schemas.marks import MARK_TABLES, MARKS_SCHEMA, MarkRow


class Mark(StrEnum):
    FAVOURITE = "favourite"
    NEVER = "never"  # Never auto-play.
    ALWAYS = "always"  # Auto-play although it is classified as speech, a skit or a long mix.


_OPPOSITE_MARKS = {Mark.NEVER: Mark.ALWAYS, Mark.ALWAYS: Mark.NEVER}


class MarkStore:
    def __init__(self, paths: AppPaths) -> None:
        self._file = DocumentFile(paths.data / "marks.json", MARKS_SCHEMA)
        self._track_ids = CachedValue(self._load_track_ids, self.get_fingerprint)

    def get_fingerprint(self) -> FileFingerprint:
        return self._file.get_fingerprint()

    def get_track_ids(self, mark: Mark) -> frozenset[str]:
        return self._track_ids.get_current()[mark]

    def set_mark(self, mark: Mark, track_ids: Iterable[str], is_marked: bool) -> None:
        """Set or clear `mark`. Setting NEVER clears ALWAYS, and vice versa."""
        target_ids = frozenset(track_ids)
        cleared_marks = {mark, _OPPOSITE_MARKS.get(mark, mark)} if is_marked else {mark}
        with self._file.edit() as database:
            for cleared in cleared_marks:
                database.remove_rows(MARK_TABLES[cleared], lambda row: row.track_id in target_ids)
            if is_marked:
                database.insert_rows(MARK_TABLES[mark], map(MarkRow, sorted(target_ids)))

    def _load_track_ids(self) -> dict[Mark, frozenset[str]]:
        database = self._file.read()
        return {
            mark: frozenset(row.track_id for row in database.get_rows(MARK_TABLES[mark]))
            for mark in Mark
        }
