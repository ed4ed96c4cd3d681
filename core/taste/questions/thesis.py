"""The question design of Arzelier's thesis (2018), chapter 3.

A question has a track of a uniformly drawn genre, one of a similar genre and one of a dissimilar
genre. The thesis has a fixed similarity table for its ten genres. A library has arbitrary genres,
so here the similar ones are the nearer half, by the distance between their centroids.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from oddly.core.arrays import Floats, Indices
from oddly.core.metric.distances import compute_squared_distances
from oddly.core.metric.space import MetricSpace
from oddly.core.taste.questions.protocol import QuestionPool, enumerate_triplets

CANDIDATE_COUNT = 2000
TRIPLET_COUNT = 200
MIN_GENRE_COUNT = 3
MIN_TAGGED_FRACTION = 0.5
CLUSTER_COUNT = 10  # The thesis's number of genres.


@dataclass(frozen=True, eq=False)
class GenreQuestionSelector:
    """Implements `QuestionSelector`. `get_genres` maps a track id to its genres.

    If too few candidates are tagged, or with too few genres, clusters replace the genres.
    """

    space: MetricSpace
    get_genres: Callable[[str], Iterable[str]]
    pool: QuestionPool

    def propose_triplets(self) -> Iterator[Indices]:
        rows = self.pool.sample_rows(CANDIDATE_COUNT)
        if len(rows) < 3:
            return
        points = self.space.project_rows(rows)
        groups = self._group_by_genre(rows) or _group_by_prototype(points)
        if len(groups) >= MIN_GENRE_COUNT:
            for triplet in self._draw_triplets(groups, points):
                yield rows[triplet]
        yield from rows[self.pool.rng.permutation(enumerate_triplets(len(rows)))]

    def _group_by_genre(self, rows: Indices) -> list[list[int]]:
        """Return each genre's indices into `rows`, or no groups if the tags are insufficient."""
        groups = defaultdict(list)
        for index, row in enumerate(rows):
            for genre in self.get_genres(self.space.ids[row]):
                groups[genre].append(index)
        tagged_count = len(set().union(*groups.values()))
        if len(groups) < MIN_GENRE_COUNT or tagged_count < MIN_TAGGED_FRACTION * len(rows):
            return []
        return list(groups.values())

    def _draw_triplets(self, groups: list[list[int]], points: Floats) -> Iterator[list[int]]:
        rng = self.pool.rng
        centroids = np.array([points[indices].mean(axis=0) for indices in groups])
        for first in rng.integers(len(groups), size=TRIPLET_COUNT):
            order = np.argsort(np.square(centroids - centroids[first]).sum(axis=1))
            similar, dissimilar = np.array_split(order[order != first], 2)
            selected = int(first), int(rng.choice(similar)), int(rng.choice(dissimilar))
            yield [int(rng.choice(groups[group])) for group in selected]


def _group_by_prototype(points: Floats) -> list[list[int]]:
    """Cluster `points`, which are in random order, by the nearest of the first CLUSTER_COUNT."""
    labels = compute_squared_distances(points, points[:CLUSTER_COUNT]).argmin(axis=1)
    return [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]
