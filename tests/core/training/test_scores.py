import math

import numpy as np
import pytest

from oddly.core.metric.triplet_model import predict_odd_indices
from oddly.core.training import scores

# Twelve tracks on a line: the first six are of one genre, and pairs share an artist.
POSITIONS = np.array([0, 1, 2, 3, 4, 5, 20, 21, 22, 23, 24, 25.0])
DISTANCES = np.abs(POSITIONS[:, None] - POSITIONS)
GENRES, ARTISTS = np.arange(12) // 6, np.arange(12) // 2


def test_genre_precision_excludes_the_same_artist():
    assert scores.compute_genre_precision(DISTANCES, GENRES, ARTISTS) == pytest.approx(4 / 5)
    assert scores.compute_genre_precision(DISTANCES, GENRES, np.arange(12)) == 1


def test_tracks_without_genre_are_neither_queries_nor_neighbours():
    assert scores.compute_genre_precision(DISTANCES, np.where(GENRES, -1, 0), ARTISTS) == 1


def test_artist_hit_counts_only_artists_with_several_tracks():
    artists = np.array([0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1])
    assert scores.compute_artist_hit_rate(DISTANCES, artists) == 0.5
    assert math.isnan(scores.compute_artist_hit_rate(DISTANCES, np.arange(12)))


def test_knn_takes_the_majority_and_breaks_ties_by_distance():
    assert scores.compute_knn_accuracies(DISTANCES, GENRES, ARTISTS) == [1] * 8 + [0] * 12


def test_distance_within_genres_and_overall():
    assert scores.compute_mean_distances(DISTANCES, GENRES) == pytest.approx((35 / 15, 790 / 66))


def test_the_odd_one_is_left_out_of_the_closest_pair():
    triplets = np.array([[9, 0, 1], [0, 9, 1], [0, 1, 9]])
    assert scores.find_odd_indices(DISTANCES, triplets).tolist() == [0, 1, 2]
    assert predict_odd_indices(POSITIONS[triplets, None]).tolist() == [0, 1, 2]
