"""Soft limits on a track's mood, energy, tempo or vocals, which hold for a whole mix."""

from collections.abc import Iterable, Sequence

import numpy as np

from oddly.core.api import SteeringDirection
from oddly.core.arrays import Floats
from oddly.core.autoqueue.sound_lookup import SoundLookup
from oddly.core.autoqueue.steering import Preference
from oddly.core.errors import OddlyError

TEMPO, ENERGY, VOCALS = "tempo", "energetic", "vocals"
# The attribute, the sign of the change, and the listener's word for it.
DIRECTIONS: dict[SteeringDirection, tuple[str, int, str]] = {
    "calmer": (ENERGY, -1, "calmer"),
    "intenser": (ENERGY, 1, "more intense"),
    "slower": (TEMPO, -1, "slower"),
    "faster": (TEMPO, 1, "faster"),
    "vocals": (VOCALS, 1, "with vocals"),
    "instrumental": (VOCALS, -1, "without vocals"),
}
TEMPO_STD_OCTAVES = 0.35  # Puts tempos on the scale of the other attributes' z-scores.
STEP_STDS = 0.6
# By sign: where the limit lies in the range of vocal scores. On Emotify, oboes and synthesisers
# reach 0.7 of the range, and most singers 0.85.
VOCAL_LIMIT_FRACTIONS = {1: 0.85, -1: 0.7}
# Every limit is met by at least this fraction of the library, and a mood's by exactly this.
MIN_MATCHING_FRACTION = 0.08
# In mean squared distances: the cost per standard deviation past a limit, and of an unknown value.
VIOLATION_COST = 2.0
UNKNOWN_COST = 1.0


def create_mood_preference(mood: str, track_ids: Sequence[str], sounds: SoundLookup) -> Preference:
    known_scores = _get_known_scores(mood, track_ids, sounds)[1]
    return Preference(mood, 1, float(np.quantile(known_scores, 1 - MIN_MATCHING_FRACTION)), mood)


def apply_direction(
    preferences: Sequence[Preference],
    direction: SteeringDirection,
    current_id: str,
    track_ids: Sequence[str],
    sounds: SoundLookup,
) -> tuple[Preference, ...]:
    """Return `preferences` with a limit one step beyond `current_id` and the previous limit."""
    if direction == "reset":
        return ()
    attribute, sign, label = DIRECTIONS[direction]
    scores, known_scores = (sign * v for v in _get_known_scores(attribute, track_ids, sounds))
    if attribute == VOCALS:  # Bimodal, so the limit lies between the modes.
        low, high = np.quantile(known_scores, (0.02, 0.98))
        limit = float(low + VOCAL_LIMIT_FRACTIONS[sign] * (high - low))
    else:
        start = float(scores[track_ids.index(current_id)]) if current_id in track_ids else np.nan
        start = float(np.median(known_scores)) if np.isnan(start) else start
        for old in preferences:
            if (old.attribute, old.sign) == (attribute, sign):
                start = max(start, old.limit)
        limit = start + STEP_STDS
    limit = min(limit, float(np.quantile(known_scores, 1 - MIN_MATCHING_FRACTION)))
    others = (old for old in preferences if old.attribute != attribute)
    return (*others, Preference(attribute, sign, limit, label))


def compute_bias(
    preferences: Iterable[Preference], track_ids: Sequence[str], sounds: SoundLookup
) -> Floats | None:
    """Return (len(track_ids),) costs in mean squared distances, or None without preferences."""
    costs = [
        VIOLATION_COST * np.maximum(limit - sign * _get_scores(attribute, track_ids, sounds), 0)
        for attribute, sign, limit, _ in preferences
    ]
    return np.nan_to_num(costs, nan=UNKNOWN_COST).sum(axis=0, dtype=np.float32) if costs else None


def _get_scores(attribute: str, track_ids: Sequence[str], sounds: SoundLookup) -> Floats:
    if attribute != TEMPO:
        return sounds.get_scores(attribute, track_ids)
    tempos = sounds.get_tempos()
    scores: Floats = np.log2([tempos.get(track_id, np.nan) for track_id in track_ids])
    return scores / TEMPO_STD_OCTAVES


def _get_known_scores(
    attribute: str, track_ids: Sequence[str], sounds: SoundLookup
) -> tuple[Floats, Floats]:
    """Return all scores, and those that are not NaN. Raise OddlyError if all are."""
    scores = _get_scores(attribute, track_ids, sounds)
    if not len(known_scores := scores[~np.isnan(scores)]):
        raise OddlyError(f"no track has been analysed for '{attribute}' yet")
    return scores, known_scores
