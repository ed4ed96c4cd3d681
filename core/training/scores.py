"""Retrieval scores of a metric. A score is NaN if it has no cases.

`distances` is (n_tracks, n_tracks). `genres` and `artists` are (n_tracks,) integer labels, and an
unknown genre is -1.
"""

import numpy as np

from oddly.core.arrays import Floats, Indices, Mask

NEIGHBOUR_COUNT = 5
MAX_K = 20


def compute_genre_precision(distances: Floats, genres: Indices, artists: Indices) -> float:
    """Return the fraction of each track's 5 nearest by other artists that have its genre."""
    has_genre = genres >= 0
    nearest, is_valid = _find_neighbours(
        distances, (artists[:, None] != artists) & has_genre, NEIGHBOUR_COUNT
    )
    return _average_or_nan((genres[nearest] == genres[:, None])[is_valid & has_genre[:, None]])


def compute_artist_hit_rate(distances: Floats, artists: Indices) -> float:
    """Return the fraction of tracks with one by the same artist among their 5 nearest.

    Tracks whose artist has no other track are not counted.
    """
    is_other = ~np.eye(len(artists), dtype=bool)
    nearest, is_valid = _find_neighbours(distances, is_other, NEIGHBOUR_COUNT)
    hits = ((artists[nearest] == artists[:, None]) & is_valid).any(axis=1)
    return _average_or_nan(hits[((artists[:, None] == artists) & is_other).any(axis=1)])


def compute_knn_accuracies(distances: Floats, genres: Indices, artists: Indices) -> list[float]:
    """Return the k-NN genre accuracy for k = 1 to MAX_K, with neighbours by other artists."""
    has_genre = genres >= 0
    nearest, is_valid = _find_neighbours(
        distances, (artists[:, None] != artists) & has_genre, MAX_K
    )
    votes = np.zeros((len(genres), genres.max() + 2))
    accuracies = []
    for k in range(MAX_K):
        if k < nearest.shape[1]:
            # The bonus breaks a tie in favour of the nearer track's genre.
            vote = 1 + 0.5 ** (k + 2)
            votes[np.arange(len(genres)), genres[nearest[:, k]]] += is_valid[:, k] * vote
        accuracies.append(
            _average_or_nan((votes.argmax(axis=1) == genres)[has_genre & is_valid[:, 0]])
        )
    return accuracies


def compute_mean_distances(distances: Floats, genres: Indices) -> tuple[float, float]:
    """Return the mean distance between tracks of one genre, and between any two tracks."""
    is_other = ~np.eye(len(genres), dtype=bool)
    is_same_genre = (genres[:, None] == genres) & (genres >= 0)
    return _average_or_nan(distances[is_same_genre & is_other]), _average_or_nan(
        distances[is_other]
    )


def find_odd_indices(distances: Floats, triplets: Indices) -> Indices:
    """Map `triplets` of rows, (n_triplets, 3), to the index outside the closest pair."""
    first, second, third = triplets.T
    odd_indices: Indices = np.argmin(
        [distances[second, third], distances[first, third], distances[first, second]], axis=0
    )
    return odd_indices


def _find_neighbours(distances: Floats, is_allowed: Mask, count: int) -> tuple[Indices, Mask]:
    nearest = np.argsort(np.where(is_allowed, distances, np.inf), axis=1)[:, :count]
    return nearest, np.take_along_axis(is_allowed, nearest, axis=1)


def _average_or_nan(values: Floats | Mask) -> float:
    return float(values.mean()) if values.size else float("nan")
