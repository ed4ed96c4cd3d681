"""The posterior over the particles, and over one further hypothesis that answers at random.

Before each answer, the taste is redrawn from the prior with probability CHANGE_RATE.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oddly.core.arrays import Floats, Indices, Mask
from oddly.core.taste.learners.basis import Basis
from oddly.core.taste.learners.particles import Particles

RANDOM_PRIOR = 0.4
CHANGE_RATE = 0.003
# The odds at which the metric moves half of the way to the style particles, against random answers,
# and half of the way to the other particles, against both. Style is near to the default metric, so
# an error costs little, whereas a wrong narrow facet costs about 12 points of accuracy.
STYLE_HALF_ODDS = 0.7
FACET_HALF_ODDS = 1.5
# The odds are raised to these powers, so that a chance run of consistent answers has little effect.
STYLE_EXPONENT = 2
FACET_EXPONENT = 3
# The first updates are damped by this fraction, which halves after DAMPING_HALF_ANSWERS.
INITIAL_DAMPING = 0.8
DAMPING_HALF_ANSWERS = 4
MAX_RECENT_ANSWERS = 300
CHUNK_ANSWERS = 16
# Sampling tempers the posterior until its effective sample size reaches this.
MIN_EFFECTIVE_PARTICLES = 12


@dataclass(frozen=True, eq=False)
class Posterior:
    """`trust` is the probability that the answers are not random.

    `probabilities`, (n_particles,), is conditional on that. `relevance` is (n_answers,), the
    probability that the taste has not changed since each answer.
    """

    basis: Basis
    particles: Particles
    probabilities: Floats
    trust: float
    relevance: Floats

    @classmethod
    def fit(cls, basis: Basis, differences: Floats, answer_weights: Floats) -> Self:
        """`differences` is (3, n_answers, n_coordinates), with the odd track last."""
        particles, recent = Particles.draw(basis), slice(-MAX_RECENT_ANSWERS, None)
        squared = np.square(differences[:, recent]) @ basis.component_membership
        # The random hypothesis is last, and the likelihood ratios are against it.
        prior = np.append((1 - RANDOM_PRIOR) * particles.priors, RANDOM_PRIOR)
        ratios = np.ones((squared.shape[1], len(prior)), np.float32)
        for start in range(0, len(ratios), CHUNK_ANSWERS):
            chunk = slice(start, start + CHUNK_ANSWERS)
            ratios[chunk, :-1] = (
                3 * particles.predict_answers(squared[:, chunk] @ particles.weights.T)[2]
            )
        if (is_discounted := answer_weights[recent] < 1).any():
            ratios[is_discounted] **= answer_weights[recent][is_discounted, None]
        belief, relevance = _run_forward_backward(prior.astype(np.float64), ratios)
        older_count = len(answer_weights) - len(relevance)
        relevance = np.concatenate([relevance[:1].repeat(older_count), relevance])
        trust = float(belief[:-1].sum())
        return cls(basis, particles, belief[:-1] / trust, trust, relevance)

    @property
    def style_fraction(self) -> float:
        """The weight of the style particles against the base metric, from 0 to 1."""
        style = self.trust * float(self.probabilities @ self.particles.is_style)
        return self._compute_fraction(style, STYLE_HALF_ODDS * (1 - self.trust), STYLE_EXPONENT)

    @property
    def facet_fraction(self) -> float:
        """The weight of the other particles against style and the base metric, from 0 to 1."""
        other = self.trust * float(self.probabilities @ ~self.particles.is_style)
        return self._compute_fraction(other, FACET_HALF_ODDS * (1 - other), FACET_EXPONENT)

    @property
    def mean_weights(self) -> Floats:
        """The posterior mean, shrunk towards style and the base weights: (n_components,)."""
        weights, is_style = self.basis.base_weights, self.particles.is_style
        for mask, fraction in (is_style, self.style_fraction), (~is_style, self.facet_fraction):
            weights = weights + fraction * (self._average_weights(mask) - weights)
        return weights

    @property
    def categorical_probability(self) -> float:
        return float(self.probabilities @ self.particles.is_categorical)

    @property
    def mean_sensitivity(self) -> float:
        return float(self.probabilities @ self.particles.sensitivities)

    @property
    def mean_lapse_rate(self) -> float:
        return float(self.probabilities @ self.particles.lapse_rates)

    def sample_particles(self, count: int, rng: np.random.Generator) -> Indices:
        """Return `count` particle indices, by systematic resampling of the tempered posterior."""
        probabilities = self.probabilities + 1e-300
        while 1 / np.square(probabilities).sum() < MIN_EFFECTIVE_PARTICLES:
            probabilities **= 0.8
            probabilities /= probabilities.sum()
        quantiles = (np.arange(count) + rng.random()) / count
        return np.searchsorted(np.cumsum(probabilities)[:-1], quantiles)

    def _compute_fraction(self, support: float, opposition: float, exponent: int) -> float:
        """Return the damped share of `support`, with both arguments raised to `exponent`."""
        damping = INITIAL_DAMPING / (1 + (len(self.relevance) / DAMPING_HALF_ANSWERS) ** 2)
        total = support**exponent + max(0.0, opposition) ** exponent + 1e-24
        return float((1 - damping) * support**exponent / total)

    def _average_weights(self, mask: Mask) -> Floats:
        """Average the particles in `mask`, each at an equal variance of distances."""
        weights = self.particles.weights[mask]
        mean = self.probabilities[mask] / self.basis.compute_distance_std(weights) @ weights
        normalised: Floats = mean / mean.sum()
        return normalised


def _run_forward_backward(prior: Floats, ratios: Floats) -> tuple[Floats, Floats]:
    """Return the last belief, (n_hypotheses,), and the relevance, (n_answers,).

    `ratios` is (n_answers, n_hypotheses), and h is CHANGE_RATE. Forward: belief ← ((1 − h)
    belief + h prior) × likelihood / evidence. Backward: the last change preceded answer t with
    probability h (1 − h)^(n−1−t) E_prior[Π likelihood / evidence].
    """
    belief, restart = prior.copy(), CHANGE_RATE * prior
    evidence, change_probabilities = np.empty(len(ratios)), np.empty(len(ratios))
    for index, ratio in enumerate(ratios):
        belief *= 1 - CHANGE_RATE
        belief += restart
        belief *= ratio
        evidence[index] = belief.sum()
        belief /= evidence[index]
    for index in reversed(range(len(ratios))):
        restart *= ratios[index]
        change_probabilities[index] = restart.sum() / evidence[index]
        restart *= (1 - CHANGE_RATE) / evidence[index]
    later_change = np.cumsum(change_probabilities[::-1])[::-1] - change_probabilities
    return belief, np.clip(1 - later_change, 0, 1)
