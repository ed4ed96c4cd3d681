"""The column layout of a raw feature vector. Group order and widths are a stored format."""

from collections.abc import Mapping
from itertools import accumulate

import numpy as np

from oddly.core.arrays import Floats

# Increment whenever the code gives a different vector for the same audio and model file.
REVISION = 3
# The shipped model's feature version in release 0.1.0, and its successor. Their vectors differ only
# in the 12 chroma columns, so an answer's old vectors still represent a deleted file.
COMPATIBLE_VERSIONS = {"2-cfd30566b7": "3-6c290cacec"}

# A width of 5 is the mean, the standard deviation and the quartiles over frames.
THESIS_WIDTHS = {
    "centroid": 5,
    "zero_crossings": 5,
    "roll_off": 5,
    "flatness": 5,
    "tempo": 6,
    "mfcc": 13,
    "beat_loudness": 2,
    "chroma": 12,
}
WIDTHS = THESIS_WIDTHS | {
    # timbre.py
    "log_centroid": 5,
    "log_zero_crossings": 5,
    "log_roll_off": 5,
    "mfcc_high": 6,
    "mfcc_spread": 20,
    "mfcc_change": 20,
    "mfcc_covariance": 136,
    "fast_covariance": 78,
    "slow_covariance": 55,
    "band_covariance": 55,
    "floor_covariance": 78,
    "band_extremes": 40,
    "dynamics": 5,
    "roughness": 16,
    # partials.py
    "contrast": 16,
    "ripple": 12,
    "steadiness": 48,
    "glide": 6,
    "sustain": 48,
    "loud_noise": 16,
    "lasting_peaks": 8,
    # rhythm.py
    "modulation": 80,
    "pumping": 48,
    "shape_modulation": 30,
    "pulse": 3,
    "attack": 16,
    "suddenness": 48,
    "repetition": 28,
    "recurrence": 9,
    # harmony.py
    "bass": 9,
    "held_notes": 24,
    "tuning": 3,
    "harmony": 22,
    "chords": 19,
    # rbm_features.py
    "learnt": 64,
}
COLUMNS = {
    name: slice(end - WIDTHS[name], end)
    for name, end in zip(WIDTHS, accumulate(WIDTHS.values()), strict=True)
}
THESIS = slice(0, sum(THESIS_WIDTHS.values()))
RAW_WIDTH = sum(WIDTHS.values())


def split_groups(raw: Floats) -> dict[str, Floats]:
    """Return views of `raw`, (..., RAW_WIDTH), by group name."""
    return {name: raw[..., columns] for name, columns in COLUMNS.items()}


def join_groups(groups: Mapping[str, Floats]) -> Floats:
    """Concatenate `groups`, each (..., width), to float32 of shape (..., RAW_WIDTH)."""
    return np.concatenate([groups[name] for name in WIDTHS], axis=-1, dtype=np.float32)
