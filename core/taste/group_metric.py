"""A base metric fitted by NCA to groups of tracks that share a tag or a playlist."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.metric.nca import INITIAL_VARIANCE, fit_nca
from oddly.core.metric.space import MetricSpace
from oddly.core.taste.array_cache import hash_bytes, load_or_compute
from oddly.core.taste.grouping import MAX_GROUPED_TRACKS
from oddly.core.taste.records import Group

NCA_PENALTY = 1.0


def fit_group_space(
    groups: Sequence[Group], space: MetricSpace, cache_directory: Path
) -> MetricSpace:
    """Return `space` under NCA's L, or unchanged if under two groups have tracks in it.

    NCA takes about a second, so L is cached until the groups or their features change.
    """
    labels = defaultdict(set)
    for group in groups:
        for track_id in group.track_ids:
            if track_id in space.rows:
                labels[track_id].add(group.key)
    ids = sorted(labels)[:MAX_GROUPED_TRACKS]
    if len({key for track_id in ids for key in labels[track_id]}) < 2:
        return space
    points = space.features[[space.rows[track_id] for track_id in ids]]
    name = hash_bytes(json.dumps([(group.key, group.track_ids) for group in groups]).encode())
    transform = load_or_compute(
        cache_directory / f"{name}.npz",
        points.tobytes() + space.transform.tobytes(),
        lambda: _fit_transform(points, [labels[track_id] for track_id in ids], space.transform),
    )
    return space.with_transform(transform)


def _fit_transform(points: Floats, labels: list[set[str]], base: Floats) -> Floats:
    """Fit L near `base`, (n_dims, n_features), keeping the total variance of `points`."""

    def compute_std(transform: Floats) -> float:
        return float(np.sqrt((points @ transform.T).var(axis=0).sum() + 1e-12))

    initial = base * INITIAL_VARIANCE**0.5 / compute_std(base)
    transform = fit_nca(points, labels, initial, penalty=NCA_PENALTY)
    return transform * (compute_std(base) / compute_std(transform))
