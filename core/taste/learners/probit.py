"""The probit metric learning of Arzelier's thesis (2018), chapter 4.

An answer with odd track k and pair (i, j) gives the constraints d(i, j) < d(k, i) and
d(i, j) < d(k, j). Each holds with probability Φ(margin / σ²). `differences` is
(3, n_answers, n_dims), from `compute_pair_differences` with the odd track last, and
`answer_weights` is (n_answers,).
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr

from oddly.core.arrays import Floats

# The thesis's values of λ and σ².
PENALTIES = (0.01, 0.1, 1.0, 10.0, 50.0, 100.0, 500.0, 1000.0, 5000.0)
SIGMA_SQUARED = 2.0
# The thesis runs BFGS to convergence, which took it up to five hours for one fit.
MAX_ITERATIONS = 50


def compute_probit_loss(
    flat_transform: Floats, differences: Floats, answer_weights: Floats, penalty: float
) -> tuple[float, Floats]:
    """Return −Σ weight · log Φ(margin / σ²) + penalty · ‖L‖, and its gradient.

    `flat_transform` is L and the gradient has its shape, (n_dims * n_dims,).
    """
    flat_differences = differences.reshape(-1, differences.shape[2])
    projected = flat_differences @ flat_transform.reshape(-1, differences.shape[2]).T
    distances = np.sqrt(np.vecdot(projected, projected)).reshape(3, -1) + 1e-12
    margins = (distances[:2] - distances[2]) / SIGMA_SQUARED
    log_probabilities = log_ndtr(margins)
    mills_ratios = np.exp(-(margins**2) / 2 - log_probabilities) / np.sqrt(2 * np.pi)
    slopes = answer_weights * mills_ratios / SIGMA_SQUARED
    difference_weights = np.vstack([-slopes, slopes.sum(axis=0)]) / distances
    gradient = (difference_weights.reshape(-1, 1) * projected).T @ flat_differences
    norm = np.linalg.norm(flat_transform) + 1e-12
    loss = penalty * norm - (answer_weights * log_probabilities).sum()
    return float(loss), gradient.ravel() + penalty * flat_transform / norm


def fit_probit(differences: Floats, answer_weights: Floats, penalty: float) -> Floats:
    """Minimise the loss by L-BFGS from the identity. Return L, (n_dims, n_dims), with norm 1."""
    identity = np.eye(differences.shape[2])
    result = minimize(
        compute_probit_loss,
        identity.ravel(),
        args=(differences.astype(np.float64), answer_weights, penalty),
        method="L-BFGS-B",
        jac=True,
        options={"maxiter": MAX_ITERATIONS},
    )
    # A large penalty shrinks L towards zero, where only its direction is meaningful.
    transform: Floats = result.x.reshape(identity.shape) if result.x.any() else identity
    return transform / np.linalg.norm(transform)


def select_penalty(differences: Floats, answer_weights: Floats, fold_count: int) -> float:
    """Return the first of PENALTIES with the most held-out answers that meet both constraints."""
    rows = np.arange(len(answer_weights))

    def count_correct(penalty: float) -> float:
        correct = 0.0
        for held_out in np.array_split(rows, fold_count):
            training = np.delete(rows, held_out)
            transform = fit_probit(differences[:, training], answer_weights[training], penalty)
            distances = np.linalg.norm(differences[:, held_out] @ transform.T, axis=2)
            correct += answer_weights[held_out] @ (distances[:2] > distances[2]).all(axis=0)
        return correct

    return max(PENALTIES, key=count_correct)
