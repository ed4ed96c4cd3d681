"""The location of a data directory's control socket, which only its user can reach."""

import hashlib
import os
import stat
from pathlib import Path

from oddly.core.errors import OddlyError
from oddly.core.store.paths import AppPaths


def get_socket_path(paths: AppPaths) -> Path:
    """In /tmp, which is short enough for a socket, and the same for a status bar and a shell."""
    directory = Path(f"/tmp/oddly-{os.getuid()}")
    directory.mkdir(mode=0o700, exist_ok=True)
    info = directory.lstat()
    if not stat.S_ISDIR(info.st_mode) or info.st_uid != os.getuid() or info.st_mode & 0o077:
        raise OddlyError(f"{directory} is not private to you, so remote control is off: remove it")
    return directory / hashlib.sha256(os.fsencode(paths.data.resolve())).hexdigest()[:16]
