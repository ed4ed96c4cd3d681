"""Groups all analysed tracks by recording.

Candidates are selected as in `DuplicateSet`. They then pass stricter tests, since a listener may
delete files on this evidence: the audio must agree whatever the tags say.
"""

import re
from collections.abc import Callable, Sequence
from itertools import batched
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from oddly.core.arrays import Floats, Indices, Mask
from oddly.core.audio.correlation import correlate_sources
from oddly.core.autoqueue.duplicates import (
    KEY_FACET,
    MAX_KEY_DISTANCE,
    MAX_PADDING_SECONDS,
    MAX_SILENCE_SECONDS,
    normalise_title,
    score_metadata,
)
from oddly.core.features.descriptors.layout import split_groups
from oddly.core.library.track import Track
from oddly.core.metric.space import MetricSpace
from oddly.core.text import normalise_text

# Bounds the memory when many tracks are alike. Larger groups are joined through shared members.
NEIGHBOUR_COUNT = 8
# In the k-d tree, MAX_SILENCE_SECONDS of duration counts as this distance.
DURATION_DISTANCE = MAX_KEY_DISTANCE / 3
CHUNK_ROWS = 2048

# A signature is the 12 chroma columns, over their typical standard deviation, and the modulation
# spectra of the six lowest bands. Codecs change these least.
CHROMA_STD = 0.07
CHROMA_COUNT, MODULATION_COUNT = 12, 36
# Chosen on the even tracks of `tests.benchmarks.duplicates`: transcodes were within 0.08, and other
# recordings and versions beyond 0.12. Added silence moves the analysed excerpts, by up to 0.23.
MAX_TRANSCODE_DISTANCE = 0.1
MAX_EDITION_DISTANCE = 0.25

SEEK_ERROR_SECONDS = 0.5


class _WaveformTest(NamedTuple):
    positions: tuple[float, ...]  # Fractions of the duration. A comparison takes about 15 ms.
    min_correlation: float
    max_pair_count: int
    default: bool  # The result for a pair that is not compared.


# Statistics alone cannot separate two recordings of noise, or of one repeated pattern.
TRANSCODE_TEST = _WaveformTest((0.4,), 0.7, 80, True)
# Simulated live and vocal versions correlate by up to 0.89 with their source.
EDITION_TEST = _WaveformTest((0.3, 0.6), 0.95, 60, False)

_TITLE_SUFFIX = re.compile(r"[(\[]| - |_")
_VERSION_WORD = re.compile(
    r"(?<![a-z])(live|instrumental|karaoke|acoustic|demo|remix|a ?capp?ella)(?![a-z])"
)


def label_recordings(
    space: MetricSpace, tracks: Sequence[Track], read_raw: Callable[[Sequence[str]], Floats]
) -> Indices:
    """Return (len(tracks),) labels that are equal for one recording.

    `tracks` are in `space`. `read_raw` returns the descriptors of track ids, (n_ids, RAW_WIDTH).
    """
    if not tracks:
        return np.empty(0, np.intp)
    durations = np.array([track.duration for track in tracks])
    space_rows = np.array([space.rows[track.id] for track in tracks])
    pairs = _find_close_pairs(space.features[space_rows, space.facets[KEY_FACET]], durations)
    distances = _compute_distances(space_rows[pairs], space.ids, read_raw)
    is_close = distances <= MAX_EDITION_DISTANCE
    pairs, distances = pairs[is_close], distances[is_close]
    has_same_name, is_same_version = _compare_tags(tracks, pairs)
    is_transcode = distances <= MAX_TRANSCODE_DISTANCE
    is_padded = np.ptp(durations[pairs], axis=1) > MAX_PADDING_SECONDS
    order = np.lexsort((-distances, has_same_name))  # The least certain first.
    transcodes, editions = (
        pairs[order[(mask & is_same_version)[order]]]
        for mask in (is_transcode, ~is_transcode & has_same_name & is_padded)
    )
    rows, columns = np.vstack(
        [
            _confirm_pairs(tracks, transcodes, TRANSCODE_TEST),
            _confirm_pairs(tracks, editions[::-1], EDITION_TEST),
        ]
    ).T
    graph = coo_array((np.ones(len(rows)), (rows, columns)), shape=(len(tracks), len(tracks)))
    labels: Indices = connected_components(graph, directed=False)[1]
    return labels


def _find_close_pairs(points: Floats, durations: Floats) -> Indices:
    """Return (n_pairs, 2) distinct pairs of rows that are close in both `points` and seconds."""
    coordinates = np.column_stack([points, durations * (DURATION_DISTANCE / MAX_SILENCE_SECONDS)])
    distances, neighbours = KDTree(coordinates).query(
        coordinates,
        NEIGHBOUR_COUNT + 1,
        distance_upper_bound=np.hypot(MAX_KEY_DISTANCE, DURATION_DISTANCE),
    )
    rows, ranks = np.nonzero(np.isfinite(distances))
    others = np.asarray(neighbours)[rows, ranks]
    is_close = (rows != others) & (abs(durations[rows] - durations[others]) <= MAX_SILENCE_SECONDS)
    keys = np.minimum(rows, others) * len(points) + np.maximum(rows, others)
    return np.column_stack(np.divmod(np.unique(keys[is_close]), len(points)))


def _compute_distances(
    pairs: Indices, ids: Sequence[str], read_raw: Callable[[Sequence[str]], Floats]
) -> Floats:
    """Return (n_pairs,) distances between the signatures of `pairs`, (n_pairs, 2), of `ids`.

    Each half contributes its median difference, since a codec changes a few columns greatly.
    """
    signatures = np.zeros((len(ids), CHROMA_COUNT + MODULATION_COUNT), np.float32)
    for rows in batched(np.unique(pairs).tolist(), CHUNK_ROWS, strict=False):
        groups = split_groups(read_raw([ids[row] for row in rows]))
        parts = groups["chroma"] / CHROMA_STD, groups["pumping"][:, :MODULATION_COUNT]
        signatures[list(rows)] = np.hstack(parts)
    distances = np.zeros(len(pairs), np.float32)
    for start in range(0, len(pairs), CHUNK_ROWS):
        first, second = signatures[pairs[start : start + CHUNK_ROWS].T]
        for differences in np.hsplit(np.abs(first - second), [CHROMA_COUNT]):
            distances[start : start + CHUNK_ROWS] += np.median(differences, axis=1) / 2
    return distances


def _compare_tags(tracks: Sequence[Track], pairs: Indices) -> tuple[Mask, Mask]:
    """Return whether each of `pairs`, (n_pairs, 2), has one name, and whether it is one version.

    Versions differ if the titles are equal but for a suffix such as "(Live)".
    """
    hashes = np.zeros((len(tracks), 3), np.int64)
    for row in np.unique(pairs).tolist():
        title = tracks[row].title
        hashes[row] = [*map(hash, (normalise_title(title), *_split_version(title)))]
    has_same_name, has_same_stem, has_same_words = (hashes[pairs[:, 0]] == hashes[pairs[:, 1]]).T
    for index in np.flatnonzero(has_same_name):
        # The score is lower only if both have artists, which differ.
        has_same_name[index] = score_metadata(*(tracks[row] for row in pairs[index])) > 1
    return has_same_name, has_same_words | ~has_same_stem


def _confirm_pairs(tracks: Sequence[Track], pairs: Indices, test: _WaveformTest) -> Indices:
    """Return those of `pairs`, (n_pairs, 2), that pass `test`. The first ones are compared."""
    is_confirmed = np.full(len(pairs), test.default)
    for index, rows in enumerate(pairs[: test.max_pair_count]):
        track, other = sorted((tracks[row] for row in rows), key=attrgetter("duration"))
        max_lag_seconds = other.duration - track.duration + SEEK_ERROR_SECONDS
        results = (
            correlate_sources(
                track.source, other.source, position * track.duration, max_lag_seconds
            )
            for position in test.positions
        )
        if correlations := [result for result in results if result is not None]:
            is_confirmed[index] = min(correlations) >= test.min_correlation
    return pairs.compress(is_confirmed, axis=0)


def _split_version(title: str) -> tuple[str, frozenset[str]]:
    """Return ("song", {"live"}) for "Song (Live in Oslo)"."""
    name, *suffixes = _TITLE_SUFFIX.split(normalise_text(title), maxsplit=1)
    return name.strip(), frozenset(_VERSION_WORD.findall("".join(suffixes)))
