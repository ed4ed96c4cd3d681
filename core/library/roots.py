"""The root directories of the library."""

import os
from collections.abc import Iterable
from pathlib import Path

from oddly.core.errors import OddlyError
from oddly.core.library.track import escape_path, unescape_path
from oddly.core.store.atomic import FileFingerprint
from oddly.core.store.documents import DocumentFile
from oddly.core.store.paths import AppPaths
from oddly.core.store.schemas.roots import ROOTS_SCHEMA, ROOTS_TABLE, RootRow


class RootStore:
    def __init__(self, paths: AppPaths) -> None:
        self._file = DocumentFile(paths.data / "folders.json", ROOTS_SCHEMA)

    def get_fingerprint(self) -> FileFingerprint:
        return self._file.get_fingerprint()

    def get_roots(self) -> list[Path]:
        return [_decode_path(row) for row in self._file.read().get_rows(ROOTS_TABLE)]

    def add_roots(self, directories: Iterable[Path]) -> None:
        """A directory inside a root is ignored; one that contains roots replaces them."""
        for directory in directories:
            self._add_root(_make_absolute(directory))

    def remove_root(self, directory: Path) -> None:
        root = _make_absolute(directory)
        with self._file.edit() as database:
            if not database.remove_rows(ROOTS_TABLE, lambda row: _decode_path(row) == root):
                raise OddlyError(f"{directory} is not one of the library's folders")

    def _add_root(self, directory: Path) -> None:
        roots = self.get_roots()
        if directory not in roots and not directory.is_dir():
            raise OddlyError(f"{directory} is not a folder")
        if any(map(directory.is_relative_to, roots)):
            return
        with self._file.edit() as database:
            database.remove_rows(
                ROOTS_TABLE, lambda row: _decode_path(row).is_relative_to(directory)
            )
            database.insert_rows(ROOTS_TABLE, [RootRow(escape_path(str(directory)))])


def _decode_path(row: RootRow) -> Path:
    return Path(unescape_path(row.escaped_path))


def _make_absolute(directory: Path) -> Path:
    # Symbolic links stay unresolved, so that the user can retarget one at a new mount point.
    return Path(os.path.abspath(os.path.expanduser(directory)))
