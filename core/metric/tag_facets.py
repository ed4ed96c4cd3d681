"""Facets from MusiCNN's tag probabilities: what people judge similarity by.

`network_vectors` is as NetworkFusion takes it. `points`, (n_tracks, DIMENSIONS), is the descriptor
embedding, from which the facets of a track that the network has not analysed are predicted.
`moods`, (n_tracks, n_components), is the descriptors' mood facet, and may have no columns.
"""

from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.features.descriptors.pca import compute_principal_axes
from oddly.core.features.musicnn.specification import OUTPUT_WIDTHS, TAG_NAMES
from oddly.core.library.sound.scores import WORD_COLUMNS, compute_strengths
from oddly.core.library.sound.vocabulary import MOOD_WORDS, SOUND_WORDS, Kind
from oddly.core.metric.embedding import normalise_rows
from oddly.core.metric.network_fusion import MIN_COVERED_TRACKS, RIDGE, mask_covered

GENRE, ATMOSPHERE = "genre", "atmosphere"
WIDTHS = {GENRE: 10, "instruments": 6, "voice": 3, "era": 3, "energy": 1, ATMOSPHERE: 3}
# Variances under the default L at full coverage, relative to 1 for the embedding. They were chosen
# by triplet accuracy against the genres and emotion votes of Emotify and GTZAN. More genre
# suits a genre listener better, but at 0.4 GTZAN's artist hit falls from 0.875 to 0.860.
DEFAULT_VARIANCES = {GENRE: 0.1, ATMOSPHERE: 0.04}
# People hear a very calm track as no further from a calm one, so ATMOSPHERE saturates beyond this
# squared norm. That gains 2 to 3 points against Emotify's votes. The gain restores the variance.
SATURATION_SQUARED_NORM = 0.4
SATURATION_GAIN = 1.28
# These facets keep one column per word, so that a taste can weight "vocals" alone.
VOICE_WORDS = ("vocals", "female vocals", "male vocals")
ERA_WORDS = ("60s", "70s", "80s")
ENERGY_WEIGHTS = {"loud": 1, "fast": 1, "beat": 1, "quiet": -1, "slow": -1, "mellow": -1}

_IS_TAG_COLUMN = np.repeat(
    [name.endswith("_tags") for name in OUTPUT_WIDTHS], list(OUTPUT_WIDTHS.values())
)


class TagFacets(NamedTuple):
    """The map to the facets, fitted to a library's sample. Each has a total variance of 1.

    `root_mean`, (n_tags,), is the mean square root of the probabilities. `mean`, (n_inputs,), and
    `projection`, (n_inputs, n_columns), apply to `_compute_inputs`. `regression` is
    (DIMENSIONS + 1, n_columns). `scales`, (n_columns,), is the diagonal of the default L.
    With too few covered tracks, n_columns is 0.
    """

    root_mean: Floats
    mean: Floats
    projection: Floats
    regression: Floats
    scales: Floats

    @classmethod
    def fit(cls, points: Floats, network_vectors: Floats, moods: Floats) -> Self:
        is_covered = mask_covered(network_vectors)
        if is_covered.sum() < MIN_COVERED_TRACKS:
            return cls(*[np.zeros(0, np.float32)] * len(cls._fields))
        probabilities = _select_probabilities(network_vectors[is_covered])
        root_mean = np.sqrt(probabilities).mean(axis=0)
        parts = [*_compute_inputs(probabilities, root_mean), moods[is_covered]]
        inputs = np.hstack(parts)
        centred = inputs - inputs.mean(axis=0)
        projection = _fit_projection(parts)
        projection /= _compute_facet_stds(centred @ projection)
        predictors = _append_ones(points[is_covered])
        ridge = RIDGE * np.eye(predictors.shape[1], dtype=np.float32)
        regression = np.linalg.solve(
            predictors.T @ predictors + ridge, predictors.T @ centred @ projection
        )
        # Predictions with less than the full variance would be near to every track.
        regression /= _compute_facet_stds(_append_ones(points) @ regression)
        variances = [DEFAULT_VARIANCES.get(name, 0) * is_covered.mean() for name in WIDTHS]
        scales = np.repeat(np.sqrt(variances), list(WIDTHS.values())).astype(np.float32)
        return cls(root_mean, inputs.mean(axis=0), projection, regression, scales)

    def compute_columns(self, points: Floats, network_vectors: Floats, moods: Floats) -> Floats:
        """Return (n_tracks, n_columns)."""
        if not len(self.scales):
            return points[:, :0]
        is_covered, columns = mask_covered(network_vectors), _append_ones(points) @ self.regression
        probabilities = _select_probabilities(network_vectors[is_covered])
        inputs = np.hstack([*_compute_inputs(probabilities, self.root_mean), moods[is_covered]])
        columns[is_covered] = (inputs - self.mean) @ self.projection
        atmosphere = columns[:, _get_slices(0)[ATMOSPHERE]]
        squared_norms = np.vecdot(atmosphere, atmosphere)[:, None]
        atmosphere *= SATURATION_GAIN / np.sqrt(SATURATION_SQUARED_NORM + squared_norms)
        return columns

    def get_facet_columns(self, offset: int) -> dict[str, slice]:
        """Return each facet's columns in a row in which these start at `offset`."""
        return _get_slices(offset) if len(self.scales) else {}


def _get_slices(offset: int) -> dict[str, slice]:
    starts = accumulate(WIDTHS.values(), initial=offset)
    return {
        name: slice(start, start + width)
        for (name, width), start in zip(WIDTHS.items(), starts, strict=False)
    }


def _select_probabilities(network_vectors: Floats) -> Floats:
    return np.maximum(network_vectors[:, _IS_TAG_COLUMN], 0)


def _compute_inputs(probabilities: Floats, root_mean: Floats) -> list[Floats]:
    """Map (n_tracks, n_tags) to the genre, instrument, named-word and log-strength inputs."""
    roots, strengths = (
        np.sqrt(probabilities) - root_mean,
        compute_strengths(probabilities, TAG_NAMES),
    )
    return [
        normalise_rows(roots[:, _get_tag_columns("genre")]),
        normalise_rows(roots[:, _get_tag_columns("instrument")]),
        np.sqrt(strengths[:, [WORD_COLUMNS[name] for name in VOICE_WORDS + ERA_WORDS]]),
        np.log(strengths),
    ]


def _get_tag_columns(kind: Kind) -> list[int]:
    words = (word for word in SOUND_WORDS.values() if word.kind == kind)
    return sorted({TAG_NAMES.index(tag) for word in words for tag in word.tags.split(",")})


def _fit_projection(parts: list[Floats]) -> Floats:
    """Return the block-diagonal map from the inputs to the facets, in the order of WIDTHS."""
    genres, instruments, named, logs, predicted = (part - part.mean(axis=0) for part in parts)
    all_weights = [ENERGY_WEIGHTS, *(mood.word_weights for mood in MOOD_WORDS.values())]
    word_weights = np.array(
        [[weights.get(name, 0) for weights in all_weights] for name in WORD_COLUMNS]
    )
    scoring = word_weights / (logs.std(axis=0)[:, None] + 1e-3)
    scoring /= (logs @ scoring).std(axis=0) + 1e-3
    scoring = np.pad(scoring, ((0, predicted.shape[1]), (0, 0)))
    # Moods from words and from descriptors weigh equally: their errors are partly independent.
    word_moods = scoring[:, 1:] / len(MOOD_WORDS) ** 0.5
    selector = np.eye(len(scoring), predicted.shape[1], -logs.shape[1])
    moods = np.hstack([word_moods, selector / np.sqrt(predicted.var(axis=0).sum() + 1e-12)])
    mood_axes = compute_principal_axes(np.hstack([logs, predicted]) @ moods, WIDTHS[ATMOSPHERE])[1]
    blocks = [
        compute_principal_axes(genres, WIDTHS[GENRE])[1],
        compute_principal_axes(instruments, WIDTHS["instruments"])[1],
        np.eye(named.shape[1]),
        np.hstack([scoring[:, :1], moods @ mood_axes]),
    ]
    # SciPy's block_diag would add its import time to every scan.
    rows = [
        [block if block is other else np.zeros((len(block), other.shape[1])) for other in blocks]
        for block in blocks
    ]
    return np.block(rows).astype(np.float32)


def _compute_facet_stds(columns: Floats) -> Floats:
    """Return, for each of `columns`, the root of its facet's total variance: (n_columns,)."""
    variances = [columns[:, facet].var(axis=0).sum() for facet in _get_slices(0).values()]
    return np.repeat(np.sqrt(variances) + 1e-3, list(WIDTHS.values()))


def _append_ones(points: Floats) -> Floats:
    return np.pad(points, ((0, 0), (0, 1)), constant_values=1)
