"""The descriptors as a first-stage extractor."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.features.descriptors.layout import RAW_WIDTH
from oddly.core.features.descriptors.model import FeatureModel
from oddly.core.features.descriptors.results import (
    CONTRAST_COUNT,
    STORED_DTYPE,
    Analysis,
    AudioSummary,
    compute_contrasts,
)
from oddly.core.features.extractor import ArraySpec, Outputs

if TYPE_CHECKING:
    from oddly.core.audio.excerpts import AudioReader

# The AudioSummary attribute in each column of the output "notes".
SUMMARY_COLUMNS = ("loudness_lufs", "peak", "excerpt_start", "is_answerable")

_load_model = cache(FeatureModel.read)


@dataclass(frozen=True)
class DescriptorExtractor:
    """`version` is that of the FeatureModel at `model_path`."""

    model_path: Path
    version: str

    name = "descriptors"
    stage = 1
    outputs = {
        "raw": ArraySpec((RAW_WIDTH,), STORED_DTYPE),
        "contrasts": ArraySpec((CONTRAST_COUNT, RAW_WIDTH), STORED_DTYPE, "sample"),
        "notes": ArraySpec((len(SUMMARY_COLUMNS),), np.float32, "memory"),
        "spoken": ArraySpec((), np.bool_, "memory"),
    }
    is_available = True

    def extract_features(self, audio: AudioReader) -> Outputs:
        from oddly.core.features.descriptors.analysis import analyse_audio

        return encode_analysis(analyse_audio(audio, _load_model(self.model_path)))


def encode_analysis(analysis: Analysis) -> Outputs:
    return {
        "raw": analysis.raw,
        "contrasts": compute_contrasts([analysis])[0],
        "notes": np.array([getattr(analysis.summary, name) for name in SUMMARY_COLUMNS]),
        "spoken": np.array(analysis.is_spoken),
    }


def decode_summary(summary_row: Floats) -> AudioSummary:
    values = dict(zip(SUMMARY_COLUMNS, summary_row.tolist(), strict=True))
    return AudioSummary(**values | {"is_answerable": bool(values["is_answerable"])})
