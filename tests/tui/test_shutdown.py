"""However the player exits, it saves, restores the terminal and leaves no process behind."""

import asyncio
import os
import signal
import sys
import termios

import pytest

from oddly.core.playback.state_store import PlayerStateStore
from oddly.core.settings import get_settings_path
from tests.audio_capture import wait_until
from tests.audio_files import make_song, write_audio
from tests.driving import have_exited, run_app, run_in_terminal

ENTER_ALTERNATE_SCREEN = b"\x1b[?1049h"
LEAVE_ALTERNATE_SCREEN = b"\x1b[?1049l"


@pytest.mark.parametrize("trigger", ["q", "\x03", signal.SIGTERM, signal.SIGINT, "hang up"])
def test_shutdown_saves_and_restores_the_terminal(scanned, home, trigger):
    with run_in_terminal() as player:
        player.wait_for_text("18 tracks")
        player.send_keys("-")
        player.wait_for_text("vol 95")
        if trigger == "hang up":
            player.hang_up()
            player.process.wait(20)
        else:
            player.send_keys(trigger) if isinstance(trigger, str) else player.process.send_signal(
                trigger
            )
            assert player.process.wait(20) == 0
            wait_until(lambda: LEAVE_ALTERNATE_SCREEN in player.output)
            assert termios.tcgetattr(player.tty)[3] & termios.ECHO
    assert PlayerStateStore(home).load_state().volume == 95


def test_a_signal_as_the_screen_opens_causes_a_normal_shutdown(scanned):
    with run_in_terminal() as player:
        wait_until(lambda: ENTER_ALTERNATE_SCREEN in player.output)
        player.process.terminate()
        assert player.process.wait(20) == 0
        wait_until(lambda: LEAVE_ALTERNATE_SCREEN in player.output)
        assert termios.tcgetattr(player.tty)[3] & termios.ECHO


@pytest.mark.parametrize("is_scheduled", [False, True])
@pytest.mark.parametrize("key", ["Z", "O", "f1", "o", *"23456"])
async def test_quitting_while_a_dialog_or_a_view_opens(scanned, home, key, is_scheduled):
    async with run_app(home) as oddly:
        node, binding, *_ = oddly.app.active_bindings[key]
        asyncio.get_running_loop().call_soon(oddly.app.exit) if is_scheduled else oddly.app.exit()
        assert await oddly.app.run_action(binding.action, node)
    assert oddly.app.return_code == 0


@pytest.mark.parametrize("trigger", [signal.SIGKILL, signal.SIGTERM])
def test_no_worker_survives_the_player(tmp_path, trigger):
    first = write_audio(tmp_path / "music/0.flac", make_song("beat", 1), 22050)
    for number in range(1, 3000):
        os.link(first, first.with_stem(str(number)))
    with run_in_terminal(first.parent) as player:
        descendants = wait_until(
            lambda: len(children := player.process.children(True)) > 2 and children
        )
        player.process.send_signal(trigger)
        wait_until(lambda: have_exited(descendants))


def test_keys_typed_ahead_act_in_order_and_do_not_quit(scanned, home):
    with run_in_terminal() as player:
        player.wait_for_text("18 tracks")
        player.send_keys("Z\r3Nquiet\r/-q drone 3 year:2003\rp\r-")
        player.wait_for_text("vol 95")
    assert [item.label for item in scanned.playlists.get_playlist("quiet").items] == [
        "Droner 3 – drone 3"
    ]


def test_a_blocked_read_does_not_delay_shutdown(home, tmp_path):
    first, blocking = (
        write_audio(tmp_path / f"{n}.flac", make_song("beat", n), 22050) for n in (1, 2)
    )
    with run_in_terminal(first, blocking) as player:
        player.wait_for_text("vol 100")
        blocking.unlink()
        os.mkfifo(blocking)
        player.send_keys("6")
        player.wait_for_text("Sounds like ─")
        player.send_keys("n")
        # While the FIFO has an idle writer, every read of it blocks.
        with blocking.open("wb"):
            player.send_keys("-")
            player.wait_for_text("vol 95")
            player.send_keys("q")
            assert player.process.wait(20) == 0


def test_quitting_while_a_background_thread_computes_does_not_crash(scanned, monkeypatch):
    busy_script = """if True:
        import threading, numpy
        from oddly.tui.cli import main
        def compute(square=numpy.ones((3000, 3000))):
            while True:
                square @ square
        threading.Thread(target=compute, daemon=True).start()
        main()
    """
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.setattr("tests.driving.ODDLY_COMMAND", [sys.executable, "-c", busy_script])
    with run_in_terminal() as player:
        player.wait_for_text("18 tracks")
        player.send_keys("q")
        assert player.process.wait(20) == 0


@pytest.mark.parametrize(
    ("configured", "sequence"),
    [
        ("shift+y", "Y"),
        ("ctrl+Y", "\x19"),
        ("ctrl+alt+up", "\x1b[1;7A"),
        ("ctrl+_", "\x1f"),
        ("ctrl+space", "\0"),
        ("alt+Y", "\x1bY"),
    ],
)
def test_a_rebound_key_fires_however_it_was_spelt(scanned, home, configured, sequence):
    get_settings_path(home).write_text(f'[keys]\nplayer.quieter = "{configured}"')
    with run_in_terminal() as player:
        player.wait_for_text("18 tracks")
        player.send_keys(sequence)
        player.wait_for_text("vol 95", timeout_seconds=20)
