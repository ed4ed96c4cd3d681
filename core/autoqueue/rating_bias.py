"""How ratings change the cost of selecting a track."""

from collections.abc import Mapping

import numpy as np

from oddly.core.arrays import Floats

NEUTRAL_STARS = 3.0
MAX_AVOIDED_STARS = 1.0
# In mean squared distances. The first only reorders near ties; the second exceeds most distances.
COST_PER_STAR = -0.015
AVOIDED_COST = 4.0


def compute_rating_bias(ratings: Mapping[str, float], rows: Mapping[str, int]) -> Floats:
    """Return (len(rows),) costs. `ratings` are stars and `rows` are indices, both by track id."""
    stars = np.full(len(rows), NEUTRAL_STARS, np.float32)
    rated_ids = ratings.keys() & rows.keys()
    stars[[rows[track_id] for track_id in rated_ids]] = [ratings[key] for key in rated_ids]
    costs = COST_PER_STAR * (stars - NEUTRAL_STARS)
    costs[stars <= MAX_AVOIDED_STARS] = AVOIDED_COST
    return costs
