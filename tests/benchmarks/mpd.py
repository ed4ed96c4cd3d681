"""Times the MPD server beside Debian's mpd, and checks that clients do not disturb the audio.

    python -m tests.benchmarks.mpd DIRECTORY [--size 50000] [--soak-seconds 600] [--seed 0]

DIRECTORY holds real music, from which a synthetic library is built. Its files are hard links with
shared tags, so mpd gets a database file with the tags of Oddly's catalogue. Both servers use Unix
sockets, and Oddly's daemon plays a tone to a private PulseAudio throughout.
"""

import argparse
import gzip
import os
import signal
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from itertools import batched
from pathlib import Path

import numpy as np
import psutil

from oddly.core.adapters.mpd.song_database import SongDatabase
from oddly.core.adapters.mpd.tags import TAG_READERS
from oddly.core.adapters.mpd.uris import UriMapper
from oddly.core.settings import get_settings_path
from oddly.core.store.paths import AppPaths
from tests.audio_capture import MIN_AUDIBLE_RMS, SAMPLE_RATE, run_pulse_sink, wait_until
from tests.audio_files import make_tone, write_audio
from tests.benchmarks.large_library import build_library, load_real_material
from tests.driving import ODDLY_COMMAND
from tests.mpd_servers import RawClient, quote_argument, run_reference_mpd, wait_for_server

RUN_COUNT = 15
LISTING_RUN_COUNT = 3
IDLE_CLIENT_COUNT = 50
# These build the remaining indexes.
BROWSING_REQUESTS = "stats", "lsinfo", "list title", "list genre group date", "search file morti"
SCAN_TIMEOUT_SECONDS = 300
TONE_HERTZ = 441
DROPOUT_WINDOW_FRAMES = SAMPLE_RATE // 200


def write_reference_database(directory, services):
    """Write mpd's database file, after the header that mpd writes for an empty directory."""
    (directory / "empty").mkdir(parents=True)
    with run_reference_mpd(directory, directory / "empty"):
        wait_until((directory / "database").exists)
        header = gzip.decompress((directory / "database").read_bytes()).decode()

    def format_directory(node):
        for child in node.children:
            yield f"directory: {os.path.basename(child.uri)}\nbegin: {child.uri}\n"
            yield from format_directory(child)
            yield f"end: {child.uri}\n"
        for track in database.table.read_tracks(node.rows):
            yield f"song_begin: {os.path.basename(track.path)}\nTime: {track.duration}\n"
            for tag, reader in TAG_READERS.items():
                yield from (f"{tag}: {value}\n" for value in reader.read_values(track))
            yield f"mtime: {track.added}\nsong_end\n"

    database = SongDatabase(services.library.snapshot, UriMapper(services.library.get_roots()))
    (directory / "database").write_text(header + "".join(format_directory(database.get_node(""))))


def time_request(client, line):
    """Return the seconds until the response's last byte, and its count of lines."""
    start_time = time.perf_counter()
    client.send_line(line)
    response = bytearray()
    while not response.endswith(b"OK\n"):
        data = client.socket.recv(1 << 20)
        assert data and not data.startswith(b"ACK"), data
        response += data
    return time.perf_counter() - start_time, response.count(b"\n")


def compare_requests(clients, track):
    """`clients` are those of mpd and Oddly, which take turns. The first run builds indexes."""
    print("| Request | Lines, mpd / Oddly | mpd | Oddly | Ratio | Oddly, first run |")
    print("|---|---|---|---|---|---|")
    for line in (
        "status",
        f"find artist {quote_argument(track.artist)}",
        f"find title {quote_argument(track.title)}",
        "search title morti",
        "search any morti",
        "search \"(title =~ 'mor.*zim$')\"",
        "list album group albumartist",
        "listallinfo",
    ):
        run_count = LISTING_RUN_COUNT if line == "listallinfo" else RUN_COUNT
        runs = [[time_request(client, line) for client in clients] for _ in range(run_count + 1)]
        reference, oddly = (1000 * statistics.median(run[i][0] for run in runs[1:]) for i in (0, 1))
        (_, reference_count), (first_seconds, line_count) = runs[0]
        print(
            f"| `{line}` | {reference_count:,} / {line_count:,} | {reference:.2f} ms "
            f"| {oddly:.2f} ms | {oddly / reference:.2f} | {1000 * first_seconds:.0f} ms |",
            flush=True,
        )


def count_dropouts(sink):
    """Count the runs of silent 5 ms windows in the recording, and clear it."""
    samples = sink.get_mono()
    sink.clear()
    windows = samples[: len(samples) - len(samples) % DROPOUT_WINDOW_FRAMES]
    is_silent = np.abs(windows).reshape(-1, DROPOUT_WINDOW_FRAMES).max(axis=1) < MIN_AUDIBLE_RMS
    return int(np.sum(np.diff(is_silent.astype(int), prepend=0) == 1))


def soak_server(socket_path, daemon, sink, duration_seconds):
    """Each second, wake every idle client. One client never reads, and returns when dropped."""
    with ExitStack() as stack:
        controller, *idlers = (
            stack.enter_context(closing(RawClient(socket_path)))
            for _ in range(IDLE_CLIENT_COUNT + 1)
        )
        dropout_count, resident_sizes, end_time = 0, [], time.monotonic() + duration_seconds
        while time.monotonic() < end_time:
            if len(resident_sizes) % 60 == 0:
                stack.enter_context(closing(RawClient(socket_path))).send_line("listallinfo")
            for idler in idlers:
                idler.send_line("idle options")
            controller.run_command(f"random {1 - len(resident_sizes) % 2}")
            assert all(idler.read_response() == ["changed: options", "OK"] for idler in idlers)
            time.sleep(1)
            dropout_count += count_dropouts(sink)
            resident_sizes.append(daemon.memory_info().rss / 2**20)
    print(
        f"{IDLE_CLIENT_COUNT} idle clients and one that never reads, {duration_seconds:g} s: "
        f"{dropout_count} dropouts; median memory in each minute, MB:",
        *(f"{statistics.median(sizes):.1f}" for sizes in batched(resident_sizes, 60, strict=False)),
    )


@contextmanager
def run_playing_daemon(paths, socket_path, tone_path):
    """Yield the daemon's process, once it repeats the tone and its first scan has ended."""
    get_settings_path(paths).write_text(f'auto_queue = false\n[mpd]\nlisten = "{socket_path}"\n')
    environment = os.environ | {
        "ODDLY_HOME": str(paths.data),
        "DBUS_SESSION_BUS_ADDRESS": f"unix:path={paths.data}/no-bus",
    }
    with psutil.Popen([*ODDLY_COMMAND, "daemon"], env=environment) as daemon:
        try:
            wait_for_server(socket_path)
            command = [*ODDLY_COMMAND, "ctl", "add", tone_path]
            subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
            with closing(RawClient(socket_path)) as client:
                for line in "repeat 1", "single 1", "play", "update":
                    client.run_command(line)
                client.socket.settimeout(SCAN_TIMEOUT_SECONDS)
                while client.get_values("status", "updating_db"):
                    client.run_command("idle update")
            yield daemon
        finally:
            daemon.terminate()


def run_benchmark(services, directory, soak_seconds):
    (root,), socket_path = services.library.get_roots(), directory / "oddly.socket"
    write_reference_database(directory / "mpd", services)
    tone_path = write_audio(directory / "tone.flac", make_tone(TONE_HERTZ, 60))
    with (
        run_pulse_sink() as sink,
        run_playing_daemon(services.paths, socket_path, tone_path) as daemon,
        run_reference_mpd(directory / "mpd", root) as reference_path,
        closing(RawClient(reference_path)) as reference,
        closing(RawClient(socket_path)) as oddly,
    ):
        wait_until(lambda: sink.has_tone(TONE_HERTZ))
        sink.clear()
        print(f"Memory before any query: {daemon.memory_info().rss / 2**20:.1f} MB\n")
        tracks = services.library.snapshot.tracks
        compare_requests([reference, oddly], tracks[len(tracks) // 2])
        print(f"\nDropouts during these requests: {count_dropouts(sink)}")
        for line in BROWSING_REQUESTS:
            time_request(oddly, line)
        print(f"Memory after browsing and searching: {daemon.memory_info().rss / 2**20:.1f} MB")
        soak_server(socket_path, daemon, sink, soak_seconds)
        daemon.send_signal(signal.SIGSTOP)
        time.sleep(3)
        daemon.send_signal(signal.SIGCONT)
        print(f"Control, with the daemon suspended for 3 s: {count_dropouts(sink)} dropouts")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--size", type=int, default=50_000)
    parser.add_argument("--soak-seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    material = load_real_material(arguments.directory)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        paths = AppPaths.from_directory(directory / "home")
        root = directory / "music"
        services = build_library(paths, root, arguments.size, material, arguments.seed)
        run_benchmark(services, directory, arguments.soak_seconds)


if __name__ == "__main__":
    main()
