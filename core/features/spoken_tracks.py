"""The tracks classified as speech, stored separately so that browsing need not load analyses."""

from collections.abc import Set

from oddly.core.store.atomic import FileFingerprint
from oddly.core.store.documents import DocumentFile
from oddly.core.store.paths import AppPaths
from oddly.core.store.schemas.catalogue import SPOKEN, SPOKEN_SCHEMA, SpokenRow


class SpokenTrackStore:
    def __init__(self, paths: AppPaths) -> None:
        self._file = DocumentFile(paths.cache / "spoken.json", SPOKEN_SCHEMA, has_backup=False)

    def get_fingerprint(self) -> FileFingerprint:
        return self._file.get_fingerprint()

    def read_ids(self) -> frozenset[str]:
        row = self._file.read().get_first_row(SPOKEN)
        return frozenset(row.track_ids if row else ())

    def replace_ids(self, track_ids: Set[str]) -> None:
        if track_ids != self.read_ids():
            with self._file.edit() as database:
                database.replace_rows(SPOKEN, [SpokenRow(sorted(track_ids))])
