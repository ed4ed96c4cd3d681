import numpy as np
import pytest

from oddly.core.metric.distances import compute_pairwise_squared_distances
from oddly.core.metric.projection_2d import LANDMARK_COUNT, project_by_genre, project_by_metric
from oddly.core.metric.space import MetricSpace


def make_space(features):
    ids = [str(row) for row in np.random.default_rng(0).permutation(len(features))]
    return MetricSpace(
        ids, features.astype(np.float32), {}, np.eye(features.shape[1], dtype=np.float32)
    )


def measure_purity(coordinates, labels):
    return np.mean(
        labels[np.argsort(compute_pairwise_squared_distances(coordinates))[:, 1:6]]
        == labels[:, None]
    )


def test_clusters_that_no_linear_projection_separates_stay_separate():
    labels = np.arange(2 * LANDMARK_COUNT) % 20
    features = np.eye(20)[labels] + 0.12 * np.random.default_rng(0).standard_normal(
        (len(labels), 20)
    )
    assert measure_purity(project_by_metric(make_space(features)), labels) > 0.95


def test_projection_uses_the_transform_of_the_space():
    features = np.random.default_rng(0).standard_normal((200, 6))
    coordinates = project_by_metric(make_space(features).with_transform(np.eye(6)[:1]))
    assert (
        measure_purity(coordinates, features[:, 0] > 0)
        > 0.95
        > 0.65
        > measure_purity(coordinates, features[:, 1] > 0)
    )


def test_genres_separate_along_a_low_variance_direction():
    rng, labels = np.random.default_rng(0), np.arange(300) % 2
    features = rng.standard_normal((300, 8))
    features[:, 0] = 1.6 * labels + 0.2 * features[:, 0]
    genres = [["Jazz", "Rock; Pop"][label] if row % 5 else "" for row, label in enumerate(labels)]
    assert measure_purity(project_by_genre(make_space(features), genres), labels) > 0.95


@pytest.mark.parametrize("size", [0, 1, 2, 3, 9])
@pytest.mark.parametrize("scale", [0, 1], ids=["all alike", "different"])
def test_tiny_libraries_have_finite_coordinates(size, scale):
    space = make_space(scale * np.random.default_rng(0).standard_normal((size, 5)))
    for genres in [""] * size, ["a", "b", "c"] * 3:
        coordinates = project_by_genre(space, genres[:size])
        assert coordinates.shape == (size, 2) and np.isfinite(coordinates).all()
        assert len(np.unique(coordinates, axis=0)) == (size if scale else min(size, 1))
