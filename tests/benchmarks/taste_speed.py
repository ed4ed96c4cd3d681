"""The duration of a refit and of question selection, with many answers in a large library.

    python -m tests.benchmarks.taste_speed DIRECTORY [--tracks 50000] [--answers 25 1000]

The library's vectors are resampled from those of DIRECTORY. The simulated listener uses brightness.
The answers before the timed rounds are to random questions, and are stored without a refit.
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from itertools import batched
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from oddly.core.metric.triplet_model import predict_odd_indices
from oddly.core.store.paths import AppPaths
from oddly.core.taste.answer_features import attach_vectors
from oddly.core.taste.records import Answer, AnswerItem, TasteData, TasteMethod
from tests.benchmarks.large_library import build_library, load_real_material
from tests.driving import ODDLY_COMMAND

TIMED_ROUNDS = 10
TIMED_COMMAND_RUNS = 3


def get_cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def store_random_answers(services, answer_count, find_odd_index):
    ids, rng = services.similarity.default_space.ids, np.random.default_rng(0)
    rows = np.array([rng.choice(len(ids), 3, False) for _ in range(answer_count)])
    items = [AnswerItem(ids[row], "", 0.0, None, b"") for row in rows.flat]
    items = attach_vectors(items, services.feature_sources)
    version = services.feature_cache.version
    answers = tuple(
        Answer(str(index), index, triple, find_odd_index(rows[index]), 0, 0, version)
        for index, triple in enumerate(batched(items, 3, strict=True))
    )
    services.similarity.taste.add_records(TasteData(answers))


def measure_steps(services, method, answer_count):
    """Return the (wall, CPU) seconds of each run by step, from `answer_count` answers on."""
    seconds = defaultdict(list)

    @contextmanager
    def time_step(step):
        wall, cpu = time.perf_counter(), get_cpu_seconds()
        yield
        seconds[step].append((time.perf_counter() - wall, get_cpu_seconds() - cpu))

    def find_odd_index(rows):
        return int(
            predict_odd_indices(space.features[rows][None, :, space.facets["brightness"]])[0]
        )

    taste, space = services.taste, services.similarity.default_space
    services.named_tastes.use_taste(f"{method} {answer_count}")
    services.named_tastes.set_method(method)
    store_random_answers(services, answer_count, find_odd_index)
    for index in range(TIMED_ROUNDS):
        with time_step("Refit"):
            services.similarity.get_learner().space.project_rows([0])
        with time_step("Choose the next question"):
            clips = taste.select_question(random_seed=index)
        with time_step("Store an answer"):
            taste.add_answer(clips, find_odd_index([space.rows[clip.track.id] for clip in clips]))

    ids = [clip.track.id for clip in clips]
    environment = os.environ | {"ODDLY_HOME": str(services.paths.data)}
    for command, arguments in {"taste ask": [], "taste answer": ids, "similar": ids[:1]}.items():
        for _ in range(TIMED_COMMAND_RUNS):
            with time_step(f"`oddly {command}`"):
                line = [*ODDLY_COMMAND, *command.split(), *arguments]
                subprocess.run(line, env=environment, check=True, stdout=subprocess.DEVNULL)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--tracks", type=int, default=50_000)
    parser.add_argument("--answers", type=int, nargs="+", default=[25, 1000])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory, threadpool_limits(1):
        paths = AppPaths.from_directory(Path(temporary_directory, "home"))
        material = load_real_material(arguments.directory.absolute())
        music_directory = Path(temporary_directory, "music")
        services = build_library(paths, music_directory, arguments.tracks, material, 0)
        print("| Method | Answers | Step | Median, s | Slowest, s | Median CPU, s |")
        print("|---" * 6 + "|", flush=True)
        cases = [(TasteMethod.BAYESIAN, count) for count in arguments.answers]
        for method, count in [*cases, (TasteMethod.THESIS, min(arguments.answers))]:
            for step, runs in measure_steps(services, method, count).items():
                wall, cpu = np.transpose(runs)
                figures = (
                    f"{value:.3f}" for value in (np.median(wall), wall.max(), np.median(cpu))
                )
                print(f"| {method} | {count} | {step} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
