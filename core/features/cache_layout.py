"""The directories of the feature caches. Importing this module loads no numerical library."""

import os
from pathlib import Path

from oddly.core.store.paths import AppPaths


def get_extractor_directory(paths: AppPaths, name: str) -> Path:
    """Return the directory that holds a subdirectory of segments for each extractor version."""
    return paths.cache / ("vectors" if name == "descriptors" else f"features/{name}")


def list_segment_names(directory: Path) -> frozenset[str]:
    try:
        return frozenset(name for name in os.listdir(directory) if name.endswith(".npz"))
    except FileNotFoundError, NotADirectoryError:
        return frozenset()


def get_extractor_fingerprint(paths: AppPaths, name: str) -> frozenset[str]:
    """Return a value that changes with the results of any version, and is empty without any."""
    directories = get_extractor_directory(paths, name).glob("*")
    return frozenset[str]().union(*map(list_segment_names, directories))
