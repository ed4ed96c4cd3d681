"""The duration of `oddly import`, from the command's start to its exit.

    python -m tests.benchmarks.imports [--tracks 5000 50000] [--sources itunes ...]

Every source track has a rating, plays, an earlier added date and a path from another machine.
One in twenty was also renamed, and so matches only by tags. The playlists hold each track once.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from itertools import batched, islice
from pathlib import Path

import numpy as np

from oddly.core.library.catalogue import Catalogue, FileRecord
from oddly.core.library.track_registry import TrackRegistry
from oddly.core.store.paths import AppPaths
from tests.benchmarks.large_library import generate_tracks
from tests.driving import ODDLY_COMMAND
from tests.other_players import WRITERS, Song, write_itunes

PLAYLIST_LENGTH = 500
# With these, a track has the 27 keys that are usual in an iTunes export.
ITUNES_EXTRA_FIELDS = {f"Other Field {number}": "An unused value" for number in range(17)}


def build_catalogue(paths, track_count):
    """Return the tracks of a new library without files, which an import does not open."""
    rng = np.random.default_rng(0)
    tracks = [
        track._replace(
            root=str(paths.data / "music"),
            relative_path=f"{track.relative_path}.flac",
            duration=float(rng.integers(100, 400)),
            added=1_700_000_000,
        )
        for track in islice(generate_tracks(rng), track_count)
    ]
    with Catalogue(paths).edit() as contents, TrackRegistry(paths).edit() as table:
        contents.files |= {track.location: FileRecord(1, [track]) for track in tracks}
        table.import_tracks(tracks)
    return tracks


def write_source(source_name, directory, tracks):
    songs = [
        Song.from_track(
            track,
            path=f"/Users/me/Music/{track.relative_path if index % 20 else f'{index}.mp3'}",
            stars=1 + index % 5,
            play_count=1 + index % 30,
        )
        for index, track in enumerate(tracks)
    ]
    batches = batched(range(len(songs)), PLAYLIST_LENGTH, strict=False)
    playlists = {f"List {number}": batch for number, batch in enumerate(batches)}
    if source_name == "itunes":
        return write_itunes(directory, songs, playlists, ITUNES_EXTRA_FIELDS)
    return WRITERS[source_name](directory, songs, playlists)


def measure_import(source_name, track_count):
    """Return one row of the table."""
    with tempfile.TemporaryDirectory() as directory:
        paths = AppPaths.from_directory(Path(directory, "home"))
        path = write_source(source_name, Path(directory), build_catalogue(paths, track_count))
        start_time, start_usage = time.perf_counter(), os.times()
        output = subprocess.check_output(
            [*ODDLY_COMMAND, "import", source_name, path, "--json"],
            env=os.environ | {"ODDLY_HOME": str(paths.data)},
        )
        wall_seconds = time.perf_counter() - start_time
        cpu_seconds = sum(os.times()[2:4]) - sum(
            start_usage[2:4]
        )  # The children's user and system.
        return (
            f"| {source_name} | {track_count:,} | {path.stat().st_size / 1e6:.0f} "
            f"| {json.loads(output)['matched']:,} | {wall_seconds:.1f} | {cpu_seconds:.1f} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tracks", type=int, nargs="+", default=[5000, 50_000])
    parser.add_argument("--sources", nargs="+", choices=WRITERS, default=list(WRITERS))
    arguments = parser.parse_args()
    print("| Source | Tracks | File, MB | Matched | Wall, s | CPU, s |\n|---|---|---|---|---|---|")
    for source_name in arguments.sources:
        for track_count in arguments.tracks:
            print(measure_import(source_name, track_count), flush=True)


if __name__ == "__main__":
    main()
