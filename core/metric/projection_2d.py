"""Two-dimensional projections of a MetricSpace, for the library map."""

import heapq
import re
from collections.abc import Sequence

import numpy as np

from oddly.core.arrays import Floats, Indices
from oddly.core.metric.distances import compute_pairwise_squared_distances
from oddly.core.metric.nca import fit_nca, initialise_with_pca
from oddly.core.metric.space import MetricSpace

LANDMARK_COUNT = 640
INTERPOLATION_LANDMARK_COUNT = 4
CHUNK_ROWS = 384  # The distances of this many rows to the landmarks fit in the CPU cache.
PERPLEXITY = 20
STEP_COUNT = 200
EXAGGERATION_STEP_COUNT = 50
MAX_GENRE_TRACKS = 2000
GENRE_COMPONENT_COUNT = 32


def project_by_metric(space: MetricSpace) -> Floats:
    """Return (n_tracks, 2): t-SNE of landmark tracks, with the others interpolated."""
    if len(space.ids) < 2:
        return np.zeros((len(space.ids), 2), np.float32)
    rows = _sample_rows(space, np.arange(len(space.ids)), LANDMARK_COUNT)
    landmarks = space.project_rows(rows)
    positions = _fit_tsne(landmarks)
    coordinates = np.vstack(
        [
            _interpolate_positions(
                space.project_rows(slice(start, start + CHUNK_ROWS)), landmarks, positions
            )
            for start in range(0, len(space.ids), CHUNK_ROWS)
        ]
    )
    coordinates[rows] = positions
    return coordinates


def project_by_genre(space: MetricSpace, genres: Sequence[str]) -> Floats:
    """Return (n_tracks, 2) by NCA on `genres`, which has a tag such as "Rock; Pop" per track.

    With fewer than two genres, this is `project_by_metric`.
    """
    rows = _sample_rows(space, np.flatnonzero([bool(genre) for genre in genres]), MAX_GENRE_TRACKS)
    labels = [{name.strip() for name in re.split("[;,/]", genres[row].casefold())} for row in rows]
    if len(set().union(*labels)) < 2:
        return project_by_metric(space)
    points = space.project_rows(rows)
    reduction = initialise_with_pca(points, GENRE_COMPONENT_COUNT)
    points = points @ reduction.T
    plane = fit_nca(points, labels, _compute_principal_plane(points), penalty=0.01, step_count=60)
    coordinates: Floats = space.features @ (plane @ reduction @ space.transform).T.astype(
        np.float32
    )
    return coordinates


def orient_points(points: Floats, track_ids: Sequence[str], reference: MetricSpace) -> Floats:
    """Rotate or reflect `points`, (n_tracks, 2), to match the principal plane of `reference`.

    A projection's orientation is arbitrary. With a `reference` that does not depend on the taste,
    this orthogonal Procrustes fit keeps the map from flipping after an answer.
    """
    shared_ids = filter(reference.rows.__contains__, track_ids)
    sample_ids = set(heapq.nsmallest(LANDMARK_COUNT, shared_ids))
    if len(sample_ids) < 3:
        return points
    rows = [row for row, track_id in enumerate(track_ids) if track_id in sample_ids]
    vectors = reference.project_rows([reference.rows[track_ids[row]] for row in rows])
    target = (vectors - vectors.mean(axis=0)) @ _compute_principal_plane(vectors).T
    left, _, right = np.linalg.svd(points[rows].T @ target)
    oriented: Floats = points @ (left @ right)
    return oriented


def _sample_rows(space: MetricSpace, rows: Indices, count: int) -> Indices:
    """Select the smallest ids: as hashes, they are a uniform sample that is stable under growth."""
    return np.array(heapq.nsmallest(count, rows.tolist(), key=space.ids.__getitem__), int)


def _compute_principal_plane(points: Floats) -> Floats:
    """Return the first two principal axes, (2, n_dims), with signs fixed by skewness."""
    axes = initialise_with_pca(points, 2)
    skew = (((points - points.mean(axis=0)) @ axes.T) ** 3).sum(axis=0)
    axes[skew < 0] *= -1
    return np.vstack([axes, np.zeros((2 - len(axes), axes.shape[1]), axes.dtype)])


def _fit_tsne(points: Floats) -> Floats:
    """Map (n_points, n_dims) to (n_points, 2) by t-SNE (van der Maaten and Hinton, 2008)."""
    affinities = _compute_affinities(compute_pairwise_squared_distances(points))
    positions: Floats = (points - points.mean(axis=0)) @ _compute_principal_plane(points).T * 0.01
    velocity = np.zeros_like(positions)
    ones = np.ones((len(positions), 1), np.float32)
    kernel, forces = np.empty_like(affinities), np.empty_like(affinities)
    for step in range(STEP_COUNT):
        exaggeration, momentum = (4, 0.5) if step < EXAGGERATION_STEP_COUNT else (1, 0.85)
        norms = np.vecdot(positions, positions)[:, None]
        # 1 / (1 + ‖yᵢ − yⱼ‖²), as one product.
        left, right = (
            np.hstack([positions, norms + 1, ones]),
            np.hstack([-2 * positions, ones, norms]),
        )
        np.reciprocal(np.matmul(left, right.T, out=kernel), out=kernel)
        np.fill_diagonal(kernel, 0)
        np.multiply(kernel, -1 / (exaggeration * kernel.sum()), out=forces)
        forces += affinities
        forces *= kernel
        velocity = momentum * velocity + len(positions) * (
            forces @ positions - forces @ ones * positions
        )
        positions += velocity
    return positions


def _compute_affinities(squared: Floats) -> Floats:
    """Map (n_points, n_points) squared distances to symmetric joint probabilities.

    Each point has about PERPLEXITY effective neighbours. `squared` is overwritten.
    """
    count = min(PERPLEXITY, max(1, len(squared) // 4))
    np.fill_diagonal(squared, np.inf)
    sorted_squared = np.sort(squared)
    bandwidths = (sorted_squared[:, count - 1 : count] - sorted_squared[:, :1]) / 2 + 1e-6
    probabilities = np.exp(np.maximum((sorted_squared[:, :1] - squared) / bandwidths, -30))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    return np.asarray((probabilities + probabilities.T) / (2 * len(probabilities)), np.float32)


def _interpolate_positions(points: Floats, landmarks: Floats, positions: Floats) -> Floats:
    """Return (n_points, 2): inverse-distance means of the nearest landmarks' `positions`.

    A landmark has less weight the further its position is from that of the nearest one.
    """
    squared = (-2 * points) @ landmarks.T
    squared += np.vecdot(landmarks, landmarks)
    rows, norms = np.arange(len(points)), np.vecdot(points, points)
    neighbour_positions, weights = [], []
    for _ in range(min(INTERPOLATION_LANDMARK_COUNT, len(landmarks))):
        nearest = squared.argmin(axis=1)
        neighbour_positions.append(positions[nearest])
        separation = np.square(neighbour_positions[-1] - neighbour_positions[0]).sum(axis=1)
        weights.append(
            1 / (np.abs(squared[rows, nearest] + norms) + 1e-6) ** 2 / (1 + separation / 25)
        )
        squared[rows, nearest] = np.inf
    stacked_weights = np.array(weights)[..., None]
    return np.asarray(
        (stacked_weights * neighbour_positions).sum(axis=0) / stacked_weights.sum(axis=0),
        np.float32,
    )
