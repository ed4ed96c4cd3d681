"""Oddly's learner: a particle posterior over facet weights, followed by a gradient refinement."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.metric.space import MetricSpace
from oddly.core.metric.triplet_model import compute_pair_differences
from oddly.core.taste.learners.basis import Basis
from oddly.core.taste.learners.particles import compute_log_odds_scale
from oddly.core.taste.learners.posterior import Posterior
from oddly.core.taste.learners.refinement import Refinement
from oddly.core.taste.triplets import Triplets

# A row of L with a smaller fraction of the mean squared distance is dropped.
MIN_ROW_FRACTION = 1e-6
SAMPLE_COUNT = 200
TOP_PARTICLE_COUNT = 10


@dataclass(frozen=True, eq=False)
class BayesianLearner:
    """Implements `Learner`. Without answers, `space` is `base_space` itself."""

    base_space: MetricSpace
    triplets: Triplets

    @cached_property
    def space(self) -> MetricSpace:
        if not len(self.triplets.weights):
            return self.base_space
        scale = np.sqrt(self.basis.base_mean_square)
        return self.base_space.with_transform(scale * self._fit_transform() @ self.basis.projection)

    @property
    def trust(self) -> float:
        return self.posterior.trust

    @cached_property
    def basis(self) -> Basis:
        return Basis.from_space(self.base_space)

    @cached_property
    def posterior(self) -> Posterior:
        return Posterior.fit(self.basis, self._differences, self.triplets.weights)

    def sample_squared_distances(self) -> Floats:
        basis, posterior, rng = self.basis, self.posterior, np.random.default_rng(0)
        all_weights = posterior.particles.weights
        weights = rng.choice(all_weights, SAMPLE_COUNT, p=posterior.probabilities)
        # A fixed particle set soon degenerates to one or two, so the top few are always included.
        top_weights = all_weights[np.argsort(posterior.probabilities)[-TOP_PARTICLE_COUNT:]]
        repeat_count = SAMPLE_COUNT // TOP_PARTICLE_COUNT // 2
        weights = np.vstack([weights, top_weights.repeat(repeat_count, axis=0)])
        weights[rng.random(len(weights)) > posterior.trust] = basis.base_weights
        squared: Floats = np.square(basis.pairs) @ basis.component_membership @ weights.T
        return squared

    def _fit_transform(self) -> Floats:
        """Return L on the basis, (n_dims, n_coordinates), with a mean squared distance of 1."""
        basis, posterior = self.basis, self.posterior
        weights, membership = posterior.mean_weights, basis.component_membership
        confidence = max(posterior.facet_fraction, posterior.style_fraction * posterior.trust**2)
        # Categories tie in many triplets, which the refinement's likelihood does not model.
        confidence *= (1 - posterior.categorical_probability) ** 2
        transform = Refinement(
            basis,
            weights,
            float(compute_log_odds_scale(basis, weights, posterior.mean_sensitivity)),
            posterior.mean_lapse_rate,
            self._differences,
            (self.triplets.weights * posterior.relevance * confidence).astype(np.float32),
        ).fit_transform()
        # One typical pair is added, so that a library of a single track still has a scale.
        pairs = np.vstack([basis.pairs, (membership / membership.sum(axis=0)).sum(1) ** 0.5])
        variances = np.square(pairs @ transform.T).mean(axis=0)
        total = variances.sum()
        normalised: Floats = transform[variances > MIN_ROW_FRACTION * total] / np.sqrt(total)
        return normalised

    @cached_property
    def _differences(self) -> Floats:
        """Pair differences on the basis: (3, n_answers, n_coordinates)."""
        differences = compute_pair_differences(self.triplets.points)
        projected = differences.reshape(-1, differences.shape[2]) @ self.basis.projection.T
        return projected.reshape(3, -1, len(self.basis.projection))
