"""Cache files: arrays beside a JSON index, in an .npz whose checksums reveal corruption."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from oddly.core.store.atomic import FormatVersionError, write_atomically


class CorruptArchiveError(Exception):
    """An archive is truncated, malformed or fails a checksum."""


@contextmanager
def open_archive(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file) as archive:
                yield archive
        except FormatVersionError, MemoryError:
            raise
        except Exception as error:  # zipfile and numpy raise a dozen types for corrupt bytes.
            raise CorruptArchiveError(path) from error


def read_index(archive: Any, path: Path, max_version: int) -> dict[str, Any]:
    index: dict[str, Any] = orjson.loads(archive["index"].tobytes())
    if index.pop("format") > max_version:
        raise FormatVersionError(path)
    return index


def write_archive(
    path: Path, version: int, index: dict[str, Any], arrays: Mapping[str, Any]
) -> None:
    content = np.frombuffer(orjson.dumps({"format": version} | index), np.uint8)
    with write_atomically(path) as file:
        np.savez(file, index=content, **arrays)
