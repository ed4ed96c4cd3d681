"""Synthetic analyses, for testing the metric and its users without audio."""

import numpy as np

from oddly.core.features.cache import select_sample
from oddly.core.features.descriptors.cache import DescriptorCache
from oddly.core.features.descriptors.extractor import encode_analysis
from oddly.core.features.descriptors.layout import RAW_WIDTH
from oddly.core.features.descriptors.results import (
    Analysis,
    AudioSummary,
    FeatureBatch,
    stack_raw_features,
)
from oddly.core.features.musicnn.specification import OUTPUT_WIDTHS, VECTOR_WIDTH
from oddly.core.metric.adaptation import LibraryTransform
from tests.models import METRIC_MODEL, MODELS

CLUSTER_COUNT = 4
LATENT_DIMENSIONS = 12


def make_analyses(numbers):
    """Return analyses by id. Tracks with equal `number % CLUSTER_COUNT` share a cluster."""
    model, shared_rng = METRIC_MODEL, np.random.default_rng(0)
    centroids = 1.5 * shared_rng.standard_normal((CLUSTER_COUNT, LATENT_DIMENSIONS))
    loadings = 0.15 * shared_rng.standard_normal((LATENT_DIMENSIONS, RAW_WIDTH))
    analyses = {}
    for number in numbers:
        rng = np.random.default_rng([1, number])
        latent = centroids[number % CLUSTER_COUNT] + rng.standard_normal(LATENT_DIMENSIONS)
        z_scores = latent @ loadings + 0.5 * rng.standard_normal((5, RAW_WIDTH))
        windows = (model.mean + z_scores * model.std).astype(np.float32)
        summary = AudioSummary(-14.0, 0.5, float(number), True)
        analyses[str(number)] = Analysis(windows.mean(axis=0), windows, summary)
    return analyses


def make_adapted_space(model, analyses):
    """Return the default MetricSpace of `analyses`, as SpaceLoader would without its cache."""
    transform = LibraryTransform.fit(
        model, FeatureBatch.from_analyses([analyses[key] for key in select_sample(analyses)])
    )
    features = transform.transform_features(model, stack_raw_features(list(analyses.values())))
    return transform.create_space(model, list(analyses), features)


def open_descriptor_cache(paths):
    return DescriptorCache(paths, MODELS.extractor)


def encode_results(results):
    """Convert analyses and failure reasons, by id, to what a cache stores."""
    return {
        key: result if isinstance(result, str) else encode_analysis(result)
        for key, result in results.items()
    }


def make_network_outputs(numbers):
    """Return MusiCNN outputs by id. They share the clusters of `make_analyses`, and add a parity.

    Tracks whose `number // CLUSTER_COUNT` has the same parity are alike only to the network.
    """
    directions = np.random.default_rng(2).standard_normal((CLUSTER_COUNT + 2, VECTOR_WIDTH))
    ends, outputs = np.cumsum(list(OUTPUT_WIDTHS.values()))[:-1], {}
    for number in numbers:
        vector = directions[number % CLUSTER_COUNT] + directions[-1 - number // CLUSTER_COUNT % 2]
        vector = vector + np.random.default_rng([3, number]).standard_normal(VECTOR_WIDTH)
        outputs[str(number)] = dict(zip(OUTPUT_WIDTHS, np.split(vector, ends), strict=True))
    return outputs
