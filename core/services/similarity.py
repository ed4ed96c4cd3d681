"""The library as a metric space, under the default metric and under the active taste."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from oddly.core.errors import OddlyError
from oddly.core.library.track import Track
from oddly.core.services.library import LibraryService
from oddly.core.store.cached_value import CachedValue
from oddly.core.taste.records import TasteData
from oddly.core.taste.store import TasteRegistry, TasteStore

if TYPE_CHECKING:  # These import numpy, which browsing the library does not need.
    from oddly.core.arrays import Floats
    from oddly.core.features.sources import FeatureSources
    from oddly.core.metric.model import MetricModel
    from oddly.core.metric.space import MetricSpace
    from oddly.core.metric.space_loader import LibraryEmbedding
    from oddly.core.taste.learners.protocol import Learner


class SimilarityService:
    """`default_space` and `space` are immutable snapshots; `reload_if_stale` replaces them."""

    def __init__(
        self,
        library: LibraryService,
        taste_registry: TasteRegistry,
        taste_name: str | None,
        get_sources: Callable[[], FeatureSources],
        get_metric_model: Callable[[], MetricModel],
    ) -> None:
        self.taste_name = taste_name
        self._library, self._taste_registry = library, taste_registry
        self._get_sources, self._get_metric_model = get_sources, get_metric_model
        self._embedding = CachedValue(
            self._load_embedding,
            lambda: (
                *(cache.get_fingerprint() for cache in self.sources),
                self.sources.descriptors.tombstones.get_fingerprint(),
            ),
        )
        self._learner = CachedValue(
            lambda: self.create_learner(self.taste.get_data(), self.taste.name),
            lambda: (self._embedding.get_current(), self.taste.get_fingerprint()),
        )
        self._space = CachedValue(lambda: self.get_learner().space, self.get_learner)

    @property
    def sources(self) -> FeatureSources:
        return self._get_sources()

    @property
    def taste(self) -> TasteStore:
        """The taste that `taste_name` names, or else the current one."""
        registry = self._taste_registry
        return registry.get_taste(self.taste_name) if self.taste_name else registry.get_current()

    def get_or_create_taste(self) -> TasteStore:
        """Like `taste`, but create the taste if `taste_name` names one that does not exist."""
        registry = self._taste_registry
        return registry.get_or_create(self.taste_name) if self.taste_name else self.taste

    @property
    def default_space(self) -> MetricSpace:
        return self._embedding.get_cached().space

    @property
    def space(self) -> MetricSpace:
        """Every analysed track, under the active taste."""
        return self._space.get_cached()

    def get_learner(self) -> Learner:
        """Unlike `space`, include the answers that were stored since the last reload."""
        return self._learner.get_current()

    def reload_if_stale(self) -> bool:
        return self._space.reload_if_stale()

    def find_similar_tracks(
        self, seeds: Sequence[Track], count: int, space: MetricSpace | None = None
    ) -> list[tuple[Track, float]]:
        """Return the `count` available tracks nearest to the seeds' centroid, with distances.

        `space` replaces the snapshot of the active taste.
        """
        from oddly.core.metric.neighbours import iterate_neighbours

        space, tracks_by_id = space or self.space, self._library.snapshot.lookup
        if not (seed_rows := [space.rows[seed.id] for seed in seeds if seed.id in space.rows]):
            raise self.make_unanalysed_error(seeds[0])
        neighbours = (
            (track, distance)
            for track_id, distance in iterate_neighbours(space, seed_rows)
            if (track := tracks_by_id.get(track_id)) and track.available
        )
        return list(islice(neighbours, count))

    def project_library(self, is_by_genre: bool) -> tuple[list[Track], Floats]:
        """Return the analysed tracks and their map coordinates, (n_tracks, 2)."""
        from oddly.core.metric.projection_2d import (
            orient_points,
            project_by_genre,
            project_by_metric,
        )

        space = self.space
        tracks = list(map(self._library.snapshot.by_id.get, space.ids))
        if is_by_genre:
            points = project_by_genre(space, [track.genre if track else "" for track in tracks])
        else:
            points = project_by_metric(space)
        points = orient_points(points, space.ids, self.default_space)
        rows = [row for row, track in enumerate(tracks) if track]
        return list(filter(None, tracks)), points[rows]

    def make_unanalysed_error(self, track: Track) -> OddlyError:
        failures = self.sources.descriptors.get_failures()
        reason = failures.get(track.id, "a scan has not reached it yet")
        return OddlyError(f"'{track.label}' has not been analysed: {reason}")

    def create_learner(self, data: TasteData, cache_name: str) -> Learner:
        """`cache_name` names the files in which a slow fit is cached."""
        from oddly.core.taste.methods import create_learner

        embedding = self._embedding.get_cached()
        return create_learner(cache_name, data, embedding, self.sources.descriptors)

    def _load_embedding(self) -> LibraryEmbedding:
        from oddly.core.metric.space_loader import SpaceLoader

        return SpaceLoader(self.sources, self._get_metric_model()).load_embedding()
