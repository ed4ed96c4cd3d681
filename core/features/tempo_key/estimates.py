"""A library's tempo and key estimates, by track id. Importing this loads no numerical library."""

from functools import cache, cached_property
from itertools import compress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oddly.core.features.cache import FeatureCache

MIN_TEMPO_CONFIDENCE = 0.05  # Below this, an estimate is little better than a guess.
MIN_DESCRIBED_CONFIDENCE = 0.1  # For both tempo and key.


class TempoKeyEstimates:
    """A snapshot of `feature_cache`, or an empty one for None. Mappings are built on first use."""

    def __init__(self, feature_cache: FeatureCache | None) -> None:
        self._ids: list[str] = []
        if feature_cache:
            self._ids, rows = feature_cache.map_outputs(["tempo", "key"], lambda rows: rows)
            self._bpm, self._tempo_confidences, self._keys, self._key_confidences = rows.T

    @cached_property
    def tempos(self) -> dict[str, float]:
        if not self._ids:
            return {}
        values = map(cache(float), self._bpm.astype(float).round(1).tolist())  # Shares equal ones.
        is_confident = self._tempo_confidences >= MIN_TEMPO_CONFIDENCE
        return dict(compress(zip(self._ids, values, strict=True), is_confident.tolist()))

    @cached_property
    def keys(self) -> dict[str, int]:
        if not self._ids:
            return {}
        pairs = zip(self._ids, self._keys.astype(int).tolist(), strict=True)
        return dict(compress(pairs, (self._key_confidences > 0).tolist()))

    def is_doubtful(self, field_name: str, track_id: str) -> bool:
        """Whether the estimate of "bpm" or "key" is missing, or too uncertain for a description."""
        if track_id not in self._ids:
            return True
        confidences = self._tempo_confidences if field_name == "bpm" else self._key_confidences
        return bool(confidences[self._ids.index(track_id)] <= MIN_DESCRIBED_CONFIDENCE)
