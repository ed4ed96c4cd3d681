import numpy as np
import pytest
from scipy.stats import norm

from oddly.core.metric.triplet_model import compute_pair_differences
from oddly.core.taste.learners.basis import sample_pairs
from oddly.core.taste.learners.probit import PENALTIES, compute_probit_loss, select_penalty
from oddly.core.taste.learners.thesis import FOLD_COUNT, ThesisLearner
from tests.gradients import assert_gradient
from tests.tastes import (
    answer_triplets,
    make_space,
    make_triplets,
    measure_agreement,
    restrict_to_columns,
    sample_triplets,
)

SPACE = restrict_to_columns(make_space(), slice(0, 6))
LISTENER = restrict_to_columns(SPACE, [1, 2])
ROWS = answer_triplets(LISTENER, sample_triplets(SPACE, 100))


@pytest.fixture
def fit_space(tmp_path):
    return lambda rows: ThesisLearner(SPACE, make_triplets(SPACE, rows), tmp_path).space


def test_loss_is_the_formula_of_the_thesis():
    pair_and_odd = np.array([[[0.0, 0.0], [1.0, 0.0], [0.0, 3.0]]])
    differences, transform = compute_pair_differences(pair_and_odd), np.diag([2.0, 1.0])
    margins = np.array([3 - 2, np.sqrt(13) - 2])
    expected = -norm.logcdf(margins / 2).sum() + 7 * np.sqrt(5)
    loss, _ = compute_probit_loss(transform.ravel(), differences, np.ones(1), 7.0)
    assert loss == pytest.approx(expected)


def test_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    differences, weights = compute_pair_differences(rng.standard_normal((30, 3, 4))), rng.random(30)
    assert_gradient(
        lambda flat: compute_probit_loss(flat, differences, weights, 3.0), rng.standard_normal(16)
    )


def test_cross_validation_selects_a_penalty_that_lets_consistent_answers_count():
    differences = compute_pair_differences(4 * SPACE.project_rows()[ROWS])
    assert select_penalty(differences, np.ones(len(ROWS)), FOLD_COUNT) < PENALTIES[4]


def test_fit_learns_the_listeners_columns_and_keeps_the_scale(fit_space):
    space = fit_space(ROWS)
    assert measure_agreement(SPACE, LISTENER) < 0.6 < 0.85 < measure_agreement(space, LISTENER)
    pairs = sample_pairs(SPACE)
    expected = np.linalg.norm(pairs @ SPACE.transform.T)
    assert np.linalg.norm(pairs @ space.transform.T) == pytest.approx(expected, rel=0.02)


def test_too_few_answers_to_cross_validate_leave_the_base_space(fit_space):
    assert fit_space(ROWS[: FOLD_COUNT - 1]) is SPACE


def test_answers_about_identical_tracks_give_a_finite_metric(fit_space):
    transform = fit_space([[0, 0, 0]] * FOLD_COUNT).transform
    assert np.isfinite(transform).all() and transform.any()


def test_one_more_answer_refits_the_transform_but_not_the_penalty(fit_space, tmp_path):
    def get_inodes():
        return {path.stem: path.stat().st_ino for path in tmp_path.glob("*.npz")}

    expected, before = fit_space(ROWS[:25]).transform, get_inodes()
    np.testing.assert_array_equal(fit_space(ROWS[:25]).transform, expected)
    assert get_inodes() == before
    assert not np.array_equal(fit_space(ROWS[:26]).transform, expected)
    assert get_inodes()["penalty"] == before["penalty"]
    fit_space(ROWS[1:27])
    assert get_inodes()["penalty"] != before["penalty"]
