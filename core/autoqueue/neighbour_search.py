"""Ranking a pool's rows by their distance from a moving target."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from oddly.core.arrays import Floats, Indices, Mask
from oddly.core.autoqueue.candidates import CandidatePool

# An approximate search ranks only a working set: the rows nearest to a recent target.
WORKING_SET_SIZE = 1024
WORKING_SET_QUERIES = 96
FIRST_BATCH_SIZE = 96
CHAIN_ROWS_PER_STEP = 48


class NeighbourSearch:
    """Distances are squared, divided by the library's mean, and include the pool's bias.

    An exact search costs one pass over the library for each target. An approximate one costs one
    pass for WORKING_SET_QUERIES targets, or whenever the working set is exhausted.
    """

    def __init__(self, pool: CandidatePool, is_approximate: bool) -> None:
        self._pool = pool
        self.is_approximate = is_approximate and len(pool.space.ids) > 2 * WORKING_SET_SIZE
        self._query_count = 0
        self._point: Floats = np.zeros(0, np.float32)
        self._working_set: tuple[Indices, Floats, Floats] | None = None  # Rows, points, offsets.
        self._rows: Indices | slice = slice(None)
        self._distances: Floats = np.zeros(0, np.float32)  # One for each of `_rows`.

    def set_target(self, target: Floats, selected_mask: Mask) -> None:
        """`target` is (n_features,). The rows in `selected_mask` stay out of the working set."""
        space = self._pool.space
        self._point = space.transform @ target
        if self._working_set and self._query_count < WORKING_SET_QUERIES:
            self._query_count += 1
            self._rows, points, offsets = self._working_set
            scale = self._pool.statistics.mean_squared_distance
            products = (self._point @ self._point - 2 * (points @ self._point)) / scale
            self._distances = np.maximum(offsets + products, 0)
            return
        self._measure_all_rows()
        if self.is_approximate:
            distances = np.where(self._create_mask([selected_mask]), self._distances, np.inf)
            rows = np.argpartition(distances, WORKING_SET_SIZE)[:WORKING_SET_SIZE]
            points = space.project_rows(rows)
            offsets = self._scale_and_bias(np.vecdot(points, points), rows)
            self._working_set, self._query_count = (rows, points, offsets), 0

    def iter_nearest(self, excluded_masks: Sequence[Mask]) -> Iterator[tuple[int, float]]:
        """Yield the row and the distance of each candidate outside `excluded_masks`."""
        yield from self._iter_measured(excluded_masks)
        if not isinstance(self._rows, slice):
            self._working_set = None
            self._measure_all_rows()
            yield from self._iter_measured(excluded_masks)

    def follow_chain(
        self, step_count: int, selected_mask: Mask, omitted_rows: list[int]
    ) -> list[int]:
        """Move the target `step_count` steps along the nearest-neighbour chain.

        The chain avoids `omitted_rows`, which rank last. Returns them and the visited rows.
        """
        omitted_mask = np.zeros(len(selected_mask), bool)
        omitted_mask[omitted_rows] = True
        neighbours = self._iter_measured([selected_mask, omitted_mask])
        nearest = list(islice(neighbours, CHAIN_ROWS_PER_STEP * (step_count + 1)))
        if len(nearest) <= CHAIN_ROWS_PER_STEP + step_count:
            return omitted_rows
        rows, local_distances = map(np.array, zip(*nearest, strict=True))
        points, visited = self._pool.space.project_rows(rows), []
        norms = np.vecdot(points, points)
        for _ in range(step_count):
            visited.append(index := int(local_distances.argmin()))
            squared = norms - 2 * (points @ points[index]) + norms[index]
            local_distances = self._scale_and_bias(squared, rows)
            local_distances[visited] = np.inf
        omitted_mask[rows[visited]] = True
        # Rows outside the chain's neighbourhood rank after it.
        radius = float(local_distances[np.isfinite(local_distances)].max())
        distances = np.zeros(len(selected_mask), np.float32)
        distances[self._rows] = self._distances + radius
        distances[rows] = np.minimum(local_distances, radius)
        distances[omitted_mask] += self._distances.max() + radius
        self._distances = distances[self._rows]
        return [*omitted_rows, *rows[visited].tolist()]

    def _measure_all_rows(self) -> None:
        self._rows = slice(None)
        squared = self._pool.space.compute_squared_distances(self._point)
        self._distances = self._scale_and_bias(squared, self._rows)

    def _scale_and_bias(self, squared: Floats, rows: Indices | slice) -> Floats:
        distances, bias = squared / self._pool.statistics.mean_squared_distance, self._pool.bias
        return distances if bias is None else distances + bias[rows]

    def _create_mask(self, excluded_masks: Sequence[Mask]) -> Mask:
        mask = self._pool.candidate_mask[self._rows]
        for excluded_mask in excluded_masks:
            mask = mask & ~excluded_mask[self._rows]
        return mask

    def _iter_measured(self, excluded_masks: Sequence[Mask]) -> Iterator[tuple[int, float]]:
        """Sort in growing batches, of which the first usually suffices."""
        mask, batch_size = self._create_mask(excluded_masks), FIRST_BATCH_SIZE
        if not (remaining := int(np.count_nonzero(mask))):
            return
        distances = np.where(mask, self._distances, np.inf)
        while batch_size := min(batch_size, remaining):
            batch = np.argpartition(distances, batch_size - 1)[:batch_size]
            batch = batch[np.argsort(distances[batch])]
            rows = batch if isinstance(self._rows, slice) else self._rows[batch]
            yield from zip(rows.tolist(), distances[batch].tolist(), strict=True)
            distances[batch] = np.inf
            remaining, batch_size = remaining - batch_size, batch_size * 8
