"""The directories that hold Oddly's data, caches and settings."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs


@dataclass(frozen=True)
class AppPaths:
    """`data` holds user data, with backups. Everything in `cache` can be rebuilt by a scan."""

    data: Path
    cache: Path
    config: Path

    @classmethod
    def from_directory(cls, directory: Path) -> Self:
        return cls(data=directory, cache=directory / "cache", config=directory)

    @classmethod
    def from_environment(cls) -> Self:
        """Use ODDLY_HOME if it is set, and otherwise the platform's standard directories."""
        if directory := os.environ.get("ODDLY_HOME"):
            return cls.from_directory(Path(directory).expanduser().absolute())
        platform = platformdirs.PlatformDirs("oddly", appauthor=False)
        return cls(platform.user_data_path, platform.user_cache_path, platform.user_config_path)
