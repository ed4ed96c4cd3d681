"""CPU time and peak memory of `oddly stats` and `oddly duplicates`, at two sizes of library.

    python -m tests.benchmarks.history DIRECTORY [--sizes 5000 50000]

DIRECTORY holds real music, from which each synthetic library is built, with four plays a track.
Its analyses are interpolated, so most tracks have near duplicates: a worst case.
"""

import argparse
import os
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths
from oddly.core.store.record_log import RecordLog
from oddly.core.store.schemas.history import Play
from tests.benchmarks.large_library import build_library, load_real_material
from tests.driving import ODDLY_COMMAND

HISTORY_SECONDS = 10 * 365 * 86_400
PLAYS_PER_TRACK = 4
RUN_COUNT = 3


def store_plays(paths, play_count):
    ids, rng = list(Services(paths).library.snapshot.by_id), np.random.default_rng(0)
    times = np.sort(time.time() - rng.uniform(0, HISTORY_SECONDS, play_count)).tolist()
    rows = [
        Play(ids[rng.integers(len(ids))], round(end_time, 3), 200.0, index % 10 == 0)
        for index, end_time in enumerate(times)
    ]
    RecordLog(paths.data / "plays.jsonl", Play).replace_rows(rows)


def measure_command(paths, *arguments):
    """Return the CPU seconds and the peak resident megabytes, on Linux."""
    environment = os.environ | {"ODDLY_HOME": str(paths.data)}
    command = [*ODDLY_COMMAND, *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[5000, 50_000])
    options = parser.parse_args()
    material = load_real_material(options.directory)
    print("| Command | Tracks | Plays | CPU, s | Peak memory, MB |\n|---|---|---|---|---|")
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as directory:
            paths = AppPaths.from_directory(Path(directory, "home"))
            build_library(paths, Path(directory, "music"), size, material, seed=0)
            store_plays(paths, play_count := PLAYS_PER_TRACK * size)
            # A child's peak includes this process's size at the fork, so a fresh one measures.
            with ProcessPoolExecutor(1) as executor:
                for arguments in ["stats"], ["stats", "--period", "year"], ["duplicates"]:
                    runs = [
                        executor.submit(measure_command, paths, *arguments)
                        for _ in range(RUN_COUNT)
                    ]
                    seconds, megabytes = np.median([run.result() for run in runs], axis=0)
                    print(
                        f"| `oddly {' '.join(arguments)}` | {size:,} | {play_count:,} "
                        f"| {seconds:.2f} | {megabytes:.0f} |"
                    )


if __name__ == "__main__":
    main()
