"""Nearest-neighbour search in a MetricSpace."""

from collections.abc import Iterator

import numpy as np

from oddly.core.metric.space import MetricSpace

BATCH_ROWS = 256


def iterate_neighbours(space: MetricSpace, seed_rows: list[int]) -> Iterator[tuple[str, float]]:
    """Yield each other track's id and distance from the seeds' centroid, nearest first."""
    excluded_rows = set(seed_rows)
    centroid = space.project_rows(seed_rows).mean(axis=0)
    order = np.argsort(space.compute_squared_distances(centroid))
    for start in range(0, len(order), BATCH_ROWS):
        # The expanded formula loses precision for close tracks, so distances are recomputed.
        rows = order[start : start + BATCH_ROWS]
        distances = np.linalg.norm(space.project_rows(rows) - centroid, axis=1)
        for distance, row in sorted(zip(distances.tolist(), rows.tolist(), strict=True)):
            if row not in excluded_rows:
                yield space.ids[row], distance
