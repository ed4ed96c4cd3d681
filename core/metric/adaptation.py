"""Unsupervised adaptation of the default metric to a library."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.features.descriptors.results import FeatureBatch
from oddly.core.metric.embedding import (
    DIMENSIONS,
    SMOOTHING_STRENGTH,
    estimate_covariances,
    normalise_rows,
    smooth_embeddings,
    standardise_features,
)
from oddly.core.metric.facets import MOOD, TEMPO, apply_measured_tempos
from oddly.core.metric.model import MetricModel
from oddly.core.metric.network_fusion import NetworkFusion, create_missing_vectors
from oddly.core.metric.quantised_rows import FeatureRows
from oddly.core.metric.space import MetricSpace
from oddly.core.metric.tag_facets import TagFacets

# A library's statistics have weight 0 up to MIN_TRACKS, and 1/2 at PRIOR_TRACK_COUNT more.
MIN_TRACKS = 12
PRIOR_TRACK_COUNT = 15
# The array name in the space cache for each attribute of LibraryTransform.
STORED_NAMES = {
    "mean": "centre",
    "std": "spread",
    "projection": "projection",
    "anchors": "anchors",
    "block_mean": "block_centre",
    "block_scale": "block_scale",
}
FUSION_STORED_NAMES = {
    "mean": "network_mean",
    "projection": "network_projection",
    "regression": "network_regression",
    "mixing": "mixing",
}


TAG_FACET_STORED_NAMES = {
    "root_mean": "tag_root_mean",
    "mean": "tag_mean",
    "projection": "tag_projection",
    "regression": "tag_regression",
    "scales": "tag_scales",
}


class LibraryTransform(NamedTuple):
    """The map from raw vectors to the features of a MetricSpace, for one model and library.

    `mean` and `std` are (RAW_WIDTH,). `projection` is (n_weighted_columns, DIMENSIONS). `anchors`
    is (n_sample_tracks, DIMENSIONS), the embeddings used for smoothing. `block_mean` and
    `block_scale` have a value per column of the model's blocks.

    `network_vectors` is as NetworkFusion takes it, or None if no track is covered.
    """

    mean: Floats
    std: Floats
    projection: Floats
    anchors: Floats
    block_mean: Floats
    block_scale: Floats
    fusion: NetworkFusion
    tag_facets: TagFacets

    @classmethod
    def fit(
        cls, model: MetricModel, sample: FeatureBatch, network_vectors: Floats | None = None
    ) -> Self:
        raw, library_weight = sample.raw, _compute_library_weight(len(sample.raw))
        mean, variance = _blend_moments(model.mean, model.std**2, raw)
        std = np.sqrt(variance)
        z_scores = standardise_features(raw - mean, std, model.column_weights)
        contrasts = standardise_features(
            sample.contrasts.reshape(-1, len(mean)), std, model.column_weights
        )
        covariances = model.compute_prior()
        if library_weight:
            covariances = estimate_covariances(z_scores, contrasts, covariances, library_weight)
        projection = covariances.compute_projection()
        blocks = model.compute_blocks(raw)
        block_mean, variance = _blend_moments(
            model.block_mean, model.block_variance, _stack_blocks(blocks)
        )
        scale = np.pad(variance, (DIMENSIONS, 0))
        for columns in model.facet_columns.values():
            scale[columns] = 1 / np.sqrt(scale[columns].sum() + 1e-12)
        anchors = normalise_rows(z_scores @ projection)
        if network_vectors is None:
            network_vectors = create_missing_vectors(len(raw))
        fusion = NetworkFusion.fit(anchors, network_vectors)
        tag_facets = TagFacets.fit(anchors, network_vectors, _get_moods(blocks))
        return cls(
            mean, std, projection, anchors, block_mean, scale[DIMENSIONS:], fusion, tag_facets
        )

    def transform_features(
        self,
        model: MetricModel,
        raw: Floats,
        network_vectors: Floats | None = None,
        tempos: Floats | None = None,
    ) -> Floats:
        """Map `raw`, (n_tracks, RAW_WIDTH), to (n_tracks, n_features).

        A row is the embedding, of about unit length, then blocks with a total variance of 1 each.
        `tempos`, (n_tracks,), is the measured beats per minute, or NaN where there is none.
        """
        points = normalise_rows(
            standardise_features(raw - self.mean, self.std, model.column_weights) @ self.projection
        )
        points = smooth_embeddings(
            points, self.anchors, SMOOTHING_STRENGTH * _compute_library_weight(len(self.anchors))
        )
        if network_vectors is None:
            network_vectors = create_missing_vectors(len(raw))
        blocks = model.compute_blocks(raw)
        if tempos is not None:
            blocks[TEMPO] = apply_measured_tempos(blocks[TEMPO], tempos, model.facets)
        tag_columns = self.tag_facets.compute_columns(points, network_vectors, _get_moods(blocks))
        points = self.fusion.fuse_embeddings(points, network_vectors)
        block_columns = (_stack_blocks(blocks) - self.block_mean) * self.block_scale
        return np.hstack([points, block_columns, tag_columns], dtype=np.float32)

    def compute_scales(self, model: MetricModel) -> Floats:
        """Return the diagonal of the default L, (n_features,), at about the model's variance."""
        tag_scales = self.tag_facets.scales
        facets = self.tag_facets.get_facet_columns(0).values()
        tag_variance = sum(float(tag_scales[columns.start]) ** 2 for columns in facets)
        scales: Floats = np.concatenate([model.scales, tag_scales]) / (1 + tag_variance) ** 0.5
        return scales

    def create_space(
        self, model: MetricModel, ids: Sequence[str], features: FeatureRows
    ) -> MetricSpace:
        """Return `features`, from `transform_features`, under the default metric."""
        facets = model.facet_columns | self.tag_facets.get_facet_columns(len(model.scales))
        scales = self.compute_scales(model)
        return MetricSpace(ids, features, facets, np.diag(scales)[scales > 0])

    def to_arrays(self) -> dict[str, Floats]:
        return {
            name: getattr(owner, attribute)
            for owner, names in (
                (self, STORED_NAMES),
                (self.fusion, FUSION_STORED_NAMES),
                (self.tag_facets, TAG_FACET_STORED_NAMES),
            )
            for attribute, name in names.items()
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        own, fusion, tag_facets = (
            {attribute: arrays[name] for attribute, name in names.items()}
            for names in (STORED_NAMES, FUSION_STORED_NAMES, TAG_FACET_STORED_NAMES)
        )
        return cls(**own, fusion=NetworkFusion(**fusion), tag_facets=TagFacets(**tag_facets))


def _compute_library_weight(track_count: int) -> float:
    effective_count = max(0, track_count - MIN_TRACKS)
    return effective_count / (effective_count + PRIOR_TRACK_COUNT)


def _blend_moments(mean: Floats, variance: Floats, samples: Floats) -> tuple[Floats, Floats]:
    """Interpolate from `mean` and `variance` to those of `samples`, (n_tracks, n_columns)."""
    if not len(samples):
        return mean, variance
    weight = _compute_library_weight(len(samples))
    sample_mean, sample_variance = samples.mean(axis=0), samples.var(axis=0)
    return mean + weight * (sample_mean - mean), variance + weight * (sample_variance - variance)


def _stack_blocks(blocks: Mapping[str, Floats]) -> Floats:
    return np.hstack(list(blocks.values()))


def _get_moods(blocks: Mapping[str, Floats]) -> Floats:
    """Return the mood facet, which has no columns if the model was fitted without votes."""
    return blocks.get(MOOD, blocks[TEMPO][:, :0])
