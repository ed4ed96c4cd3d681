"""ScanService as the player uses it, with a real child process."""

from contextlib import closing

import pytest

from oddly.core.api import ErrorReported, Event, ScanFinished
from oddly.core.services.container import Services
from oddly.core.store.log_file import get_log_path
from tests.audio_capture import wait_until
from tests.audio_files import make_song, write_audio


@pytest.fixture
def scan_in_background(home, tmp_path):
    """Run one background scan of a song and a corrupt file, and return the events."""
    write_audio(tmp_path / "music/song.flac", make_song("beat", 1, 4), 22050)
    (tmp_path / "music/corrupt.mp3").touch()

    def run_scan():
        services, events = Services(home), []
        services.root_store.add_roots([tmp_path / "music"])
        services.events.subscribe(Event, events.append)
        with closing(services.scan):
            services.scan.start()
            wait_until(lambda: any(isinstance(event, ScanFinished) for event in events))
        return events

    return run_scan


def test_a_background_scan_publishes_its_counts(scan_in_background, home):
    assert scan_in_background()[-1].error_count == 1
    assert len(Services(home).feature_cache.get_analysed_ids()) == 1


def test_the_traceback_of_a_crashed_scan_is_logged(scan_in_background, home, tmp_path, monkeypatch):
    (tmp_path / "pebble.py").write_text("raise RuntimeError('broken installation')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (error,) = (event for event in scan_in_background() if isinstance(event, ErrorReported))
    assert str(get_log_path(home)) in error.message
    assert "RuntimeError: broken installation" in get_log_path(home).read_text()
