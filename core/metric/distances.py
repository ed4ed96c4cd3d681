"""Pairwise squared Euclidean distances."""

import numpy as np

from oddly.core.arrays import Floats


def compute_squared_distances(
    points: Floats, others: Floats, other_norms: Floats | None = None
) -> Floats:
    """Return ‖p‖² − 2pᵀq + ‖q‖² for (n_points, n_dims) and (n_others, n_dims).

    The result is (n_points, n_others). `other_norms` is ‖q‖², for a caller that caches it.
    """
    squared: Floats = (points**2).sum(axis=1)[:, None] - 2 * points @ others.T
    squared += (others**2).sum(axis=1) if other_norms is None else other_norms
    return np.maximum(squared, 0, out=squared)


def compute_pairwise_squared_distances(points: Floats) -> Floats:
    """Map (n_points, n_dims) to (n_points, n_points). Centring first limits cancellation."""
    centred = points - points.mean(axis=0)
    return compute_squared_distances(centred, centred)
