"""Devices, on a private PulseAudio server that plays in real time."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from oddly.core.playback.libvlc import LibVlc
from tests.audio_capture import measure_rms, run_pulse_sink, trim_silence, wait_until
from tests.audio_files import write_split_noise

needs_pulseaudio = pytest.mark.skipif(not shutil.which("pulseaudio"), reason="needs PulseAudio")


@pytest.fixture
def sink():
    with run_pulse_sink() as sink:
        yield sink


def add_sink(sink, player, name):
    module = sink.run_pactl("load-module", "module-null-sink", f"sink_name={name}", "norewinds=1")
    wait_until(lambda: name in [device.id for device in player.playback.list_devices()])
    return module.strip()


def is_silent(sink):
    return measure_rms(sink.get_latest()) == 0


@needs_pulseaudio
@pytest.mark.parametrize(("sample_rate", "bit_depth"), [(44100, 16), (96000, 24)])
def test_a_split_signal_reaches_the_device_bit_exact(player_fixture, sample_rate, bit_depth):
    signal = write_split_noise(player_fixture.music_directory, 1, sample_rate, bit_depth)
    with run_pulse_sink(sample_rate, bit_depth) as sink:
        player = player_fixture.start_player(is_captured=False, even_loudness=False)
        player.queue.play_tracks(player_fixture.scan_tracks())
        output = wait_until(lambda: player.playback.get_status().output)
        wait_until(lambda: player.playback.get_status().state == "stopped" and is_silent(sink))
        player_fixture.close_player(player)
    assert (output.sample_rate, output.bit_depth) == (sample_rate, bit_depth)
    frame_count = 3 * sample_rate // 4
    np.testing.assert_array_equal(
        trim_silence(sink.get_stereo())[-frame_count:], signal[-frame_count:]
    )


@needs_pulseaudio
def test_volume_holds_from_the_first_sample_of_each_stream(sink, player_fixture):
    player = player_fixture.start_player(is_captured=False, even_loudness=False)
    player.playback.set_volume(50)
    player.queue.play_tracks(player_fixture.add_tones(300, 700))
    wait_until(lambda: sink.has_tone(300))
    player.playback.skip_to_next()
    wait_until(lambda: sink.has_tone(700))
    assert np.abs(sink.get_mono()).max() == pytest.approx(0.25 / 8, rel=0.05)


@needs_pulseaudio
def test_plays_as_music_and_keeps_a_volume_set_in_the_systems_mixer(sink, player_fixture):
    player = player_fixture.start_player(is_captured=False, even_loudness=False)
    player.queue.play_tracks(player_fixture.add_tones(300, 700))
    wait_until(lambda: sink.has_tone(300) and player.playback.get_status().position_seconds > 0.5)
    assert 'media.role = "music"' in sink.run_pactl("list", "sink-inputs")
    stream_id = sink.run_pactl("list", "short", "sink-inputs").split()[0]
    sink.run_pactl("set-sink-input-volume", stream_id, "120%")
    wait_until(lambda: "120%" not in sink.run_pactl("list", "sink-inputs"))
    settled_seconds = player.playback.get_status().position_seconds + 0.5
    wait_until(lambda: player.playback.get_status().position_seconds > settled_seconds)
    sink.run_pactl("set-sink-input-volume", stream_id, "50%")
    wait_until(lambda: player.playback.get_status().volume == 50)
    player.playback.skip_to_next()
    wait_until(lambda: sink.has_tone(700) and player.playback.get_status().position_seconds > 0.5)
    assert np.abs(sink.get_latest()).max() == pytest.approx(0.25 / 8, rel=0.05)

    stream_id = sink.run_pactl("list", "short", "sink-inputs").split()[0]
    sink.run_pactl("set-sink-input-mute", stream_id, "1")
    wait_until(lambda: is_silent(sink))
    sink.clear()
    player.playback.seek_to(10)
    wait_until(lambda: player.playback.get_status().position_seconds > 10.5)
    assert measure_rms(sink.get_mono()) == 0


@needs_pulseaudio
def test_a_lost_server_pauses_the_music_until_it_restarts(sink, player_fixture):
    first, second = player_fixture.add_tones(300, 700)
    player = player_fixture.start_player(is_captured=False)
    player.queue.play_tracks([first, second])
    wait_until(lambda: sink.has_tone(300))
    sink.stop()
    wait_until(lambda: player_fixture.error_messages)
    assert "audio device" in player_fixture.error_messages[0]
    assert (player.playback.get_status().state, player.playback.current_track) == ("paused", first)

    sink.clear()
    sink.start()
    player.playback.resume()
    wait_until(lambda: sink.has_tone(300) or player_fixture.error_messages[1:])
    assert not player_fixture.error_messages[1:]


@needs_pulseaudio
def test_plays_on_the_selected_device_and_pauses_when_it_is_unplugged(sink, player_fixture):
    player = player_fixture.start_player(is_captured=False)
    player.queue.play_tracks(player_fixture.add_tones(300))
    wait_until(lambda: sink.has_tone(300))
    headphones = add_sink(sink, player, "headphones")
    player.playback.set_device("headphones")
    wait_until(lambda: is_silent(sink))
    player.playback.set_device("")
    wait_until(lambda: sink.has_tone(300))
    player.playback.set_device("headphones")
    wait_until(lambda: is_silent(sink) and sink.run_pactl("list", "short", "sink-inputs"))
    assert (player.playback.get_status().state, player_fixture.error_messages) == ("playing", [])

    sink.run_pactl("unload-module", headphones)
    wait_until(lambda: player_fixture.error_messages)
    assert player.playback.get_status().state == "paused"


PLAY_UNTIL_ERROR_SCRIPT = """
import os, queue
from oddly.core.api import ErrorReported
from oddly.core.runtime import PlayerRuntime
from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths

services, errors = Services(AppPaths.from_environment()), queue.Queue()
services.events.subscribe(ErrorReported, errors.put)
runtime = PlayerRuntime(services)
runtime.start(services.library.snapshot.tracks)
message = errors.get(timeout=20).message
print(services.playback.get_status().state, services.queue.snapshot.index, message, flush=True)
runtime.close()
os._exit(0)  # OpenBLAS cannot shut down while the planner's thread uses it.
"""


@pytest.mark.skipif(sys.platform != "linux", reason="hides the devices as only Linux can")
@pytest.mark.parametrize(
    ("variable", "advice"),
    [("PULSE_SERVER", "The audio device is missing"), ("PYTHON_VLC_LIB_PATH", "libVLC is missing")],
)
def test_a_missing_dependency_is_reported_without_output_on_stderr(
    player_fixture, tmp_path, variable, advice
):
    player_fixture.add_tones(300, 700, seconds=2)
    (empty_config := tmp_path / "alsa.conf").touch()
    environment = os.environ | {
        "ODDLY_HOME": str(player_fixture.paths.data),
        "ALSA_CONFIG_PATH": str(empty_config),
        variable: str(tmp_path / "nothing"),
    }
    command = [sys.executable, "-c", PLAY_UNTIL_ERROR_SCRIPT]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert result.stdout.startswith(f"paused 0 {advice}")
    assert "alsa" not in result.stderr.lower() and "error" not in result.stderr.lower()


@needs_pulseaudio
def test_a_missing_plugin_is_named_by_the_player_and_by_doctor(
    sink, player_fixture, tmp_path, oddly
):
    LibVlc().close()
    libvlccore = next(
        Path(m.path) for m in psutil.Process().memory_maps() if "libvlccore" in m.path
    )
    # libVLC looks for its plugins beside the copy of itself that was loaded.
    shutil.copytree(
        libvlccore.with_name("vlc"),
        tmp_path / "lib/vlc",
        copy_function=os.symlink,
        ignore=shutil.ignore_patterns("librawaud*", "plugins.dat"),
    )
    shutil.copy(libvlccore, tmp_path / "lib/libvlccore.so.9")
    player_fixture.add_tones(300, 700)
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path / "lib")}
    command = [sys.executable, "-c", PLAY_UNTIL_ERROR_SCRIPT]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert result.stdout.startswith("paused 0 libVLC lacks some of its plugins")
    assert "lacks some of its plugins" in oddly("doctor", status=1, env=environment).stdout
