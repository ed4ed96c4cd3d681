"""The coordinates that the Bayesian learner weights: the embedding's, then each named facet's."""

import heapq
from dataclasses import dataclass
from typing import Self

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.metric.model import EMBEDDING
from oddly.core.metric.space import MetricSpace

SAMPLE_SIZE = 384
PAIRS_PER_TRACK = 2
# The weight, in pairs, of the prior that the features are Gaussian.
PRIOR_PAIR_COUNT = 40


@dataclass(frozen=True, eq=False)
class Basis:
    """A component is one column of a named facet, or the rest of the base metric (component 0).

    The base metric has `base_weights`, (n_components,), so a taste can also drop a facet from it.

    `projection` is (n_coordinates, n_features). After it, each component's squared distance between
    random tracks has mean 1; the base metric's was `base_mean_square`. `component_membership` is
    (n_coordinates, n_components), of 0 and 1. `facet_fractions` is (n_components, n_facets), each
    component's fraction of its facet. `pairs` is (n_pairs, n_coordinates), differences between
    tracks. `covariance` is (n_components, n_components), that of the components' squared distances.
    """

    names: tuple[str, ...]
    projection: Floats
    component_membership: Floats
    facet_fractions: Floats
    pairs: Floats
    covariance: Floats
    base_weights: Floats
    base_mean_square: float

    @classmethod
    def from_space(cls, space: MetricSpace) -> Self:
        columns = np.eye(space.features.shape[1], dtype=np.float32)
        facet_selectors = {
            name: columns[block] for name, block in space.facets.items() if name != EMBEDDING
        }
        selectors = np.vstack([columns[:0], *facet_selectors.values()])
        facet_parts = space.transform @ selectors.T
        is_facet_row = (np.count_nonzero(space.transform, axis=1) == 1) & facet_parts.any(axis=1)
        embedding_rows = space.transform[~is_facet_row]
        projection = np.vstack([embedding_rows, selectors])
        facet_membership = _make_membership([1, *map(len, facet_selectors.values())])
        component_membership = _make_membership(
            [len(embedding_rows)] + [1] * (len(facet_membership) - 1)
        )
        pairs = sample_pairs(space) @ projection.T

        # Every facet has variance 1. A normalised χ² with k degrees of freedom has variance 2 / k.
        prior_means = 2 * facet_membership @ (1 / facet_membership.sum(axis=0))
        prior_covariance = np.diag(2 / np.minimum(component_membership.sum(axis=0), 20))
        squared, count = np.square(pairs) @ component_membership, len(pairs) + PRIOR_PAIR_COUNT
        means = (squared.sum(axis=0) + PRIOR_PAIR_COUNT * prior_means) / count
        deviations = squared / means - 1
        covariance = (deviations.T @ deviations + PRIOR_PAIR_COUNT * prior_covariance) / count
        scale = component_membership @ means**-0.5
        fractions = facet_membership * means[:, None] / (means @ facet_membership)
        names = EMBEDDING, *facet_selectors
        base_squares = means * np.append(1, np.square(facet_parts[is_facet_row]).sum(axis=0))
        return cls(
            names,
            projection * scale[:, None],
            component_membership,
            fractions,
            pairs * scale,
            covariance,
            (base_squares / base_squares.sum()).astype(np.float32),
            base_squares.sum(),
        )

    def compute_distance_std(self, weights: Floats) -> Floats:
        """Map `weights`, (..., n_components), to the standard deviation of squared distances."""
        std: Floats = np.sqrt(np.vecdot(weights @ self.covariance, weights))
        return std


def sample_rows(space: MetricSpace) -> list[int]:
    """Ids are hashes, so the smallest are a uniform sample that is equal on every machine."""
    return [space.rows[track_id] for track_id in heapq.nsmallest(SAMPLE_SIZE, space.ids)]


def sample_pairs(space: MetricSpace) -> Floats:
    """Return feature differences of tracks in `sample_rows`: (n_pairs, n_features)."""
    points = space.features[sample_rows(space)]
    return np.vstack(
        [points[offset:] - points[:-offset] for offset in range(1, PAIRS_PER_TRACK + 1)]
    )


def _make_membership(sizes: list[int]) -> Floats:
    """Return the (sum(sizes), len(sizes)) indicator matrix of consecutive runs of rows."""
    return np.repeat(np.eye(len(sizes), dtype=np.float32), sizes, axis=0)
