"""The interface of a question selector, and the filtering that every selector shares."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Protocol

import numpy as np

from oddly.core.arrays import Indices

# When a selector's own proposals run out, it proposes every triplet of this many candidates.
MAX_EXHAUSTIVE_CANDIDATES = 32

type TrackIds = tuple[str, ...]


class QuestionSelector(Protocol):
    def propose_triplets(self) -> Iterator[Indices]:
        """Yield (3,) arrays of rows, best first. Repeated rows and questions are filtered later."""


@dataclass(frozen=True, eq=False)
class QuestionPool:
    """What may be asked. `track_ids` maps rows to ids, and `asked` has the earlier questions.

    `is_eligible` tests one track, and `is_valid` a whole question.
    """

    track_ids: Sequence[str]
    asked: Sequence[TrackIds]
    is_eligible: Callable[[str], bool]
    is_valid: Callable[[TrackIds], bool]
    rng: np.random.Generator

    def select_question(self, selector: QuestionSelector) -> TrackIds | None:
        """Return the first new and valid proposal in random order, or None if there is none."""
        asked = set(map(frozenset, self.asked))
        for rows in selector.propose_triplets():
            ids = tuple(self.track_ids[row] for row in self.rng.permutation(rows))
            if len(set(ids)) == 3 and frozenset(ids) not in asked and self.is_valid(ids):
                return ids
        return None

    def sample_rows(self, count: int) -> Indices:
        """Return up to `count` eligible rows, drawn without replacement."""
        return self.filter_rows(self.rng.permutation(len(self.track_ids)), count)

    def filter_rows(self, rows: Indices, count: int) -> Indices:
        """Return the first `count` of `rows` that are eligible."""
        eligible = (row for row in rows if self.is_eligible(self.track_ids[row]))
        return np.fromiter(islice(eligible, count), int)


def enumerate_triplets(candidate_count: int) -> Indices:
    """Return every triplet, (n_triplets, 3), of the first MAX_EXHAUSTIVE_CANDIDATES indices."""
    indices = range(min(candidate_count, MAX_EXHAUSTIVE_CANDIDATES))
    return np.array(list(combinations(indices, 3)), int).reshape(-1, 3)
