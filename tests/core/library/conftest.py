import pytest

from oddly.core.services.container import Services
from tests.audio_files import make_song, write_audio
from tests.scanning import scan_tags


@pytest.fixture
def music(tmp_path):
    (directory := tmp_path / "music").mkdir()
    return directory


@pytest.fixture
def put(music):
    """Write a short file whose audio is unique."""
    seeds = iter(range(1000))

    def write_file(name, seconds=0.5, **tags):
        return write_audio(music / name, make_song("beat", next(seeds), seconds), 22050, **tags)

    return write_file


@pytest.fixture
def scan(home, music):
    """Rescan without analysing, and return the library. `scan.read` lists the files read."""
    Services(home).root_store.add_roots([music])

    def run_scan():
        services = Services(home)
        run_scan.read = scan_tags(services, batch_size=2)
        return services.library.snapshot

    return run_scan
