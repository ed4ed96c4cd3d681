"""The descriptors of one track, and of a batch of tracks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.audio.sampling import EXCERPT_COUNT
from oddly.core.features.descriptors.layout import RAW_WIDTH

CONTRAST_COUNT = EXCERPT_COUNT - 1
STORED_DTYPE = np.float16


class AudioSummary(NamedTuple):
    """`loudness_lufs` and `peak` are those of the excerpts, not of the whole track."""

    loudness_lufs: float
    peak: float
    excerpt_start: float  # The start in seconds of a typical clip, for questions.
    is_answerable: bool  # False if the audio is only noise.


@dataclass(frozen=True, eq=False)
class Analysis:
    """`raw` is (RAW_WIDTH,). `windows` is (n_excerpts, RAW_WIDTH): the same for each excerpt."""

    raw: Floats
    windows: Floats
    summary: AudioSummary
    is_spoken: bool = False


class FeatureBatch(NamedTuple):
    """`raw` is (n_tracks, RAW_WIDTH) and `contrasts` is (n_tracks, CONTRAST_COUNT, RAW_WIDTH).

    A contrast is a difference among one track's excerpts, scaled so that its covariance is that of
    an excerpt about the track's mean. Short tracks have fewer, and zeros for the rest.
    """

    raw: Floats
    contrasts: Floats

    @classmethod
    def from_analyses(cls, analyses: Sequence[Analysis]) -> Self:
        return cls(stack_raw_features(analyses), compute_contrasts(analyses))


def stack_raw_features(analyses: Sequence[Analysis]) -> Floats:
    """Round to STORED_DTYPE, so that a track is equal in memory, on disk and in answers."""
    raw = np.array([analysis.raw for analysis in analyses], STORED_DTYPE).reshape(-1, RAW_WIDTH)
    return raw.astype(np.float32)


def compute_contrasts(analyses: Sequence[Analysis]) -> Floats:
    """Compute Helmert's contrasts: each excerpt against the mean of those before it."""
    contrasts = np.zeros((len(analyses), CONTRAST_COUNT, RAW_WIDTH), STORED_DTYPE)
    for row, analysis in enumerate(analyses):
        windows = analysis.windows[: CONTRAST_COUNT + 1]
        counts = np.arange(1, len(windows), dtype=np.float32)[:, None]
        differences = windows[1:] - np.cumsum(windows, axis=0)[:-1] / counts
        contrasts[row, : len(counts)] = differences * np.sqrt(counts / (counts + 1))
    return contrasts.astype(np.float32)
