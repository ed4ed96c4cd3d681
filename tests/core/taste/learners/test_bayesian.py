from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddly.core.taste.facet_importance import compute_facet_importances
from tests.tastes import (
    FACETS,
    answer_triplets,
    fit_learner,
    make_space,
    measure_agreement,
    restrict_to_columns,
    sample_triplets,
    simulate_session,
)

SPACE = make_space()
BRIGHT, RHYTHMIC = (restrict_to_columns(SPACE, FACETS[name]) for name in ("brightness", "rhythm"))


def compute_distances(space):
    points = space.project_rows().astype(float)
    return np.linalg.norm(points[:, None] - points, axis=2)


def test_space_without_answers_is_the_base_space():
    assert fit_learner(SPACE, []).space is SPACE


@pytest.mark.parametrize("facet", ["brightness", "rhythm", "harmony"])
def test_ten_selected_questions_identify_the_facet(facet):
    listener = restrict_to_columns(SPACE, FACETS[facet])
    learner = fit_learner(SPACE, simulate_session(SPACE, listener, 10))
    assert measure_agreement(SPACE, listener) < 0.4
    assert measure_agreement(learner.space, listener) > 0.75
    strongest = compute_facet_importances(learner, SPACE)[0]
    assert strongest.facet == facet
    assert strongest.default < 0.1 < strongest.low <= strongest.personal <= strongest.high


def test_a_listener_who_agrees_with_the_default_keeps_it():
    assert (
        measure_agreement(fit_learner(SPACE, simulate_session(SPACE, SPACE, 25)).space, SPACE)
        > 0.85
    )


def test_more_answers_find_one_column_of_a_facet():
    listener = restrict_to_columns(SPACE, [20])
    rows = answer_triplets(listener, sample_triplets(SPACE, 200))
    assert measure_agreement(RHYTHMIC, listener) < 0.6
    assert measure_agreement(fit_learner(SPACE, rows).space, listener) > 0.8


def test_the_residual_learns_a_direction_across_facets():
    columns = np.eye(25)
    listener, mirrored = (
        SPACE.with_transform(columns[[23]] + sign * columns[[16]]) for sign in (1, -1)
    )
    fitted_space = fit_learner(SPACE, answer_triplets(listener, sample_triplets(SPACE, 400))).space
    # No diagonal L can tell these two apart.
    assert (
        measure_agreement(fitted_space, listener) > measure_agreement(fitted_space, mirrored) + 0.2
    )


def test_random_answers_preserve_the_neighbours():
    default_neighbours = compute_distances(SPACE).argsort()[:, 1:11]
    overlaps = []
    for seed in range(4):
        neighbours = compute_distances(
            fit_learner(SPACE, simulate_session(SPACE, None, 30, seed)).space
        ).argsort()[:, 1:11]
        overlaps.append((neighbours[:, :, None] == default_neighbours[:, None]).any(axis=2).mean())
    assert np.mean(overlaps) > 0.8


def test_answers_before_a_change_of_taste_lose_relevance():
    rows = sample_triplets(SPACE, 440)
    learner = fit_learner(
        SPACE, [*answer_triplets(BRIGHT, rows[:400]), *answer_triplets(RHYTHMIC, rows[400:])]
    )
    assert measure_agreement(learner.space, RHYTHMIC) > 0.75
    assert learner.posterior.relevance[:380].max() < 0.05
    assert learner.posterior.relevance[415:].min() > 0.95


def test_lapses_are_not_treated_as_a_change_of_taste():
    rows = answer_triplets(BRIGHT, sample_triplets(SPACE, 60))
    rows[::5] = np.roll(rows[::5], 1, axis=1)
    learner = fit_learner(SPACE, rows)
    assert measure_agreement(learner.space, BRIGHT) > 0.8
    assert learner.posterior.relevance.min() > 0.9


def test_the_interval_narrows_as_answers_grow():
    rows = answer_triplets(BRIGHT, sample_triplets(SPACE, 80))
    early, late = (
        compute_facet_importances(fit_learner(SPACE, rows[:count]), SPACE)[0] for count in (2, 80)
    )
    assert late.facet == "brightness" and late.low > 0.6
    assert late.high - late.low < (early.high - early.low) / 2


def test_low_weight_answers_have_less_effect():
    rows = simulate_session(SPACE, BRIGHT, 10)
    heard, unheard = (
        measure_agreement(fit_learner(SPACE, rows, weight).space, BRIGHT) for weight in (1, 0.1)
    )
    assert unheard < heard - 0.15


def test_fit_is_independent_of_row_order():
    rows = answer_triplets(BRIGHT, sample_triplets(SPACE, 20))
    reversed_space = replace(SPACE, ids=SPACE.ids[::-1], features=SPACE.features[::-1])
    refitted = fit_learner(reversed_space, len(SPACE.ids) - 1 - rows).space
    np.testing.assert_allclose(
        refitted.transform, fit_learner(SPACE, rows).space.transform, atol=1e-5
    )


@settings(max_examples=30)
@given(st.lists(st.tuples(*[st.integers(0, 11)] * 3), min_size=1, max_size=40), st.integers(1, 12))
def test_any_answers_give_a_metric(rows, track_count):
    """Including contradictory answers, identical tracks and tracks that are not in the library."""
    full_space = make_space(12)
    library = replace(
        full_space, ids=full_space.ids[:track_count], features=full_space.features[:track_count]
    )
    learner = replace(fit_learner(full_space, rows), base_space=library)
    space = full_space.with_transform(learner.space.transform)
    d = np.sqrt([space.compute_squared_distances(point) for point in space.project_rows()])
    assert np.isfinite(d).all()
    np.testing.assert_allclose(d, d.T, atol=5e-3)
    assert np.diag(d).max() < 5e-3 < d[~np.eye(12, dtype=bool)].min()
    assert (d[:, None, :] <= d[:, :, None] + d[None] + 5e-3).all()
    assert 0.5 < d.mean() < 4
