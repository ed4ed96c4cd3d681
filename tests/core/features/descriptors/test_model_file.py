import numpy as np
import pytest

from oddly.core.errors import OddlyError
from oddly.core.features.descriptors.layout import REVISION
from oddly.core.features.descriptors.model import FeatureModel
from oddly.core.features.descriptors.model_file import get_model_path, write_sections
from oddly.core.metric.model import MetricModel
from tests.models import FEATURE_MODEL, METRIC_MODEL


def test_written_sections_have_the_array_names_of_the_shipped_file(tmp_path):
    write_sections(tmp_path / "copy.npz", FEATURE_MODEL.to_sections() | METRIC_MODEL.to_sections())
    with np.load(tmp_path / "copy.npz") as copy, np.load(get_model_path()) as shipped:
        assert set(shipped) - set(copy) == {"provenance/artists", "provenance/ids"}
        for name in copy:
            np.testing.assert_array_equal(copy[name], shipped[name])
    assert FEATURE_MODEL.version == "3-6c290cacec"


def test_invalid_model_file_raises_with_the_cause(tmp_path):
    (tmp_path / "cut.npz").write_bytes(get_model_path().read_bytes()[:9999])
    np.savez(tmp_path / "foreign.npz", vectors=np.ones(3))
    np.savez(tmp_path / "empty.npz", revision=REVISION)
    np.savez(tmp_path / "pickled.npz", revision=np.array([{}]))
    np.savez(tmp_path / "other.npz", revision=REVISION + 1)
    messages = {"absent": "cannot read", "other": "another version"}
    for name in "cut", "foreign", "empty", "pickled", *messages:
        with pytest.raises(OddlyError, match=messages.get(name, "not an Oddly model")):
            FeatureModel.read(tmp_path / f"{name}.npz")


def test_facet_shape_mismatch_raises_a_version_error(tmp_path):
    sections = METRIC_MODEL.to_sections()
    sections["facets"] = {**sections["facets"], "texture": np.ones((3, 10))}
    write_sections(tmp_path / "old.npz", sections)
    with pytest.raises(OddlyError, match="another version"):
        MetricModel.read(tmp_path / "old.npz")
