import asyncio
import io
import math
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from PIL import Image

from oddly.core.adapters import cover_cache
from oddly.core.api import QuitRequested
from oddly.core.library.library import Library
from oddly.core.library.path_resolver import resolve_path
from tests.audio_files import make_tone, write_audio
from tests.player_fixture import wait_until_async

if sys.platform == "linux":
    from dbus_fast import DBusError, Message, MessageType, Variant
    from dbus_fast.aio import MessageBus

MICROSECONDS_PER_SECOND = 1_000_000
PLAYER = "org.mpris.MediaPlayer2.Player"
PROPERTIES = "org.freedesktop.DBus.Properties"


def make_png(brightness):
    Image.new("L", (8, 8), brightness).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def read_file(path):
    return resolve_path(path, Library())


@pytest.fixture
def tracks(tmp_path):
    audio_paths = [
        write_audio(
            tmp_path / f"tones/{frequency}.wav", make_tone(frequency, 30), title=str(frequency)
        )
        for frequency in (300, 700)
    ]
    return [track for audio_path in audio_paths for track in read_file(audio_path)]


@pytest.fixture
def session_bus(monkeypatch):
    if not (sys.platform == "linux" and shutil.which("dbus-daemon") and shutil.which("playerctl")):
        pytest.skip("needs dbus and playerctl")
    with tempfile.TemporaryDirectory() as directory:  # Short enough for a socket.
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address := f"unix:path={directory}/bus")
        command = ["dbus-daemon", "--session", "--print-address", f"--address={address}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as daemon:
            daemon.stdout.readline()
            yield daemon
            daemon.terminate()


class MprisClient:
    """Calls MPRIS methods, and records the signals as a desktop would."""

    def __init__(self, bus):
        self.bus, self.name = bus, "org.mpris.MediaPlayer2.oddly"
        self.changed, self.seeks = {}, []
        bus.add_message_handler(self._record_signal)

    async def send(self, name, path, interface, member, signature, *body):
        message = Message(name, path, interface, member, signature=signature, body=list(body))
        reply = await self.bus.call(message)
        if reply.message_type is MessageType.ERROR:
            raise DBusError(reply.error_name, reply.body[0])
        return reply.body

    async def call_bus(self, member, text):
        name = "org.freedesktop.DBus"
        return await self.send(name, "/org/freedesktop/DBus", name, member, "s", text)

    async def call(self, member, signature="", *body, interface=PLAYER):
        path = "/org/mpris/MediaPlayer2"
        return await self.send(self.name, path, interface, member, signature, *body)

    async def get_property(self, name):
        return (await self.call("Get", "ss", PLAYER, name, interface=PROPERTIES))[0].value

    async def set_property(self, name, signature, value):
        await self.call("Set", "ssv", PLAYER, name, Variant(signature, value), interface=PROPERTIES)

    async def get_title(self):
        return (await self.get_property("Metadata"))["xesam:title"].value

    async def get_track_id(self):
        return (await self.get_property("Metadata"))["mpris:trackid"].value

    async def wait_for_player(self):
        async with asyncio.timeout(10):
            while await self.call_bus("NameHasOwner", self.name) != [True]:
                await asyncio.sleep(0.02)

    async def wait_for_cover(self):
        async with asyncio.timeout(20):
            while "mpris:artUrl" not in (metadata := await self.get_property("Metadata")):
                await asyncio.sleep(0.02)
        return metadata

    def _record_signal(self, message):
        if message.member == "PropertiesChanged":
            self.changed |= {name: variant.value for name, variant in message.body[1].items()}
        elif message.member == "Seeked":
            self.seeks += message.body


@pytest.fixture
async def client(session_bus):
    client = MprisClient(await MessageBus().connect())
    await client.call_bus("AddMatch", "type='signal',path='/org/mpris/MediaPlayer2'")
    yield client
    client.bus.disconnect()


async def test_playerctl_controls_the_player(session_bus, player_fixture, audio_path):
    async def playerctl(*arguments):
        command = ["playerctl", "--player=oddly", *arguments]
        return (
            await asyncio.to_thread(subprocess.run, command, capture_output=True)
        ).stdout.decode()

    async with player_fixture.serve_player(read_file(audio_path)) as player:
        await wait_until_async(lambda: player_fixture.capture.has_tone(600))
        output = await playerctl("metadata", "-f", "{{xesam:url}} {{mpris:length}} {{artist}}")
        assert output == f"{audio_path.as_uri()} 60000000 Ann\n"
        for command in "play-pause", "position 20", "volume 0.4", "loop Track", "shuffle On":
            await playerctl(*command.split())
        await wait_until_async(lambda: player.playback.get_status().is_shuffled)
        assert (
            player.playback.get_status().position_seconds,
            player.playback.get_status().volume,
            player.playback.get_status().repeat,
        ) == (20, 40, "one")
        assert await playerctl("status") == "Paused\n"


async def test_skips_keep_the_paused_or_stopped_state(client, player_fixture, tracks):
    async with player_fixture.serve_player(tracks):
        await client.wait_for_player()
        for method, status in ("Pause", "Paused"), ("Stop", "Stopped"):
            await client.call(method)
            await client.call("SetPosition", "ox", await client.get_track_id(), 0)
            await client.call(method)
            for skip, title in ("Next", "700"), ("Previous", "300"), ("Previous", "300"):
                await client.call(skip)
                assert (await client.get_title(), await client.get_property("PlaybackStatus")) == (
                    title,
                    status,
                )
        await client.call("Play")
        await client.call("Next")
        await wait_until_async(lambda: player_fixture.capture.has_tone(700))


async def test_next_is_offered_only_while_something_follows(client, player_fixture, tracks):
    async with player_fixture.serve_player(tracks) as player:
        player.auto_queue.set_enabled(False)
        await client.wait_for_player()
        await client.call("Next")
        await wait_until_async(lambda: client.changed.get("CanGoNext") is False)
        await client.call("Next")
        assert (await client.get_title(), await client.get_property("PlaybackStatus")) == (
            "700",
            "Playing",
        )
        await client.set_property("LoopStatus", "s", "Playlist")
        await wait_until_async(lambda: client.changed["CanGoNext"])
        assert not client.changed.keys() & {"Position", "CanControl"}


async def test_seeks_out_of_range_or_for_another_track(client, player_fixture, tracks):
    async with player_fixture.serve_player(tracks):
        await client.wait_for_player()
        await client.call("Pause")
        await client.set_property("LoopStatus", "s", "Track")
        first = await client.get_track_id()
        await client.call("SetPosition", "ox", first, 9 * MICROSECONDS_PER_SECOND)
        await wait_until_async(lambda: 9 * MICROSECONDS_PER_SECOND in client.seeks)
        for track_id, position in (
            (first, -1),
            (first, 30 * MICROSECONDS_PER_SECOND + 1),
            ("/oddly/stale", MICROSECONDS_PER_SECOND),
        ):
            await client.call("SetPosition", "ox", track_id, position)
        assert await client.get_property("Position") == 9 * MICROSECONDS_PER_SECOND
        await client.call("Seek", "x", -20 * MICROSECONDS_PER_SECOND)
        await wait_until_async(lambda: client.seeks[-1] == 0)
        await client.call("Seek", "x", 31 * MICROSECONDS_PER_SECOND)
        assert (await client.get_title(), await client.get_property("PlaybackStatus")) == (
            "700",
            "Paused",
        )
        assert await client.get_track_id() != first


async def test_a_repeated_track_is_signalled_as_a_seek(client, player_fixture, tracks):
    async with player_fixture.serve_player(tracks):
        await client.wait_for_player()
        await client.set_property("LoopStatus", "s", "Track")
        await client.call(
            "SetPosition", "ox", await client.get_track_id(), 29 * MICROSECONDS_PER_SECOND
        )
        await wait_until_async(
            lambda: len(client.seeks) > 1 and client.seeks[-1] < 2 * MICROSECONDS_PER_SECOND
        )


async def test_playing_and_skipping_signal_no_seek(client, player_fixture, tracks):
    async with player_fixture.serve_player(tracks) as player:
        await client.wait_for_player()
        await wait_until_async(lambda: player.playback.get_status().position_seconds > 2.5)
        client.seeks.clear()  # A slow start is a stall.
        for method in "Pause", "Next", "Stop":
            await client.call(method)
        await wait_until_async(lambda: client.changed.get("PlaybackStatus") == "Stopped")
        assert not client.seeks


async def test_values_out_of_range(client, player_fixture, tracks):
    async with player_fixture.serve_player(tracks):
        await client.wait_for_player()
        for volume, expected in (-0.5, 0.0), (7.0, 1.0), (0.3, 0.3), (math.nan, 0.3):
            await client.set_property("Volume", "d", volume)
            assert await client.get_property("Volume") == expected
        with pytest.raises(DBusError):
            await client.set_property("LoopStatus", "s", "Sometimes")
        for rate, status in (2.0, "Playing"), (0.0, "Paused"):
            await client.set_property("Rate", "d", rate)
            assert (
                await client.get_property("Rate"),
                await client.get_property("PlaybackStatus"),
            ) == (2.0, status)


async def test_there_is_nothing_to_play_until_a_scan_finds_something(
    client, player_fixture, tracks
):
    async with player_fixture.serve_player() as player:
        await client.wait_for_player()
        assert not await client.get_property("CanPlay")
        with pytest.raises(DBusError):
            await client.call("PlayPause")
        player.library.add_roots([Path(tracks[0].path).parent])
        await wait_until_async(lambda: client.changed.get("CanPlay") and client.changed["CanPause"])


async def test_only_local_files_are_opened(client, scanned, player_fixture, songs, audio_path):
    async with player_fixture.serve_player() as player:
        await client.wait_for_player()
        local = audio_path.as_uri()
        remote = local.replace("//", "//elsewhere", 1)
        for uri in "file:beat", "file://", "file://[", "file:///%00", remote, f"{local}x", "a:b":
            with pytest.raises(DBusError) as error:
                await client.call("OpenUri", "s", uri)
            assert error.value.type.endswith("InvalidArgs")
        assert not player.queue.snapshot.entries
        await client.call("OpenUri", "s", local.replace("//", "//localhost", 1))
        await wait_until_async(lambda: player_fixture.capture.has_tone(600))


async def test_metadata_has_the_specified_types(client, player_fixture, tmp_path):
    tags = {"title": "Duet", "artist": "Ann", "genres": ["Folk", "Jazz"], "track": 3}
    audio_path = write_audio(tmp_path / "duet.flac", make_tone(600, 5), **tags)
    (cover := tmp_path / "cover.jpg").write_bytes(make_png(0))
    async with player_fixture.serve_player(read_file(audio_path)):
        await client.wait_for_player()
        metadata = await client.wait_for_cover()
        assert metadata["mpris:trackid"].signature == "o"
        assert metadata["mpris:length"] == Variant("x", 5 * MICROSECONDS_PER_SECOND)
        assert metadata["mpris:artUrl"] == Variant("s", cover.as_uri())
        assert metadata["xesam:genre"] == Variant("as", ["Folk", "Jazz"])
        assert metadata["xesam:trackNumber"] == Variant("i", 3)


async def test_a_second_player_takes_an_instance_name(client, player_fixture, tracks):
    await client.bus.request_name(client.name)
    client.name += f".instance{os.getpid()}"
    async with player_fixture.serve_player(tracks):
        await client.wait_for_player()
        assert await client.get_title() == "300"


async def test_the_bus_is_found_without_an_address(client, player_fixture, tracks, monkeypatch):
    socket = os.environ["DBUS_SESSION_BUS_ADDRESS"].removeprefix("unix:path=")
    monkeypatch.setenv("XDG_RUNTIME_DIR", os.path.dirname(socket))
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS")
    monkeypatch.delenv("DISPLAY", raising=False)
    async with player_fixture.serve_player(tracks):
        await client.wait_for_player()


async def test_playback_survives_the_bus(client, session_bus, player_fixture, tracks):
    async with player_fixture.serve_player(tracks) as player:
        await client.wait_for_player()
        session_bus.terminate()
        with suppress(EOFError, OSError):
            await client.bus.wait_for_disconnect()
        player.playback.skip_to_next()
        await wait_until_async(
            lambda: (
                player_fixture.capture.has_tone(700)
                and player.playback.get_status().position_seconds > 2.5
            )
        )


async def test_playback_survives_a_bus_that_disconnects_at_once(
    player_fixture, tracks, monkeypatch
):
    async def disconnect_client(reader, writer):
        await reader.readline()
        writer.write(b"OK " + b"0" * 32 + b"\r\n")
        await reader.readuntil(b"Hello")
        writer.close()

    with tempfile.TemporaryDirectory() as directory:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={directory}/bus")
        server = await asyncio.start_unix_server(disconnect_client, f"{directory}/bus")
        async with server, player_fixture.serve_player(tracks) as player:
            await wait_until_async(
                lambda: (
                    player_fixture.capture.has_tone(300)
                    and player.playback.get_status().position_seconds > 1
                )
            )


async def test_an_embedded_cover_has_a_url(client, player_fixture, tmp_path):
    path = write_audio(tmp_path / "a.flac", make_tone(600, 20), art=make_png(9))
    async with player_fixture.serve_player(read_file(path)):
        await client.wait_for_player()
        cover_path = Path.from_uri((await client.wait_for_cover())["mpris:artUrl"].value)
        assert (cover_path.suffix, cover_path.read_bytes()) == (".png", make_png(9))
        await client.call("Quit", interface="org.mpris.MediaPlayer2")
        await wait_until_async(lambda: QuitRequested() in player_fixture.events)


@pytest.mark.parametrize(("limit", "value"), [("MAX_FILE_COUNT", 3), ("MAX_TOTAL_BYTES", 250)])
def test_the_cover_cache_is_bounded(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(cover_cache, limit, value)
    covers = cover_cache.CoverCache(tmp_path / "covers")
    for number in range(1, 7):
        path = write_audio(tmp_path / f"{number}.flac", make_tone(600, 0.1), art=make_png(number))
        assert covers.get_cover_path(*read_file(path)).read_bytes() == make_png(number)
    assert len(list((tmp_path / "covers").iterdir())) == 3
