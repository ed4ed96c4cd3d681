"""Embedded covers as files, for protocols that refer to an image by its URL."""

import hashlib
from pathlib import Path

from oddly.core.library.covers import find_cover
from oddly.core.library.track import Track
from oddly.core.store.atomic import lock_file, write_atomically

MAX_FILE_COUNT = 32
MAX_TOTAL_BYTES = 64 * 1024 * 1024
_SUFFIXES_BY_SIGNATURE = {
    b"\xff\xd8": ".jpg",
    b"\x89PNG": ".png",
    b"GIF8": ".gif",
    b"RIFF": ".webp",
}


class CoverCache:
    """Files are named by a hash of their content. Past either limit, the least recently used go."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def get_cover_path(self, track: Track) -> Path | None:
        """The path of the cover of `track`, or None. Blocks while the track's tags are read."""
        cover = find_cover(track)
        if not isinstance(cover, bytes):
            return cover
        suffixes = (
            suffix for key, suffix in _SUFFIXES_BY_SIGNATURE.items() if cover.startswith(key)
        )
        name = hashlib.blake2b(cover, digest_size=12).hexdigest() + next(suffixes, "")
        path = self._directory / name
        with lock_file(self._directory):
            if path.exists():
                path.touch()
            else:
                with write_atomically(path) as file:
                    file.write(cover)
                self._evict_files(path)
        return path

    def _evict_files(self, newest_path: Path) -> None:
        infos = {path: path.stat() for path in self._directory.iterdir()}
        total_bytes = infos.pop(newest_path).st_size
        for count, path in enumerate(sorted(infos, key=lambda path: -infos[path].st_mtime_ns), 2):
            total_bytes += infos[path].st_size
            if count > MAX_FILE_COUNT or total_bytes > MAX_TOTAL_BYTES:
                path.unlink()
