"""The parts of an answer that come from the features: its vectors and the metrics' predictions."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import batched, starmap

import numpy as np

from oddly.core.features.sources import FeatureSources
from oddly.core.metric.space import MetricSpace
from oddly.core.metric.triplet_model import predict_odd_indices
from oddly.core.taste.records import AnswerItem
from oddly.core.taste.store import TasteStore
from oddly.core.taste.vector_codec import NETWORK_KEY, TEMPO_KEY, encode_vector


def predict_odd_index(space: MetricSpace, track_ids: Sequence[str]) -> int:
    points = space.project_rows([space.rows[track_id] for track_id in track_ids])
    return int(predict_odd_indices(points[None])[0])


def attach_vectors(items: Sequence[AnswerItem], sources: FeatureSources) -> tuple[AnswerItem, ...]:
    """Return `items` with the current vectors of their tracks, which stage 1 has analysed."""
    track_ids = [item.track_id for item in items]
    raw = sources.descriptors.read_raw(track_ids)
    others = {
        NETWORK_KEY: sources.network.read_vectors(track_ids),
        TEMPO_KEY: sources.tempo_key.read_output("tempo", track_ids, np.nan)[:, :1],
    }

    def attach_row(row: int, item: AnswerItem) -> AnswerItem:
        available = {
            key: encode_vector(vectors[row])
            for key, vectors in others.items()
            if not np.isnan(vectors[row, 0])
        }
        stored = {key: vector for key, vector in item.other_vectors if key in others}
        other_vectors = tuple((stored | available).items())
        return item._replace(vector=encode_vector(raw[row]), other_vectors=other_vectors)

    return tuple(starmap(attach_row, enumerate(items)))


def renew_stored_vectors(store: TasteStore, sources: FeatureSources) -> None:
    """Replace the vectors of the answers in `store` for which the caches have newer ones.

    An answer with current vectors stays usable after its files are deleted.
    """
    answers, feature_cache = store.get_data().answers, sources.descriptors
    lacking_ids = {
        item.track_id
        for answer in answers
        for item in answer.items
        if NETWORK_KEY not in dict(item.other_vectors)
    }
    lacking_ids.intersection_update(sources.network.get_analysed_ids())
    stale = [
        answer
        for answer in answers
        if answer.feature_version != feature_cache.version
        or not lacking_ids.isdisjoint(answer.track_ids)
    ]
    analysed_ids = set(feature_cache.get_analysed_ids() if stale else ())
    stale = [answer for answer in stale if analysed_ids.issuperset(answer.track_ids)]
    items = [item for answer in stale for item in answer.items]
    triples = batched(attach_vectors(items, sources), 3, strict=True)
    renewed = [
        replace(answer, items=triple, feature_version=feature_cache.version)
        for answer, triple in zip(stale, triples, strict=True)
    ]
    if renewed:
        store.update_answers(renewed, "items", "feature_version")
