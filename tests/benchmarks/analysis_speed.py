"""What `oddly scan` costs for full-length tracks, beside bliss-audio on the same files.

    python -m tests.benchmarks.analysis_speed DIRECTORY [--work DIRECTORY]

DIRECTORY has tracks of 4 minutes or more. Needs Linux, the ffmpeg program and about 4 GB in --work,
the installed network, and bliss-audio as peers.py describes.
"""

import argparse
import os
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from oddly.core.features.musicnn.graph_file import get_graph_path
from oddly.core.library.unregistered_tracks import read_directory
from oddly.core.store.paths import AppPaths
from tests.benchmarks.peers import measure_bliss_seconds
from tests.driving import ODDLY_COMMAND

TRACK_SECONDS = 240
RECORDING_COUNT = 8
# Each recording is cut at this many starts, so that a scan has enough different tracks.
CUT_COUNT = 15
ENCODINGS = {
    "mp3": ["-b:a", "192k"],
    "flac": ["-sample_fmt", "s16"],
    "opus": ["-b:a", "128k", "-ar", "48000"],
    "m4a": ["-b:a", "192k", "-aac_coder", "fast"],
    "ogg": ["-q:a", "5"],
}


def run_ffmpeg(*arguments, output):
    if not output.exists():
        output.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = output.with_name(f".{output.name}")
        subprocess.run(
            ["ffmpeg", "-v", "error", "-y", *map(str, arguments), temporary_path], check=True
        )
        temporary_path.replace(output)
    return output


def encode_file(path, suffix, output):
    format_options = ["-vn", "-t", TRACK_SECONDS, "-ac", 2, "-ar", 44100]
    return run_ffmpeg("-i", path, *format_options, *ENCODINGS[suffix], output=output)


def build_library(recordings, suffix, cut_count, work_directory):
    for number, path in enumerate(recordings):
        full_path = encode_file(path, suffix, work_directory / suffix / f"{number}-0.{suffix}")
        codec = [] if suffix == "flac" else ["-c", "copy"]
        for cut in range(1, cut_count):
            run_ffmpeg(
                "-i",
                full_path,
                "-ss",
                cut / 4,
                *codec,
                output=full_path.with_stem(f"{number}-{cut}"),
            )
    return work_directory / suffix


def measure_scan(directory, cores=None, measures_memory=False, has_network=True):
    """Return total CPU seconds, wall seconds and, if `measures_memory`, a worker's peak MB."""
    with tempfile.TemporaryDirectory() as home:
        if has_network:
            graph_path = get_graph_path(AppPaths.from_directory(Path(home)))
            shutil.copytree(get_graph_path(AppPaths.from_environment()).parent, graph_path.parent)
        before, start_time = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        process = psutil.Popen(
            [*ODDLY_COMMAND, "scan", directory],
            env=os.environ | {"ODDLY_HOME": home},
            stdout=subprocess.PIPE,
            text=True,
            preexec_fn=cores and (lambda: os.sched_setaffinity(0, cores)),
        )
        peak = 0
        while measures_memory and process.poll() is None:  # Polling disturbs the timings.
            peak = max([peak, *read_worker_peaks(process)])
            time.sleep(0.05)
        output = process.communicate()[0]
        wall, after = time.perf_counter() - start_time, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert f" {len(list(directory.iterdir())):,} newly analysed" in output
    return sum(after[:2]) - sum(before[:2]), wall, peak


def read_worker_peaks(process):
    try:
        for child in process.children():
            for line in Path(f"/proc/{child.pid}/status").read_text().splitlines():
                if line.startswith("VmHWM"):
                    yield int(line.split()[1]) * 1024 / 1e6
    except psutil.Error, OSError:
        return


def link_files(paths, directory):
    directory.mkdir(exist_ok=True)
    for path in paths:
        if not (directory / path.name).exists():
            os.link(path, directory / path.name)
    return directory


def compare_cpu(directories, work_directory, has_network):
    print(f"CPU ms a track, {'with' if has_network else 'without'} the network; ", end="")
    print(f"{len(os.listdir(directories['mp3']))} tracks a scan")
    print(f"{'':8}{'scan':>8}{'marginal':>11}{'bliss':>8}{'bliss/scan':>12}{'bliss/marg':>12}")
    rows = {}
    for suffix, directory in directories.items():
        paths = sorted(directory.iterdir())
        total, startup = (
            measure_scan(directory, has_network=has_network)[0],
            measure_scan(
                link_files(paths[:4], work_directory / f"few-{suffix}"), has_network=has_network
            )[0],
        )
        bliss = measure_bliss_seconds(sorted(directory.glob("*-0.*")))
        rows[suffix] = 1000 * np.array(
            [total / len(paths), (total - startup) / (len(paths) - 4), bliss]
        )
    rows["geomean"] = np.exp(np.log(list(rows.values())).mean(axis=0))
    for name, (mean, marginal, bliss) in rows.items():
        ratios = f"{bliss / mean:12.1f}{bliss / marginal:12.1f}"
        print(f"{name:8}{mean:8.1f}{marginal:11.1f}{bliss:8.0f}{ratios}")


def compare_cores(directories, work_directory):
    combined_directory = link_files(
        [path for directory in directories.values() for path in directory.iterdir()],
        work_directory / "all",
    )
    cores = sorted(os.sched_getaffinity(0))
    one, two = (
        measure_scan(combined_directory, cores[:1])[1],
        measure_scan(combined_directory, cores[:2])[1],
    )
    peak = measure_scan(directories["opus"], measures_memory=True)[2]
    print(f"Wall time: {one:.1f} s on 1 core, {two:.1f} s on 2, {one / two:.2f} times as fast")
    print(f"A worker's peak memory: {peak:.0f} MB")


def measure_large_files(directories, work_directory):
    mp3, flac = directories["mp3"] / "0-0.mp3", directories["flac"] / "0-0.flac"
    hours = ["-stream_loop", 44, "-i", mp3, "-c", "copy"]
    cases = {
        "3 hours.mp3": hours,
        "3 hours with no duration.flac": ["-stream_loop", 44, "-i", flac, "-ac", 1, "-ar", 22050],
        "192 kHz 5.1.flac": ["-i", flac, "-t", 60, "-ar", 192000, "-ac", 6],
    }
    for name, arguments in cases.items():
        path = run_ffmpeg(*arguments, output=work_directory / name / name)
        if "no duration" in name:
            with path.open("r+b") as file:
                file.seek(22)  # The count of samples in the stream's header.
                file.write(bytes(4))
        cpu, _, peak = measure_scan(path.parent, measures_memory=True)
        print(f"{name}: {peak:.0f} MB, {cpu:.1f} s of CPU for the whole scan")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument(
        "--work",
        dest="work_directory",
        type=Path,
        help="keeps the transcoded files for another run",
    )
    parser.add_argument("--cuts", type=int, default=CUT_COUNT, help="tracks per recording")
    parser.add_argument("--cpu-only", action="store_true")
    arguments = parser.parse_args()
    tracks = {
        track.id: track
        for track in read_directory(arguments.directory)
        if track.duration >= TRACK_SECONDS
    }
    recordings = [tracks[key].path for key in sorted(tracks)[:RECORDING_COUNT]]
    assert len(recordings) == RECORDING_COUNT, (
        f"needs {RECORDING_COUNT} tracks of {TRACK_SECONDS} s"
    )
    with tempfile.TemporaryDirectory() as scratch_directory:
        work_directory = arguments.work_directory or Path(scratch_directory)
        directories = {
            suffix: build_library(recordings, suffix, arguments.cuts, work_directory)
            for suffix in ENCODINGS
        }
        for has_network in False, True:
            compare_cpu(directories, work_directory, has_network)
        if not arguments.cpu_only:
            compare_cores(directories, work_directory)
            measure_large_files(directories, work_directory)


if __name__ == "__main__":
    main()
