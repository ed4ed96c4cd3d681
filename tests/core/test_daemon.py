"""The daemon as a process, with attached screens that have no user interface."""

import json
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from functools import partial

import msgspec
import psutil
import pytest

from oddly.core.api import Attach, Event, QuitRequested, RunAction
from oddly.core.client import encode_request, send_request
from oddly.core.errors import OddlyError
from oddly.core.library.clip import Clip
from oddly.core.playback.state_store import PlayerStateStore
from oddly.core.remote import connection as connection_module
from oddly.core.remote.attached_services import AttachedServices
from oddly.core.remote.launcher import DAEMON_MODULE, connect_daemon
from oddly.core.remote.messages import get_build_id
from oddly.core.store.socket_path import get_socket_path
from tests.audio_capture import run_pulse_sink, wait_until
from tests.audio_files import make_tone
from tests.driving import ODDLY_COMMAND, connect_daemon_thread, run_in_terminal
from tests.player_fixture import get_titles


def find_daemons():
    """The running daemons that this process has started."""
    daemons = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            daemons += [child] if {DAEMON_MODULE, "daemon"} & set(child.cmdline()) else []
    return daemons


@pytest.fixture
def attach_screen(player_fixture):
    """With `is_captured`, the daemon is a thread of this process; otherwise it is a process."""
    screens, paths = [], player_fixture.paths

    def attach_screen(is_captured=True):
        if is_captured:
            connect = partial(connect_daemon_thread, paths, player_fixture.capture)
        else:
            connect = partial(connect_daemon, paths)
        screen = AttachedServices(paths, None, connect)
        screen.events.subscribe(Event, player_fixture.events.append)
        screen.link.attach()
        screen.link.start()
        screens.append(screen)
        wait_until(get_socket_path(paths).exists)
        return screen

    yield attach_screen
    for screen in screens:
        screen.link.leave("quit")
    for daemon in find_daemons():
        daemon.kill()


def play_paused(screen, tracks, position_seconds):
    screen.auto_queue.set_enabled(False)
    screen.queue.play_tracks(tracks)
    screen.playback.pause()
    screen.playback.seek_to(position_seconds)


def test_screens_stay_in_step_and_the_daemon_exits_with_the_last(player_fixture, attach_screen):
    tracks = player_fixture.add_tones(300, 500, 700)
    first, second = attach_screen(), attach_screen()
    first.auto_queue.set_enabled(False)
    first.queue.play_tracks(tracks, 1)
    assert first.playback.current_track == tracks[1]
    wait_until(lambda: player_fixture.capture.has_tone(500))
    second.queue.move_entries((entry.id for entry in second.queue.snapshot.upcoming), -2)
    second.playback.set_volume(40)
    wait_until(lambda: first.playback.get_status().volume == 40)
    assert get_titles(first) == ["700", "300", "500"]
    assert first.queue.snapshot.entries == second.queue.snapshot.entries

    first.link.leave("close")
    assert send_request(first.paths, RunAction("status")).status.state == "playing"
    second.link.leave("close")
    assert PlayerStateStore(first.paths).load_state().volume == 40
    assert not get_socket_path(first.paths).exists()


def test_a_detached_daemon_plays_on_until_a_screen_quits(player_fixture, attach_screen):
    screen = attach_screen()
    screen.queue.play_tracks(player_fixture.add_tones(300))
    screen.link.leave("detach")
    attach_screen().link.leave("close")
    screen = attach_screen()
    assert (screen.playback.get_status().state, get_titles(screen)[0]) == ("playing", "300")
    screen.link.leave("quit")
    assert not get_socket_path(screen.paths).exists()


def test_a_long_queue_is_mirrored_exactly(player_fixture, attach_screen):
    first, second = player_fixture.add_tones(300, 700)
    tracks = [first, second, second._replace(id="outside the library")] * 100
    screen = attach_screen()
    play_paused(screen, tracks, 0)
    assert [entry.track for entry in screen.queue.snapshot.entries] == tracks
    screen.queue.set_shuffle(True)
    screen.queue.remove_entries([screen.queue.snapshot.entries[150].id])
    screen.queue.add_tracks([first])
    assert screen.queue.snapshot.entries == attach_screen().queue.snapshot.entries


def test_invalid_calls_are_refused_and_change_nothing(attach_screen):
    screen = attach_screen()
    status = screen.playback.get_status()
    for call in (
        partial(screen.queue.set_repeat, "bogus"),
        partial(screen.queue.set_shuffle, "off"),
        partial(
            screen.link.call_method, "playback", "close", {"timeout_seconds": msgspec.Raw(b"0")}
        ),
        partial(screen.link.call_method, "playback", "set_volume", {}),
        partial(screen.link.call_method, "library", "forget_unavailable", {}),
        screen.queue.undo,
    ):
        with pytest.raises(OddlyError):
            call()
    assert screen.playback.get_status() == status


def test_a_disconnection_ends_that_screens_excerpt(player_fixture, attach_screen):
    music, excerpt = player_fixture.add_tones(300, 700)
    listener, other = attach_screen(), attach_screen()
    other.queue.play_tracks([music])
    listener.playback.play_excerpt(Clip(excerpt, 1, 25))
    assert listener.playback.get_excerpt_progress().track == excerpt
    wait_until(lambda: listener.playback.get_excerpt_progress().position_seconds > 0.1)
    listener.link.leave("close")
    wait_until(lambda: other.playback.get_status().state == "playing")


def test_a_screen_that_never_reads_does_not_affect_the_others(player_fixture, attach_screen):
    tracks = player_fixture.add_tones(300)
    screen = attach_screen()
    with socket.socket(socket.AF_UNIX) as stalled:
        stalled.connect(str(get_socket_path(screen.paths)))
        stalled.sendall(encode_request(Attach(get_build_id())))
        for _ in range(30):  # Together, far more than a socket buffers.
            screen.queue.play_tracks(tracks * 200)
        screen.playback.set_volume(77)
        wait_until(lambda: player_fixture.capture.has_tone(300))
        with stalled.makefile("rb") as reader:
            updates = iter(lambda: json.loads(reader.readline()), None)
            sent_count = next(
                count for count, update in enumerate(updates) if update["status"]["volume"] == 77
            )
        assert sent_count < 30  # It skips to the present state.


def test_another_version_is_refused_with_advice(attach_screen, monkeypatch):
    attach_screen()
    monkeypatch.setattr(connection_module, "get_build_id", lambda: "other")
    with pytest.raises(OddlyError, match=r"another version of Oddly.*oddly ctl quit"):
        attach_screen()


def test_a_killed_daemon_is_restarted_at_the_saved_position(player_fixture, attach_screen):
    screen = attach_screen(is_captured=False)
    play_paused(screen, player_fixture.add_tones(300, 700), 12)
    wait_until(lambda: PlayerStateStore(screen.paths).load_state().position_seconds == 12)
    [daemon] = find_daemons()
    daemon.kill()
    wait_until(lambda: "stopped unexpectedly" in "".join(player_fixture.error_messages))
    wait_until(lambda: find_daemons() and get_socket_path(screen.paths).exists())
    wait_until(lambda: screen.playback.set_volume(9) or screen.playback.get_status().volume == 9)
    wait_until(lambda: screen.playback.get_status().position_seconds == 12)
    assert get_titles(screen) == ["300", "700"]


@pytest.mark.skipif(not shutil.which("pulseaudio"), reason="needs PulseAudio")
def test_detaching_crashing_and_quitting_in_terminals(player_fixture):
    path, paths = player_fixture.write_audio("a.wav", make_tone(300, 90)), player_fixture.paths

    def get_status():
        with suppress(OddlyError):
            return send_request(paths, RunAction("status")).status

    def is_playing_after(seconds):
        status = get_status()
        return status and status.state == "playing" and status.position_seconds >= seconds

    with run_pulse_sink() as sink, run_in_terminal(path) as first:
        first.wait_for_text("▶")
        [daemon] = first.process.children()
        first.send_keys("....\x18")
        assert first.process.wait(20) == 0
        with run_in_terminal() as second:
            try:
                second.wait_for_text("▶")
                wait_until(lambda: PlayerStateStore(paths).load_state().position_seconds >= 20)
                assert is_playing_after(20)
            finally:
                daemon.kill()
            second.wait_for_text("stopped unexpectedly")
            wait_until(lambda: is_playing_after(20))
            sink.clear()
            wait_until(lambda: sink.has_tone(300))
            second.send_keys("\x03")  # A prompt for the first root would take `q` as text.
            assert second.process.wait(20) == 0
            assert get_status() is None


def test_a_stalled_daemon_is_reported(player_fixture, attach_screen, monkeypatch):
    screen = attach_screen(is_captured=False)
    monkeypatch.setattr(connection_module, "CALL_TIMEOUT_SECONDS", 0.2)
    [daemon] = find_daemons()
    daemon.suspend()
    screen.playback.set_volume(50)
    wait_until(lambda: "not responding" in "".join(player_fixture.error_messages))
    daemon.resume()
    wait_until(lambda: screen.playback.get_status().volume == 50)


def test_an_explicit_daemon_is_single_and_saves_on_sigterm(player_fixture, attach_screen, oddly):
    tracks, paths = player_fixture.add_tones(300, 700), player_fixture.paths
    daemon = subprocess.Popen([*ODDLY_COMMAND, "daemon"])
    wait_until(get_socket_path(paths).exists)
    assert "already running" in oddly("daemon", status=1).stderr
    attach_screen(is_captured=False).link.leave("quit")

    command = [*ODDLY_COMMAND, "ctl", "status", "--follow", "--format", "{title} {volume}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as follower:
        assert follower.stdout.readline() == " 100\n"
        screen = attach_screen(is_captured=False)
        play_paused(screen, tracks, 7)
        assert follower.stdout.readline() == "300 100\n"
        screen.playback.set_volume(30)
        assert follower.stdout.readline() == "300 30\n"
        daemon.send_signal(signal.SIGTERM)
        assert (daemon.wait(20), follower.wait(20)) == (0, 0)
    state = PlayerStateStore(paths).load_state()
    assert (state.position_seconds, state.volume) == (7, 30)
    wait_until(lambda: QuitRequested() in player_fixture.events)
