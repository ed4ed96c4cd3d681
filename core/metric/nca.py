"""Neighbourhood components analysis (Goldberger et al., 2004), for overlapping label sets.

Point i selects neighbour j with probability pᵢⱼ ∝ exp(−‖Lxᵢ − Lxⱼ‖²). NCA maximises the mean of Σⱼ
pᵢⱼ sᵢⱼ, where sᵢⱼ is the Jaccard index of their label sets.
"""

from collections.abc import Callable, Collection, Hashable, Sequence

import numpy as np

from oddly.core.arrays import Floats, Indices, Mask
from oddly.core.features.descriptors.pca import compute_principal_axes

Labels = Sequence[Collection[Hashable]]

# A step costs the square of this, so each step samples a new batch from a larger set.
BATCH_SIZE = 512
INITIAL_VARIANCE = 10.0
# For NCA on the RBM features alone, as in Dieleman and Schrauwen (2012).
PAPER_DIMENSIONS = 16


def compute_label_overlap(labels: Labels) -> Floats:
    """Return the Jaccard index of each pair of label sets: (n_points, n_points), 0 if empty."""
    label_indices: dict[Hashable, int] = {}
    label_columns = [
        [label_indices.setdefault(label, len(label_indices)) for label in label_set]
        for label_set in labels
    ]
    indicators = np.zeros((len(labels), len(label_indices)), np.float32)
    for row, columns in enumerate(label_columns):
        indicators[row, columns] = 1
    intersections, counts = indicators @ indicators.T, indicators.sum(axis=1)
    overlap: Floats = intersections / np.maximum(counts[:, None] + counts - intersections, 1)
    return overlap


def compute_nca_objective(
    projected: Floats, overlap: Floats, is_excluded: Mask
) -> tuple[float, Floats]:
    """Return the objective and its gradient with respect to `projected`, (n_points, n_dims).

    `overlap` and `is_excluded` are (n_points, n_points). An excluded pair has probability 0.
    """
    logits = 2 * projected @ projected.T - np.vecdot(projected, projected)
    logits[is_excluded] = -1e30
    # The lower bound avoids subnormal numbers, which are slow.
    probabilities = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -40))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    agreement = np.vecdot(probabilities, overlap)
    pair_weights = probabilities * (overlap - agreement[:, None])
    # Rows of `pair_weights` sum to zero, which leaves three terms of Σ wᵢⱼ ∂‖zᵢ − zⱼ‖².
    gradient = (
        pair_weights @ projected
        + pair_weights.T @ projected
        - pair_weights.sum(axis=0)[:, None] * projected
    )
    return float(agreement.mean()), 2 * gradient / len(projected)


def initialise_with_pca(points: Floats, dimensions: int) -> Floats:
    """Return the principal axes of `points` as L: (dimensions, n_features).

    They are scaled to INITIAL_VARIANCE, at which a point has a few dozen effective neighbours.
    """
    variances, axes = compute_principal_axes(points - points.mean(axis=0), dimensions)
    initial: Floats = axes.T * np.sqrt(INITIAL_VARIANCE / (variances.sum() + 1e-12))
    return initial


def fit_window_nca(windows: Sequence[Floats], labels: Labels, dimensions: int, seed: int) -> Floats:
    """Fit L with each window as a sample that has its track's labels, as in the 2012 paper.

    `windows` has an array of (n_windows, n_features) per track. L is (dimensions, n_features).
    """
    points = np.vstack(windows)
    track_indices = np.repeat(
        np.arange(len(windows)), [len(track_windows) for track_windows in windows]
    )
    initial = initialise_with_pca(points, dimensions)
    return fit_nca(
        points,
        [labels[track] for track in track_indices.tolist()],
        initial,
        groups=track_indices,
        seed=seed,
    )


def fit_nca(
    points: Floats,
    labels: Labels,
    initial: Floats,
    *,
    groups: Indices | None = None,
    penalty: float = 0.1,
    step_count: int = 100,
    seed: int = 0,
) -> Floats:
    """Fit L, which has the shape of `initial`: (n_dims, n_features).

    `points` is (n_points, n_features), with one label set each in `labels`. Points with equal
    `groups`, such as one track's windows, are not each other's neighbours. The regularisation term
    is `penalty` · ‖L − initial‖² / ‖initial‖².
    """
    rng = np.random.default_rng(seed)
    points = np.asarray(points - points.mean(axis=0), np.float32)
    group_ids = np.arange(len(points)) if groups is None else groups
    squared_norm = float(np.square(initial).sum()) + 1e-12

    def compute_gradient(transform: Floats) -> Floats:
        rows = rng.permutation(len(points))[:BATCH_SIZE]
        _, gradient = compute_nca_objective(
            points[rows] @ transform.T,
            compute_label_overlap([labels[row] for row in rows]),
            group_ids[rows, None] == group_ids[rows],
        )
        penalised: Floats = (
            gradient.T @ points[rows] - 2 * penalty * (transform - initial) / squared_norm
        )
        return penalised

    return _ascend_gradient(compute_gradient, initial, step_count)


def _ascend_gradient(
    compute_gradient: Callable[[Floats], Floats], initial: Floats, step_count: int
) -> Floats:
    """Run normalised gradient ascent with momentum and a linearly decaying step size."""
    position, velocity = initial.astype(np.float32), np.zeros(initial.shape, np.float32)
    step_size, max_norm = 0.02 * float(np.linalg.norm(initial)), 1e-12
    for step in range(step_count):
        gradient = compute_gradient(position)
        max_norm = max(0.9 * max_norm, float(np.linalg.norm(gradient)))
        velocity = 0.8 * velocity + gradient / max_norm
        position = position + step_size * (1 - step / step_count) * velocity
    return position.astype(np.float32)
