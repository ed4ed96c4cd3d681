import asyncio
import shutil
import tempfile
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import mutagen
import pytest
from mpd import MPDClient

from oddly.core.adapters.mpd.server import MpdServer
from oddly.core.settings import MpdSettings
from tests.audio_files import make_tone, write_audio
from tests.mpd_servers import RawClient, wait_for_server

# Path, title, artists, album, album artist, genre, year, track number.
SONGS = [
    ("Ann/Dawn/1.flac", "Morning", ["Ann"], "Dawn", "Ann", "Folk", 1999, 1),
    ("Ann/Dawn/2.flac", 'Say "hi"', ["Ann"], "Dawn", "Ann", "Folk", 1999, 2),
    ("Ann/Dawn/10.flac", "It's 100%", ["Ann", "Bo"], "Dawn", "Ann", "Rock", 1999, 10),
    ("Ann/Dusk/1.flac", "Evening", ["Ann"], "Dusk", "Ann", None, 2004, 1),
    ("Bo/Été 50%/a b.flac", "Été", ["Bo"], "Été", "Bo", "Rock", None, 1),
    ("Bo/Été 50%/c.flac", "back\\slash", ["Bo"], "Été", "Bo", "rock", None, 2),
    ("top.flac", "東京 morning", ["Cy"], "Alone", "Cy", "Jazz", 2020, 1),
]


@pytest.fixture(scope="session")
def _song_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("mpd-songs")
    for index, (path, title, artists, album, album_artist, *values) in enumerate(SONGS):
        samples = make_tone(300 + 100 * index, 60 + index, rate=8000)
        file = mutagen.File(write_audio(directory / path, samples, 8000))
        file.update(title=title, artist=artists, album=album, albumartist=album_artist)
        for name, value in zip(("genre", "date", "tracknumber"), values, strict=True):
            if value:
                file[name] = str(value)
        file.save()
    return directory


@pytest.fixture
def song_uris(player_fixture, _song_directory):
    """Puts SONGS into the library."""
    shutil.copytree(_song_directory, player_fixture.music_directory)
    player_fixture.scan_tracks()
    return [song[0] for song in SONGS]


@pytest.fixture
def socket_path():
    with tempfile.TemporaryDirectory(prefix="mpd") as directory:  # `tmp_path` can be too long.
        yield Path(directory) / "oddly.socket"


@contextmanager
def serve_in_thread(services):
    stop_requested = threading.Event()

    async def serve_until_stopped():
        task = asyncio.create_task(MpdServer(services).serve())
        await asyncio.to_thread(stop_requested.wait)
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    thread = threading.Thread(target=lambda: asyncio.run(serve_until_stopped()))
    thread.start()
    try:
        yield
    finally:
        stop_requested.set()
        thread.join()


@pytest.fixture
def start_server(player_fixture, socket_path):
    """Start a player that serves MPD, without scans, and return its services."""
    with ExitStack() as stack:

        def start_server(password="", **settings):
            mpd_settings = MpdSettings(str(socket_path), password)
            player = player_fixture.start_player(mpd=mpd_settings, crossfade_seconds=0, **settings)
            if not player.library.get_roots():
                player.library.add_roots([player_fixture.music_directory])
            stack.enter_context(serve_in_thread(player))
            wait_for_server(socket_path)
            return player

        yield start_server


@pytest.fixture
def player(song_uris, start_server):
    return start_server()


@pytest.fixture
def connect_raw(socket_path):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(RawClient(socket_path)))


@pytest.fixture
def connect_client(socket_path):
    """Connect with python-mpd2."""
    with ExitStack() as stack:

        def connect_client():
            client = MPDClient()
            client.timeout = client.idletimeout = 30
            client.connect(str(socket_path))
            stack.callback(client.disconnect)
            return client

        yield connect_client
