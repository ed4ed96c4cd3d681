import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from oddly.core.features.musicnn.graph_file import get_graph_path
from oddly.core.features.musicnn.installation import install_graph
from oddly.core.features.musicnn.specification import WHEEL_NAME
from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths
from tests.audio_files import STYLES, make_song, write_audio
from tests.driving import ODDLY_COMMAND
from tests.libraries import scan_library

SONGS_PER_STYLE = 6
MAX_WORKER_COUNT = 8

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    """Many tests wait for audio in real time, so there are more workers than cores."""
    return min(2 * os.process_cpu_count(), MAX_WORKER_COUNT)


@pytest.hookimpl(wrapper=True)
def pytest_report_to_serializable():
    """pytest-xdist cannot send a lone surrogate, which a test of non-UTF-8 file names may log."""

    def escape(value):
        match value:
            case str():
                return value.encode(errors="backslashreplace").decode()
            case dict():
                return {key: escape(item) for key, item in value.items()}
            case list() | tuple():
                return type(value)(map(escape, value))
        return value

    return escape((yield))


@pytest.fixture(autouse=True)
def _isolate_environment(tmp_path, monkeypatch):
    """Keep every test away from the user's own data and session bus."""
    monkeypatch.setenv("ODDLY_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")
    monkeypatch.delenv("NO_COLOR", raising=False)
    # The player looks in these for the libraries of other players.
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    for name in "XDG_CONFIG_HOME", "XDG_DATA_HOME", "CMUS_HOME", "CMUS_PLAYLIST_DIR", "BEETSDIR":
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def home():
    return AppPaths.from_environment()


@pytest.fixture(scope="session")
def songs(tmp_path_factory):
    """A directory of synthetic songs, with one album per style and one artist per song."""
    directory = tmp_path_factory.mktemp("songs")
    for style in STYLES:
        for number in range(1, SONGS_PER_STYLE + 1):
            tags = {"title": f"{style} {number}", "artist": f"{style.title()}r {number}"}
            tags |= {"album": style.title(), "genre": style, "track": number, "year": 2000 + number}
            write_audio(
                directory / style / f"{number}.flac", make_song(style, number), 22050, **tags
            )
    return directory


@pytest.fixture(scope="session")
def _scanned_paths(songs, tmp_path_factory):
    services = scan_library(AppPaths.from_directory(tmp_path_factory.mktemp("scanned")), songs)
    _ = services.similarity.space  # Fitted once, instead of in each test.
    return services.paths


@pytest.fixture
def scanned(home, _scanned_paths):
    """Services for an analysed library of `songs`, which the test may modify."""
    shutil.copytree(_scanned_paths.data, home.data, dirs_exist_ok=True)
    return Services(home)


@pytest.fixture(scope="session")
def wheel_path():
    if not (path := Path(sys.prefix, "musicnn", WHEEL_NAME)).is_file():
        pytest.skip("needs MusiCNN's wheel: run `make network-wheel`")
    return path


@pytest.fixture(scope="session")
def graph_path(wheel_path, tmp_path_factory):
    """The real network, built once."""
    path = tmp_path_factory.mktemp("network") / "musicnn.zip"
    install_graph(path, wheel_path.parent)
    return path


@pytest.fixture
def installed_network(home, graph_path):
    get_graph_path(home).parent.mkdir(parents=True)
    shutil.copy(graph_path, get_graph_path(home))


@pytest.fixture
def oddly():
    """Run the real command, and assert that its exit status is `status`."""

    def run_command(*arguments, status=0, **options):
        command = [*ODDLY_COMMAND, *map(os.fspath, arguments)]
        result = subprocess.run(
            command, capture_output=True, errors="surrogateescape", timeout=120, **options
        )
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run_command
