"""The model file: an .npz archive whose arrays are named `section/name`.

Array names are part of the format and of the version digests. Each class that is stored spells them
out, independently of its attribute names.
"""

import hashlib
import os
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.errors import OddlyError
from oddly.core.features.descriptors.layout import REVISION
from oddly.core.store.atomic import write_atomically

# Revision 3 changed only the chroma, whose statistics a library's own soon replace.
MIN_REVISION = 2

Arrays = Mapping[str, Floats]


class ModelVersionError(OddlyError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"the model {path} is for another version of Oddly: train it again")


def get_model_path() -> Path:
    """Return the value of ODDLY_MODEL if it is set, otherwise the path of the shipped model."""
    return Path(os.environ.get("ODDLY_MODEL") or str(files("oddly.assets") / "default.npz"))


def read_section(path: Path, section: str) -> dict[str, Floats]:
    """Return the arrays of `section` by name. Raises OddlyError for an unusable file."""
    prefix = f"{section}/"
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            if not MIN_REVISION <= archive["revision"] <= REVISION:
                raise ModelVersionError(path)
            arrays = {
                name.removeprefix(prefix): archive[name]
                for name in archive.files
                if name.startswith(prefix)
            }
            if not arrays:
                raise KeyError(section)
            return arrays
    except OSError as error:
        raise OddlyError(f"cannot read the model {path}: {error.strerror or error}") from error
    except (BadZipFile, ValueError, KeyError, EOFError) as error:
        raise OddlyError(f"{path} is not an Oddly model, or is corrupt") from error


def write_sections(path: Path, sections: Mapping[str, Arrays]) -> None:
    arrays: dict[str, Any] = {
        f"{section}/{name}": array
        for section, content in sections.items()
        for name, array in content.items()
    }
    with write_atomically(path) as file:
        np.savez(file, revision=REVISION, **arrays)


def compute_digest(*sections: Arrays) -> str:
    """Return 10 hexadecimal digits that depend on every name and value in `sections`."""
    hasher = hashlib.sha256()
    for section in sections:
        for name in sorted(section):
            hasher.update(name.encode() + section[name].tobytes())
    return hasher.hexdigest()[:10]
