"""The interface of a learner."""

from collections.abc import Hashable
from typing import Protocol

from oddly.core.arrays import Floats
from oddly.core.metric.space import MetricSpace
from oddly.core.taste.triplets import Triplets


class Learner(Hashable, Protocol):
    """A pure function of `base_space` and `triplets`, evaluated lazily."""

    @property
    def base_space(self) -> MetricSpace:
        """The metric before any answer."""

    @property
    def triplets(self) -> Triplets:
        """The answers that are used for fitting, in the features of `base_space`."""

    @property
    def space(self) -> MetricSpace:
        """`base_space` under the fitted L, with about the same mean squared distance."""

    @property
    def trust(self) -> float | None:
        """The probability that the answers are not random, if the learner estimates it."""

    def sample_squared_distances(self) -> Floats:
        """Return (n_pairs, n_samples) for the `sample_pairs` of `base_space`, at any scale.

        Each column is under one metric drawn from the posterior. A point estimate has one column.
        """
