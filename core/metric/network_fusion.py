"""Combining the descriptor embedding with MusiCNN's, where only some tracks may have the latter.

`network_vectors` is (n_tracks, VECTOR_WIDTH), with NaN for a track that the network has not
analysed. The other tracks are called covered.
"""

from typing import NamedTuple, Self

import numpy as np

from oddly.core.arrays import Floats, Mask
from oddly.core.features.musicnn.specification import OUTPUT_WIDTHS, VECTOR_WIDTH
from oddly.core.metric.embedding import (
    DIMENSIONS,
    compute_neighbour_covariance,
    compute_whitening,
    normalise_rows,
)

OUTPUT_WEIGHTS = {"msd_embedding": 1.0, "mtt_embedding": 0.5}
# These principal components hold 98% of the variance.
NETWORK_DIMENSIONS = 48
# The length of the network's embedding at full coverage, beside 1 for the descriptors'.
NETWORK_WEIGHT = 1.1
ISOTROPIC_WEIGHT = 1.0
RIDGE = 1.0
# Predictions lack the individual variation of measurements, so at unit length they would be nearer
# to every track, and be chosen too often. This length compensates.
PREDICTION_LENGTH = 1.2
# Fewer covered tracks give no usable mean.
MIN_COVERED_TRACKS = 8


class NetworkFusion(NamedTuple):
    """The map from both embeddings to one of DIMENSIONS, fitted to a library's sample.

    `mean` is (VECTOR_WIDTH,) and `projection` is (VECTOR_WIDTH, NETWORK_DIMENSIONS). `regression`,
    (DIMENSIONS, NETWORK_DIMENSIONS), predicts the network's embedding from the descriptors'.
    `mixing` is (DIMENSIONS + NETWORK_DIMENSIONS, DIMENSIONS).
    """

    mean: Floats
    projection: Floats
    regression: Floats
    mixing: Floats

    @classmethod
    def fit(cls, points: Floats, network_vectors: Floats) -> Self:
        """`points`, (n_tracks, DIMENSIONS), is the unit-length descriptor embedding.

        The network's weight is proportional to its coverage. At 0, `points` stay unchanged.
        """
        fusion = cls(
            np.zeros(VECTOR_WIDTH, np.float32),
            np.zeros((VECTOR_WIDTH, NETWORK_DIMENSIONS), np.float32),
            np.zeros((DIMENSIONS, NETWORK_DIMENSIONS), np.float32),
            np.eye(DIMENSIONS + NETWORK_DIMENSIONS, DIMENSIONS, dtype=np.float32),
        )
        is_covered = mask_covered(network_vectors)
        if is_covered.sum() < MIN_COVERED_TRACKS:
            return fusion
        inputs, vectors = points[is_covered], network_vectors[is_covered]
        mean = vectors.mean(axis=0)
        projection = _fit_projection(vectors - mean, inputs)
        targets = normalise_rows((vectors - mean) @ projection)
        ridge = RIDGE * np.eye(DIMENSIONS, dtype=np.float32)
        regression = np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ targets)
        fusion = fusion._replace(mean=mean, projection=projection, regression=regression)
        network_points = fusion._embed_network(points, network_vectors)
        weight = NETWORK_WEIGHT * float(is_covered.mean())
        return fusion._replace(mixing=_fit_mixing(points, network_points, weight))

    def fuse_embeddings(self, points: Floats, network_vectors: Floats) -> Floats:
        """Map `points`, (n_tracks, DIMENSIONS), to the same shape and about unit length."""
        return np.hstack([points, self._embed_network(points, network_vectors)]) @ self.mixing

    def _embed_network(self, points: Floats, network_vectors: Floats) -> Floats:
        is_covered = mask_covered(network_vectors)
        embeddings = PREDICTION_LENGTH * normalise_rows(points @ self.regression)
        centred = network_vectors[is_covered] - self.mean
        embeddings[is_covered] = normalise_rows(centred @ self.projection)
        return embeddings


def create_missing_vectors(track_count: int) -> Floats:
    return np.full((track_count, VECTOR_WIDTH), np.nan, np.float32)


def mask_covered(network_vectors: Floats) -> Mask:
    return ~np.isnan(network_vectors[:, 0])


def _fit_projection(centred: Floats, points: Floats) -> Floats:
    """Keep the principal components, whitened by how neighbouring tracks differ in them.

    Neighbours are found with both embeddings: by `points` alone, whitening would discount exactly
    the distinctions that only the network makes.
    """
    output_weights = np.array([OUTPUT_WEIGHTS.get(name, 0) for name in OUTPUT_WIDTHS], np.float32)
    weights = np.repeat(output_weights, list(OUTPUT_WIDTHS.values()))
    directions = normalise_rows(centred * weights)
    axes = np.linalg.eigh(directions.T @ directions).eigenvectors[:, -NETWORK_DIMENSIONS:]
    components = normalise_rows(directions @ axes)
    joint_points = normalise_rows(np.hstack([points, components]))
    covariance = compute_neighbour_covariance(components, joint_points)
    projection: Floats = weights[:, None] * axes @ compute_whitening(covariance, ISOTROPIC_WEIGHT)
    return projection


def _fit_mixing(points: Floats, network_points: Floats, weight: float) -> Floats:
    """Weight the two embeddings, and keep their joint principal components.

    No accuracy is lost measurably, and a library's rows take no more memory.
    """
    is_network = np.arange(DIMENSIONS + NETWORK_DIMENSIONS) >= DIMENSIONS
    scales = (np.where(is_network, weight, 1) / np.hypot(1, weight)).astype(np.float32)
    joint = np.hstack([points, network_points]) * scales
    # A small library spans fewer than DIMENSIONS directions. Descriptors then fill the others.
    scatter = joint.T @ joint + np.diag(np.where(is_network, 0, 1e-3))
    axes = np.linalg.eigh(scatter).eigenvectors[:, : -DIMENSIONS - 1 : -1]
    return np.asarray(scales[:, None] * axes, np.float32)
