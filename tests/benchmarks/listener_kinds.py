"""Simulated listeners, who answer by distances that Oddly does not compute."""

from typing import NamedTuple

import numpy as np

from oddly.core.metric.distances import compute_pairwise_squared_distances
from tests.benchmarks.peers import compute_bliss_vectors, compute_musly_distances

LAPSE_RATE = 0.15
CHANGE_AFTER_ANSWERS = 100
MISLABELLED_FRACTION = 0.3
ARTIST_LISTENER = "Artist, then genre"


class Listener(NamedTuple):
    """Both matrices are (n_tracks, n_tracks). The later applies after CHANGE_AFTER_ANSWERS."""

    distances: np.ndarray
    later_distances: np.ndarray | None = None
    lapse_rate: float = LAPSE_RATE

    def judge_triplets(self, triplets, answer_count):
        """Return a (3, n_triplets) mask of the odd tracks. Labels can tie between several."""
        has_changed = self.later_distances is not None and answer_count > CHANGE_AFTER_ANSWERS
        distances = self.later_distances if has_changed else self.distances
        first, second, third = triplets.T
        pairs = np.array(
            [distances[second, third], distances[first, third], distances[first, second]]
        )
        return pairs == pairs.min(axis=0)

    def answer_question(self, triplet, answer_count, rng):
        """A tie is answered at random, which is harder for the learner than "can't tell"."""
        is_odd = self.judge_triplets(np.array([triplet]), answer_count)[:, 0]
        return int(rng.choice(np.flatnonzero(is_odd | (rng.random() < self.lapse_rate))))


def create_label_listeners(corpus):
    """Return listeners by name, who answer by people's labels and not by signal statistics."""

    def compare_labels(labels):
        return (np.array(labels)[:, None] != np.array(labels)).astype(float)

    genres, rng = compare_labels(corpus.genres), np.random.default_rng(0)
    is_mislabelled = rng.random(len(genres)) < MISLABELLED_FRACTION
    noisy_genres = np.where(is_mislabelled, rng.permutation(corpus.genres), corpus.genres)
    listeners = {
        "Genre": Listener(genres),
        "Genre, with noisy labels": Listener(compare_labels(noisy_genres)),
        ARTIST_LISTENER: Listener(compare_labels(corpus.group_by_artist()) + genres),
    }
    if corpus.emotion_votes is not None:
        listeners["Emotion votes"] = Listener(
            compute_pairwise_squared_distances(corpus.emotion_votes)
        )
    return listeners


def standardise_columns(columns):
    return (columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-9)


def create_statistical_listeners(tracks):
    """The main listeners and the further ones, each by name."""
    paths = [track.path for track in tracks]
    bliss, musly = standardise_columns(compute_bliss_vectors(paths)), compute_musly_distances(paths)

    def compute_column_distances(first, last):
        return compute_pairwise_squared_distances(bliss[:, first : last + 1]) / (last + 1 - first)

    main = {
        "Musly": Listener((musly + musly.T) / 2),
        "Harmony": Listener(compute_column_distances(10, 19)),
        "Brightness": Listener(compute_column_distances(1, 5)),
        "Noisiness and loudness": Listener(compute_column_distances(6, 9)),
    }
    further = {
        "Tempo": Listener(compute_column_distances(0, 0)),
        "Mix: tempo, brightness, harmony": Listener(
            compute_column_distances(0, 0)
            + compute_column_distances(1, 5)
            + compute_column_distances(10, 19)
        ),
        "Part: spread of the centroid": Listener(compute_column_distances(3, 3)),
        "Brightness, then harmony": Listener(
            compute_column_distances(1, 5), compute_column_distances(10, 19)
        ),
    }
    return main, further
