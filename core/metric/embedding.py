"""The unsupervised steps from raw vectors to unit-length embeddings: see docs/similarity.md."""

from typing import NamedTuple, Self

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.features.descriptors.layout import THESIS_WIDTHS, WIDTHS, join_groups

# Used by the facets and the thesis's learner, but redundant in the embedding.
EXCLUDED_GROUPS = (THESIS_WIDTHS.keys() - {"mfcc"}) | {
    *("log_centroid", "log_zero_crossings", "log_roll_off", "mfcc_spread", "mfcc_change"),
    *("modulation", "pulse", "attack", "dynamics"),
}
DIMENSIONS = 104
MAX_Z_SCORE = 3.0
# Relative to the covariance between a track's excerpts, which has weight 1.
NEIGHBOUR_NUISANCE_WEIGHT = 0.4
ISOTROPIC_NUISANCE_WEIGHT = 0.5
NUISANCE_NEIGHBOUR_COUNT = 12
SMOOTHING_NEIGHBOUR_COUNT = 10
SMOOTHING_STRENGTH = 0.7


def compute_column_weights(excluded_groups: set[str] = EXCLUDED_GROUPS) -> Floats:
    """Return (RAW_WIDTH,) weights, under which a group's variance is the root of its width."""
    weights = {
        name: np.full(width, (name not in excluded_groups) * width**-0.25)
        for name, width in WIDTHS.items()
    }
    # Standardising equalises principal components, so a decaying weight restores their order.
    weights["learnt"] *= 1.3 / np.sqrt(1 + np.arange(WIDTHS["learnt"]) / 4)
    return join_groups(weights)


def standardise_features(centred: Floats, std: Floats, weights: Floats) -> Floats:
    """Compute weighted z-scores, soft-clipped with tanh at MAX_Z_SCORE.

    `centred` is (n_tracks, n_features), features minus their mean. `std` and `weights` are
    (n_features,), and weight 0 drops a column. The result is (n_tracks, n_nonzero_weights).
    """
    columns = np.flatnonzero(weights)
    scores = centred.take(columns, axis=-1) / (MAX_Z_SCORE * std[columns])
    np.tanh(scores, out=scores)
    scores *= MAX_Z_SCORE * weights[columns]
    return scores


def normalise_rows(points: Floats) -> Floats:
    """Scale each row of `points`, (n_points, n_dims), to unit length."""
    scaled: Floats = points / (np.sqrt(np.vecdot(points, points))[:, None] + 1e-9)
    return scaled


class Covariances(NamedTuple):
    """Of z-scores, each (n_columns, n_columns): between all tracks, and between similar audio."""

    total: Floats
    nuisance: Floats

    def interpolate(self, other: Self, weight: float) -> Self:
        return type(self)(
            *(first + weight * (second - first) for first, second in zip(self, other, strict=True))
        )

    def compute_projection(self) -> Floats:
        """Return the directions that maximise `total` over `nuisance`: (n_columns, DIMENSIONS).

        The last are tapered to zero, so that the result is continuous where eigenvalues cross.
        """
        whitening = compute_whitening(self.nuisance)
        eigenvalues, axes = np.linalg.eigh(whitening.T @ self.total @ whitening)
        leading, cutoff = slice(-1, -DIMENSIONS - 1, -1), max(eigenvalues[-DIMENSIONS - 1], 1e-6)
        taper = np.sqrt(np.clip(eigenvalues[leading] / cutoff - 1, 0, 1))
        projection: Floats = whitening @ (axes[:, leading] * taper)
        return projection


def estimate_covariances(
    z_scores: Floats, contrasts: Floats, prior: Covariances | None, weight: float
) -> Covariances:
    """Estimate from `z_scores`, (n_tracks, n_columns), and `contrasts`, (n_contrasts, n_columns).

    The estimate has `weight`, from 0 to 1, against `prior`. A first metric, whitened by the
    differences between a track's excerpts, finds each track's neighbours. Their differences are
    then added to the nuisance covariance.
    """

    def blend_with_prior(nuisance: Floats) -> Covariances:
        estimate = Covariances(z_scores.T @ z_scores / len(z_scores), nuisance)
        return prior.interpolate(estimate, weight) if prior else estimate

    excerpt_covariance = _normalise_covariance(contrasts.T @ contrasts)
    points = normalise_rows(
        z_scores @ compute_whitening(blend_with_prior(excerpt_covariance).nuisance)
    )
    points = smooth_embeddings(points, points, SMOOTHING_STRENGTH * weight)
    neighbour_covariance = compute_neighbour_covariance(z_scores, points)
    return blend_with_prior(excerpt_covariance + NEIGHBOUR_NUISANCE_WEIGHT * neighbour_covariance)


def compute_neighbour_covariance(features: Floats, points: Floats) -> Floats:
    """Return the covariance of the differences in `features` between neighbours among `points`.

    `features` is (n_tracks, n_columns), and `points` is (n_tracks, n_dims) with unit-length rows.
    The result is (n_columns, n_columns), scaled to a mean variance of 1.
    """
    similarities = points @ points.T
    np.fill_diagonal(similarities, -1)
    adjacency = _compute_neighbour_weights(similarities, NUISANCE_NEIGHBOUR_COUNT)
    adjacency = adjacency + adjacency.T
    # Σ aᵢⱼ (xᵢ − xⱼ)(xᵢ − xⱼ)ᵀ, computed with the graph Laplacian.
    scatter = features.T @ (adjacency.sum(axis=1)[:, None] * features - adjacency @ features)
    return _normalise_covariance(scatter)


def smooth_embeddings(points: Floats, anchors: Floats, strength: float) -> Floats:
    """Add `strength` times the mean of the nearest `anchors` to `points`, and renormalise.

    Both are (n_rows, n_dims) with unit-length rows. This reduces the noise of excerpt sampling.
    """
    if not len(anchors):
        return points
    return normalise_rows(
        points
        + strength
        * _compute_neighbour_weights(points @ anchors.T, SMOOTHING_NEIGHBOUR_COUNT)
        @ anchors
    )


def _compute_neighbour_weights(similarities: Floats, count: int) -> Floats:
    """Weight the `count` largest of each row of `similarities`, with a sum of 1.

    Weights taper to zero, so that they are continuous in `similarities`. The largest is capped at
    the second, since it may be the track itself or a duplicate.
    """
    count = min(count, similarities.shape[1] // 3)
    if count < 2:
        return np.zeros_like(similarities)
    largest = np.sort(np.partition(similarities, -count - 1)[:, -count - 1 :])
    weights = np.minimum(similarities, largest[:, -2:-1])
    weights -= largest[:, :1]
    np.maximum(weights, 0, out=weights)
    weights /= weights.sum(axis=1, keepdims=True) + 1e-6
    return weights


def _normalise_covariance(covariance: Floats) -> Floats:
    scaled: Floats = covariance / (covariance.diagonal().mean() + 1e-9)
    return scaled


def compute_whitening(
    nuisance: Floats, isotropic_weight: float = ISOTROPIC_NUISANCE_WEIGHT
) -> Floats:
    """Return W such that Wᵀ (`nuisance` + `isotropic_weight` · I) W = I."""
    isotropic = isotropic_weight * np.eye(len(nuisance), dtype=np.float32)
    return np.linalg.inv(np.linalg.cholesky(nuisance + isotropic)).T
