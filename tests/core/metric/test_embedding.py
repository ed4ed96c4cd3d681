import numpy as np

from oddly.core.metric.embedding import (
    DIMENSIONS,
    estimate_covariances,
    normalise_rows,
    smooth_embeddings,
)


def test_projection_suppresses_within_track_variance():
    rng = np.random.default_rng(0)
    tracks, contrasts = rng.standard_normal((2, 600, DIMENSIONS + 10), np.float32)
    tracks[:, :2] *= 3
    contrasts[:, 0] *= 10
    column_norms = np.linalg.norm(
        estimate_covariances(tracks, contrasts, None, 1).compute_projection(), axis=1
    )
    assert column_norms[0] < column_norms[1] / 3


def test_smoothing_reduces_cluster_variance_and_is_continuous():
    rng = np.random.default_rng(0)
    points = normalise_rows(
        np.repeat(np.eye(3, 40), 30, axis=0) + 0.15 * rng.standard_normal((90, 40))
    )
    smoothed = smooth_embeddings(points, points, 0.8)
    assert smoothed[:30].var(axis=0).sum() < 0.7 * points[:30].var(axis=0).sum()
    assert (
        np.abs(smooth_embeddings(normalise_rows(points + 1e-3), points, 0.8) - smoothed).max()
        < 0.01
    )
