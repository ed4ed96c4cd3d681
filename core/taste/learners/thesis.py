"""The learner of Arzelier's thesis: a full L on its 53 features, with a cross-validated penalty."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import batched
from pathlib import Path

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.features.descriptors.cache import DescriptorCache
from oddly.core.features.descriptors.layout import THESIS
from oddly.core.metric.space import MetricSpace
from oddly.core.metric.space_loader import CHUNK_TRACKS, LibraryEmbedding
from oddly.core.metric.triplet_model import compute_pair_differences
from oddly.core.taste.array_cache import load_or_compute
from oddly.core.taste.learners.basis import sample_pairs
from oddly.core.taste.triplets import Triplets

FOLD_COUNT = 5
# Selecting the penalty takes 45 fits. It is repeated after every FOLD_COUNT answers at first, and
# after every PENALTY_INTERVAL_ANSWERS once there are that many.
PENALTY_INTERVAL_ANSWERS = 25


@dataclass(frozen=True, eq=False)
class ThesisEmbedding:
    """The default features followed by the thesis's, standardised by the library's statistics.

    The metric of `space` uses only the latter. The former remain for moods and explanations.
    """

    default: LibraryEmbedding
    feature_cache: DescriptorCache

    @cached_property
    def space(self) -> MetricSpace:
        """Euclidean on the thesis's features, scaled to a total variance of 1 like the default."""
        space = self.default.space
        path = self.feature_cache.directory / "thesis" / "features.npz"
        raw = load_or_compute(path, " ".join(space.ids).encode(), self._read_thesis_columns)
        features = np.hstack([space.features[:], self._standardise_columns(raw)], dtype=np.float32)
        transform = np.eye(raw.shape[1], features.shape[1], space.features.shape[1])
        return replace(space, features=features).with_transform(transform / raw.shape[1] ** 0.5)

    def embed_features(self, raw: Floats, network_vectors: Floats, tempos: Floats) -> Floats:
        """Map (n_tracks, RAW_WIDTH) to (n_tracks, n_features), comparable with `space.features`."""
        z_scores = self._standardise_columns(raw[:, THESIS])
        return np.hstack(
            [self.default.embed_features(raw, network_vectors, tempos), z_scores], dtype=np.float32
        )

    def _standardise_columns(self, columns: Floats) -> Floats:
        transform = self.default.transform
        return (columns - transform.mean[THESIS]) / transform.std[THESIS]

    def _read_thesis_columns(self) -> Floats:
        chunks = list(batched(self.default.space.ids, CHUNK_TRACKS, strict=False)) or [()]
        return np.vstack([self.feature_cache.read_raw(ids)[:, THESIS].copy() for ids in chunks])


@dataclass(frozen=True, eq=False)
class ThesisLearner:
    """Implements `Learner`. Below FOLD_COUNT answers, `space` is `base_space` itself.

    The penalty and L are cached in `cache_directory`, which belongs to one taste. A cache hit
    also avoids importing SciPy.
    """

    base_space: MetricSpace
    triplets: Triplets
    cache_directory: Path
    trust = None

    @cached_property
    def space(self) -> MetricSpace:
        if (answer_count := len(self.triplets.weights)) < FOLD_COUNT:
            return self.base_space
        path, base = self.cache_directory / "transform.npz", self.base_space.transform
        transform = load_or_compute(path, self._encode_answers(answer_count), self._fit_transform)
        # The identity's rows are added, so that a library of a single track still has a scale.
        pairs = np.vstack([sample_pairs(self.base_space) @ base.T, np.eye(len(base))])
        scale = np.linalg.norm(pairs) / np.linalg.norm(pairs @ transform.T)
        return self.base_space.with_transform(scale * transform @ base)

    def sample_squared_distances(self) -> Floats:
        projected = sample_pairs(self.base_space) @ self.space.transform.T
        squared: Floats = np.square(projected).sum(axis=1, keepdims=True)
        return squared

    def _fit_transform(self) -> Floats:
        from oddly.core.taste.learners.probit import fit_probit, select_penalty

        differences, weights = self._differences, self.triplets.weights
        is_early = len(weights) < PENALTY_INTERVAL_ANSWERS
        count = len(weights) - len(weights) % (FOLD_COUNT if is_early else PENALTY_INTERVAL_ANSWERS)
        penalty = load_or_compute(
            self.cache_directory / "penalty.npz",
            self._encode_answers(count),
            lambda: np.array(select_penalty(differences[:, :count], weights[:count], FOLD_COUNT)),
        )
        return fit_probit(differences, weights, float(penalty))

    @cached_property
    def _differences(self) -> Floats:
        """Pair differences of base coordinates with unit variance: (3, n_answers, n_dims)."""
        base = self.base_space.transform
        return compute_pair_differences(self.triplets.points @ base.T * len(base) ** 0.5)

    def _encode_answers(self, count: int) -> bytes:
        return self._differences[:, :count].tobytes() + self.triplets.weights[:count].tobytes()
