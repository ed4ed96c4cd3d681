"""The control socket, through `oddly ctl` and through raw requests."""

import asyncio
import json
import os
import stat
import subprocess
import sys
from contextlib import closing

from oddly.core.client import MAX_REQUEST_BYTES
from oddly.core.library.marks import Mark
from oddly.core.store.socket_path import get_socket_path
from tests.player_fixture import get_titles, wait_until_async

INVALID_REQUESTS = [
    b'{"command": "repeat", "mode": "bogus"}',
    b'{"command": "shuffle", "is_enabled": "off"}',
    b'{"command": "auto-queue", "is_enabled": 1}',
    b'{"command": "something", "mood": "bogus"}',
    b'{"command": "volume", "volume": {"value": 1e999}}',
    b'{"command": "volume", "volume": "5"}',
    b'{"command": "seek", "position": {"value": 3, "typo": true}}',
    b'{"command": "action", "name": "explode"}',
    b'{"command": "add", "references": [], "position": "now"}',
    b'{"command": "add", "references": ["a%00b"]}',
    b'{"command": "add", "references": ["\xff"]}',
    b'["repeat", "all"]',
    b"[" * 100_000,
    b"",
]


async def send_bytes(paths, data):
    reader, writer = await asyncio.open_unix_connection(get_socket_path(paths))
    with closing(writer):
        writer.write(data)
        return json.loads(await asyncio.wait_for(reader.readline(), 20))


async def test_ctl_controls_the_player(scanned, player_fixture, audio_path, title, oddly):
    async def run_ctl(*arguments, **options):
        return await asyncio.to_thread(oddly, "ctl", *arguments, **options)

    async with player_fixture.serve_player() as player:
        assert stat.S_IMODE(get_socket_path(player.paths).parent.stat().st_mode) == 0o700
        assert (await run_ctl("status")).stdout == "stopped\n"
        assert "nothing to undo" in (await run_ctl("undo", status=1)).stderr
        await run_ctl("add", "--now", audio_path.name, cwd=audio_path.parent)
        await wait_until_async(lambda: player_fixture.capture.has_tone(600))
        for command in ["pause"], ["seek", "0:40"], ["seek", "-10"], ["add", '"beat 3"']:
            await run_ctl(*command)
        assert "no track" in (await run_ctl("add", "drone", "zzz", status=1)).stderr
        assert (await run_ctl("volume", "-30")).stdout == "70\n"
        await run_ctl("clear")
        assert get_titles(player) == []
        await run_ctl("undo")
        result = await run_ctl("status", "--format", "{state} {title} {elapsed}/{length}")
        assert result.stdout == f"paused {title} 0:30/1:00\n"
        assert json.loads((await run_ctl("status", "--json")).stdout)["path"] == str(audio_path)
        assert "not an amount" in (await run_ctl("seek", "soon", status=1)).stderr
        await run_ctl("next")
        assert get_titles(player) == [title, "beat 3"] and player.queue.snapshot.index == 1
        assert (await run_ctl("queue")).stdout == f"  1  Ann – {title}\n▶ 2  Beatr 3 – beat 3\n"
        await run_ctl("favourite")
        assert player.mark_store.get_track_ids(Mark.FAVOURITE) == {player.playback.current_track.id}
        await run_ctl("mix", '"drone 2"')
        await wait_until_async(lambda: player.queue.snapshot.upcoming)
        current, pick, *_ = json.loads((await run_ctl("queue", "--json")).stdout)
        assert (current["title"], current["current"], pick["automatic"]) == ("drone 2", True, True)
    assert "not running" in oddly("ctl", "status", status=1).stderr


async def test_invalid_requests_are_refused_and_change_nothing(player_fixture, audio_path):
    async with player_fixture.serve_player() as player:
        player.queue.add_references([str(audio_path)], "now")
        player.playback.pause()
        status = player.playback.get_status()
        for request in INVALID_REQUESTS:
            assert (await send_bytes(player.paths, request + b"\n")).keys() == {"error"}, request
        assert player.playback.get_status() == status
        response = await send_bytes(player.paths, b'{"command": "repeat", "mode": "all"}\n')
        assert response["status"]["repeat"] == "all"


async def test_an_oversized_request_is_refused_before_its_end(player_fixture):
    async with player_fixture.serve_player() as player:
        response = await send_bytes(player.paths, b" " * (MAX_REQUEST_BYTES + 1))
        assert response == {"error": "the request is over the limit of 4 MB"}


def test_ctl_and_the_daemon_import_only_what_they_need():
    def get_imported_modules(*names):
        script = f"import sys, {', '.join(names)}; print(*sys.modules)"
        return set(os.fsdecode(subprocess.check_output([sys.executable, "-c", script])).split())

    slow_modules = {"numpy", "textual", "asyncio", "oddly.core.services"}
    assert not get_imported_modules("oddly.tui.cli", "oddly.tui.commands.ctl") & slow_modules
    assert not get_imported_modules("oddly.core.daemon") & {"numpy", "textual"}


async def test_ctl_sets_and_reports_the_effects(player_fixture, oddly, monkeypatch):
    async def run_ctl(*arguments, **options):
        return await asyncio.to_thread(oddly, "ctl", *arguments, **options)

    monkeypatch.setenv("ODDLY_HOME", str(player_fixture.paths.data))
    async with player_fixture.serve_player(player_fixture.add_tones(300), even_loudness=False):
        fields = json.loads((await run_ctl("status", "--json")).stdout)
        assert (fields["speed"], fields["equaliser"]) == (1, "off")
        assert (await run_ctl("speed", "-0.25")).stdout == "0.75\n"
        result = await run_ctl("equaliser", "-3", "+1.5", *"00000000")
        assert result.stdout == "custom: -3 1.5 0 0 0 0 0 0 0 0\n"
        assert "not a preset" in (await run_ctl("equaliser", "nan", status=1)).stderr
