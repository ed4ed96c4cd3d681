"""Memory and latency of the daemon on a large library, and its audio under stalled clients.

    python -m tests.benchmarks.daemon DIRECTORY [--size 50000] [--minutes 10] [--home DIRECTORY]

DIRECTORY holds real music. Needs the pulseaudio, pactl and parec programs.
"""

import argparse
import os
import socket
import statistics
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from oddly.core.api import AddTracks, Attach, RunAction, SetShuffle, StartAutomaticMix
from oddly.core.client import encode_request, send_request
from oddly.core.remote.attached_services import AttachedServices
from oddly.core.remote.launcher import connect_daemon
from oddly.core.remote.messages import get_build_id
from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths
from oddly.core.store.socket_path import get_socket_path
from tests.audio_capture import SAMPLE_RATE, run_pulse_sink, wait_until
from tests.audio_files import make_tone, write_audio
from tests.benchmarks.large_library import build_library, load_real_material
from tests.driving import ODDLY_COMMAND, run_in_terminal

SETTLE_SECONDS = 10
IDLE_CLIENT_COUNT = 50
TONE_HZ = 441.3


def get_megabytes(process):
    return round(process.memory_info().rss / 1e6)


@contextmanager
def attach_screen(paths):
    screen = AttachedServices(paths, None, partial(connect_daemon, paths))
    screen.link.attach()
    screen.link.start()
    yield screen
    screen.link.leave("close")


@contextmanager
def run_daemon_process(paths):
    with psutil.Popen([*ODDLY_COMMAND, "daemon"]) as daemon:
        try:
            wait_until(get_socket_path(paths).exists)
            with attach_screen(paths) as screen:
                screen.scan.set_paused(True)  # The second stage of analysis would take hours.
            yield daemon
        finally:
            daemon.terminate()


def time_launch(first_title):
    launches = []
    for _ in range(5):
        with run_in_terminal(columns=160, lines=45) as screen:
            launches.append(screen.wait_for_text(first_title) - screen.started)
    return f"{statistics.median(launches):.2f} s"


def measure_memory(paths, daemon, first_title):
    send_request(paths, StartAutomaticMix())
    wait_until(lambda: send_request(paths, RunAction("status")).status.upcoming_count, 120)
    time.sleep(SETTLE_SECONDS)
    yield "Memory: the daemon, playing a mix", f"{get_megabytes(daemon)} MB"
    with run_in_terminal(columns=160, lines=45) as screen:
        screen.wait_for_text(first_title)
        time.sleep(SETTLE_SECONDS)
        yield "Memory: with a screen", f"{get_megabytes(daemon) + get_megabytes(screen.process)} MB"


def time_calls(paths):
    def time_call(call, count):
        durations = []
        for _ in range(count):
            time.sleep(0.2)
            start_time = time.perf_counter()
            call()
            durations.append(time.perf_counter() - start_time)
        return f"{1000 * statistics.median(durations):.1f} ms"

    with attach_screen(paths) as screen:
        tracks = screen.library.snapshot.tracks
        yield "Call: change the volume", time_call(partial(screen.playback.change_volume, 0), 21)
        yield "Call: play every track", time_call(partial(screen.queue.play_tracks, tracks), 3)
        yield "Call: skip in that queue", time_call(screen.playback.skip_to_next, 21)


def count_discontinuities(samples):
    """A sine satisfies x[n+1] + x[n-1] = 2 cos(w) x[n], which a dropout violates unless silent."""
    factor = 2 * np.cos(2 * np.pi * TONE_HZ / SAMPLE_RATE)
    is_faulty = np.abs(samples[2:] + samples[:-2] - factor * samples[1:-1]) > 1e-3
    is_faulty |= (samples[2:] == 0) & (samples[1:-1] == 0)
    return len(np.unique(np.flatnonzero(is_faulty) // (SAMPLE_RATE // 2)))


def measure_stalled_clients(paths, daemon, sink, directory, minutes):
    """No client reads, while another changes the queue ten times a second."""
    tone_path = write_audio(directory / "tone.flac", make_tone(TONE_HZ, 60 * minutes + 60))
    send_request(paths, AddTracks((str(tone_path),), "now"))
    with ExitStack() as stack:
        for _ in range(IDLE_CLIENT_COUNT + 1):
            connection = stack.enter_context(socket.socket(socket.AF_UNIX))
            connection.connect(str(get_socket_path(paths)))
            connection.sendall(encode_request(Attach(get_build_id())))
        time.sleep(SETTLE_SECONDS)
        sink.clear()
        sizes = [get_megabytes(daemon)]
        for _ in range(4):
            deadline = time.monotonic() + 15 * minutes
            while time.monotonic() < deadline:
                send_request(paths, SetShuffle(False))
                time.sleep(0.1)
            sizes.append(get_megabytes(daemon))
        dropout_count = count_discontinuities(sink.get_mono())
    name = f"{IDLE_CLIENT_COUNT + 1} clients that never read, {minutes:g} minutes"
    yield name, f"{dropout_count} dropouts; {', '.join(map(str, sizes))} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--size", type=int, default=50_000)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--home", type=Path, help="keeps the library for another run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch_directory, run_pulse_sink() as sink:
        directory = options.home or Path(scratch_directory)
        paths = AppPaths.from_directory(directory / "home")
        os.environ["ODDLY_HOME"] = str(paths.data)
        os.environ["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={scratch_directory}/no-bus"
        if not paths.data.exists():
            material = load_real_material(options.directory)
            services = build_library(paths, directory / "music", options.size, material, seed=0)
            _ = services.similarity.space
        first_title = Services(paths).library.snapshot.tracks[0].title[:8]
        (paths.data / "queue.json").unlink(missing_ok=True)
        (paths.data / "queue.json.backup").unlink(missing_ok=True)
        print("| Launch, starting a daemon |", time_launch(first_title), "|", flush=True)
        with run_daemon_process(paths) as daemon:
            for rows in (
                measure_memory(paths, daemon, first_title),
                measure_stalled_clients(
                    paths, daemon, sink, Path(scratch_directory), options.minutes
                ),
                time_calls(paths),
            ):
                for name, value in rows:
                    print(f"| {name} | {value} |", flush=True)


if __name__ == "__main__":
    main()
