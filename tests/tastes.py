"""Synthetic spaces and answers, for testing the learners without audio."""

from itertools import count

import numpy as np

from oddly.core.features.descriptors.layout import RAW_WIDTH
from oddly.core.metric.model import EMBEDDING
from oddly.core.metric.space import MetricSpace
from oddly.core.metric.triplet_model import predict_odd_indices
from oddly.core.taste.learners.bayesian import BayesianLearner
from oddly.core.taste.questions.bayesian import BayesianQuestionSelector
from oddly.core.taste.questions.protocol import QuestionPool
from oddly.core.taste.records import Answer, AnswerItem
from oddly.core.taste.triplets import Triplets
from oddly.core.taste.vector_codec import encode_vector

FACETS = {
    EMBEDDING: slice(0, 16),
    "brightness": slice(16, 19),
    "rhythm": slice(19, 23),
    "harmony": slice(23, 25),
}
_timestamps = count(1)


def make_space(track_count=200, seed=0):
    features = np.random.default_rng(seed).standard_normal((track_count, 25), np.float32)
    for columns in FACETS.values():
        features[:, columns] /= np.sqrt(columns.stop - columns.start)
    ids = [f"{row:04}" for row in range(track_count)]
    return MetricSpace(ids, features, FACETS, np.eye(16, 25, dtype=np.float32))


def restrict_to_columns(space, columns):
    """Return the metric of a simulated listener who uses only these columns."""
    return space.with_transform(np.eye(space.features.shape[1])[columns])


def sample_triplets(space, triplet_count, seed=1):
    rng = np.random.default_rng(seed)
    return np.array([rng.choice(len(space.ids), 3, False) for _ in range(triplet_count)])


def answer_triplets(listener, rows):
    """Rotate each of `rows`, (n_answers, 3), so that the listener's odd track is last."""
    odd = predict_odd_indices(listener.project_rows()[rows])
    return np.array([np.roll(row, 2 - index) for row, index in zip(rows, odd, strict=True)])


def make_triplets(space, rows, weight=1.0):
    points = space.features[np.array(rows, int).reshape(-1, 3)]
    return Triplets(points, np.full(len(points), weight, np.float32))


def fit_learner(space, rows, weight=1.0):
    return BayesianLearner(space, make_triplets(space, rows, weight))


def measure_agreement(space, listener):
    rows = sample_triplets(space, 1000, seed=99)
    return np.mean(
        predict_odd_indices(space.project_rows()[rows])
        == predict_odd_indices(listener.project_rows()[rows])
    )


def simulate_session(space, listener, question_count, seed=0):
    """Return selected questions as rows, odd track last. Without `listener`, at random."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(question_count):
        asked = [tuple(space.ids[row] for row in triplet) for triplet in rows]
        pool = QuestionPool(space.ids, asked, bool, bool, rng)
        ids = pool.select_question(BayesianQuestionSelector(fit_learner(space, rows), pool))
        question = np.array([space.rows[track_id] for track_id in ids])
        rows.append(answer_triplets(listener, [question])[0] if listener else question)
    return rows


def make_answer(ids="abc", odd=2, personal=0, default=0, heard=(None,) * 3, version="v1", raw=None):
    """Each answer has a later timestamp than all before it."""
    raw = np.ones((3, RAW_WIDTH)) if raw is None else raw
    items = tuple(
        AnswerItem(track_id, f"Title {track_id}", 30.0, seconds, encode_vector(vector))
        for track_id, seconds, vector in zip(ids, heard, raw, strict=True)
    )
    timestamp = next(_timestamps)
    return Answer(f"key {timestamp}", float(timestamp), items, odd, personal, default, version)
