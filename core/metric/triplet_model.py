"""The odd-one-out choice model: a softmax over the three pair distances, with a lapse rate."""

import numpy as np

from oddly.core.arrays import Floats, Indices


def compute_pair_differences(points: Floats) -> Floats:
    """Map (n_triplets, 3, n_dims) to (3, n_triplets, n_dims).

    Entry i is the difference between the two points other than point i.
    """
    first, second, third = points.transpose(1, 0, 2)
    return np.stack([second - third, first - third, first - second])


def predict_odd_indices(points: Floats) -> Indices:
    """Map (n_triplets, 3, n_dims) to the index outside the closest pair: (n_triplets,)."""
    odd_indices: Indices = np.square(compute_pair_differences(points)).sum(axis=2).argmin(axis=0)
    return odd_indices


def compute_choice_probabilities(distances: Floats) -> Floats:
    """Return P(i is odd) ∝ exp(−distances[i]), for pair distances (3, ...) in log odds."""
    probabilities: Floats = np.exp(distances.min(axis=0) - distances)
    probabilities /= probabilities.sum(axis=0)
    return probabilities


def apply_lapse_rate(probabilities: Floats, lapse_rate: Floats | float) -> Floats:
    """Mix `probabilities` with a uniform choice, which has weight `lapse_rate`."""
    return (1 - lapse_rate) * probabilities + lapse_rate / 3
