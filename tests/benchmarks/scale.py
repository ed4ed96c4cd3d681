"""Times the screens, the commands and remote control on large libraries.

    python -m tests.benchmarks.scale DIRECTORY [--sizes 1000 10000 50000 100000] [--seed 0]

DIRECTORY holds real music. The player runs as its own process in a 160 x 45 pseudo-terminal and
plays to a private PulseAudio. A key's latency ends when its expected text is written.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from oddly.core.api import RunAction
from oddly.core.client import send_request
from oddly.core.store.paths import AppPaths
from tests.audio_capture import run_pulse_sink, wait_until
from tests.benchmarks.keys import (
    format_percentile,
    is_analysing,
    list_scenarios,
    start_analysis,
    time_key,
    time_scenarios,
    write_unanalysed_files,
)
from tests.benchmarks.large_library import build_library, load_real_material
from tests.driving import ODDLY_COMMAND, read_cpu_seconds, run_in_terminal
from tests.libraries import add_answers

ANSWER_COUNT = 25
TRACK_CHANGE_COUNT = 1000
IDLE_SECONDS = 5
CPU_SECONDS = 10
KEY_SCENARIOS = ("next artist", "scroll the tracks", "switch view", "each search letter")


def time_command(*arguments, runs=3):
    def run_once():
        start_time = time.perf_counter()
        subprocess.run(
            [*ODDLY_COMMAND, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL
        )
        return time.perf_counter() - start_time

    return f"{statistics.median(run_once() for _ in range(runs)):.2f} s"


def time_commands(services, scratch_directory):
    first, second, third = (track.path for track in services.library.snapshot.tracks[100:400:100])
    playlist = scratch_directory / "all.m3u8"
    services.playlists.create_playlist("Long", services.library.snapshot.tracks[:1000])
    yield "`oddly --help`", time_command("--help", runs=7)
    yield "`oddly list`, everything", time_command("list")
    yield "`oddly list QUERY`", time_command("list", "mor", "year:1990..2000")
    yield "`oddly similar`", time_command("similar", first)
    yield "`oddly mix -n 50`", time_command("mix", first, "-n", 50)
    yield "`oddly mix --to`", time_command("mix", first, "--to", second, "-n", 20)
    yield "`oddly mix --albums`", time_command("mix", first, "--albums")
    yield (
        "`oddly mix --mood --within`",
        time_command("mix", "--mood", "calm", "--within", "year:..1990"),
    )
    yield "`oddly mix --order`, 1,000 tracks", time_command("mix", "--playlist", "Long", "--order")
    yield "`oddly mark`", time_command("mark", "favourite", first)
    yield "`oddly taste ask`", time_command("taste", "ask")
    yield "`oddly taste answer`", time_command("taste", "answer", first, second, third, runs=1)
    yield "`oddly taste status`", time_command("taste", "status")
    yield "`oddly vectors`", time_command("vectors", scratch_directory / "vectors.npz")
    yield (
        "`oddly playlist export`, 1,000 tracks",
        time_command("playlist", "export", "Long", playlist),
    )
    yield (
        "`oddly playlist import`, 1,000 tracks",
        time_command("playlist", "import", playlist, runs=1),
    )
    yield "Rescan with nothing changed", time_command("scan")


def time_keys(player, services, suffix=""):
    """Starts and ends in the list of artists. `tests.benchmarks.keys` times all the other keys."""
    scenarios = [
        scenario for scenario in list_scenarios(services) if scenario.name in KEY_SCENARIOS
    ]
    for name, latencies in time_scenarios(player, scenarios):
        yield f"Key: {name}{suffix}", format_percentile(latencies, 95)


def measure_cpu_usage(process):
    before = read_cpu_seconds(process)
    time.sleep(CPU_SECONDS)
    return f"{(read_cpu_seconds(process) - before) / CPU_SECONDS:.1%}"


def measure_memory(process):
    """Of the screen and its daemon."""
    return f"{sum(p.memory_info().rss for p in [process, *process.children()]) / 1e6:.0f} MB"


def run_action(paths, name):
    return send_request(paths, RunAction(name)).status


def time_player(services, scratch_directory):
    paths, first = services.paths, services.library.snapshot.tracks[0]
    launches = []
    for _ in range(3):
        with run_in_terminal(columns=160, lines=45) as player:
            launches.append(player.wait_for_text(first.title[:8]) - player.started)
    yield "Launch to a usable library", f"{statistics.median(launches):.2f} s"
    with run_in_terminal(columns=160, lines=45) as player:
        player.wait_for_text(first.title[:8])
        time.sleep(IDLE_SECONDS)
        yield "`oddly ctl status`", time_command("ctl", "status", runs=7)
        start_time = time.perf_counter()
        time_key(player, "llmhh", "▶")
        wait_until(lambda: run_action(paths, "status").upcoming_count)
        yield "Starting the first mix", f"{time.perf_counter() - start_time:.2f} s"
        yield "`oddly ctl add QUERY`", time_command("ctl", "add", "mor limit:1")
        yield "`oddly ctl next`", time_command("ctl", "next")
        yield "Opening the map", f"{time_key(player, '4', '◎'):.2f} s"
        yield "Opening the taste view", f"{time_key(player, '5', 'answers'):.2f} s"
        time_key(player, "1", "Artists ─")
        yield from time_keys(player, services)
        time_key(player, "5", "answers")
        yield "Asking a question", f"{time_key(player, 'o', 'playing'):.2f} s"
        time_key(player, "q1", "Artists ─")
        yield "Listing what sounds alike", f"{time_key(player, 'llL', '100 tracks'):.2f} s"
        time_key(player, "\x1b", "Artists ─")
        time_key(player, "hh", "Artists ─")
        yield "CPU while playing", measure_cpu_usage(player.process)
        yield "Memory", measure_memory(player.process)
        for _ in range(TRACK_CHANGE_COUNT):
            wait_until(lambda: run_action(paths, "status").upcoming_count)
            run_action(paths, "next")
            time.sleep(0.03)
        run_action(paths, "pause")
        time.sleep(IDLE_SECONDS)
        yield f"Memory after {TRACK_CHANGE_COUNT:,} track changes", measure_memory(player.process)
        yield "CPU while paused", measure_cpu_usage(player.process)
        run_action(paths, "play")
        start_analysis(player, services, scratch_directory / "unanalysed")
        yield from time_keys(player, services, ", during analysis")
        assert is_analysing(services), "the analysis ended early"


def measure_library(size, material, seed, unanalysed_directory):
    with tempfile.TemporaryDirectory() as directory:
        scratch_directory = Path(directory)
        os.environ["ODDLY_HOME"] = str(scratch_directory / "home")
        services = build_library(
            AppPaths.from_environment(), scratch_directory / "music", size, material, seed
        )
        (scratch_directory / "unanalysed").symlink_to(unanalysed_directory)
        add_answers(services, ANSWER_COUNT)
        for benchmark in time_commands, time_player:
            for name, result in benchmark(services, scratch_directory):
                print(f"{size:>7,}  {name}: {result}", flush=True)
                yield name, result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000, 50_000, 100_000])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    material = load_real_material(options.directory)
    with tempfile.TemporaryDirectory() as unanalysed_directory, run_pulse_sink():
        write_unanalysed_files(Path(unanalysed_directory))
        columns = [
            dict(measure_library(n, material, options.seed, Path(unanalysed_directory)))
            for n in options.sizes
        ]
    print("\n| Tracks |", " | ".join(f"{size:,}" for size in options.sizes), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name in columns[0]:
        print("|", name, "|", " | ".join(column[name] for column in columns), "|")


if __name__ == "__main__":
    main()
