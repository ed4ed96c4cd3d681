"""A cache of one computed array per file, keyed by a digest of its inputs."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from oddly.core.arrays import Floats
from oddly.core.store.archives import CorruptArchiveError, open_archive, read_index, write_archive
from oddly.core.store.atomic import lock_file

FORMAT_VERSION = 1
INPUTS_KEY, ARRAY_NAME = "inputs", "array"


def load_or_compute(path: Path, inputs: bytes, compute: Callable[[], Floats]) -> Floats:
    """Return the array in `path` if it was computed from `inputs`, or else compute and save it."""
    index = {INPUTS_KEY: hash_bytes(inputs)}
    with suppress(FileNotFoundError, CorruptArchiveError), open_archive(path) as archive:
        if read_index(archive, path, FORMAT_VERSION) == index:
            cached: Floats = archive[ARRAY_NAME]
            return cached
    array = compute()
    with lock_file(path):
        write_archive(path, FORMAT_VERSION, index, {ARRAY_NAME: array})
    return array


def hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
