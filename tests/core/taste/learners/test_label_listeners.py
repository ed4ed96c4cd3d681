"""Simulated listeners who judge by labels, in a space whose default includes genre and mood."""

import numpy as np
import pytest

from oddly.core.metric.facets import MOOD
from oddly.core.metric.model import EMBEDDING
from oddly.core.metric.space import MetricSpace
from oddly.core.metric.tag_facets import GENRE
from oddly.core.metric.triplet_model import compute_pair_differences
from oddly.core.taste.learners.basis import Basis
from oddly.core.taste.learners.particles import Particles
from tests.tastes import fit_learner, sample_triplets

TRACK_COUNT, GENRE_COUNT = 240, 6
GENRES = np.arange(TRACK_COUNT) % GENRE_COUNT
FACETS = {EMBEDDING: slice(0, 24), GENRE: slice(24, 30), MOOD: slice(30, 32), "key": slice(32, 35)}


def make_genre_space():
    """The genre facet shows GENRES clearly, the embedding faintly, and the others not at all."""
    features = np.random.default_rng(0).standard_normal((TRACK_COUNT, 35), np.float32)
    features[:, :GENRE_COUNT] += 2 * np.eye(GENRE_COUNT)[GENRES]
    features[:, FACETS[GENRE]] += 4 * np.eye(GENRE_COUNT)[GENRES]
    for columns in FACETS.values():
        features[:, columns] /= np.sqrt(features[:, columns].var(axis=0).sum())
    scales = np.repeat(np.sqrt([1, 0.1, 0.08, 0]), [24, 6, 2, 3]).astype(np.float32)
    ids = [f"{row:04}" for row in range(TRACK_COUNT)]
    return MetricSpace(ids, features, FACETS, np.diag(scales)[scales > 0])


SPACE = make_genre_space()


def sample_untied_answers(answer_count, seed):
    """Return rows of two tracks of one genre, and last a track of another."""
    rows = sample_triplets(SPACE, 12 * answer_count, seed)
    first, second, third = GENRES[rows].T
    return rows[(first == second) & (first != third)][:answer_count]


def measure_accuracy(space):
    differences = compute_pair_differences(space.project_rows()[sample_untied_answers(500, 99)])
    return np.mean(np.square(differences).sum(axis=2).argmin(axis=0) == 2)


def test_base_weights_reproduce_the_base_metric():
    basis, differences = Basis.from_space(SPACE), SPACE.features[1:] - SPACE.features[0]
    squared = np.square(differences @ basis.projection.T) @ basis.component_membership
    np.testing.assert_allclose(
        basis.base_mean_square * squared @ basis.base_weights,
        np.square(differences @ SPACE.transform.T).sum(axis=1),
        rtol=1e-4,
    )


@pytest.mark.parametrize("lapse_count", [0, 10])
def test_genre_listener_gains_and_drops_the_mood_despite_lapses(lapse_count):
    rows = sample_untied_answers(25, seed=1)
    rows[:lapse_count] = np.random.default_rng(0).permuted(rows[:lapse_count], axis=1)
    space = fit_learner(SPACE, np.random.default_rng(0).permutation(rows)).space
    assert measure_accuracy(space) > measure_accuracy(SPACE) + 0.1
    mood_weights = [np.square(each.transform[:, FACETS[MOOD]]).sum() for each in (space, SPACE)]
    assert mood_weights[0] < mood_weights[1] / 2


def test_random_answers_to_tied_triplets_do_not_look_like_a_random_listener():
    rows = sample_triplets(SPACE, 2000, seed=2)
    tied = rows[np.ptp(GENRES[rows], axis=1) == 0][:15]
    answers = np.random.default_rng(0).permutation([*sample_untied_answers(15, seed=1), *tied])
    learner = fit_learner(SPACE, answers)
    assert learner.trust > 0.95


def test_only_categorical_particles_tie_on_three_distant_tracks():
    particles = Particles.draw(Basis.from_space(SPACE))
    squared = np.array([9, 16, 25]).reshape(3, 1, 1) * np.ones(len(particles.priors))
    is_tied = np.ptp(particles.predict_answers(squared), axis=(0, 1)) < 1e-6
    assert is_tied.any()
    np.testing.assert_array_equal(is_tied, particles.is_categorical)
