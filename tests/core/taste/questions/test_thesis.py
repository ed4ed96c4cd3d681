from collections import Counter
from itertools import islice

import numpy as np
import pytest

from oddly.core.taste.questions.protocol import QuestionPool
from oddly.core.taste.questions.thesis import GenreQuestionSelector
from tests.tastes import make_space

# Five genres along a line, of which the first has most of the tracks.
GENRES = np.repeat(range(5), [160, 10, 10, 10, 10])
POSITIONS = np.array([0, 10, 30, 70, 150])
SPACE = make_space()
SPACE.features[:, 0] += POSITIONS[GENRES]


def make_selector(space, get_genres, asked=()):
    pool = QuestionPool(space.ids, asked, bool, bool, np.random.default_rng(0))
    return GenreQuestionSelector(space, get_genres, pool)


def propose_triplets(get_genres):
    return np.array(list(islice(make_selector(SPACE, get_genres).propose_triplets(), 200)))


def test_questions_have_a_uniform_genre_then_a_similar_and_a_dissimilar_one():
    genres = GENRES[propose_triplets(lambda track_id: [str(GENRES[int(track_id)])])]
    assert min(Counter(genres[:, 0])[genre] for genre in range(5)) > 25
    ranks = np.abs(POSITIONS[:, None] - POSITIONS).argsort().argsort()
    assert set(ranks[genres[:, 0], genres[:, 1]]) == {1, 2}
    assert set(ranks[genres[:, 0], genres[:, 2]]) == {3, 4}


@pytest.mark.parametrize(
    "get_genres",
    [lambda _: [], lambda _: ["rock"], lambda track_id: [track_id] * (int(track_id) < 5)],
    ids=["untagged", "one genre", "few tagged"],
)
def test_clusters_replace_insufficient_genres(get_genres):
    triplets = propose_triplets(get_genres)
    points = SPACE.project_rows()[triplets]
    similar, dissimilar = np.linalg.norm(points[:, 1:] - points[:, :1], axis=2).T
    assert np.mean(similar < dissimilar) > 0.6
    assert len(np.unique(triplets)) > 100


@pytest.mark.parametrize(("track_count", "scale", "expected"), [(5, 1, 10), (5, 0, 10), (2, 1, 0)])
def test_small_library_yields_every_triplet_once(track_count, scale, expected):
    space, asked = make_space(track_count), []
    space.features[:] *= scale
    selector = make_selector(space, lambda _: [], asked)
    while track_ids := selector.pool.select_question(selector):
        asked.append(track_ids)
    assert len(asked) == len(set(map(frozenset, asked))) == expected
