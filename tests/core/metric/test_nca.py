import numpy as np
import pytest

from oddly.core.metric.nca import (
    compute_label_overlap,
    compute_nca_objective,
    fit_nca,
    fit_window_nca,
)
from tests.gradients import assert_gradient


def test_overlap_is_the_jaccard_index():
    overlap = compute_label_overlap([{"rock", "pop"}, {"rock"}, {"jazz"}, set()])
    assert overlap[0].tolist() == [1, 0.5, 0, 0]
    assert not overlap[3].any()


def test_the_objective_and_its_gradient():
    overlap = compute_label_overlap([{n % 2, f"{n % 3}"} for n in range(12)]).astype(float)
    is_excluded = np.eye(12, dtype=bool)
    uniform_objective = (overlap.sum() - 12) / (12 * 11)
    assert compute_nca_objective(np.zeros((12, 2)), overlap, is_excluded)[0] == pytest.approx(
        uniform_objective
    )
    points = np.random.default_rng(1).standard_normal((12, 3))
    assert_gradient(lambda z: compute_nca_objective(z, overlap, is_excluded), points)


def test_fit_weights_the_columns_that_determine_the_labels():
    points = np.random.default_rng(0).standard_normal((700, 6))
    labels = [{("a", x > 0), ("b", y > 0)} for x, y in points[:, :2]]
    column_norms = np.linalg.norm(fit_nca(points, labels, np.eye(6), penalty=0.01), axis=0)
    assert column_norms[:2].min() > 2.5 * column_norms[2:].max()


def test_windows_of_one_track_are_not_neighbours():
    rng = np.random.default_rng(0)
    track_means = 1.2 * rng.standard_normal((200, 1, 8))
    windows = track_means + 0.01 * rng.standard_normal((200, 5, 8))
    windows[..., 0] = np.arange(200)[:, None] % 2 * 2 + 0.3 * rng.standard_normal((200, 5))
    projection = fit_window_nca(list(windows), [{n % 2} for n in range(200)], 2, seed=0)
    assert np.linalg.norm(projection, axis=0).argmax() == 0


def test_fit_without_labels_returns_the_initial_transform():
    points = np.random.default_rng(0).standard_normal((20, 3))
    np.testing.assert_array_equal(fit_nca(points, [()] * 20, np.eye(3)), np.eye(3))
