from collections import Counter

import numpy as np

from oddly.core.taste.questions.bayesian import (
    NEIGHBOUR_COUNT,
    NEIGHBOUR_QUESTION_INTERVAL,
    BayesianQuestionSelector,
    compute_information_gain,
)
from oddly.core.taste.questions.protocol import QuestionPool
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


def select_question(space, asked=(), is_eligible=bool, is_valid=bool, seed=0):
    pool = QuestionPool(space.ids, asked, is_eligible, is_valid, np.random.default_rng(seed))
    return pool.select_question(BayesianQuestionSelector(fit_learner(space, []), pool))


def test_information_prefers_easy_questions_on_which_listeners_disagree():
    agreeing, disagreeing, unsure = np.full((3, 3, 1, 3), 0.05)
    agreeing[0] = disagreeing[range(3), 0, range(3)] = 0.9
    unsure[:] = 1 / 3
    assert compute_information_gain(disagreeing) > 0.5
    np.testing.assert_allclose(
        [compute_information_gain(probabilities) for probabilities in (agreeing, unsure)],
        0,
        atol=1e-9,
    )


def test_selected_questions_outperform_random_ones():
    selected_scores, random_scores = [], []
    for seed, facet in enumerate(["brightness", "rhythm", "harmony"] * 2):
        listener = restrict_to_columns(SPACE, FACETS[facet])
        random_rows = answer_triplets(listener, sample_triplets(SPACE, 5, seed))
        selected_scores.append(
            measure_agreement(
                fit_learner(SPACE, simulate_session(SPACE, listener, 5, seed)).space, listener
            )
        )
        random_scores.append(measure_agreement(fit_learner(SPACE, random_rows).space, listener))
    assert 1 - np.mean(selected_scores) < 0.8 * (1 - np.mean(random_scores))


def test_outliers_are_not_reused_often():
    space = make_space()
    space.features[:3] *= 6
    use_counts = Counter(
        np.ravel(simulate_session(space, restrict_to_columns(space, FACETS["rhythm"]), 25))
    )
    assert max(use_counts.values()) <= 3


def test_some_questions_are_among_neighbours():
    asked = [
        tuple(SPACE.ids[row] for row in rows)
        for rows in sample_triplets(SPACE, 4 * NEIGHBOUR_QUESTION_INTERVAL - 1)
    ]
    rows = [SPACE.rows[track_id] for track_id in select_question(SPACE, asked)]
    ranks = [
        SPACE.compute_squared_distances(point).argsort().argsort()
        for point in SPACE.project_rows(rows)
    ]
    assert min(rank[rows].max() for rank in ranks) <= NEIGHBOUR_COUNT


def test_questions_are_eligible_and_valid():
    for seed in range(4 * NEIGHBOUR_QUESTION_INTERVAL):
        asked = [("x", "y", str(number)) for number in range(seed)]
        ids = select_question(
            SPACE, asked, lambda track_id: track_id[-1] in "01", lambda ids: max(ids) < "0150", seed
        )
        assert len(set(ids)) == 3
        assert all(track_id[-1] in "01" and track_id < "0150" for track_id in ids)


def test_small_library_yields_every_triplet_once():
    space, asked = make_space(5), []
    while ids := select_question(space, asked):
        asked.append(ids)
    assert len(asked) == len(set(map(frozenset, asked))) == 10
    assert select_question(make_space(2)) is None


def test_track_order_is_random():
    space = make_space(3)
    assert len({select_question(space, seed=seed) for seed in range(40)}) == 6
