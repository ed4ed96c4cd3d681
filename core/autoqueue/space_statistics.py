"""Scale, hubness and isolation in a metric space, estimated from a sample of its rows."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from oddly.core.arrays import Floats, Indices
from oddly.core.autoqueue.artist_spacing import make_artist_key
from oddly.core.library.stored_library import map_attribute
from oddly.core.library.track import Track
from oddly.core.metric.distances import compute_squared_distances
from oddly.core.metric.embedding import DIMENSIONS, normalise_rows
from oddly.core.metric.space import MetricSpace

SAMPLE_SIZE = 400
NEIGHBOUR_FRACTION = 0.04
# The nearest TYPICAL_DUPLICATES rows may be duplicates at any distance, and up to MAX_DUPLICATES
# may be if they are within MAX_DUPLICATE_DISTANCE.
TYPICAL_DUPLICATES = 3
MAX_DUPLICATES = 8
MAX_DUPLICATE_DISTANCE = 0.012
ISOLATION_NEIGHBOURS = 4
CONTINUATION_NEIGHBOURS = 5
MAX_CENTROID_TRACKS = 16
# A search among more than MAX_EXACT_ROWS first shortlists by the leading principal components.
MAX_EXACT_ROWS = 256
SKETCH_DIMENSIONS = 16
SKETCH_SHORTLIST_SIZE = 8


class SpaceStatistics:
    """Per-row values are cached. A relative distance is a squared one over the library's mean."""

    def __init__(self, space: MetricSpace, tracks: Mapping[str, Track]) -> None:
        self.space, self.tracks = space, tracks
        self._sample_rows = slice(None, None, math.ceil(len(space.ids) / SAMPLE_SIZE) or 1)
        self._hubness, self._isolation = np.full((2, len(space.ids)), np.nan, np.float32)

    @cached_property
    def mean_squared_distance(self) -> float:
        """Between two tracks, under the metric."""
        return _compute_mean_squared_distance(self._sample_points)

    @cached_property
    def mean_squared_differences(self) -> Floats:
        """(n_features,): between two tracks, for each feature."""
        differences: Floats = 2 * self._sample_features.var(axis=0)
        return differences

    def compute_relative_distances(self, row: int, other_rows: Indices | list[int]) -> Floats:
        """Return (len(other_rows),), between untransformed features: no taste affects them."""
        return self._compare_features(row, self.space.features[other_rows])

    def find_nearest_row(self, row: int, other_rows: Indices) -> tuple[int, float]:
        """Return the nearest of `other_rows` and its relative distance. It may be approximate."""
        if len(other_rows) > MAX_EXACT_ROWS:
            sketches, norms = self._sketches
            scores = norms[other_rows] - 2 * (sketches.take(other_rows, axis=0) @ sketches[row])
            shortlist = np.argpartition(scores, SKETCH_SHORTLIST_SIZE)[:SKETCH_SHORTLIST_SIZE]
            other_rows = other_rows[shortlist]
        distances = self.compute_relative_distances(row, other_rows)
        return int(other_rows[distances.argmin()]), float(distances.min())

    def compute_neighbour_distance(self, row: int) -> float:
        """Return the relative distance to the nearest sampled row that is probably no duplicate."""
        distances = np.sort(self._compare_features(row, self._sample_features))
        close_count = int((distances[:MAX_DUPLICATES] <= MAX_DUPLICATE_DISTANCE).sum())
        return float(distances[: max(TYPICAL_DUPLICATES, close_count) + 1][-1])

    def get_hubness(self, rows: Indices) -> Floats:
        """Return (len(rows),): each row's k-occurrence in the sample, divided by k."""
        if len(new_rows := rows[np.isnan(self._hubness[rows])]):
            points = self.space.project_rows(new_rows)
            squared = compute_squared_distances(points, self._sample_points, self._sample_norms)
            occurrences = (squared <= self._squared_radii).sum(axis=1)
            self._hubness[new_rows] = occurrences / self._neighbour_count
        return self._hubness[rows]

    def get_isolation(self, rows: Indices) -> Floats:
        """Return (len(rows),): the relative distance from each row's artist to the nearest others.

        Tracks of the same artist do not count, since the artist gap keeps them from coming next.
        """
        if len(new_rows := rows[np.isnan(self._isolation[rows])]):
            others, norms, scale = self._sample_centroids
            centroids = self._compute_artist_centroids(new_rows)
            distances = compute_squared_distances(centroids, others, norms) / scale
            artists = self._artist_labels
            distances[artists[new_rows, None] == artists[self._sample_rows]] = 1
            self._isolation[new_rows] = np.sort(distances)[:, :ISOLATION_NEIGHBOURS].mean(axis=1)
        return self._isolation[rows]

    def compute_continuation_costs(self, rows: Indices) -> Floats:
        """Return (len(rows),): the relative distance to the nearest other artists in `rows`."""
        points, artists = self.space.project_rows(rows), self._artist_labels[rows]
        distances = compute_squared_distances(points, points) / self.mean_squared_distance
        distances[artists[:, None] == artists] = 1
        costs: Floats = np.sort(distances)[:, :CONTINUATION_NEIGHBOURS].mean(axis=1)
        return costs

    def _compare_features(self, row: int, other_features: Floats) -> Floats:
        differences = other_features - self.space.features[row]
        squared: Floats = np.vecdot(differences, differences)
        return squared / self._mean_squared_feature_distance

    def _compute_artist_centroids(self, rows: Indices) -> Floats:
        """Return (len(rows), DIMENSIONS): unit vectors from the library's mean to each artist's.

        Averaging over tracks reduces noise. Only the label-free features are used.
        """
        labels, order = self._artist_labels, self._rows_by_artist
        sorted_labels = self._sorted_artist_labels
        starts = np.searchsorted(sorted_labels, labels[rows], "left")
        stops = np.searchsorted(sorted_labels, labels[rows], "right")
        counts = np.minimum(stops - starts, MAX_CENTROID_TRACKS)
        offsets = np.cumsum(counts) - counts
        members = order[np.repeat(starts - offsets, counts) + np.arange(counts.sum())]
        sums = np.add.reduceat(self.space.features[members, :DIMENSIONS], offsets)
        return normalise_rows(sums / counts[:, None].astype(np.float32) - self._mean_features)

    @cached_property
    def _mean_squared_feature_distance(self) -> float:
        return float(self.mean_squared_differences.sum()) or 1.0

    @cached_property
    def _sketches(self) -> tuple[Floats, Floats]:
        """(n_tracks, SKETCH_DIMENSIONS) principal components, and their squared norms."""
        axes = np.linalg.eigh(np.atleast_2d(np.cov(self._sample_features.T)))[1][
            :, -SKETCH_DIMENSIONS:
        ]
        sketches = self.space.features @ axes.astype(np.float32)
        return sketches, np.vecdot(sketches, sketches)

    @cached_property
    def _mean_features(self) -> Floats:
        mean: Floats = self.space.features[self._sample_rows, :DIMENSIONS].mean(axis=0)
        return mean

    @cached_property
    def _sample_centroids(self) -> tuple[Floats, Floats, float]:
        """The sample's artist centroids, their squared norms and their mean squared distance."""
        points = self._compute_artist_centroids(np.arange(len(self.space.ids))[self._sample_rows])
        return points, np.vecdot(points, points), _compute_mean_squared_distance(points)

    @cached_property
    def _artist_labels(self) -> Indices:
        """(n_tracks,): equal for the rows of one artist."""
        credits = map_attribute(self.tracks, "credits")
        keys = (make_artist_key(credits.get(key, ""), key) for key in self.space.ids)
        return np.fromiter(map(hash, keys), np.int64, len(self.space.ids))

    @cached_property
    def _rows_by_artist(self) -> Indices:
        return np.argsort(self._artist_labels, kind="stable")

    @cached_property
    def _sorted_artist_labels(self) -> Indices:
        return self._artist_labels[self._rows_by_artist]

    @cached_property
    def _sample_features(self) -> Floats:
        return self.space.features[self._sample_rows]

    @cached_property
    def _sample_points(self) -> Floats:
        return self.space.project_rows(self._sample_rows)

    @cached_property
    def _sample_norms(self) -> Floats:
        norms: Floats = np.vecdot(self._sample_points, self._sample_points)
        return norms

    @property
    def _neighbour_count(self) -> int:
        return math.ceil(NEIGHBOUR_FRACTION * len(self._sample_points))

    @cached_property
    def _squared_radii(self) -> Floats:
        """(n_samples,): the squared distance from each sampled row to its k-th neighbour."""
        rank = self._neighbour_count - 1
        squared = compute_squared_distances(self._sample_points, self._sample_points)
        return np.partition(squared, rank, axis=1)[:, rank]


def _compute_mean_squared_distance(points: Floats) -> float:
    return float(2 * points.var(axis=0).sum()) or 1.0
