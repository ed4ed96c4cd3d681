"""An append-only file of byte strings that are read individually, on demand."""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from oddly.core.store.atomic import delete_files, get_backup_path, sync_file, translate_write_errors

type BlobLocation = tuple[int, int, int]  # Offset, size and CRC-32.


class BlobFile:
    """Each blob is also written, at the same offset, to `NAME.backup`. Writers must hold a lock."""

    def __init__(self, path: Path) -> None:
        self._paths = path, get_backup_path(path)

    def append_blobs(self, blobs: Sequence[bytes]) -> list[BlobLocation]:
        if not blobs:
            return []
        # After a kill or a full disk, the two files can differ in size.
        offset = max(path.stat().st_size if path.exists() else 0 for path in self._paths)
        for path in self._paths:
            with translate_write_errors(path), path.open("ab") as file:
                file.truncate(offset)
                file.writelines(blobs)
                sync_file(file)
        locations = []
        for blob in blobs:
            locations.append((offset, len(blob), zlib.crc32(blob)))
            offset += len(blob)
        return locations

    def read_blob(self, location: BlobLocation) -> bytes:
        """Return the blob, or b"" if it is missing or corrupt in both files."""
        offset, size, checksum = location
        for path in self._paths:
            with suppress(FileNotFoundError), path.open("rb", buffering=0) as file:
                file.seek(offset)
                if zlib.crc32(blob := file.read(size)) == checksum:
                    return blob
        return b""

    def delete(self) -> None:
        delete_files(*self._paths)
