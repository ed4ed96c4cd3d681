"""Framing, `idle`, the password and the limits, on a raw socket."""

import asyncio
import re
import socket
from contextlib import suppress
from pathlib import Path

import pytest

from oddly.core.adapters.mpd import connection, server
from oddly.core.errors import OddlyError
from oddly.core.settings import MpdSettings, SettingsError, get_settings_path, read_settings
from tests.audio_capture import wait_until
from tests.player_fixture import wait_until_async


def is_disconnected_by(client, data):
    with suppress(ConnectionError):
        client.send_line(data)
        return client.read_response() == []
    return True


def test_the_documented_commands_are_those_listed(player, connect_raw):
    page = (Path(__file__).parents[4] / "docs" / "mpd.md").read_text()
    documented = re.findall(r"`(\w+)`", page.split("## Commands")[1].split("##")[0])
    client = connect_raw()
    assert client.greeting == b"OK MPD 0.23.5\n"
    assert sorted([*client.get_values("commands", "command"), "noidle"]) == sorted(documented)


@pytest.mark.parametrize(
    "data",
    [
        "POST / HTTP/1.1\r\nHost: localhost\r\n\r\nsetvol 1",
        "ping " + "x" * 9000 + "\nsetvol 1",
        "command_list_begin\n" + f"setvol 1{' ' * 100}x\n" * 20_000 + "command_list_end",
        "idle\nsetvol 1",
        "close\nsetvol 1",
    ],
    ids=["http", "long line", "long list", "command in idle", "close"],
)
def test_the_connection_closes_and_nothing_runs(player, connect_raw, data):
    assert is_disconnected_by(connect_raw(), data)
    assert connect_raw().get_values("getvol", "volume") == ["100"]


def test_bad_input_gets_one_short_line(player, connect_raw):
    client = connect_raw()
    assert client.run_command(b"add \xff") == ["ACK [2@0] {} Invalid UTF-8 at byte 4"]
    for line in "add /etc/passwd", "albumart ../home/settings.toml 0", f'add "\r{"東" * 2000}"':
        (response,) = client.run_command(line)
        assert response.startswith("ACK [50@0]")
        assert response.isprintable()
        assert len(response.encode()) < 4096
    for line in "seekcur nan", "setvol " + "9" * 5000, "sticker set song top.flac rating 11":
        assert client.run_command(line)[0].startswith("ACK [2@0]")


def test_idle_accumulates_events_and_filters_them(player, connect_raw):
    idler, other = connect_raw(), connect_raw()
    assert idler.run_command("idle\nnoidle") == ["OK"]
    assert idler.run_command("noidle\ngetvol") == ["volume: 100", "OK"]
    other.run_command("setvol 5")
    idler.send_line("idle playlist")
    other.run_command("add Ann")
    assert idler.read_response() == ["changed: playlist", "OK"]
    assert idler.run_command("idle") == ["changed: mixer", "OK"]
    for command, subsystem in [
        *[("repeat 1", "options"), ("save a", "stored_playlist"), ("play", "player")],
        *[("sticker set song top.flac a b", "sticker")],
    ]:
        idler.send_line(f"idle {subsystem} playlist")
        other.run_command(command)
        assert idler.read_response() == [f"changed: {subsystem}", "OK"]


def test_a_password_guards_everything_but_the_handshake(song_uris, start_server, connect_raw):
    start_server(password="sésame")
    client = connect_raw()
    assert client.run_command("status")[0].startswith("ACK [4@0] {status}")
    assert "idle" in client.get_values("notcommands", "command")
    assert client.run_command("password sesame")[0].startswith("ACK [3@0]")
    lines = client.run_command("command_list_begin\npassword sésame\ngetvol\ncommand_list_end")
    assert lines == ["volume: 100", "OK"]
    assert connect_raw().run_command("getvol")[0].startswith("ACK [4@0]")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('listen = "0.0.0.0:6600"', "password is required"),
        ('listen = "[::]:6600"', "password is required"),
        ('listen = "6600"', "expected an IP address"),
        ('listen = "127.0.0.1:70000"', "from 1 to 65535"),
        ('lisen = ""', "'mpd.lisen'; did you mean 'listen'"),
        ("password = 1234", "must be text in quotes$"),
    ],
)
def test_unsafe_or_invalid_settings_are_refused(home, table, message):
    home.config.mkdir(parents=True)
    get_settings_path(home).write_text(f"[mpd]\n{table}")
    with pytest.raises(SettingsError, match=message):
        read_settings(home)


def test_a_socket_is_private_and_is_not_taken_from_a_running_server(player, socket_path):
    async def serve_again():
        await server.MpdServer(player).serve()

    assert socket_path.stat().st_mode & 0o777 == 0o600
    with pytest.raises(OddlyError, match="another server is listening"):
        asyncio.run(serve_again())
    assert socket_path.exists()


def test_connections_are_limited(player, connect_raw, monkeypatch):
    first = connect_raw()
    first.run_command("ping")
    monkeypatch.setattr(server, "MAX_CONNECTION_COUNT", 1)
    assert connect_raw().greeting == b""
    first.close()
    wait_until(lambda: connect_raw().greeting)


def test_silent_and_stalled_clients_time_out_but_idle_ones_stay(player, connect_raw, monkeypatch):
    active, idler, stalled, silent = (connect_raw() for _ in range(4))
    idler.send_line("idle mixer")
    listings = "listallinfo\n" * 20_000
    stalled.send_line(f"command_list_begin\n{listings}setvol 1\ncommand_list_end")
    stalled.socket.recv(1, socket.MSG_PEEK)
    assert active.get_values("getvol", "volume") == ["100"]
    monkeypatch.setattr(connection, "CLIENT_TIMEOUT_SECONDS", 0.2)
    stalled.file.read(1 << 20)
    silent.send_line("ping")
    assert silent.file.read() == b"OK\n"

    def is_stalled_client_closed():
        try:
            stalled.socket.send(b"")
        except BrokenPipeError:
            return True
        return False

    wait_until(is_stalled_client_closed)
    assert player.playback.get_status().volume == 100  # The rest of the list never ran.
    player.playback.set_volume(7)
    assert idler.read_response() == ["changed: mixer", "OK"]


async def test_the_server_listens_on_a_loopback_port(player_fixture):
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]

    def read_greeting():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as client:
            return client.recv(100)

    player = player_fixture.start_player(mpd=MpdSettings(f"localhost:{port}"))
    task = asyncio.create_task(server.MpdServer(player).serve())
    await asyncio.sleep(0.05)
    assert not task.done()
    assert await wait_until_async(read_greeting) == connection.GREETING
    task.cancel()
