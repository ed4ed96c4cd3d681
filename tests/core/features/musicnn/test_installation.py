import json
import os
import signal
import socket
import subprocess
import zipfile

import pytest

from oddly.core.errors import OddlyError
from oddly.core.features.musicnn.graph_file import get_graph_path, read_graph
from oddly.core.features.musicnn.installation import install_graph
from oddly.core.features.musicnn.specification import WHEEL_BYTES, WHEEL_NAME
from oddly.core.services.model import ModelService
from tests.driving import ODDLY_COMMAND


@pytest.fixture
def temporary_directory(tmp_path, monkeypatch):
    """The commands' TMPDIR. pip gets no configuration, so a test must give it an index."""
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("no_proxy", "*")
    (directory := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(directory))
    return directory


@pytest.fixture
def package_directory(tmp_path, monkeypatch, temporary_directory):
    (directory := tmp_path / "index" / "musicnn").mkdir(parents=True)
    (directory / "index.html").write_text(f'<a href="{WHEEL_NAME}">{WHEEL_NAME}</a>')
    monkeypatch.setenv("PIP_INDEX_URL", directory.parent.as_uri())
    return directory


@pytest.fixture
def index_socket(monkeypatch, temporary_directory):
    """The configured index. It refuses connections until a test makes it listen."""
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(60)
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{server.getsockname()[1]}")
        yield server


def assert_nothing_left(paths, temporary_directory):
    assert not get_graph_path(paths).parent.exists()
    assert list(temporary_directory.iterdir()) == []


def test_the_wheel_is_downloaded_once_from_the_configured_index(
    oddly, home, wheel_path, graph_path, package_directory, temporary_directory
):
    (package_directory / WHEEL_NAME).symlink_to(wheel_path)
    result = oddly("model", "install")
    assert "29 MB" in result.stderr and "ISC licence" in result.stdout
    assert read_graph(get_graph_path(home)) == read_graph(graph_path)
    assert list(temporary_directory.iterdir()) == []
    (package_directory / WHEEL_NAME).unlink()
    assert json.loads(oddly("model", "install", "--json").stdout)["installed"] is False


def test_another_wheel_from_the_index_leaves_nothing(
    oddly, home, package_directory, temporary_directory
):
    with zipfile.ZipFile(package_directory / WHEEL_NAME, "w") as wheel:
        wheel.writestr("musicnn-0.1.0.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        metadata = "Metadata-Version: 2.1\nName: musicnn\nVersion: 0.1.0\n"
        wheel.writestr("musicnn-0.1.0.dist-info/METADATA", metadata)
    assert "not the file that its authors released" in oddly("model", "install", status=1).stderr
    assert_nothing_left(home, temporary_directory)


def test_an_unreachable_index_gives_a_clear_error(oddly, home, index_socket, temporary_directory):
    assert "check the network connection" in oddly("model", "install", status=1).stderr
    assert_nothing_left(home, temporary_directory)


def test_an_interrupted_download_leaves_nothing(home, index_socket, temporary_directory):
    index_socket.listen()
    command = [*ODDLY_COMMAND, "model", "install"]
    with subprocess.Popen(command) as process, index_socket.accept()[0] as connection:
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGINT
        connection.settimeout(60)
        while connection.recv(4096):  # Ends when pip has exited.
            pass
    assert_nothing_left(home, temporary_directory)


def test_an_unpacked_release_is_verified_and_installed(tmp_path, wheel_path, graph_path):
    with zipfile.ZipFile(wheel_path) as wheel:
        wheel.extractall(tmp_path, [name for name in wheel.namelist() if "_musicnn/.data" in name])
    install_graph(tmp_path / "a.zip", tmp_path)
    assert read_graph(tmp_path / "a.zip") == read_graph(graph_path)
    with next(tmp_path.glob("musicnn/MTT_musicnn/.data*")).open("r+b") as file:
        file.write(b"changed")
    with pytest.raises(OddlyError, match="SHA-256"):
        install_graph(tmp_path / "b.zip", tmp_path / "musicnn")
    assert not (tmp_path / "b.zip").exists()


def test_a_wrong_directory_is_refused(tmp_path):
    with pytest.raises(OddlyError, match="is not a directory"):
        install_graph(tmp_path / "a.zip", tmp_path / "missing")
    with pytest.raises(OddlyError, match="holds neither"):
        install_graph(tmp_path / "a.zip", tmp_path)
    (tmp_path / WHEEL_NAME).write_bytes(bytes(WHEEL_BYTES))
    with pytest.raises(OddlyError, match="SHA-256"):
        install_graph(tmp_path / "a.zip", tmp_path)


def test_a_corrupt_graph_counts_as_not_installed(home, installed_network):
    service = ModelService(home)
    assert service.is_network_installed
    with service.graph_path.open("r+b") as file:
        file.seek(100_000)
        file.write(b"changed")
    assert not service.is_network_installed
