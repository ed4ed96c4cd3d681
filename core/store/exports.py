"""The rule for every export: Oddly replaces only what it wrote itself, unless it is forced."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from oddly.core.errors import OddlyError
from oddly.core.store.atomic import StoreError
from oddly.core.store.documents import DocumentFile
from oddly.core.store.paths import AppPaths
from oddly.core.store.schemas.exports import EXPORTS_SCHEMA, EXPORTS_TABLE, ExportRow

MAX_RECORDED_EXPORTS = 1000

log = logging.getLogger(__name__)


class ForeignFileError(OddlyError):
    """The destination of an export holds the user's data. Retrying with ``force`` replaces it."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} exists and is not an unedited export of Oddly's: "
            "choose another name, or replace it with --force"
        )
        self.path = path


class ExportStore:
    """Records each export's digest, so that one which has been edited counts as the user's."""

    def __init__(self, paths: AppPaths) -> None:
        self._file = DocumentFile(paths.data / "exports.json", EXPORTS_SCHEMA)

    def check_destination(self, path: Path, suffixes: Sequence[str] | None, *, force: bool) -> Path:
        """Return ``path`` with its links resolved, or raise OddlyError if it may not be written.

        ``suffixes``, unless None, apply even with ``force``, which protects music files.
        """
        target = Path(os.path.realpath(path))
        if suffixes and target.suffix.lower() not in suffixes:
            raise OddlyError(f"{target}: the name must end in {suffixes[0]}")
        if not target.parent.is_dir():
            raise OddlyError(f"there is no folder {target.parent}")
        if not target.exists():
            return target
        if not target.is_file():
            raise OddlyError(f"{target} is not a regular file")
        is_disposable = force or not target.stat().st_size
        if is_disposable or _describe_file(target) in self._file.read().get_rows(EXPORTS_TABLE):
            return target
        raise ForeignFileError(target)

    @contextmanager
    def guard_destination(
        self, path: Path, suffixes: Sequence[str] | None, *, force: bool
    ) -> Iterator[Path]:
        """Yield the result of ``check_destination``, and record the file that the block writes."""
        yield (target := self.check_destination(path, suffixes, force=force))
        export = _describe_file(target)
        try:
            with self._file.edit() as database:
                rows = [row for row in database.get_rows(EXPORTS_TABLE) if row.uri != export.uri]
                database.replace_rows(EXPORTS_TABLE, [*rows, export][-MAX_RECORDED_EXPORTS:])
        except StoreError as error:  # Exporting from a full or read-only disk must still work.
            log.warning("%s; replacing %s will need --force", error, target)


def _describe_file(path: Path) -> ExportRow:
    import hashlib  # Loads OpenSSL, which would add 3 ms to every command.

    with path.open("rb") as file:
        return ExportRow(path.as_uri(), hashlib.file_digest(file, "sha256").hexdigest())
