import numpy as np
import pytest

from oddly.core.taste.records import PlaylistSource, Vote
from oddly.core.taste.validation import (
    AccuracyEstimate,
    ValidationResult,
    Verdict,
    count_votes,
    is_significant,
)
from tests.tastes import make_answer


def make_answers(personal, default):
    """Build answers from strings of guesses, of which 2 is correct."""
    return [
        make_answer(("a", "b", str(number)), 2, int(personal_guess), int(default_guess))
        for number, (personal_guess, default_guess) in enumerate(
            zip(personal, default, strict=True)
        )
    ]


@pytest.mark.parametrize(
    ("personal", "default", "verdict"),
    [
        ("", "", Verdict.TOO_EARLY),
        ("2222", "0000", Verdict.TOO_EARLY),
        ("2" * 12, "0" * 10 + "22", Verdict.BETTER),
        ("0" * 10 + "22", "2" * 12, Verdict.WORSE),
        ("20" * 40, "02" * 40, Verdict.NO_DIFFERENCE),
    ],
)
def test_verdicts(personal, default, verdict):
    assert ValidationResult.from_answers(make_answers(personal, default)).verdict is verdict


def test_repeated_testing_keeps_false_positives_under_one_percent():
    wins = np.random.default_rng(0).integers(2, size=(300, 150)).cumsum(axis=1).tolist()
    false_positives = [
        any(is_significant(won, total - won) for total, won in enumerate(run, 1)) for run in wins
    ]
    assert np.mean(false_positives) <= 0.01


def test_wilsons_interval():
    assert AccuracyEstimate.from_counts(8, 10) == pytest.approx((0.8, 0.490, 0.943), abs=1e-3)


def test_only_first_answers_that_name_an_odd_one_are_scored():
    answers = [make_answer("abc", 2, 0), make_answer("abd", None), make_answer("cba", 0, 0)]
    assert [estimate.accuracy for estimate in ValidationResult.from_answers(answers).personal] == [
        0
    ]


def test_votes_are_counted_per_pair_in_both_directions():
    personal, default = PlaylistSource.PERSONAL, PlaylistSource.DEFAULT
    votes = [
        Vote("1", 1, personal, default),
        Vote("2", 2, default, personal),
        Vote("3", 3, personal, default),
    ]
    assert list(count_votes(votes).values()) == [(2, 1), (0, 0), (0, 0)]
