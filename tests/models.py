"""The shipped model, read once for all tests."""

from oddly.core.features.descriptors.model_file import get_model_path
from oddly.core.metric.model_set import ModelSet

MODELS = ModelSet(get_model_path())
FEATURE_MODEL, METRIC_MODEL = MODELS.feature_model, MODELS.metric_model
