"""The second stage of the Bayesian learner: a weight per coordinate, and a low-rank residual.

L = diag(a) + R, where a = √w · exp(facet shift + coordinate shift), and R has non-zero rows for the
RESIDUAL_RANK coordinates of largest variance. Every parameter has a zero-mean Gaussian prior, so
the change grows with the number of answers.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddly.core.arrays import Floats, Indices
from oddly.core.metric.triplet_model import apply_lapse_rate, compute_choice_probabilities
from oddly.core.taste.learners.basis import Basis

# Prior standard deviations: of logarithms, and for the residual relative to its coordinate.
SENSITIVITY_STD = 0.2
FACET_STD = 0.3
COORDINATE_STD = 0.4
RESIDUAL_STD = 0.3
RESIDUAL_RANK = 8
STEP_COUNT = 16
INITIAL_STEP_SIZE = 0.25


@dataclass(frozen=True, eq=False)
class Refinement:
    """`differences` is (3, n_answers, n_coordinates), with the odd track last.

    `scale` converts distances under `component_weights` to log odds. The parameters are one flat
    array, in units of their prior standard deviations.
    """

    basis: Basis
    component_weights: Floats
    scale: float
    lapse_rate: float
    differences: Floats
    answer_weights: Floats

    @property
    def parameter_count(self) -> int:
        coordinate_count, facet_count = self._facet_membership.shape
        return int(1 + facet_count + coordinate_count * (1 + len(self._leading_indices)))

    def fit_transform(self) -> Floats:
        """Return L, (n_coordinates, n_coordinates), after STEP_COUNT steps of Adam."""
        parameters, first_moment, second_moment = np.zeros((3, self.parameter_count), np.float32)
        for step in range(1, STEP_COUNT + 1):
            gradient = self.compute_loss(parameters)[1]
            first_moment += 0.3 * (gradient - first_moment)
            second_moment += 0.1 * (gradient**2 - second_moment)
            direction = (
                first_moment / (1 - 0.7**step) / (np.sqrt(second_moment / (1 - 0.9**step)) + 0.3)
            )
            parameters -= INITIAL_STEP_SIZE * (1 - (step - 1) / STEP_COUNT) * direction
        diagonal, leading = self._unpack_parameters(parameters)
        transform = np.diag(diagonal)
        transform[self._leading_indices] = leading
        return transform

    def compute_loss(self, parameters: Floats) -> tuple[float, Floats]:
        """Return the negative log posterior and its gradient, (parameter_count,)."""
        diagonal, leading = self._unpack_parameters(parameters)
        other_weights = np.square(diagonal)
        other_weights[self._leading_indices] = 0
        projected = self._flat_differences @ leading.T
        squared = self._squared_differences @ other_weights + np.einsum(
            "ij,ij->i", projected, projected
        )
        distances = np.sqrt(squared + 1e-9)
        scale = self.scale * np.exp(SENSITIVITY_STD * parameters[0])
        probabilities = compute_choice_probabilities(scale * distances.reshape(3, -1))
        likelihood = apply_lapse_rate(probabilities[2], self.lapse_rate)
        loss = parameters @ parameters / 2 - self.answer_weights @ np.log(likelihood)

        # By each pair's log odds: (1 for the chosen pair − its probability) × P(not a lapse).
        responsibilities = (
            self.answer_weights * (1 - self.lapse_rate) * probabilities[2] / likelihood
        )
        probabilities[2] -= 1
        distance_gradient = (-scale * probabilities * responsibilities).ravel()
        difference_weights = distance_gradient / distances
        leading_gradient = (difference_weights[:, None] * projected).T @ self._flat_differences
        log_diagonal_gradient = difference_weights @ self._squared_differences * other_weights
        log_diagonal_gradient[self._leading_indices] = (
            np.diag(leading_gradient[:, self._leading_indices]) * diagonal[self._leading_indices]
        )
        gradients = (
            [SENSITIVITY_STD * distance_gradient @ distances],
            FACET_STD * log_diagonal_gradient @ self._facet_membership,
            COORDINATE_STD * log_diagonal_gradient,
            (leading_gradient * self._residual_std).ravel(),
        )
        return float(loss), parameters + np.concatenate(gradients)

    def _unpack_parameters(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return a, (n_coordinates,), and the leading rows of L, (rank, n_coordinates)."""
        coordinate_count, facet_count = self._facet_membership.shape
        _, facet_shifts, coordinate_shifts, residual = np.split(
            parameters, np.cumsum([1, facet_count, coordinate_count])
        )
        shifts = (
            FACET_STD * self._facet_membership @ facet_shifts + COORDINATE_STD * coordinate_shifts
        )
        diagonal = self._initial_diagonal * np.exp(shifts)
        leading = residual.reshape(-1, coordinate_count) * self._residual_std
        leading[range(len(leading)), self._leading_indices] += diagonal[self._leading_indices]
        return diagonal, leading

    @cached_property
    def _facet_membership(self) -> Floats:
        """The indicator matrix of shape (n_coordinates, n_facets)."""
        return self.basis.component_membership @ np.sign(self.basis.facet_fractions)

    @cached_property
    def _initial_diagonal(self) -> Floats:
        return np.sqrt(self.basis.component_membership @ self.component_weights).astype(np.float32)

    @cached_property
    def _variance_fractions(self) -> Floats:
        """Each coordinate's fraction of the mean squared distance."""
        membership, pairs = self.basis.component_membership, self.basis.pairs
        squares = np.square(pairs).sum(axis=0) + 1e-6
        fractions: Floats = (
            self._initial_diagonal**2 * squares / (membership @ (squares @ membership))
        )
        return fractions

    @cached_property
    def _leading_indices(self) -> Indices:
        return np.argsort(-self._variance_fractions, kind="stable")[:RESIDUAL_RANK]

    @cached_property
    def _residual_std(self) -> Floats:
        fractions = self._variance_fractions[self._leading_indices, None]
        # Each facet has the same prior variance, whatever its number of components.
        sources = self.basis.component_membership @ self.basis.facet_fractions.mean(axis=1)
        std: Floats = RESIDUAL_STD * np.sqrt(fractions * sources)
        return std

    @cached_property
    def _flat_differences(self) -> Floats:
        return self.differences.reshape(-1, self.differences.shape[2])

    @cached_property
    def _squared_differences(self) -> Floats:
        return np.square(self._flat_differences)
