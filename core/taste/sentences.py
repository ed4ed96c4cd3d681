"""Sentences for the listener about a taste and about the effect of one answer."""

from collections.abc import Sequence

import numpy as np

from oddly.core.metric.distances import compute_pairwise_squared_distances
from oddly.core.metric.space import MetricSpace
from oddly.core.taste.facet_importance import FacetImportance, compute_facet_importances
from oddly.core.taste.learners.basis import sample_rows
from oddly.core.taste.learners.protocol import Learner
from oddly.core.taste.records import TasteData, TasteMethod

# The listener's words for the facets whose names are technical.
FACET_PHRASES = {
    "atmosphere": "mood",
    "bass": "the amount of bass",
    "timbre": "tone colour",
    "contrast": "how clearly notes stand out",
    "pulse": "how strong the beat is",
    "attack": "how sharply notes start",
}
# Thresholds on `Learner.trust`. Random answers reach the first with a probability under 1 in 60.
MIN_CONFIDENT_TRUST = 0.99
MIN_TENTATIVE_TRUST = 0.85
# Thresholds on a facet's r².
MIN_NAMED_IMPORTANCE = 0.35
MIN_RELATIVE_IMPORTANCE = 0.75
MAX_NEGLIGIBLE_IMPORTANCE = 0.1
MIN_IMPORTANCE_CHANGE = 0.02
MAX_NAMED_FACETS = 2
# That a facet hardly matters is claimed only for these, and only from this many answers.
FAMILIAR_FACETS = ("tempo", "voice", "genre")
MIN_NEGLIGIBLE_ANSWERS = 20
NEIGHBOUR_COUNT = 10
MIN_CHANGED_FRACTION = 0.03


def describe_taste(
    data: TasteData, learner: Learner, importances: Sequence[FacetImportance]
) -> str:
    """Name the facets that the metric follows, as confidently as the answers allow.

    `importances` are in descending order.
    """
    answer_count, trust = len(learner.triplets.weights), learner.trust
    if not answer_count and not data.groups:
        if data.method is TasteMethod.THESIS:
            return "This is the thesis's metric, untrained. It needs hundreds of answers."
        return "Oddly does not know your taste yet. Each answer makes the queue more yours."
    if answer_count and trust is not None and trust < MIN_TENTATIVE_TRUST:
        return "Your answers show no pattern yet: more of them will tell."
    named = [
        importance
        for importance in importances[:MAX_NAMED_FACETS]
        if importance.personal
        >= max(MIN_NAMED_IMPORTANCE, MIN_RELATIVE_IMPORTANCE * importances[0].personal)
    ]
    if not answer_count or trust is None:
        return f"This taste groups music by {_join_phrases(named)}."
    supported = [importance for importance in named if importance.low >= MIN_NAMED_IMPORTANCE]
    if trust < MIN_CONFIDENT_TRUST or (named and not supported):
        return f"You may group music by {_join_phrases(named)}: more answers will tell."
    sentence = f"You group music by {_join_phrases(supported)}"
    highs = {importance.facet: importance.high for importance in importances}
    negligible = [
        name for name in FAMILIAR_FACETS if highs.get(name, 1) < MAX_NEGLIGIBLE_IMPORTANCE
    ]
    if negligible and answer_count >= MIN_NEGLIGIBLE_ANSWERS:
        return f"{sentence}; {negligible[0]} hardly matters."
    return f"{sentence}."


def describe_change(before: Learner, after: Learner) -> str:
    """Say how many neighbours differ between two fits, and which facet gained the most."""
    fraction = _compute_changed_fraction(before.space, after.space)
    if fraction < MIN_CHANGED_FRACTION:
        if after.trust is not None and after.trust >= MIN_TENTATIVE_TRUST:
            return "Nothing changed: that fits what Oddly already knew."
        return "Nothing has changed yet: Oddly waits for a pattern in your answers."
    extent = f"about {fraction:.0%} of each track's closest matches changed"
    importances = compute_facet_importances(after, before.space)
    gains = {
        importance.facet: importance.personal - importance.default for importance in importances
    }
    facet = max(gains, key=gains.__getitem__, default="")
    if gains.get(facet, 0) < MIN_IMPORTANCE_CHANGE:
        return f"{extent.capitalize()}."
    return f"Oddly now goes more by {FACET_PHRASES.get(facet, facet)}: {extent}."


def _join_phrases(importances: Sequence[FacetImportance]) -> str:
    phrases = (FACET_PHRASES.get(importance.facet, importance.facet) for importance in importances)
    return " and ".join(dict.fromkeys(phrases)) or "its overall sound"


def _compute_changed_fraction(before: MetricSpace, after: MetricSpace) -> float:
    """Return the fraction of nearest neighbours that differ, within a sample of the library."""
    rows = sample_rows(after)
    if (count := min(NEIGHBOUR_COUNT, len(rows) // 3)) < 1:
        return 0.0
    old, new = (
        compute_pairwise_squared_distances(space.project_rows(rows)).argsort()[:, 1 : count + 1]
        for space in (before, after)
    )
    return 1 - float(np.mean((old[:, :, None] == new[:, None]).any(axis=2)))
