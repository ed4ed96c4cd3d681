"""Tempo and key as an extractor.

It runs in stage 1, because decoding its audio again would take four times as long as it does.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from oddly.core.audio.sampling import FIRST_STAGE_SAMPLING
from oddly.core.features.extractor import ArraySpec, Outputs

if TYPE_CHECKING:
    from oddly.core.audio.excerpts import AudioReader

# The rate at which the estimators' constants were chosen.
SAMPLE_RATE = 16_000


@dataclass(frozen=True)
class TempoKeyExtractor:
    """`tempo` is a TempoEstimate and `key` a KeyEstimate, each as a value and its confidence."""

    name = "tempo_key"
    version = "2"
    stage = 1
    outputs = dict.fromkeys(("tempo", "key"), ArraySpec((2,), np.float32, "memory"))
    is_available = True

    def extract_features(self, audio: AudioReader) -> Outputs:
        import soxr

        from oddly.core.features.tempo_key.key import estimate_key
        from oddly.core.features.tempo_key.tempo import estimate_tempo

        excerpts = audio.read_excerpts(FIRST_STAGE_SAMPLING).samples
        rates = FIRST_STAGE_SAMPLING.sample_rate, SAMPLE_RATE
        samples = np.stack([soxr.resample(excerpt, *rates, "LQ") for excerpt in excerpts])
        return {
            "tempo": np.array(estimate_tempo(samples, SAMPLE_RATE)),
            "key": np.array(estimate_key(samples, SAMPLE_RATE)),
        }
