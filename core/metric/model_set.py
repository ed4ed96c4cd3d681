"""The parts of one model file, each read when it is first used."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from oddly.core.features.descriptors.extractor import DescriptorExtractor
from oddly.core.features.descriptors.model import FeatureModel
from oddly.core.metric.model import MetricModel


@dataclass(frozen=True)
class ModelSet:
    path: Path

    @cached_property
    def feature_model(self) -> FeatureModel:
        return FeatureModel.read(self.path)

    @property
    def extractor(self) -> DescriptorExtractor:
        return DescriptorExtractor(self.path, self.feature_model.version)

    @cached_property
    def metric_model(self) -> MetricModel:
        return MetricModel.read(self.path)
