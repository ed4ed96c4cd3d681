"""The caches from which a track's point in the metric space is computed."""

from typing import NamedTuple

from oddly.core.features.cache import FeatureCache
from oddly.core.features.descriptors.cache import DescriptorCache


class FeatureSources(NamedTuple):
    """Every point needs `descriptors`. A missing output of the other two is predicted."""

    descriptors: DescriptorCache
    network: FeatureCache
    tempo_key: FeatureCache
