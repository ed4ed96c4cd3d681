"""The part of the model that maps raw feature vectors to the default metric."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.features.descriptors.layout import split_groups
from oddly.core.features.descriptors.model_file import (
    Arrays,
    ModelVersionError,
    compute_digest,
    read_section,
)
from oddly.core.features.descriptors.results import Analysis, FeatureBatch
from oddly.core.metric.embedding import (
    DIMENSIONS,
    Covariances,
    compute_column_weights,
    estimate_covariances,
    standardise_features,
)
from oddly.core.metric.facets import MOOD, compute_facet_blocks, fit_facets
from oddly.core.metric.nca import Labels, fit_window_nca

EMBEDDING = "overall"
NCA_DIMENSIONS = 8
# Variances under the default L, relative to 1 for the unsupervised embedding.
NCA_VARIANCE = 0.04
MOOD_VARIANCE = 0.04
PRIOR_RANK = 256
# The array name in the model file's "metric" section for each attribute of MetricModel.
STORED_NAMES = {
    "mean": "centre",
    "std": "spread",
    "column_weights": "weights",
    "total_factor": "total",
    "nuisance_factor": "nuisance",
    "nca_projection": "style",
    "block_mean": "block_centre",
    "block_variance": "block_variance",
    "scales": "emphasis",
}


@dataclass(frozen=True, eq=False)
class MetricModel:
    """Statistics of the training tracks, which LibraryTransform blends with a library's.

    `mean`, `std` and `column_weights` are (RAW_WIDTH,). Each factor F is
    (n_weighted_columns, PRIOR_RANK), for a covariance FFᵀ. `nca_projection` is
    (n_weighted_columns, NCA_DIMENSIONS). `block_mean` and `block_variance` describe the columns
    of `compute_blocks`. `scales` is (n_features,), the diagonal of the default L.
    """

    mean: Floats
    std: Floats
    column_weights: Floats
    total_factor: Floats
    nuisance_factor: Floats
    nca_projection: Floats
    block_mean: Floats
    block_variance: Floats
    scales: Floats
    facets: Arrays

    @classmethod
    def fit(
        cls,
        analyses: Sequence[Analysis],
        emotion_votes: Floats | None = None,
        labels: Labels | None = None,
        *,
        column_weights: Floats | None = None,
        seed: int = 0,
    ) -> Self:
        """Fit to `analyses`. See `fit_facets` for `emotion_votes`, and `fit_nca` for `labels`."""
        raw, contrasts = FeatureBatch.from_analyses(analyses)
        weights = compute_column_weights() if column_weights is None else column_weights
        mean, std = raw.mean(axis=0), raw.std(axis=0) + 1e-3
        z_scores = standardise_features(raw - mean, std, weights)
        contrasts = standardise_features(np.vstack(list(contrasts)), std, weights)
        prior = estimate_covariances(z_scores, contrasts, None, 1.0)
        windows = [
            standardise_features(analysis.windows - mean, std, weights) for analysis in analyses
        ]
        nca_projection = fit_window_nca(windows, labels or [()] * len(raw), NCA_DIMENSIONS, seed).T
        facets = fit_facets(split_groups(raw), emotion_votes)
        blocks = _join_blocks(raw, z_scores @ nca_projection, facets)
        block_columns = np.hstack(list(blocks.values()))
        variances = {EMBEDDING: NCA_VARIANCE, MOOD: MOOD_VARIANCE}
        block_scales = [
            np.full(block.shape[1], variances.get(name, 0.0) ** 0.5)
            for name, block in blocks.items()
        ]
        return cls(
            mean=mean,
            std=std,
            column_weights=weights,
            total_factor=_factorise_covariance(prior.total),
            nuisance_factor=_factorise_covariance(prior.nuisance),
            nca_projection=nca_projection,
            block_mean=block_columns.mean(axis=0),
            block_variance=block_columns.var(axis=0),
            scales=np.concatenate([np.ones(DIMENSIONS), *block_scales], dtype=np.float32),
            facets=facets,
        )

    def compute_prior(self) -> Covariances:
        factors = self.total_factor.astype(np.float32), self.nuisance_factor.astype(np.float32)
        return Covariances(*(factor @ factor.T for factor in factors))

    def compute_blocks(self, raw: Floats) -> dict[str, Floats]:
        """Map (n_tracks, RAW_WIDTH) to the NCA block and the facets, each (n_tracks, width)."""
        z_scores = standardise_features(raw - self.mean, self.std, self.column_weights)
        return _join_blocks(raw, z_scores @ self.nca_projection, self.facets)

    def get_emotion_direction(self, emotion: str) -> Floats | None:
        """Return the mood facet's direction of rising votes for `emotion`, or None if unknown."""
        emotions = list(self.facets.get("emotions", ()))
        return self.facets["mood_axes"][emotions.index(emotion)] if emotion in emotions else None

    @cached_property
    def facet_columns(self) -> dict[str, slice]:
        """The feature columns of each facet. EMBEDDING includes the NCA block."""
        columns, start, stop = {}, 0, DIMENSIONS
        for name, block in self.compute_blocks(self.mean[None]).items():
            stop += block.shape[1]
            columns[name], start = slice(start, stop), stop
        return columns

    @cached_property
    def version(self) -> str:
        return compute_digest(*self.to_sections().values())

    def to_sections(self) -> dict[str, Arrays]:
        arrays = {name: getattr(self, attribute) for attribute, name in STORED_NAMES.items()}
        return {"facets": self.facets, "metric": arrays}

    @classmethod
    def read(cls, path: Path) -> Self:
        facets, arrays = read_section(path, "facets"), read_section(path, "metric")
        try:
            attributes = {attribute: arrays[name] for attribute, name in STORED_NAMES.items()}
            model = cls(facets=facets, **attributes)
            model.compute_blocks(model.mean[None])
        except (KeyError, ValueError) as error:  # An array is missing or has another shape.
            raise ModelVersionError(path) from error
        return model


def _join_blocks(raw: Floats, nca_block: Floats, facets: Arrays) -> dict[str, Floats]:
    return {EMBEDDING: nca_block} | compute_facet_blocks(split_groups(raw), facets)


def _factorise_covariance(covariance: Floats) -> Floats:
    eigenvalues, axes = np.linalg.eigh(covariance)
    return np.asarray((axes * np.sqrt(np.maximum(eigenvalues, 0)))[:, -PRIOR_RANK:], np.float16)
