"""Opening another program's files without changing them."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

from oddly.core.errors import OddlyError
from oddly.core.library.importers.records import SourceFormatError, parse_text
from oddly.core.store.atomic import get_file_fingerprint

MAX_PARSED_BYTES = 256 << 20  # iTunes, the most verbose, writes about 1.5 KB per track.
MAX_DATABASE_BYTES = 2048 << 20
LOCK_TIMEOUT_SECONDS = 10
_SQLITE_MAGIC = b"SQLite format 3\0"


def require_file(path: Path, max_bytes: int = MAX_PARSED_BYTES) -> None:
    if not path.is_file():
        raise OddlyError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    if path.stat().st_size > max_bytes:
        raise OddlyError(f"{path} is larger than the limit of {max_bytes >> 20} MB")


def list_files(directory: Path) -> list[Path]:
    """Return the visible regular files in `directory`, sorted, or [] if it does not exist."""
    return sorted(path for path in directory.glob("[!.]*") if path.is_file())


def get_xdg_directory(variable: str, default: str) -> Path:
    """These programs follow the XDG variables on every platform, unlike `platformdirs`."""
    return Path(os.environ.get(variable) or default).expanduser()


def get_config_directory() -> Path:
    return get_xdg_directory("XDG_CONFIG_HOME", "~/.config")


def get_data_directory() -> Path:
    return get_xdg_directory("XDG_DATA_HOME", "~/.local/share")


def iterate_elements(path: Path, root_tag: str, tag: str, expected: str) -> Iterator[Element]:
    """Yield each complete `tag` element of an XML file. `expected` names the file in errors.

    Clear an element to free its memory. Expat bounds entity expansion, and opens no other file.
    """
    require_file(path)
    try:
        with path.open("rb") as file:
            for _, element in iterparse(file):
                if element.tag == tag:
                    yield element
    except (ParseError, LookupError, ValueError) as error:  # The last two: an unknown encoding.
        raise SourceFormatError(path, expected, error) from error
    if element.tag != root_tag:
        raise SourceFormatError(path, expected, f"its root element is <{element.tag}>")


@contextmanager
def open_database(path: Path, expected: str) -> Iterator[sqlite3.Connection]:
    """Yield the committed state of the SQLite file at `path`. `expected` names it in errors.

    It is read from a copy: even a read-only connection would wait for an exclusive lock, and
    would create files beside a database in WAL mode. If the files changed during the copy, their
    program is writing, so a read-only transaction on the original is the consistent view.
    """
    require_file(path, MAX_DATABASE_BYTES)
    with path.open("rb") as file:
        if file.read(len(_SQLITE_MAGIC)) != _SQLITE_MAGIC:
            raise SourceFormatError(path, expected, "it is not an SQLite database")
    real_path = path.resolve()
    originals = [Path(f"{real_path}{suffix}") for suffix in ("", "-wal", "-journal")]
    with tempfile.TemporaryDirectory(prefix="oddly-import-") as directory:
        fingerprints = list(map(get_file_fingerprint, originals))
        for original in originals:
            with suppress(FileNotFoundError):
                shutil.copyfile(original, Path(directory, original.name))
        if fingerprints == list(map(get_file_fingerprint, originals)):
            uri = Path(directory, real_path.name).as_uri()
        else:
            uri = f"{real_path.as_uri()}?mode=ro"
        try:
            with closing(sqlite3.connect(uri, timeout=LOCK_TIMEOUT_SECONDS, uri=True)) as database:
                database.text_factory = parse_text
                database.execute("BEGIN")
                if (result := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                    raise SourceFormatError(path, expected, result.splitlines()[-1])
                yield database
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise OddlyError(f"{path} is being written: try again shortly") from error
            raise SourceFormatError(path, expected, error) from error
