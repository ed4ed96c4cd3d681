"""Fitting the default L to the pooled answers of many listeners.

The likelihood of an answer is a softmax over the three squared pair distances, with a lapse rate.
Only the weights of the facet components are fitted, since they mean the same in every library.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.metric.adaptation import LibraryTransform
from oddly.core.metric.embedding import DIMENSIONS
from oddly.core.metric.model import MetricModel
from oddly.core.metric.triplet_model import (
    apply_lapse_rate,
    compute_choice_probabilities,
    compute_pair_differences,
)

LAPSE_RATE = 0.15
# The Gaussian prior of the weights is centred on the model's own, times PRIOR_SENSITIVITY.
PRIOR_SENSITIVITY = 3.0
EMBEDDING_PRIOR_STD = 2.0
FACET_PRIOR_STD = 0.3
MIN_EMBEDDING_WEIGHT = 0.5


class TripletBatch(NamedTuple):
    """`raw` is (n_answers, 3, RAW_WIDTH), with the odd track last. `weights` is (n_answers,).

    `network_vectors` is (n_answers, 3, VECTOR_WIDTH), with NaN where an answer has none.
    """

    raw: Floats
    network_vectors: Floats
    weights: Floats

    def compute_features(self, model: MetricModel, transform: LibraryTransform) -> Floats:
        """Return (3 · n_answers, n_features)."""
        return transform.transform_features(
            model, np.vstack(list(self.raw)), np.vstack(list(self.network_vectors))
        )


def fit_to_answers(
    model: MetricModel, transform: LibraryTransform, answers: TripletBatch
) -> MetricModel:
    """Return `model` with the maximum a posteriori `scales` given `answers`."""
    from scipy.optimize import minimize

    # The tag facets are principal components of one library, so they are not fitted.
    points = answers.compute_features(model, transform)[:, : len(model.scales)]
    squares = np.square(
        compute_pair_differences(points.reshape(len(answers.raw), 3, -1).astype(np.float64))
    )
    squared_differences = np.dstack(
        [squares[..., :DIMENSIONS].sum(axis=2), squares[..., DIMENSIONS:]]
    )
    prior = PRIOR_SENSITIVITY * np.square(model.scales[DIMENSIONS - 1 :], dtype=np.float64)
    component_count = len(prior) - 1
    prior_stds = np.array([EMBEDDING_PRIOR_STD] + [FACET_PRIOR_STD] * component_count)

    def compute_objective(weights: Floats) -> tuple[float, Floats]:
        loss, gradient = compute_log_loss(weights, squared_differences, answers.weights)
        z_scores = (weights - prior) / prior_stds
        return loss + float(z_scores @ z_scores) / 2, gradient + z_scores / prior_stds

    bounds = [(MIN_EMBEDDING_WEIGHT, None)] + [(0.0, None)] * component_count
    weights = minimize(compute_objective, prior, jac=True, bounds=bounds).x
    scales = np.concatenate([np.ones(DIMENSIONS), np.sqrt(weights[1:] / weights[0])])
    return replace(model, scales=scales.astype(np.float32))


def compute_log_loss(
    weights: Floats, squared_differences: Floats, answer_weights: Floats
) -> tuple[float, Floats]:
    """Return −Σ answer_weight · log P(the last track is odd), and its gradient by `weights`.

    `weights` is (n_weights,) and `squared_differences` is (3, n_answers, n_weights).
    """
    probabilities = compute_choice_probabilities(squared_differences @ weights)
    likelihood = apply_lapse_rate(probabilities[2], LAPSE_RATE)
    responsibilities = (1 - LAPSE_RATE) * probabilities[2] / likelihood
    excess = squared_differences[2] - np.einsum("ca,caw->aw", probabilities, squared_differences)
    return -float(answer_weights @ np.log(likelihood)), (answer_weights * responsibilities) @ excess
