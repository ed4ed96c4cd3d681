"""Imports of data that the real cmus, MPD and beets write."""

import os
import pty
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from mpd import MPDClient

from oddly.core.errors import OddlyError
from oddly.core.services.container import Services
from tests.audio_files import make_song, write_audio
from tests.scanning import scan_tags

NAMES = "Åsa/Één/1 100%.flac", "Åsa/Één/2 b.flac", "Bo/Two/3 c.flac"
ADDED = "added=2009-06-07 08:09:10"


@pytest.fixture
def music(tmp_path):
    for number, name in enumerate(NAMES, 1):
        artist, album, _ = name.split("/")
        tags = {"title": f"Song {number}", "artist": artist, "album": album}
        write_audio(tmp_path / "music" / name, make_song("drone", number, 2), 22050, **tags)
    return tmp_path / "music"


@pytest.fixture
def socket_path():
    with tempfile.TemporaryDirectory() as directory:  # `tmp_path` may be too long for a socket.
        yield Path(directory, "socket")


def require_program(name):
    return pytest.mark.skipif(not shutil.which(name), reason=f"needs {name}")


def wait_until(condition, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def run_program(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def scan_music(paths, music):
    scan_tags(services := Services(paths), roots=[music])
    return services


def search_titles(services, query):
    return [track.title for track in Services(services.paths).library.search_tracks(query)]


def get_playlist_titles(services, name):
    playlist = services.playlists.get_playlist(name)
    return [track.title for track in services.playlists.resolve_tracks(playlist)]


@require_program("cmus")
def test_cmus(home, music, tmp_path, socket_path, monkeypatch):
    write_audio(music / "image.flac", make_song("drone", 9), 22050)
    (music / "image.cue").write_text(
        'FILE "image.flac" WAVE\nTRACK 01 AUDIO\nTITLE "One"\nINDEX 01 00:00:00\n'
        'TRACK 02 AUDIO\nTITLE "Two"\nINDEX 01 00:06:00\n'
    )
    (directory := tmp_path / "cmus").mkdir()
    (directory / "rc").write_text(
        "set output_plugin=alsa\nset dsp.alsa.device=null\nset softvol=true\nset mpris=false\n"
        "set continue=false\n"
    )
    monkeypatch.setenv("CMUS_HOME", str(directory))

    def send_command(command):
        arguments = "cmus-remote", "--server", socket_path, "-C", command
        return subprocess.run(arguments, capture_output=True, text=True, timeout=60).stdout

    controller, terminal = pty.openpty()
    options = {"stdin": terminal, "stdout": subprocess.DEVNULL}
    environment = os.environ | {"TERM": "xterm", "LC_ALL": "C.UTF-8"}
    with run_program(["cmus", "--listen", socket_path], env=environment, **options) as process:
        wait_until(lambda: send_command("status"))
        send_command(f"add -l {music}")
        wait_until(lambda: len(send_command("save -l -").splitlines()) == 5)
        for count, name in enumerate([music / NAMES[2], f"cue://{music}/image.cue/2"], 1):
            send_command(f"add -p {name}")
            wait_until(lambda count=count: len(send_command("save -p -").splitlines()) == count)
        send_command(f"player-play {music / NAMES[0]}")
        wait_until(lambda: "status stopped" in send_command("status"))
        send_command("quit")
        process.wait(60)
    os.close(controller)
    os.close(terminal)

    (music / NAMES[0]).rename(music / "renamed.flac")
    (directory / "lib.pl").write_text((directory / "lib.pl").read_text().replace("\n", " \r\n \n"))
    services = scan_music(home, music)
    report = services.imports.import_library("cmus")
    assert (report.tracks, report.matched, report.matched_by_tags) == (5, 5, 1)
    assert search_titles(services, "plays:1") == ["Song 1"]
    assert get_playlist_titles(services, report.playlists[0].name) == ["Song 3", "Two"]
    (directory / "cache").write_bytes((directory / "cache").read_bytes()[:-20])
    with pytest.raises(OddlyError, match="invalid entry at byte"):
        services.imports.import_library("cmus")


@require_program("mpd")
def test_mpd_while_it_runs(home, music, tmp_path, socket_path):
    (directory := tmp_path / "mpd").joinpath("playlists").mkdir(parents=True)
    (config_path := directory / "mpd.conf").write_text(
        f'music_directory "{music}"  # A comment.\n#sticker_file "/nowhere"\n'
        f'playlist_directory "{directory}/playlists"\ninclude "more.conf"\n'
        'include_optional "absent.conf"\n'
        f'db_file "{directory}/songs"\nbind_to_address "{socket_path}"\nzeroconf_enabled "no"\n'
        'audio_output {\n  type "null"\n  name "null"\n}\n'
    )
    (directory / "more.conf").write_text(f'sticker_file "{directory}/stickers"\n')
    with run_program(["mpd", "--no-daemon", config_path], stderr=subprocess.DEVNULL):
        wait_until(socket_path.exists)
        (client := MPDClient()).connect(str(socket_path))
        wait_until(lambda: client.stats()["songs"] == "3" and "updating_db" not in client.status())
        for name, rating in zip(NAMES, ["7", "010", "loved"], strict=True):
            client.sticker_set("song", name, "rating", rating)
            client.playlistadd("Évening", name)
        client.sticker_set("song", NAMES[2], "playCount", "0000000012")
        client.playlistmove("Évening", 2, 0)
        client.save("Empty")
        client.disconnect()

        shutil.move(music, moved := tmp_path / "elsewhere")
        (moved / NAMES[1]).rename(moved / "renamed.flac")
        services = scan_music(home, moved)
        report = services.imports.import_library("mpd", config_path)
    assert (report.matched, report.matched_by_tags, report.unmatched) == (3, 1, [])
    assert search_titles(services, "rating:3.5") == ["Song 1"]
    assert search_titles(services, "rating:5") == ["Song 2"]
    assert search_titles(services, "rating:0 plays:12") == ["Song 3"]
    assert get_playlist_titles(services, "Évening") == ["Song 3", "Song 1", "Song 2"]
    assert [playlist.status for playlist in report.playlists] == ["skipped", "created"]


def test_beets(home, music, tmp_path, monkeypatch):
    (directory := tmp_path / "beets").mkdir()
    (directory / "config.yaml").write_text(
        f"directory: {music}\ninclude: [more.yaml]\nplugins: []\nimport: {{copy: no, write: no}}\n"
    )
    (directory / "more.yaml").write_text("library: own.db\n")
    monkeypatch.setenv("BEETSDIR", str(directory))
    modify = "modify", "--yes", "--nomove", "--nowrite"
    for arguments in (
        ("import", "--noautotag", "--quiet", music),
        (*modify, "title:1", "rating=4", "play_count=3", "lastfm_play_count=5", ADDED),
        (*modify, "title:2", "rating=0.6875", "skip_count=2"),
    ):
        subprocess.run([sys.executable, "-m", "beets", *arguments], check=True, capture_output=True)
    services = scan_music(home, music)
    report = services.imports.import_library("beets")
    assert (report.matched, report.matched_by_tags, report.rating_scale) == (3, 0, 5)
    assert search_titles(services, "rating:4 plays:5 added:2009") == ["Song 1"]
    assert search_titles(services, "rating:0 skips:2") == ["Song 2"]
    services.imports.import_library("beets", rating_scale=10)
    assert search_titles(services, "rating:2") == ["Song 1"]
