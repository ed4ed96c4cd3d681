import pytest

from oddly.core.taste.facet_importance import compute_facet_importances
from oddly.core.taste.records import TasteData
from oddly.core.taste.sentences import describe_change, describe_taste
from tests.tastes import FACETS, fit_learner, make_space, restrict_to_columns, simulate_session

SPACE = make_space()
LISTENER = restrict_to_columns(SPACE, FACETS["rhythm"])


@pytest.mark.parametrize(
    ("listener", "answer_count", "expected"),
    [
        (LISTENER, 0, "Oddly does not know your taste yet"),
        (LISTENER, 1, "no pattern yet"),
        (LISTENER, 15, "You group music by rhythm."),
        (SPACE, 25, "You group music by its overall sound."),
    ],
)
def test_headline_claims_only_what_the_answers_support(listener, answer_count, expected):
    learner = fit_learner(SPACE, simulate_session(SPACE, listener, answer_count))
    assert expected in describe_taste(
        TasteData(), learner, compute_facet_importances(learner, SPACE)
    )


def test_random_listeners_are_not_told_of_a_taste():
    learners = [fit_learner(SPACE, simulate_session(SPACE, None, 25, seed)) for seed in range(6)]
    headlines = [
        describe_taste(TasteData(), learner, compute_facet_importances(learner, SPACE))
        for learner in learners
    ]
    assert not any(headline.startswith("You group") for headline in headlines)
    assert sum("no pattern yet" in headline for headline in headlines) >= 5


def test_change_names_the_facet_that_gained_or_says_that_nothing_changed():
    untrained, trained = (
        fit_learner(SPACE, []),
        fit_learner(SPACE, simulate_session(SPACE, LISTENER, 10)),
    )
    assert describe_change(untrained, trained).startswith("Oddly now goes more by rhythm: about")
    assert "Nothing has changed yet" in describe_change(untrained, untrained)
    assert "already knew" in describe_change(trained, trained)
