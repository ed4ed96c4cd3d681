"""How closely a personal metric follows each facet, compared with the default metric."""

from typing import NamedTuple

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.metric.space import MetricSpace
from oddly.core.taste.learners.basis import Basis, sample_pairs
from oddly.core.taste.learners.protocol import Learner

INTERVAL_QUANTILES = (0.1, 0.9)
MIN_PAIR_COUNT = 3


class FacetImportance(NamedTuple):
    """The fraction (r²) of the variance of a metric's distances that a facet's distances explain.

    `low` and `high` bound an approximate 80% credible interval of `personal`.
    """

    facet: str
    personal: float
    low: float
    high: float
    default: float


def compute_facet_importances(
    learner: Learner, default_space: MetricSpace
) -> list[FacetImportance]:
    """Return the named facets by descending importance, or none for under MIN_PAIR_COUNT pairs."""
    basis = Basis.from_space(default_space)
    if len(basis.pairs) < MIN_PAIR_COUNT:
        return []
    facets = np.square(basis.pairs) @ basis.component_membership @ basis.facet_fractions
    samples = _compute_r_squared(facets, learner.sample_squared_distances())
    low, high = np.quantile(samples, INTERVAL_QUANTILES, axis=1)
    metrics = [
        np.square(sample_pairs(space) @ space.transform.T).sum(axis=1)
        for space in (learner.space, default_space)
    ]
    personal, default = _compute_r_squared(facets, np.column_stack(metrics)).T
    rows = np.column_stack(
        [personal, np.minimum(low, personal), np.maximum(high, personal), default]
    )
    importances = [
        FacetImportance(name, *row) for name, row in zip(basis.names, rows.tolist(), strict=True)
    ]
    return sorted(importances[1:], key=lambda importance: -importance.personal)


def _compute_r_squared(facets: Floats, metrics: Floats) -> Floats:
    """Map squared distances, (n_pairs, n_facets) and (n_pairs, n_metrics), to r² of distances.

    The result is (n_facets, n_metrics). A negative correlation gives 0.
    """
    centred = (np.sqrt(squared) - np.sqrt(squared).mean(axis=0) for squared in (facets, metrics))
    left, right = (columns / (np.linalg.norm(columns, axis=0) + 1e-9) for columns in centred)
    r_squared: Floats = np.maximum(left.T @ right, 0) ** 2
    return r_squared
