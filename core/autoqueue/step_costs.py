"""The penalties that rank the shortlist of tracks near enough to come next."""

import math
from collections.abc import Sequence

import numpy as np

from oddly.core.arrays import Floats, Indices
from oddly.core.autoqueue.space_statistics import SpaceStatistics
from oddly.core.metric.distances import compute_squared_distances

# The step after an isolated artist is long. Only isolation above the seed's is penalised:
# rewarding lower isolation would make every mix converge on the densest style.
ISOLATION_WEIGHT = 1.5
# A mix changes genre most often where it has used up a track's neighbours. A larger weight lowers
# that further on Emotify and GTZAN, but draws every mix to the densest style.
CONTINUATION_WEIGHT = 0.4
# Above this size every track has close neighbours, and the isolation weight decays.
SMALL_LIBRARY_TRACKS = 500
# A track with hubness h escapes the hub penalty in a fraction √(TYPICAL_HUBNESS / h) of mixes.
TYPICAL_HUBNESS = 1.3
# These two are multiples of the squared distance to the nearest candidate, which bounds the step.
HUB_PENALTY = 3.0
NOISE_WEIGHT = 0.1


class StepCosts:
    """Costs are in mean squared distances. Each track's noise is constant for one mix."""

    def __init__(self, statistics: SpaceStatistics, rng: np.random.Generator) -> None:
        track_count = len(statistics.space.ids)
        self._statistics, self._noise = statistics, rng.random(track_count, np.float32)
        decay = math.sqrt(SMALL_LIBRARY_TRACKS / max(SMALL_LIBRARY_TRACKS, track_count))
        self._isolation_weight = ISOLATION_WEIGHT * decay

    def compute_penalties(self, rows: Indices, seed_row: int, min_distance: float) -> Floats:
        """Return (len(rows),): the cost of each row in addition to its distance.

        `min_distance` is the smallest relative squared distance among `rows`.
        """
        statistics, noise = self._statistics, self._noise[rows]
        is_suppressed_hub = statistics.get_hubness(rows) * noise**2 > TYPICAL_HUBNESS
        isolation = statistics.get_isolation(np.append(rows, seed_row))
        costs: Floats = self._isolation_weight * np.maximum(isolation[:-1] - isolation[-1], 0)
        costs += CONTINUATION_WEIGHT * statistics.compute_continuation_costs(rows)
        costs += max(0.0, min_distance) * (NOISE_WEIGHT * noise + HUB_PENALTY * is_suppressed_hub)
        return costs


def compute_pairwise_costs(statistics: SpaceStatistics, rows: Sequence[int]) -> Floats:
    """Return (len(rows), len(rows)): squared distances, divided by the library's mean."""
    points = statistics.space.project_rows(rows)
    return compute_squared_distances(points, points) / statistics.mean_squared_distance
