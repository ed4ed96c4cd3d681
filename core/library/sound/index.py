"""The word strengths of a library, as rankings for queries."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress, repeat

import numpy as np
from numpy.typing import NDArray

from oddly.core.arrays import Floats
from oddly.core.library.sound.ranking import Ranking
from oddly.core.library.sound.scores import WORD_COLUMNS

# Half the confident strength. On half of Emotify and GTZAN, this finds most tracks of a genre.
MIN_MATCH_STRENGTH = 0.5
MIN_MOOD_Z_SCORE = 0.5  # About 30% of a library.


class SoundIndex:
    """``strengths`` has shape (len(ids), n_words), as from ``compute_strengths``."""

    def __init__(self, ids: Sequence[str], strengths: Floats) -> None:
        self.ids, self._strengths = ids, strengths

    def get_strengths(self, ids: Sequence[str]) -> Floats:
        """Return (len(ids), n_words), with NaN for the tracks that the network has not analysed.

        The dtype is that of ``strengths``.
        """
        rows = np.fromiter(map(self._rows.get, ids, repeat(-1)), np.intp, len(ids))
        if not self.ids:
            return np.full((len(ids), len(WORD_COLUMNS)), np.nan, self._strengths.dtype)
        strengths = self._strengths.take(rows, axis=0)
        strengths[rows < 0] = np.nan
        return strengths

    def rank_word(self, name: str, is_negated: bool) -> Ranking:
        values = self._strengths[:, WORD_COLUMNS[name]].astype(np.float32)
        return rank_values(self.ids, values, MIN_MATCH_STRENGTH, is_negated)

    def list_confident_words(self) -> list[str]:
        """Return the words that describe at least one track."""
        is_used = self._is_confident.any(axis=0)
        return [name for name, column in WORD_COLUMNS.items() if is_used[column]]

    def find_confident_ids(self, name: str) -> set[str]:
        return set(compress(self.ids, self._is_confident[:, WORD_COLUMNS[name]]))

    @cached_property
    def _is_confident(self) -> NDArray[np.bool_]:
        return self._strengths >= 1

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {track_id: row for row, track_id in enumerate(self.ids)}


def rank_values(
    ids: Sequence[str], values: Floats, threshold: float, is_negated: bool = False
) -> Ranking:
    """Match the ``values``, (len(ids),), that reach ``threshold``, or if negated those below it.

    A match scores its percentile among all values, so that words of different scales combine.
    """
    rows = np.flatnonzero(values < threshold if is_negated else values >= threshold)
    keys = values[rows] if is_negated else -values[rows]
    _, distinct_indices, counts = np.unique(keys, return_inverse=True, return_counts=True)
    better_counts = (np.cumsum(counts) - counts)[distinct_indices]
    scores = np.zeros(len(ids), np.float32)
    scores[rows] = 1 - better_counts / max(1, len(ids))
    return Ranking(ids, scores)
