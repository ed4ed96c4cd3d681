"""Evaluation of metrics on a labelled corpus. No method is scored on its own training labels."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from oddly.core.arrays import Floats, Indices
from oddly.core.errors import OddlyError
from oddly.core.features.descriptors.layout import COLUMNS, THESIS
from oddly.core.features.descriptors.results import stack_raw_features
from oddly.core.metric.distances import compute_pairwise_squared_distances
from oddly.core.metric.embedding import DIMENSIONS
from oddly.core.metric.model import MetricModel
from oddly.core.metric.nca import PAPER_DIMENSIONS, fit_window_nca
from oddly.core.metric.triplet_model import predict_odd_indices
from oddly.core.training import scores
from oddly.core.training.answer_fitting import TripletBatch, fit_to_answers
from oddly.core.training.corpus import Corpus
from oddly.core.training.model_training import train_metric

# Returns another program's distances for a corpus: (n_tracks, n_tracks).
Peer = Callable[[Corpus], Floats]

FOLD_COUNT = 2
ANSWER_FOLD_COUNT = 5
MIN_FOLD_TRACKS = 6
DERIVED_TRIPLET_COUNT = 20_000
RBM_COLUMNS = COLUMNS["learnt"]


class Scores(NamedTuple):
    """See scores.py. `derived_triplets` is the odd-one-out accuracy against emotion votes."""

    genre_precision: float
    artist_hit: float
    within_genre_distance: float
    overall_distance: float
    derived_triplets: float
    knn_accuracy: list[float]


def score_distances(distances: Floats, corpus: Corpus) -> Scores:
    """Score `distances`, (n_tracks, n_tracks), against the labels of `corpus`."""
    genre_indices = {name: index for index, name in enumerate(sorted(set(corpus.genres) - {""}))}
    genres = np.array([genre_indices.get(genre, -1) for genre in corpus.genres])
    artists = corpus.group_by_artist()
    return Scores(
        scores.compute_genre_precision(distances, genres, artists),
        scores.compute_artist_hit_rate(distances, artists),
        *scores.compute_mean_distances(distances, genres),
        _score_derived_triplets(distances, corpus.emotion_votes),
        scores.compute_knn_accuracies(distances, genres, artists),
    )


def score_whole(
    corpus: Corpus, shipped: MetricModel | None, seed: int, peers: Mapping[str, Peer] = {}
) -> dict[str, Scores]:
    """Score the methods that use no labels of `corpus`, with every track as a candidate."""
    unlabelled = MetricModel.fit(corpus.analyses, seed=seed)
    methods = _embed_baselines(corpus, stack_raw_features(corpus.analyses), seed)
    methods["default, label-free part"] = embed_corpus(unlabelled, corpus)[:, :DIMENSIONS]
    if shipped:
        methods["shipped default"] = embed_corpus(shipped, corpus)
    return score_methods(methods, corpus, peers)


def score_held_out(
    corpus: Corpus, split_count: int, seed: int, peers: Mapping[str, Peer] = {}
) -> dict[str, Scores]:
    """Score within artist-disjoint halves, with supervised parts fitted on the other half."""
    results = []
    for split, (training, held_out) in enumerate(split_halves(corpus, split_count, seed)):
        raw = stack_raw_features(held_out.analyses)
        methods = _embed_baselines(held_out, raw, seed + split) | {
            "NCA": _embed_with_nca(training, raw, seed),
            "default, refitted": embed_corpus(train_metric(training, seed), held_out),
        }
        results.append(score_methods(methods, held_out, peers))
    return average_scores(results)


def score_answers(
    corpus: Corpus, model: MetricModel, answers: TripletBatch, seed: int
) -> dict[str, float]:
    """Return each method's accuracy on `answers`. The fit to answers is cross-validated."""
    raw, count = np.vstack(list(answers.raw)), len(answers.raw)
    transform = corpus.fit_transform(model)
    features = answers.compute_features(model, transform)
    points = _embed_baselines(corpus, raw, seed) | {
        "NCA": _embed_with_nca(corpus, raw, seed),
        "shipped default": features * transform.compute_scales(model),
    }
    if count >= ANSWER_FOLD_COUNT:
        folds = np.random.default_rng(seed).permutation(count) % ANSWER_FOLD_COUNT
        fold_scales = [
            transform.compute_scales(
                fit_to_answers(
                    model, transform, TripletBatch(*(array[folds != fold] for array in answers))
                )
            )
            for fold in range(ANSWER_FOLD_COUNT)
        ]
        points["default, pooled"] = features * np.array(fold_scales)[np.repeat(folds, 3)]
    is_correct = {
        name: predict_odd_indices(array.reshape(count, 3, -1)) == 2
        for name, array in points.items()
    }
    return {name: float(array.mean()) for name, array in is_correct.items()} | {"chance": 1 / 3}


def split_halves(corpus: Corpus, split_count: int, seed: int) -> list[tuple[Corpus, Corpus]]:
    """Return two (training, held-out) pairs for each of `split_count` random splits."""
    folds = [
        fold
        for split in range(split_count)
        for fold in corpus.split_folds(FOLD_COUNT, seed + split)
    ]
    if min(fold.sum() for fold in folds) < MIN_FOLD_TRACKS:
        raise OddlyError("too few artists: the tracks cannot be split in two by artist")
    return [
        (corpus.select_rows(np.flatnonzero(~fold)), corpus.select_rows(np.flatnonzero(fold)))
        for fold in folds
    ]


def embed_corpus(model: MetricModel, corpus: Corpus) -> Floats:
    """Return points under the default metric, adapted to `corpus`: (n_tracks, n_features)."""
    raw, transform = stack_raw_features(corpus.analyses), corpus.fit_transform(model)
    return transform.transform_features(
        model, raw, corpus.network_vectors
    ) * transform.compute_scales(model)


def score_methods(
    methods: Mapping[str, Floats], corpus: Corpus, peers: Mapping[str, Peer] = {}
) -> dict[str, Scores]:
    """`methods` holds each method's points, (n_tracks, n_dims), on which it is Euclidean."""
    return {
        name: score_distances(np.sqrt(compute_pairwise_squared_distances(points)), corpus)
        for name, points in methods.items()
    } | {name: score_distances(peer(corpus), corpus) for name, peer in peers.items()}


def average_scores(results: list[dict[str, Scores]]) -> dict[str, Scores]:
    def average_method(name: str) -> Scores:
        columns = zip(*(result[name] for result in results), strict=True)
        return Scores(*(np.mean(values, axis=0).tolist() for values in columns))

    return {name: average_method(name) for name in results[0]}


def _embed_baselines(corpus: Corpus, raw: Floats, seed: int) -> dict[str, Floats]:
    """Map `raw`, (n_tracks, RAW_WIDTH), to each baseline's points, standardised on `corpus`."""
    std = stack_raw_features(corpus.analyses)[:, THESIS].std(axis=0) + 1e-6
    return {
        "chance": np.random.default_rng(seed).standard_normal((len(raw), 8)),
        "thesis features": raw[:, THESIS] / std,
        "learnt features": raw[:, RBM_COLUMNS],
    }


def _embed_with_nca(training: Corpus, raw: Floats, seed: int) -> Floats:
    """Fit Dieleman and Schrauwen's system, NCA on each window's RBM features, and map `raw`."""
    windows = [analysis.windows[:, RBM_COLUMNS] for analysis in training.analyses]
    projection = fit_window_nca(windows, training.get_labels(), PAPER_DIMENSIONS, seed)
    return raw[:, RBM_COLUMNS] @ projection.T


def _score_derived_triplets(distances: Floats, emotion_votes: Floats | None) -> float:
    if (
        emotion_votes is None
        or len(voted_rows := np.flatnonzero(~np.isnan(emotion_votes).any(axis=1))) < 3
    ):
        return float("nan")
    triplets: Indices = np.random.default_rng(0).choice(voted_rows, (DERIVED_TRIPLET_COUNT, 3))
    triplets = triplets[(triplets != np.roll(triplets, 1, axis=1)).all(axis=1)]
    expected = scores.find_odd_indices(
        compute_pairwise_squared_distances(np.nan_to_num(emotion_votes)), triplets
    )
    return float((scores.find_odd_indices(distances, triplets) == expected).mean())
