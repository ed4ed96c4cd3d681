"""Opens a connection to the daemon, and starts one if there is none.

`oddly` calls this before its slow imports, so that the two processes start in parallel.
"""

import socket
import subprocess
import sys
from contextlib import suppress

from oddly.core.errors import OddlyError
from oddly.core.store.paths import AppPaths
from oddly.core.store.socket_path import get_socket_path

DAEMON_MODULE = "oddly.core.daemon"


def connect_daemon(paths: AppPaths) -> socket.socket:
    """Return at once. The connection closes if a daemon that was started for it cannot run."""
    connection = socket.socket(socket.AF_UNIX)
    with suppress(OSError, OddlyError):
        connection.connect(str(get_socket_path(paths)))
        return connection
    connection.close()
    # The daemon inherits its end, so it notices this process's death even before the handshake.
    connection, daemon_end = socket.socketpair()
    arguments = daemon_end.fileno(), paths.data, paths.cache, paths.config
    with daemon_end:
        subprocess.Popen(
            [sys.executable, "-P", "-m", DAEMON_MODULE, *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[daemon_end.fileno()],
            start_new_session=True,
        )
    return connection
