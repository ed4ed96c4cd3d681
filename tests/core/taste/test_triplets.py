from dataclasses import replace

import numpy as np

from oddly.core.features.descriptors.layout import RAW_WIDTH
from oddly.core.taste.records import AnswerKind
from oddly.core.taste.triplets import Triplets
from tests.tastes import make_answer, make_space

SPACE = make_space(5)
A, B, C, D, _ = SPACE.ids


def build_triplets(*answers):
    return Triplets.from_answers(answers, SPACE, "v1", lambda raw, *_: raw[:, :25])


def test_odd_track_is_last_and_undecided_answers_are_omitted():
    points, weights = build_triplets(
        make_answer([A, B, C], odd=0), make_answer([A, B, D], odd=None)
    )
    np.testing.assert_array_equal(points, SPACE.features[[[1, 2, 0]]])
    assert weights.tolist() == [1]


def test_of_contradictory_answers_the_latest_counts():
    points = build_triplets(make_answer([A, B, C]), make_answer([C, A, B])).points
    np.testing.assert_array_equal(points, SPACE.features[[[2, 0, 1]]])


def test_later_feedback_on_a_step_replaces_the_earlier_whatever_its_reference():
    good = replace(make_answer([A, B, C]), kind=AnswerKind.GOOD_STEP)
    bad = replace(make_answer([A, B, D], odd=1), kind=AnswerKind.BAD_STEP)
    np.testing.assert_array_equal(build_triplets(good, bad).points, SPACE.features[[[0, 3, 1]]])


def test_missing_track_is_embedded_from_the_stored_vector():
    raw = np.array([[0.5], [2.0], [3.0]]) * np.ones(RAW_WIDTH)
    (points,) = build_triplets(make_answer(["missing", A, B], odd=0, raw=raw)).points
    np.testing.assert_array_equal(points, [*SPACE.features[:2], np.full(25, 0.5)])


def test_stored_vectors_are_needed_only_for_missing_tracks():
    present, missing = (make_answer([A, B, last], version="v0") for last in (C, "missing"))
    malformed = make_answer([A, C, "missing"], raw=np.ones((3, 7)))
    np.testing.assert_array_equal(
        build_triplets(present, missing, malformed).points, [SPACE.features[:3]]
    )


def test_oldest_answers_are_dropped_in_blocks():
    space = make_space(1152)
    answers = [make_answer([*space.ids[:2], track_id]) for track_id in space.ids[2:]]
    for answer_count, start in (1099, 0), (1100, 100), (1150, 100):
        points = Triplets.from_answers(answers[:answer_count], space, "v1", None).points
        np.testing.assert_array_equal(points[:, 2], space.features[2 + start : 2 + answer_count])


def test_weight_increases_with_heard_seconds():
    heard = [(8, 2, 3), (8, 8, 1), (8, 8, 0), (0, 0, 0)]
    weights = [make_answer(heard=seconds).weight for seconds in heard]
    assert weights[0] == 1 > weights[1] > weights[2] > weights[3] > 0
