"""Recall and false groups of `oddly duplicates`, on real music and copies made by FFmpeg's command.

    python -m tests.benchmarks.duplicates DIRECTORY... [--part odd] [--keep DIRECTORY]

The library holds all of the music, and a transcode of each track of one part. The even tracks chose
the constants. Some tracks also get a simulated live version (a room and an audience) and a
simulated vocal version (a synthetic singer), of which the track is the instrumental. Versions have
the same length and tags as the track, so only their sound can separate them.
"""

import argparse
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from scipy.signal import fftconvolve

from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.autoqueue.duplicates import DuplicateSet
from oddly.core.library.track import Track
from oddly.core.library.unregistered_tracks import read_directory
from oddly.core.store.paths import AppPaths
from tests.audio_files import make_voice, write_audio
from tests.libraries import scan_library

# By name: the suffix, FFmpeg's options and the sample rates.
ENCODINGS = {
    "MP3 64k": (".mp3", "-b:a 64k -compression_level 7", (22050, 32000, 44100)),
    "MP3 128k": (".mp3", "-b:a 128k -compression_level 7", (44100, 48000)),
    "MP3 320k": (".mp3", "-b:a 320k -compression_level 7", (44100, 48000)),
    "MP3 V5": (".mp3", "-q:a 5 -compression_level 7", (32000, 44100)),
    "AAC 64k": (".m4a", "-b:a 64k -aac_coder fast", (22050, 44100)),
    "AAC 160k": (".m4a", "-b:a 160k -aac_coder fast", (44100, 48000)),
    "Opus 32k": (".opus", "-b:a 32k -compression_level 3", (48000,)),
    "Opus 96k": (".opus", "-b:a 96k -compression_level 3", (48000,)),
    "Vorbis q0": (".ogg", "-q:a 0", (22050, 44100)),
    "Vorbis q5": (".ogg", "-q:a 5", (44100, 48000)),
    "FLAC": (".flac", "-sample_fmt s16 -compression_level 0", (16000, 22050, 44100, 96000)),
}
GAINS_DB = (0, 0, -3, -6, -12, -20, 3)
TAG_MODES = ("same tags", "no tags", "other tags")
VERSION_INTERVAL = 7  # Of the part's tracks, one in this many gets a version, and one is padded.
MAX_VERSION_SECONDS = 150
RATE = 22050
FFMPEG_COMMAND = "ffmpeg", "-nostdin", "-v", "fatal"


class Copy(NamedTuple):
    source: Track
    path: Path
    kinds: tuple[str, ...]  # The rows of the report that count it.
    is_duplicate: bool


def decode_mono(path):
    command = [*FFMPEG_COMMAND, "-i", path, "-ac", "1", "-ar", str(RATE), "-f", "f32le", "-"]
    return np.frombuffer(subprocess.check_output(command), np.float32)


def is_decodable(track):
    """FFmpeg refuses a few of the game tracks, which are then in the library without a copy."""
    try:
        av.open(track.path).close()
    except av.FFmpegError:
        return False
    return True


def write_transcode(track, index, directory):
    rng = np.random.default_rng(index)
    name = list(ENCODINGS)[index // 2 % len(ENCODINGS)]
    suffix, options, rates = ENCODINGS[name]
    gain_db, tag_mode = rng.choice(GAINS_DB), str(rng.choice(TAG_MODES))
    tags = {
        "same tags": [f"title={track.title}", f"artist={track.artist}"],
        "no tags": [],
        "other tags": [f"title=Title {index}", f"artist=Artist {index}"],
    }[tag_mode]
    if not (path := directory / f"copy{index}{suffix}").exists():
        command = [
            *(*FFMPEG_COMMAND, "-i", track.path, "-vn", "-map_metadata", "-1"),
            *(argument for tag in tags for argument in ("-metadata", tag)),
            *("-af", f"volume={gain_db}dB", "-ar", str(rng.choice(rates))),
            *("-ac", str(rng.choice([1, 2, 2, 2])), *options.split(), path),
        ]
        subprocess.run(command, check=True)
    length = "full-length" if track.duration > 90 else "clips"
    return Copy(track, path, ("all transcodes", name, tag_mode, f"{gain_db:+} dB", length), True)


def write_padded_copy(track, index, directory):
    """As between two editions: up to 1 s of silence before, and up to 2 s after."""
    before, after = np.random.default_rng(index).uniform(0, (RATE, 1.9 * RATE)).astype(int)
    if not (path := directory / f"padded{index}.flac").exists():
        samples = np.pad(decode_mono(track.path) / 2, (before, after))
        write_audio(path, samples, RATE, title=track.title, artist=track.artist)
    return Copy(track, path, ("padded with silence, same tags",), True)


def simulate_live_version(samples, rng):
    """Add one second of reverberation 3 dB below the direct sound, and noise at -25 dB."""
    response = rng.standard_normal(RATE) * np.exp(-7 * np.arange(RATE) / RATE)
    response *= 0.7 / np.linalg.norm(response)
    response[0] = 1
    audience = np.convolve(rng.standard_normal(len(samples)), np.hanning(8), "same")
    return fftconvolve(samples, response)[: len(samples)] + audience * (
        0.056 * samples.std() / audience.std()
    )


def simulate_vocal_version(samples, rng):
    """Add a voice 3 dB below the accompaniment."""
    voice = np.resize(make_voice(rng.integers(1000), 11, RATE, sung=True), len(samples))
    return samples + voice * (0.7 * samples.std() / voice.std())


def write_version(track, index, directory):
    name, simulate = [("live", simulate_live_version), ("vocal", simulate_vocal_version)][
        index // 2 % 2
    ]
    if not (path := directory / f"version{index}.flac").exists():
        samples = simulate(decode_mono(track.path), np.random.default_rng(index))
        samples *= 0.9 / np.abs(samples).max()
        write_audio(path, samples, RATE, title=track.title, artist=track.artist)
    return Copy(track, path, (f"simulated {name} versions",), False)


def write_copies(tracks, part, directory):
    directory.mkdir(parents=True, exist_ok=True)
    selected = list(enumerate(tracks))[part == "odd" :: 2]
    selected = [(index, track) for index, track in selected if is_decodable(track)]
    jobs = [(write_transcode, track, index) for index, track in selected]
    for offset, write_copy in enumerate([write_version, write_padded_copy]):
        sample = selected[offset::VERSION_INTERVAL]
        jobs += [(write_copy, t, index) for index, t in sample if t.duration < MAX_VERSION_SECONDS]
    with ThreadPoolExecutor(2) as executor:
        return list(executor.map(lambda job: job[0](*job[1:], directory), jobs))


def measure_correlation(path, other_path):
    """Return the peak of the waveforms' normalised cross-correlation: near 1 for one recording."""
    samples, other = decode_mono(path), decode_mono(other_path)
    peak = np.abs(fftconvolve(samples, other[::-1])).max()
    return peak / (np.linalg.norm(samples) * np.linalg.norm(other))


def print_report(groups, copies):
    group_indices = {copy.track.path: index for index, group in enumerate(groups) for copy in group}
    outcomes = defaultdict(list)
    for copy in copies:
        is_grouped = group_indices.get(str(copy.path), -1) == group_indices.get(copy.source.path)
        for kind in copy.kinds:
            outcomes[kind].append(is_grouped)
        if is_grouped != copy.is_duplicate:
            print(f"Wrong: {copy.path.name} of {copy.source.path}: {', '.join(copy.kinds)}")
    print("| Copies | Grouped with their source |\n|---|---|")
    for kind, values in sorted(outcomes.items()):
        print(f"| {kind} | {sum(values)} of {len(values)} |")
    source_paths = {str(copy.path): copy.source.path for copy in copies}
    pair_count = 0
    for group in groups:
        paths = {source_paths.get(copy.track.path, copy.track.path) for copy in group}
        for pair in combinations(sorted(paths), 2):
            pair_count += 1
            print(f"Grouped, with a correlation of {measure_correlation(*pair):.2f}:", *pair)
    print(f"Pairs of different source files in one group: {pair_count}")


def count_mix_duplicates(services, copies):
    """Count the `copies` that a mix would not play after their source."""
    library = services.library.snapshot
    pool = CandidatePool(services.similarity.default_space, library.by_id)
    tracks = {track.path: track for track in library.tracks}
    return sum(
        tracks[str(copy.path)] in DuplicateSet(pool, [tracks[copy.source.path]]) for copy in copies
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", type=Path, nargs="+")
    parser.add_argument("--part", choices=["even", "odd"], default="odd")
    parser.add_argument("--keep", type=Path, help="Reuse the copies and analyses stored here.")
    arguments = parser.parse_args()
    tracks = [track for root in arguments.directories for track in read_directory(root)]
    with tempfile.TemporaryDirectory() as name:
        directory = (arguments.keep or Path(name)).absolute() / arguments.part
        copies = write_copies(tracks, arguments.part, directory / "copies")
        paths = AppPaths.from_directory(directory / "home")
        services = scan_library(paths, *arguments.directories, directory / "copies")
        print_report(services.duplicates.find_duplicates().groups, copies)
        duplicates = [copy for copy in copies if copy.is_duplicate]
        count = count_mix_duplicates(services, duplicates)
        print(f"Copies that a mix recognises: {count} of {len(duplicates)}")


if __name__ == "__main__":
    main()
