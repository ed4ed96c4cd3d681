"""Choosing a seed when the listener names no track: by mood, or by the time of day."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.autoqueue.constraints import DiversityConstraints
from oddly.core.autoqueue.pick import Pick
from oddly.core.autoqueue.selector import TrackSelector
from oddly.core.errors import OddlyError
from oddly.core.library.track import Track
from oddly.core.store.schemas.history import Play

MAX_HISTORY_PLAYS = 5000
TIME_KERNEL_STD_HOURS = 1.5
PLAY_HALF_LIFE_DAYS = 60
# The kernel's value at about three standard deviations.
MIN_TIME_KERNEL_WEIGHT = 0.01


def choose_preferred_seed(
    pool: CandidatePool, bias: Floats, plays: Sequence[Play], rng: np.random.Generator
) -> Track:
    """Draw one of the eligible tracks with about the lowest `bias`, (n_rows,)."""
    shuffled_rows = rng.permutation(len(bias))
    ranked_rows = shuffled_rows[np.argsort(bias[shuffled_rows].round(1), kind="stable")].tolist()
    seed = next(filter(None, map(pool.get_eligible_track, ranked_rows)), None)
    return _find_playable_seed(pool, plays, rng, seed)


def choose_seed_by_time(
    pool: CandidatePool, plays: Sequence[Play], rng: np.random.Generator, now: float
) -> Pick:
    """Draw a track that was played at the time of day of `now` (Unix time), or else any track."""
    if not (weights := _weigh_by_time_of_day(pool, plays, now)):
        return Pick(_find_playable_seed(pool, plays, rng, None), "at random")
    values = np.array(list(weights.values()))
    seed = pool.tracks[list(weights)[rng.choice(len(weights), p=values / values.sum())]]
    reason = "like what you play at this time of day"
    return Pick(_find_playable_seed(pool, plays, rng, seed), reason)


def _find_playable_seed(
    pool: CandidatePool, plays: Sequence[Play], rng: np.random.Generator, seed: Track | None
) -> Track:
    """Return `seed`, or its nearest neighbour if it is in cooldown or excluded."""
    constraints = DiversityConstraints(pool, plays=plays)
    if seed and pool.is_eligible(seed) and next(constraints.iter_relaxations()).allows_track(seed):
        return seed
    if not (pick := TrackSelector(pool, constraints, [seed] if seed else [], 0, rng).select_next()):
        raise OddlyError("there is nothing to play: add a music folder, or exclude less")
    return pick.track


def _weigh_by_time_of_day(
    pool: CandidatePool, plays: Sequence[Play], now: float
) -> dict[str, float]:
    """Sum, by track id, a Gaussian kernel over the hour of each play, decayed by its age."""
    weights: defaultdict[str, float] = defaultdict(float)
    hour = _get_local_hour(now)
    for play in plays[-MAX_HISTORY_PLAYS:]:
        hour_difference = (_get_local_hour(play.ended_at) - hour + 12) % 24 - 12
        weight = math.exp(-0.5 * (hour_difference / TIME_KERNEL_STD_HOURS) ** 2)
        if not play.is_skipped and weight > MIN_TIME_KERNEL_WEIGHT and play.track_id in pool.tracks:
            age_days = max(0.0, now - play.ended_at) / 86400
            weights[play.track_id] += weight * 0.5 ** (age_days / PLAY_HALF_LIFE_DAYS)
    return dict(weights)


def _get_local_hour(unix_time: float) -> float:
    local_time = time.localtime(unix_time)
    return local_time.tm_hour + local_time.tm_min / 60
