"""The analysed tracks as points under a Mahalanobis metric."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from oddly.core.arrays import Floats, Indices
from oddly.core.metric.quantised_rows import FeatureRows

CHUNK_ROWS = 1024


@dataclass(frozen=True, eq=False)
class MetricSpace:
    """d(a, b) = ‖L(xₐ − x_b)‖, without a distance matrix or a second copy of the features.

    `features` is (n_tracks, n_features) float32, in the order of `ids`. `facets` names blocks of
    its columns. `transform` is L, (n_dims, n_features).
    """

    ids: Sequence[str]
    features: FeatureRows
    facets: Mapping[str, slice]
    transform: Floats

    def with_transform(self, transform: Floats) -> Self:
        space = replace(self, transform=transform.astype(np.float32))
        vars(space)["rows"] = self.rows  # Shared, since it takes 70 bytes a track.
        return space

    @cached_property
    def rows(self) -> dict[str, int]:
        """The row index of each track id."""
        return {track_id: row for row, track_id in enumerate(self.ids)}

    def project_rows(self, rows: Indices | Sequence[int] | slice = slice(None)) -> Floats:
        """Return Lx for `rows`, (n_rows, n_dims): the metric is Euclidean on these points."""
        return self.features[rows] @ self.transform.T

    def compute_squared_distances(self, point: Floats) -> Floats:
        """Return ‖Lx‖² − 2xᵀLᵀp + ‖p‖², (n_tracks,), for a projected `point`, (n_dims,)."""
        cross = self.features @ (point @ self.transform).astype(np.float32)
        squared: Floats = np.maximum(self._squared_norms - 2 * cross + point @ point, 0)
        return squared

    @cached_property
    def _squared_norms(self) -> Floats:
        norms = np.empty(len(self.ids), np.float32)
        for start in range(0, len(norms), CHUNK_ROWS):
            chunk = slice(start, start + CHUNK_ROWS)
            vectors = self.project_rows(chunk)
            norms[chunk] = np.einsum("ij,ij->i", vectors, vectors)
        return norms
