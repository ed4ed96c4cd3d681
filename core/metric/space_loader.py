"""Loading a library as a MetricSpace under the default metric."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched, compress

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.features.cache import MissingFeaturesError, select_sample
from oddly.core.features.descriptors.results import FeatureBatch
from oddly.core.features.sources import FeatureSources
from oddly.core.metric.adaptation import LibraryTransform
from oddly.core.metric.model import MetricModel
from oddly.core.metric.network_fusion import mask_covered
from oddly.core.metric.quantised_rows import FeatureRows, choose_bit_depth
from oddly.core.metric.space import MetricSpace
from oddly.core.metric.space_cache import RowChunk, SpaceCache
from oddly.core.store.atomic import FormatVersionError, StoreError, lock_file

# Refitting the transform recomputes every row, so it waits until this much of the sample is new.
MAX_NEW_SAMPLE_FRACTION = 0.02
# Replacing rows rewrites their file, so it waits until an extractor has newly analysed this much of
# the library, or half of the tracks that lacked its outputs.
MAX_OUTDATED_FRACTION = 0.02
CHUNK_TRACKS = 1024
# Changes whenever LibraryTransform computes different rows from the same inputs.
ROWS_VERSION = "2"
CACHE_DIRECTORY_NAME = "space"

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class LibraryEmbedding:
    """A library's default `space`, with the model and transform that computed its features."""

    space: MetricSpace
    model: MetricModel
    transform: LibraryTransform

    def embed_features(
        self, raw: Floats, network_vectors: Floats | None = None, tempos: Floats | None = None
    ) -> Floats:
        """Map (n_tracks, RAW_WIDTH) to (n_tracks, n_features), comparable with `space.features`."""
        return self.transform.transform_features(self.model, raw, network_vectors, tempos)


class SpaceLoader:
    def __init__(self, sources: FeatureSources, model: MetricModel) -> None:
        self._feature_cache, self._network_cache, self._tempo_key_cache = sources
        self._model, self._directory = model, sources.descriptors.directory / CACHE_DIRECTORY_NAME

    def load_embedding(self) -> LibraryEmbedding:
        """Embed every analysed track without a tombstone, appending new rows to the cache."""
        while True:
            try:
                transform, ids, rows = self._load_rows()
            except MissingFeaturesError:
                continue  # A corrupt segment was deleted: retry with the remaining tracks.
            space = transform.create_space(self._model, ids, rows)
            return LibraryEmbedding(space, self._model, transform)

    def _load_rows(self) -> tuple[LibraryTransform, list[str], FeatureRows]:
        if not (ids := self._list_track_ids()):
            transform, no_rows = self._fit_transform([]), self._feature_cache.read_raw([])
            return transform, [], transform.transform_features(self._model, no_rows)
        cache = SpaceCache.read(self._directory, self._get_cache_version())
        if (
            cache
            and (cache.ids == ids or set(cache.ids) == set(ids))
            and not self._find_outdated_ids(cache)
            and (rows := cache.map_rows()) is not None
        ):
            return cache.transform, cache.ids, rows
        try:
            with lock_file(self._directory / "rows"):
                cache = self._update_cache()
                if (rows := cache.map_rows()) is not None:
                    return cache.transform, cache.ids, rows
        except MissingFeaturesError, FormatVersionError:
            raise
        except StoreError as error:
            log.warning("%s; the embeddings will be computed again next time", error)
        transform = self._fit_transform(select_sample(ids))
        return (
            transform,
            ids,
            np.vstack([chunk.rows for chunk in self._compute_rows(transform, ids)]),
        )

    def _update_cache(self) -> SpaceCache:
        version, ids = self._get_cache_version(), self._list_track_ids()
        sample_ids = select_sample(ids)
        max_new_count = MAX_NEW_SAMPLE_FRACTION * len(sample_ids)
        covered_count = len(set(sample_ids).intersection(self._network_cache.get_analysed_ids()))
        cache = SpaceCache.read(self._directory, version)
        bit_depth = choose_bit_depth(len(ids))
        if (
            cache is None
            or len(set(sample_ids) - set(cache.sample_ids)) > max_new_count
            or abs(covered_count - cache.covered_sample_count) > max_new_count
            or not set(cache.ids) <= set(ids)
            or (rows := cache.map_rows()) is None
        ):
            transform = self._fit_transform(sample_ids)
            cache = SpaceCache.create_empty(
                self._directory, version, transform, sample_ids, covered_count, bit_depth
            )
        elif outdated_ids := self._find_outdated_ids(cache):
            cache = cache.remove_rows(rows, outdated_ids)
        retained_ids = set(cache.ids)
        new_ids = [track_id for track_id in ids if track_id not in retained_ids]
        return cache.append_rows(self._compute_rows(cache.transform, new_ids))

    def _find_outdated_ids(self, cache: SpaceCache) -> set[str]:
        """Return the tracks whose predicted network embedding or tempo is due to be replaced."""
        due_ids: set[str] = set()
        sources = self._network_cache, self._tempo_key_cache
        for source, is_covered in zip(sources, cache.coverage.T, strict=True):
            if not is_covered.all() and source.get_fingerprint():
                predicted_ids = set(compress(cache.ids, ~is_covered))
                outdated_ids = predicted_ids.intersection(source.get_analysed_ids())
                min_count = min(MAX_OUTDATED_FRACTION * len(cache.ids), len(predicted_ids) / 2)
                if len(outdated_ids) >= min_count:
                    due_ids |= outdated_ids
        return due_ids

    def _get_cache_version(self) -> str:
        sources = self._network_cache, self._tempo_key_cache
        versions = (
            ROWS_VERSION,
            self._model.version,
            *(cache.extractor.version for cache in sources),
        )
        return " ".join([*versions, self._feature_cache.get_generation()])

    def _list_track_ids(self) -> list[str]:
        removed_ids = self._feature_cache.tombstones.read_ids()
        analysed_ids = self._feature_cache.get_analysed_ids()
        return [track_id for track_id in analysed_ids if track_id not in removed_ids]

    def _fit_transform(self, sample_ids: list[str]) -> LibraryTransform:
        features = self._feature_cache
        contrasts = features.read_contrasts(sample_ids)
        # After many removals the sample may lack contrasts: those of removed tracks are used.
        if 2 * contrasts.any(axis=(1, 2)).sum() < len(sample_ids):
            contrasts = features.read_contrasts(select_sample(features.get_analysed_ids()))
        sample = FeatureBatch(features.read_raw(sample_ids), contrasts)
        return LibraryTransform.fit(
            self._model, sample, self._network_cache.read_vectors(sample_ids)
        )

    def _compute_rows(self, transform: LibraryTransform, ids: list[str]) -> Iterator[RowChunk]:
        for chunk in batched(ids, CHUNK_TRACKS, strict=False):
            raw, vectors = (
                self._feature_cache.read_raw(chunk),
                self._network_cache.read_vectors(chunk),
            )
            tempos = self._tempo_key_cache.read_output("tempo", chunk, np.nan)[:, 0]
            rows = transform.transform_features(self._model, raw, vectors, tempos)
            yield RowChunk(chunk, rows, np.column_stack([mask_covered(vectors), ~np.isnan(tempos)]))
