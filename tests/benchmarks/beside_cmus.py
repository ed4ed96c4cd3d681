"""Times Oddly and cmus on one library: the first read of tags, launch, and CPU while playing.

    python -m tests.benchmarks.beside_cmus DIRECTORY [--size 20000] [--work DIRECTORY]

The library is short clips of the music in DIRECTORY, as MP3, FLAC, Opus and AAC in equal numbers,
copied with generated tags. It takes 110 KB a file. Needs cmus, ffmpeg and PulseAudio.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import mediafile

from oddly.core.library.unregistered_tracks import read_directory
from tests.audio_capture import run_pulse_sink, wait_until
from tests.benchmarks.analysis_speed import run_ffmpeg
from tests.driving import ODDLY_COMMAND, read_cpu_seconds, run_in_terminal

CLIP_SECONDS = 9
RECORDING_COUNT = 10
TRACKS_PER_ALBUM = 10
ALBUMS_PER_ARTIST = 4
ENCODINGS = {
    "mp3": ["-b:a", "96k"],
    "flac": ["-ac", 1, "-ar", 16000, "-sample_fmt", "s16"],
    "opus": ["-b:a", "96k", "-ar", 48000],
    "m4a": ["-b:a", "96k", "-aac_coder", "fast"],
}
FIRST_ARTIST = "Artist 0000"
LAUNCH_COUNT = 5
IDLE_SECONDS = 0.5
CPU_SECONDS = 15


def build_library(recordings, size, work_directory):
    clips = [
        [
            run_ffmpeg(
                *(
                    "-i",
                    path,
                    "-vn",
                    "-map_metadata",
                    -1,
                    "-t",
                    CLIP_SECONDS,
                    "-ar",
                    44100,
                    *options,
                ),
                output=work_directory / "clips" / f"{index}.{suffix}",
            )
            for index, path in enumerate(recordings)
        ]
        for suffix, options in ENCODINGS.items()
    ]
    root = work_directory / f"library-{size}"
    for index in range(size):
        album_index, track_index = divmod(index, TRACKS_PER_ALBUM)
        artist, album = f"Artist {album_index // ALBUMS_PER_ARTIST:04}", f"Album {album_index}"
        clip = clips[album_index % len(clips)][index % len(recordings)]
        path = root / artist / album / f"{track_index + 1:02} Title {index}{clip.suffix}"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            file = mediafile.MediaFile(shutil.copy(clip, path))
            file.update({"artist": artist, "album": album, "title": f"Title {index}"})
            file.update(
                {"track": track_index + 1, "year": 1960 + album_index % 60, "genre": "Rock"}
            )
            file.save()
    return root


@contextmanager
def run_cmus():
    with mock.patch("tests.driving.ODDLY_COMMAND", ["cmus"]), run_in_terminal() as terminal:
        wait_until(lambda: os.path.exists(os.environ["CMUS_SOCKET"]))
        yield terminal
        # While it loads its library, cmus asks for confirmation instead of exiting.
        time.sleep(IDLE_SECONDS)
        send_to_cmus("quit")  # Saves its library and its cache.
        terminal.process.wait(30)


def send_to_cmus(*commands):
    return subprocess.run(["cmus-remote", "-C", *commands], capture_output=True, timeout=60).stdout


def measure_cpu_percent(process):
    time.sleep(3)
    before = read_cpu_seconds(process)
    time.sleep(CPU_SECONDS)
    return 100 * (read_cpu_seconds(process) - before) / CPU_SECONDS


def measure_launch(run_program):
    latencies = []
    for _ in range(LAUNCH_COUNT):
        with run_program() as terminal:
            latencies.append(terminal.wait_for_text(FIRST_ARTIST) - terminal.started)
        time.sleep(2)  # Lets Oddly's daemon exit.
    return statistics.median(latencies)


def measure_cmus(root, size, played_path):
    with run_cmus() as terminal:
        start_time = end_time = time.perf_counter()
        send_to_cmus(f"add -l {root}")
        # Asking for the library would slow cmus down, so the end is when it stops using the CPU.
        cpu_seconds = 0
        while time.perf_counter() - end_time < IDLE_SECONDS:
            time.sleep(0.02)
            if (current_seconds := read_cpu_seconds(terminal.process)) > cpu_seconds:
                end_time, cpu_seconds = time.perf_counter(), current_seconds
        assert send_to_cmus("save -l -").count(b"\n") == size
    launch_seconds = measure_launch(run_cmus)
    with run_cmus() as terminal:
        send_to_cmus(f"player-play {played_path}")
        cpu_percent = measure_cpu_percent(terminal.process)
        assert b"status playing" in send_to_cmus("status")
    return end_time - start_time, launch_seconds, cpu_percent


def measure_oddly(root, size, played_path):
    def run_oddly(*arguments):
        return subprocess.check_output([*ODDLY_COMMAND, *arguments], text=True)

    start_time = time.perf_counter()
    assert f"{size:,} tracks" in run_oddly("scan", "--tags-only", root)
    read_seconds = time.perf_counter() - start_time
    run_oddly("scan")  # Otherwise the player would do this in the background.
    launch_seconds = measure_launch(run_in_terminal)
    with run_in_terminal(played_path) as terminal:
        terminal.wait_for_text(FIRST_ARTIST)
        time.sleep(3)  # Lets the scan at launch finish.
        cpu_percent = measure_cpu_percent(terminal.process)
        assert '"playing"' in run_oddly("ctl", "status", "--json")
    return read_seconds, launch_seconds, cpu_percent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--size", type=int, default=20_000)
    parser.add_argument("--work", type=Path, help="keeps the library for another run")
    options = parser.parse_args()
    tracks = sorted(read_directory(options.directory), key=lambda track: -track.duration)
    recordings = [track.path for track in tracks[:RECORDING_COUNT]]
    with tempfile.TemporaryDirectory() as directory, run_pulse_sink():
        work_directory = options.work or Path(directory)
        root = build_library(recordings, options.size, work_directory)
        played_path = run_ffmpeg(
            *("-stream_loop", -1, "-i", recordings[0], "-vn", "-t", 60, "-ar", 44100, "-ac", 2),
            output=work_directory / "played.mp3",
        )
        os.environ["ODDLY_HOME"] = f"{directory}/oddly"
        os.environ["CMUS_HOME"] = f"{directory}/cmus"
        Path(directory, "cmus").mkdir()
        Path(directory, "cmus/rc").write_text("set mpris=false\nset output_plugin=pulse\n")
        os.environ["CMUS_SOCKET"] = f"{directory}/cmus-socket"
        cmus = measure_cmus(root, options.size, played_path)
        oddly = measure_oddly(root, options.size, played_path)
    print(f"| {options.size:,} files | cmus | Oddly | Ratio |\n|---|---|---|---|")
    names = "First read of tags, s", "Launch until the library shows, s", "CPU while playing, %"
    for name, cmus_value, oddly_value in zip(names, cmus, oddly, strict=True):
        print(f"| {name} | {cmus_value:.2f} | {oddly_value:.2f} | {oddly_value / cmus_value:.1f} |")


if __name__ == "__main__":
    main()
