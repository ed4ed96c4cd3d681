"""Kills migrations, writers and scans, and checks that no acknowledged data is lost.

python -m tests.crash_recovery DIRECTORY [--kills 200] [--seed 0]
"""

import argparse
import logging
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psutil

from oddly.core.library.marks import Mark
from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths
from tests.audio_capture import wait_until
from tests.driving import ODDLY_COMMAND, have_exited
from tests.golden import install_release_data, read_user_data
from tests.libraries import scan_library

PROJECT_DIRECTORY = Path(__file__).parents[1]
PLAYLIST_NAME = "Edits"
# Imports only tests.golden, because the check starts this program once per write.
MIGRATION_PROGRAM = """
import itertools, os, signal, sys
from pathlib import Path
from oddly.core.store.paths import AppPaths
from tests.golden import read_user_data

write_numbers = itertools.count(1)

def kill_before_write(event, arguments):
    is_write = event == "os.rename" or (event == "open" and arguments[1] in ("a", "w"))
    if is_write and sys.argv[1] in str(arguments[0]) and next(write_numbers) == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill_before_write)
read_user_data(AppPaths.from_directory(Path(sys.argv[1])))
"""


def write_edits(name, round_count):
    """Make every kind of edit per round, printing each once acknowledged. 0 rounds is unlimited."""
    services, rng = Services(AppPaths.from_environment()), random.Random(name)
    taste_service, analysed_ids = services.taste, services.similarity.space.rows
    tracks = [t for t in services.library.snapshot.by_id.values() if t.id in analysed_ids]
    for number in range(round_count) if round_count else count():
        key = f"{name}-{number}"
        services.playlists.append_tracks(PLAYLIST_NAME, [tracks[0]._replace(id=key)])
        print("playlist", key, flush=True)
        services.mark_store.set_mark(Mark.FAVOURITE, [key], True)
        print("favourite", key, flush=True)
        services.history_store.record_play(key, 1, False)
        print("play", key, flush=True)
        clips = list(map(taste_service.get_clip, rng.sample(tracks, 3)))
        print("answer", taste_service.add_answer(clips, 2).key, flush=True)


def start_writer(name, round_count=0):
    program = f"from tests.crash_recovery import write_edits; write_edits({name!r}, {round_count})"
    command = [sys.executable, "-c", program]
    return psutil.Popen(command, stdout=subprocess.PIPE, text=True, cwd=PROJECT_DIRECTORY)


def read_stored_edits(paths):
    """Return the edits on disk, as the lines that `write_edits` prints."""
    services = Services(paths)
    answers = services.taste_registry.get_current().get_data().answers
    keys_by_kind = {
        "playlist": [i.track_id for i in services.playlists.get_playlist(PLAYLIST_NAME).items],
        "favourite": services.mark_store.get_track_ids(Mark.FAVOURITE),
        "play": [play.track_id for play in services.history_store.get_plays()],
        "answer": [a.key for a in answers if all(bytes(item.vector) for item in a.items)],
    }
    return {f"{kind} {key}\n" for kind, keys in keys_by_kind.items() for key in keys}


class FailingHandler(logging.Handler):
    def emit(self, record):
        raise AssertionError(f"a kill corrupted data: {record.getMessage()}")


@contextmanager
def fail_on_warnings():
    logging.getLogger("oddly").addHandler(handler := FailingHandler(logging.WARNING))
    try:
        yield
    finally:
        logging.getLogger("oddly").removeHandler(handler)


@fail_on_warnings()
def check_killed_migrations(directory, stride=1):
    """Kill the migration of release 0.1.0's data before every `stride`th write, on a new copy.

    Return the number of kills.
    """
    expected = read_user_data(paths := install_release_data(directory))
    kill_count = 0
    while True:
        shutil.rmtree(paths.data)
        install_release_data(directory)
        command = [
            sys.executable,
            "-c",
            MIGRATION_PROGRAM,
            paths.data,
            str(1 + kill_count * stride),
        ]
        exit_code = subprocess.run(command, cwd=PROJECT_DIRECTORY).returncode
        assert read_user_data(paths) == expected
        assert b"excerpts" not in (paths.data / "tastes/party.json").read_bytes()
        if exit_code != -signal.SIGKILL:
            assert exit_code == 0
            return kill_count
        kill_count += 1


@fail_on_warnings()
def check_killed_writers(paths, kill_count, seed):
    """Kill writers and scans of the scanned library at `paths`. Return the count of edits."""
    rng, acknowledged = random.Random(seed), set()
    Services(paths).playlists.create_playlist(PLAYLIST_NAME)
    scan_paths = AppPaths.from_directory(paths.data / "scans")
    roots = Services(paths).root_store.get_roots()
    for index in range(kill_count):
        if is_writer := index % 3:
            process = start_writer(f"w{index}")
            acknowledged.add(process.stdout.readline())
            time.sleep(rng.uniform(0, 0.4))
        else:
            environment = os.environ | {"ODDLY_HOME": str(scan_paths.data)}
            command = [*ODDLY_COMMAND, "scan", *roots]
            process = psutil.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
            time.sleep(rng.uniform(0.1, 2.5))
        with process, suppress(psutil.NoSuchProcess):
            descendants = process.children(True)
            process.kill()
            acknowledged |= {line for line in process.stdout if is_writer and line.endswith("\n")}
            wait_until(lambda descendants=descendants: have_exited(descendants))
        assert not acknowledged - read_stored_edits(paths)
        if read_analysed_paths(scan_paths) == read_analysed_paths(paths):
            shutil.rmtree(scan_paths.cache)
    scan_library(scan_paths, *roots)
    assert read_analysed_paths(scan_paths) == read_analysed_paths(paths)
    return len(acknowledged)


def read_analysed_paths(paths):
    """Return whether each track is analysed, by its path and CUE offset."""
    services = Services(paths)
    analysed_ids = services.similarity.space.rows
    return {(t.path, t.start): t.id in analysed_ids for t in services.library.snapshot.tracks}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        print(f"{check_killed_migrations(Path(directory))} killed migrations: no data was lost")
    with tempfile.TemporaryDirectory() as directory:
        os.environ["ODDLY_HOME"] = directory
        subprocess.run([*ODDLY_COMMAND, "scan", options.directory], check=True)
        edit_count = check_killed_writers(AppPaths.from_environment(), options.kills, options.seed)
    print(f"{options.kills} kills: the data always opened, with {edit_count} acknowledged edits")


if __name__ == "__main__":
    main()
