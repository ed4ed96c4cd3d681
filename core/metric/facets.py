"""Facets: small named blocks of features, which a listener's answers reweight."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.features.descriptors.pca import compute_principal_axes

Groups = Mapping[str, Floats]

# Column indices within a raw group, as defined by the module that computes the group.
MEAN_COLUMN, STD_COLUMN = [0], [1]
MIDDLE_OCTAVES = slice(3, 6)
INTERVAL_STRENGTHS, CHROMA_ENTROPY = slice(6, 12), [20]
CREST = [7]

MOOD, TEMPO = "mood", "tempo"
MOOD_COMPONENTS = 4
MOOD_RIDGE = 0.7
MOOD_MAX_Z_SCORE = 2.0


class Facet(NamedTuple):
    """`get_parts` selects (n_tracks, width) arrays, which PCA reduces to `component_count`.

    Narrow facets have no `component_count`, so that a taste can weight a single column.
    """

    get_parts: Callable[[Groups], list[Floats]]
    component_count: int | None = None


def _select_groups(*names: str) -> Callable[[Groups], list[Floats]]:
    return lambda groups: [groups[name] for name in names]


def _select_brightness(groups: Groups) -> list[Floats]:
    return [
        groups[name][:, MEAN_COLUMN + STD_COLUMN]
        for name in ("centroid", "roll_off", "zero_crossings")
    ]


def _compute_noisiness(groups: Groups) -> list[Floats]:
    """Return the mean and deviation of spectral flatness on a cube-root (loudness) scale."""
    decibels = groups["flatness"]
    level = 10 ** (np.minimum(decibels[:, MEAN_COLUMN], 0) / 30)
    return [level, level * decibels[:, STD_COLUMN]]


def _compute_harmony(groups: Groups) -> list[Floats]:
    """Return the strengths of intervals and peaks, and the effective number of pitch classes."""
    strengths = groups["harmony"][:, INTERVAL_STRENGTHS], groups["contrast"][:, MIDDLE_OCTAVES]
    pitch_classes = np.exp(np.minimum(groups["harmony"][:, CHROMA_ENTROPY], np.log(12)))
    return [np.hstack([*(np.log(np.abs(values) + 0.01) for values in strengths), pitch_classes])]


FACETS = {
    "brightness": Facet(_select_brightness),
    "noisiness": Facet(_compute_noisiness),
    "bass": Facet(_select_groups("bass"), 2),
    "timbre": Facet(_select_groups("mfcc")),
    "texture": Facet(_select_groups("mfcc_spread", "mfcc_covariance"), 10),
    "contrast": Facet(_select_groups("contrast"), 5),
    "rhythm": Facet(_select_groups("modulation", "repetition"), 5),
    "pulse": Facet(_select_groups("pulse"), 2),
    TEMPO: Facet(lambda groups: [np.log(np.maximum(groups["tempo"][:, MEAN_COLUMN], 1))]),
    "attack": Facet(_select_groups("attack", "beat_loudness"), 3),
    "dynamics": Facet(
        lambda groups: [
            groups["dynamics"][:, MEAN_COLUMN + STD_COLUMN],
            groups["roughness"][:, CREST],
        ]
    ),
    "harmony": Facet(_compute_harmony, 3),
    "chords": Facet(_select_groups("chords"), 4),
    "key": Facet(_select_groups("chroma"), 6),
}


def fit_facets(groups: Groups, emotion_votes: Floats | None) -> dict[str, Floats]:
    """Return the model file's facet arrays, from `groups` of shape (n_tracks, width).

    `emotion_votes` is (n_tracks, n_emotions): the fraction of listeners who reported each emotion,
    or NaN for a track without votes. If it is None, there is no mood facet.
    """
    arrays: dict[str, Floats] = {}
    for name, (get_parts, component_count) in FACETS.items():
        columns = np.hstack(get_parts(groups))
        scale = 1 / _compute_std(columns)
        if component_count:
            scale *= _compute_balance(get_parts(groups))
            arrays[name] = (
                compute_principal_axes(_centre_columns(columns) * scale, component_count)[1]
                * scale[:, None]
            )
        else:
            arrays[name] = np.diag(scale)
    if emotion_votes is not None:
        arrays |= _fit_mood(groups, emotion_votes)
    return {name: array.astype(np.float32) for name, array in arrays.items()}


def compute_facet_blocks(groups: Groups, arrays: Mapping[str, Floats]) -> dict[str, Floats]:
    """Return each facet as (n_tracks, n_components), before centring and scaling."""
    blocks: dict[str, Floats] = {
        name: np.hstack(facet.get_parts(groups)) @ arrays[name] for name, facet in FACETS.items()
    }
    if "mood" in arrays:
        blocks[MOOD] = (
            _standardise_for_mood(np.hstack(list(groups.values())), arrays) @ arrays["mood"]
        )
    return blocks


def apply_measured_tempos(block: Floats, tempos: Floats, arrays: Mapping[str, Floats]) -> Floats:
    """Return the tempo facet, (n_tracks, 1), from `tempos` in BPM, (n_tracks,).

    Where that is NaN, `block` stays, which has the descriptors' rougher estimate.
    """
    measured = np.log(tempos[:, None]) @ arrays[TEMPO]
    return np.where(np.isnan(measured), block, measured)


def _fit_mood(groups: Groups, emotion_votes: Floats) -> dict[str, Floats]:
    """Ridge regression from every raw column to the principal axes of the votes."""
    has_votes = ~np.isnan(emotion_votes).any(axis=1)
    raw, votes = (
        np.hstack(list(groups.values()))[has_votes],
        _centre_columns(emotion_votes[has_votes]),
    )
    arrays = {"mood_centre": raw.mean(axis=0), "mood_spread": _compute_std(raw)}
    balance = _compute_balance(list(groups.values())) ** 2
    columns = _centre_columns(_standardise_for_mood(raw, arrays)) * balance
    ridge = MOOD_RIDGE * (balance @ balance) / MOOD_MAX_Z_SCORE**2 * np.eye(len(balance))
    axes = compute_principal_axes(votes, MOOD_COMPONENTS)[1]
    weights = np.linalg.solve(columns.T @ columns + ridge, columns.T @ votes @ axes)
    return arrays | {"mood": weights * balance[:, None], "mood_axes": axes}


def _standardise_for_mood(raw: Floats, arrays: Mapping[str, Floats]) -> Floats:
    return np.tanh((raw - arrays["mood_centre"]) / (MOOD_MAX_Z_SCORE * arrays["mood_spread"]))


def _compute_balance(parts: list[Floats]) -> Floats:
    """Return a weight per column, under which a part's variance is the root of its width."""
    widths = np.array([part.shape[1] for part in parts])
    return np.repeat(widths**-0.25, widths)


def _centre_columns(columns: Floats) -> Floats:
    centred: Floats = columns - columns.mean(axis=0)
    return centred


def _compute_std(columns: Floats) -> Floats:
    std: Floats = columns.std(axis=0, dtype=np.float64) + 1e-6
    return std
