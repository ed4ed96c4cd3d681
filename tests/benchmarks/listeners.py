"""Accuracy against the number of answers, for simulated listeners who use TasteService.

    python -m tests.benchmarks.listeners DIRECTORY [--home HOME] [--labels-only] [--splits 8]

DIRECTORY has a subdirectory per genre. Each split asks about 5/8 of the tracks, by artist, and
scores triplets of the others against noise-free answers. If the model was trained on DIRECTORY,
its metric and facets are refitted on each split's training tracks.

HOME is an ODDLY_HOME in which DIRECTORY was scanned, and is only read. Without it, DIRECTORY is
scanned here, without the network.
"""

import argparse
import shutil
import tempfile
from collections import Counter, defaultdict
from itertools import count
from pathlib import Path

import numpy as np

from oddly.core.library.marks import Mark
from oddly.core.metric.distances import compute_pairwise_squared_distances
from oddly.core.metric.model_set import ModelSet
from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths
from oddly.core.taste.questions.protocol import QuestionPool
from oddly.core.taste.questions.thesis import GenreQuestionSelector
from oddly.core.taste.records import TasteMethod
from oddly.core.taste.validation import ValidationResult, Verdict
from oddly.core.training.corpus import Corpus
from oddly.core.training.evaluation import embed_corpus
from oddly.core.training.model_training import save_model, train_metric, was_fitted_on
from oddly.core.training.scores import find_odd_indices
from tests.benchmarks.listener_kinds import (
    ARTIST_LISTENER,
    CHANGE_AFTER_ANSWERS,
    Listener,
    create_label_listeners,
    create_statistical_listeners,
)
from tests.libraries import scan_library
from tests.models import FEATURE_MODEL, MODELS

TRAINING_FRACTION = 5 / 8
TRIPLET_COUNT = 5000
NEIGHBOUR_COUNT, RETAINED_NEIGHBOUR_COUNT = 30, 10
# The answer counts at which accuracy is measured.
CHECKPOINTS = (0, 1, 5, 10, 25, 200)
CHANGE_CHECKPOINTS = (0, 10, 25, *(CHANGE_AFTER_ANSWERS + extra for extra in (0, 10, 25)), 200)
RANDOM_QUESTION_CHECKPOINTS = (0, 10, 15, 20, 25, 30, 40, 60)
GENRE_QUESTION_CHECKPOINTS = (0, 10, 25)
THESIS_CHECKPOINTS = (0, 25, 200)
RANDOM_LISTENER_COUNT = 3
# Label listeners gain little, so several runs on each split are needed to resolve it.
LABEL_RUN_COUNT = 3


class Split:
    """A copy of the library in which the held-out tracks are excluded from questions."""

    def __init__(self, paths, corpus, seed):
        self.services, self.corpus, self.rng = Services(paths), corpus, np.random.default_rng(seed)
        self.tracks = corpus.tracks
        self.rows = {track.id: row for row, track in enumerate(self.tracks)}
        artists = corpus.group_by_artist()
        order = self.rng.permutation(artists.max() + 1)
        sizes = np.cumsum(np.bincount(artists)[order])
        is_training = np.isin(artists, order[sizes <= TRAINING_FRACTION * len(self.tracks)])
        self.training, self.held_out = np.flatnonzero(is_training), np.flatnonzero(~is_training)
        held_out_tracks = [self.tracks[row] for row in self.held_out]
        self.services.library.set_mark(Mark.NEVER, held_out_tracks, True)
        if was_fitted_on(MODELS.path, corpus):
            refit_model(self.services, corpus.select_rows(self.training))
        self.default_distances = self.compute_distances(self.services.similarity.default_space)
        self.random_triplets, self.neighbour_triplets = self._draw_test_triplets()
        self.artist_triplets = self._draw_artist_triplets(artists)
        self._taste_numbers = count()

    def compute_distances(self, space):
        rows = [space.rows[track.id] for track in self.tracks]
        return compute_pairwise_squared_distances(space.project_rows(rows))

    def simulate_answers(self, listener, checkpoints, questions=None, method=TasteMethod.BAYESIAN):
        """Yield each checkpoint with the distances of a new taste at that many answers.

        `questions` yields triplets of rows, in place of the taste's own. `method` is set only at
        checkpoints, since the thesis's fit is slow and its questions do not depend on it.
        """
        taste = self.services.taste
        self.services.named_tastes.use_taste(f"listener {next(self._taste_numbers)}")
        for answer_count in range(max(checkpoints) + 1):
            if answer_count:
                if questions:
                    clips = [taste.get_clip(self.tracks[row]) for row in next(questions)]
                else:
                    clips = taste.select_question(random_seed=int(self.rng.integers(2**32)))
                triplet = [self.rows[clip.track.id] for clip in clips]
                assert np.isin(triplet, self.training).all()
                taste.add_answer(clips, listener.answer_question(triplet, answer_count, self.rng))
            if answer_count in checkpoints:
                yield answer_count, self.compute_distances(self._fit_space(method))

    def iterate_genre_questions(self):
        """Yield the thesis's questions, with the corpus's directories as genres."""
        self.services.named_tastes.use_taste(f"questions {next(self._taste_numbers)}")
        space = self._fit_space(TasteMethod.THESIS)
        genres = {self.tracks[row].id: [self.corpus.genres[row]] for row in self.training}
        pool = QuestionPool(space.ids, (), genres.__contains__, bool, self.rng)
        selector = GenreQuestionSelector(space, genres.get, pool)
        return ([self.rows[key] for key in pool.select_question(selector)] for _ in count())

    def _fit_space(self, method):
        self.services.named_tastes.set_method(method)
        space = self.services.similarity.get_learner().space
        self.services.named_tastes.set_method(TasteMethod.BAYESIAN)
        return space

    def _draw_artist_triplets(self, artists):
        """Draw triplets of two tracks by one artist and any third."""
        held_out = self.held_out
        pairs = held_out[np.argwhere(np.triu(artists[held_out, None] == artists[held_out], 1))]
        thirds = self.rng.choice(held_out, TRIPLET_COUNT)
        triplets = np.column_stack([self.rng.choice(pairs, TRIPLET_COUNT), thirds])
        return triplets[(triplets[:, :2] != thirds[:, None]).all(axis=1)]

    def _draw_test_triplets(self):
        """Draw random triplets, and triplets of a track and two of its default neighbours."""
        held_out, rng = self.held_out, self.rng
        random_triplets = [rng.choice(held_out, 3, False) for _ in range(TRIPLET_COUNT)]
        distances = self.default_distances[np.ix_(held_out, held_out)]
        neighbours = held_out[find_neighbours(distances, NEIGHBOUR_COUNT)]
        neighbour_triplets = [
            [held_out[index], *rng.choice(neighbours[index], 2, False)]
            for index in rng.integers(len(held_out), size=TRIPLET_COUNT)
        ]
        return np.array(random_triplets), np.array(neighbour_triplets)


def refit_model(services, corpus):
    """Give `services`, which has not loaded its metric yet, a model fitted on `corpus` alone."""
    path = services.paths.data / "model.npz"
    save_model(path, FEATURE_MODEL, train_metric(corpus), corpus)
    services.models = ModelSet(path)


def find_neighbours(distances, neighbour_count):
    return (distances + np.diag(np.full(len(distances), np.inf))).argsort()[:, :neighbour_count]


def measure_accuracy(distances, listener, triplets, answer_count):
    """Score the `triplets` on which the listener has no tie."""
    is_odd = listener.judge_triplets(triplets, answer_count)
    is_correct = find_odd_indices(distances, triplets) == is_odd.argmax(axis=0)
    return np.mean(is_correct[is_odd.sum(axis=0) == 1])


def measure_label_listeners(split, max_answers, results):
    checkpoints = [checkpoint for checkpoint in CHECKPOINTS if checkpoint <= max_answers]
    descriptor_points = embed_corpus(split.services.models.metric_model, split.corpus)
    descriptor_distances = compute_pairwise_squared_distances(descriptor_points)
    for name, listener in create_label_listeners(split.corpus).items():
        triplets = split.artist_triplets if name == ARTIST_LISTENER else split.random_triplets
        runs = [
            [
                measure_accuracy(distances, listener, triplets, checkpoint)
                for checkpoint, distances in split.simulate_answers(listener, checkpoints)
            ]
            for _ in range(LABEL_RUN_COUNT)
        ]
        for checkpoint, accuracy in zip(checkpoints, np.mean(runs, axis=0), strict=True):
            results["Label listeners"][name][checkpoint].append(accuracy)
        baseline = measure_accuracy(descriptor_distances, listener, triplets, 0)
        results["Label listeners, without the network"][name][0].append(baseline)


def measure_statistical_listeners(split, main_listeners, further_listeners, max_answers, results):
    """Append to `results[table][row][checkpoint]`."""
    taste, genre_questions = split.services.taste, split.iterate_genre_questions()
    random_questions = (split.rng.choice(split.training, 3, False) for _ in count())

    def simulate(listener, checkpoints, *options):
        limited = [checkpoint for checkpoint in checkpoints if checkpoint <= max_answers]
        return split.simulate_answers(listener, limited, *options)

    def record_accuracy(table, name, listener, *options):
        for checkpoint, distances in simulate(listener, *options):
            overall, among_neighbours = (
                measure_accuracy(distances, listener, triplets, checkpoint)
                for triplets in (split.random_triplets, split.neighbour_triplets)
            )
            results[table][name][checkpoint].append(overall)
            if table == "Statistical listeners":
                results["The same, among neighbours"][name][checkpoint].append(among_neighbours)

    baselines = {
        "Oddly's learner, random questions": (RANDOM_QUESTION_CHECKPOINTS, random_questions),
        "Oddly's learner, the thesis's questions": (GENRE_QUESTION_CHECKPOINTS, genre_questions),
        "The thesis's learner and questions": (
            THESIS_CHECKPOINTS,
            genre_questions,
            TasteMethod.THESIS,
        ),
    }
    for name, listener in main_listeners.items():
        record_accuracy("Statistical listeners", name, listener, CHECKPOINTS)
        uses = Counter(key for answer in taste.get_data().answers[:25] for key in answer.track_ids)
        results["Questions"]["Most uses of one track"][25].append(max(uses.values()))
        for table, options in baselines.items():
            record_accuracy(table, name, listener, *options)
    for name, listener in further_listeners.items():
        checkpoints = CHECKPOINTS if listener.later_distances is None else CHANGE_CHECKPOINTS
        record_accuracy("Further listeners", name, listener, checkpoints)


def measure_random_listeners(split, max_answers, results):
    taste, all_checkpoints = (
        split.services.taste,
        [key for key in CHECKPOINTS if key <= max_answers],
    )
    short_checkpoints = [key for key in all_checkpoints if key < max(CHECKPOINTS)]
    rows, listener = results["Random answers"], Listener(split.default_distances, lapse_rate=1)
    expected = find_neighbours(split.default_distances, RETAINED_NEIGHBOUR_COUNT)
    for run in range(RANDOM_LISTENER_COUNT):
        checkpoints = short_checkpoints if run else all_checkpoints
        for checkpoint, distances in split.simulate_answers(listener, checkpoints):
            neighbours = find_neighbours(distances, RETAINED_NEIGHBOUR_COUNT)
            is_retained = (neighbours[:, :, None] == expected[:, None]).any(axis=2)
            rows["Nearest 10 kept"][checkpoint].append(is_retained.mean())
            answers = taste.get_data().answers
            prefixes = (answers[: index + 1] for index in range(checkpoint))
            verdicts = (ValidationResult.from_answers(prefix).verdict for prefix in prefixes)
            rows["Was ever told of a gain"][checkpoint].append(Verdict.BETTER in verdicts)


def print_table(title, rows, has_mean):
    """With `has_mean`, add the mean of the rows and its gain, with a standard error over splits."""
    checkpoints = sorted({checkpoint for row in rows.values() for checkpoint in row})
    print(f"\n| {title}; answers: |", " | ".join(map(str, checkpoints)), "|")
    print("|---" * (len(checkpoints) + 1) + "|")
    cells = {
        name: [f"{np.mean(row[key]):.3f}" if key in row else "" for key in checkpoints]
        for name, row in rows.items()
    }
    if has_mean:
        means = np.mean([[row[key] for key in checkpoints] for row in rows.values()], axis=0)
        cells["**Mean**"] = [f"{values.mean():.3f}" for values in means]
        gains = 100 * (means - means[0])
        errors = gains.std(axis=1) / np.sqrt(max(1, gains.shape[1] - 1))
        cells["Gain, points"] = [
            f"{gain.mean():+.1f} ± {error:.1f}" for gain, error in zip(gains, errors, strict=True)
        ]
    for name, row in cells.items():
        print(f"| {name} | " + " | ".join(row) + " |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--labels-only", action="store_true", help="needs no peers")
    parser.add_argument("--splits", type=int, default=8)
    parser.add_argument("--answers", type=int, default=max(CHECKPOINTS))
    arguments = parser.parse_args()
    results = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    with tempfile.TemporaryDirectory() as temporary_directory:
        paths = AppPaths.from_directory(arguments.home or Path(temporary_directory, "scanned"))
        if not arguments.home:
            scan_library(paths, arguments.directory)
        corpus = Corpus.read([arguments.directory.absolute()], "folders")
        corpus = corpus.analyse_tracks(FEATURE_MODEL)
        statistical = None if arguments.labels_only else create_statistical_listeners(corpus.tracks)
        for seed in range(arguments.splits):
            directory = shutil.copytree(paths.data, Path(temporary_directory, f"split-{seed}"))
            split = Split(AppPaths.from_directory(directory), corpus, seed)
            measure_label_listeners(split, arguments.answers, results)
            if statistical:
                measure_statistical_listeners(split, *statistical, arguments.answers, results)
            measure_random_listeners(split, arguments.answers, results)
            shutil.rmtree(directory)
    print(f"Simulated listeners, {len(corpus.tracks)} tracks, {arguments.splits} splits")
    for title, rows in results.items():
        print_table(
            title, rows, has_mean=title not in ("Questions", "Further listeners", "Random answers")
        )


if __name__ == "__main__":
    main()
