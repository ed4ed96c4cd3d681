"""`oddly`, `oddly FOLDER` and `oddly FILE`."""

import gc
import os
import sys
from functools import partial
from pathlib import Path

import click

from oddly.core.errors import OddlyError
from oddly.core.executor import GIL_SWITCH_INTERVAL_SECONDS, exit_process
from oddly.core.playback.malloc_tuning import tune_malloc
from oddly.core.remote.launcher import connect_daemon
from oddly.core.store.paths import AppPaths
from oddly.tui.commands.options import get_option, taste_option

# Textual repaints only on its clock's ticks, and only when something has changed.
FRAMES_PER_SECOND = "240"
# More than a key allocates: the app collects after each, so that none waits for the collector.
GC_THRESHOLD_OBJECTS = 30_000


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@taste_option
def command(paths: tuple[Path, ...]) -> None:
    """Open the player. Folders in PATHS join the library; files and playlists are played."""
    # Start-up allocates many objects and creates no garbage.
    gc.disable()
    tune_malloc()
    app_paths, taste_name = AppPaths.from_environment(), get_option("taste")
    has_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    # First, so that a new daemon starts while this process imports its modules.
    connection = connect_daemon(app_paths) if has_terminal else None
    from oddly.core.remote.attached_services import AttachedServices

    services = AttachedServices(
        app_paths, str(taste_name) if taste_name else None, partial(connect_daemon, app_paths)
    )
    files = [path for path in paths if not path.is_dir()]
    tracks = [track for file in files for track in services.library.find_playable_tracks(str(file))]
    if not has_terminal:
        raise OddlyError("the player needs a terminal; see `oddly --help` for the other commands")

    os.environ.setdefault("TEXTUAL_FPS", FRAMES_PER_SECOND)
    from oddly.tui.app import OddlyApp
    from oddly.tui.now_playing.graphics import detect_graphics_support

    app = OddlyApp(services, tracks, has_graphics=detect_graphics_support())
    services.library.add_roots(path for path in paths if path.is_dir())
    services.link.attach(connection)
    gc.freeze()
    gc.set_threshold(GC_THRESHOLD_OBJECTS)
    gc.enable()
    sys.setswitchinterval(GIL_SWITCH_INTERVAL_SECONDS)
    _silence_native_stderr()
    app.run()
    exit_process(app.return_code or 0)


def _silence_native_stderr() -> None:
    """Textual draws through stderr, where C libraries also write. It gets a duplicate of fd 2."""
    terminal = os.fdopen(os.dup(2), "w", encoding="utf-8", errors="replace", buffering=1)
    sys.stderr = sys.__stderr__ = terminal  # type: ignore[misc]
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
