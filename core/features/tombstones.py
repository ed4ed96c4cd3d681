"""Analysed tracks that have left the library. Their analyses are kept in case they return."""

from collections.abc import Set
from pathlib import Path

from oddly.core.store.archives import CorruptArchiveError, open_archive, read_index, write_archive
from oddly.core.store.atomic import FileFingerprint, get_file_fingerprint, lock_file

FORMAT_VERSION = 1
# A new tombstone makes the metric refit, so none is added until this fraction of tracks has left.
MIN_REMOVED_FRACTION = 0.02


class TombstoneStore:
    def __init__(self, directory: Path) -> None:
        self._path = directory / "retired"

    def get_fingerprint(self) -> FileFingerprint:
        return get_file_fingerprint(self._path)

    def read_ids(self) -> set[str]:
        try:
            with open_archive(self._path) as archive:
                return set(read_index(archive, self._path, FORMAT_VERSION)["ids"])
        except FileNotFoundError, CorruptArchiveError:
            return set()

    def update_ids(self, analysed_ids: Set[str], library_ids: Set[str]) -> None:
        """Remove tombstones at once, and add them in batches. See `MIN_REMOVED_FRACTION`."""
        stored_ids, removed_ids = self.read_ids(), analysed_ids - library_ids
        threshold = MIN_REMOVED_FRACTION * (len(analysed_ids) - len(stored_ids))
        is_batch_due = len(removed_ids - stored_ids) > threshold
        target_ids = removed_ids if is_batch_due else stored_ids - library_ids
        if target_ids != stored_ids:
            with lock_file(self._path):
                write_archive(self._path, FORMAT_VERSION, {"ids": sorted(target_ids)}, {})
