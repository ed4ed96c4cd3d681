import threading

from oddly.core.api import LibraryChanged, ScanProgressed
from oddly.core.services.container import Services
from tests.audio_capture import wait_until
from tests.audio_files import make_tone, write_audio


def test_new_tracks_are_published_without_waiting_for_the_metric_space(home, tmp_path, monkeypatch):
    write_audio(tmp_path / "music/1.flac", make_tone(440, 1))
    services, events, can_reload_space = Services(home), [], threading.Event()
    services.store_monitor.load_stores()
    monkeypatch.setattr(services.similarity, "reload_if_stale", can_reload_space.wait)
    services.events.subscribe(LibraryChanged, events.append)
    Services(home).scan.scan_library([tmp_path / "music"], is_tags_only=True)
    services.store_monitor.start()
    try:
        services.events.publish(ScanProgressed("Reading"))
        wait_until(lambda: events)
        assert len(services.library.snapshot.tracks) == 1
    finally:
        services.store_monitor.close()
        can_reload_space.set()
