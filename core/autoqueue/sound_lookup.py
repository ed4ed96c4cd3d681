"""What track selection reads of the second stage of the analysis."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from oddly.core.arrays import Floats


class SoundLookup(Protocol):
    def get_scores(self, word: str, track_ids: Sequence[str], /) -> Floats:
        """Return (len(track_ids),) z-scores for a sound word or a mood, and NaN where unknown."""

    def get_strengths(self, track_id: str, /) -> Floats | None:
        """Return (n_words,) as `compute_strengths` does, or None if the network has not run."""

    def warm_up(self) -> None:
        """Prepare for many calls of `get_strengths`."""

    def get_tempos(self) -> Mapping[str, float]:
        """Return beats per minute by track id."""
