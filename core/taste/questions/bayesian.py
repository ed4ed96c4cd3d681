"""Oddly's question selection: triplets with the highest expected information gain."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddly.core.arrays import Floats, Indices
from oddly.core.metric.distances import compute_pairwise_squared_distances
from oddly.core.metric.triplet_model import compute_pair_differences
from oddly.core.taste.invitations import FIRST_SESSION_QUESTION_COUNT
from oddly.core.taste.learners.bayesian import BayesianLearner
from oddly.core.taste.learners.particles import Particles
from oddly.core.taste.questions.protocol import QuestionPool, enumerate_triplets

CANDIDATE_COUNT = 300
TRIPLET_COUNT = 240
PARTICLE_COUNT = 160
# At most this fraction of particles answers at random. Easy questions separate those from the rest.
MAX_RANDOM_FRACTION = 0.25
SEARCH_ROUNDS = 7
BEAM_WIDTH = 8
CLOSE_PAIR_RANKS = 7
# The standard deviation of the log-normal noise on each particle's coordinate weights.
COORDINATE_JITTER = 0.5
# A question's score is multiplied by this for each earlier use of one of its tracks.
REUSE_DISCOUNT = 0.6
# Questions among neighbours have less gain, so the first session has none, and their interval
# doubles while trust is under MIN_TRUST.
NEIGHBOUR_QUESTION_INTERVAL = 3
MIN_TRUST = 0.95
NEIGHBOUR_COUNT = 30
NEIGHBOUR_SHORTLIST_SIZE = 200
NEIGHBOURHOOD_COUNT = 3
# With this many candidates or fewer, every triplet is scored instead of searched for.
MAX_SMALL_POOL_SIZE = 16


@dataclass(frozen=True, eq=False)
class BayesianQuestionSelector:
    """Implements `QuestionSelector`."""

    learner: BayesianLearner
    pool: QuestionPool

    def propose_triplets(self) -> Iterator[Indices]:
        rows = self.pool.sample_rows(CANDIDATE_COUNT)
        if len(rows) > MAX_SMALL_POOL_SIZE:
            interval = NEIGHBOUR_QUESTION_INTERVAL * (1 if self.learner.trust > MIN_TRUST else 2)
            number = len(self.pool.asked) + 1
            if number > FIRST_SESSION_QUESTION_COUNT and number % interval == 0:
                yield from self._search_neighbourhoods(rows[:NEIGHBOURHOOD_COUNT])
            yield from self._search_beam(rows)
        if len(triplets := enumerate_triplets(len(rows))):
            yield from rows[self._create_ranker(rows)(triplets)]

    def _search_beam(self, rows: Indices) -> Indices:
        """Improve random triplets of `rows` by replacing one track in each of the best."""
        rank, draw = self._create_ranker(rows), self.pool.rng.integers
        triplets: Indices = draw(len(rows), size=(TRIPLET_COUNT, 3))
        # Categories tie in most random triplets, so half of them start with a close pair.
        squared = compute_pairwise_squared_distances(self.learner.base_space.project_rows(rows))
        nearest = squared[triplets[::2, 0]].argsort()[:, 1 : CLOSE_PAIR_RANKS + 1]
        triplets[::2, 1] = self.pool.rng.permuted(nearest, axis=1)[:, 0]
        triplets = rank(triplets)
        for _ in range(SEARCH_ROUNDS):
            mutated = np.repeat(triplets[:BEAM_WIDTH], TRIPLET_COUNT // BEAM_WIDTH, axis=0)
            count = len(mutated)
            mutated[range(count), draw(3, size=count)] = draw(len(rows), size=count)
            triplets = rank(np.vstack([triplets[:BEAM_WIDTH], mutated]))
        ranked: Indices = rows[triplets]
        return ranked

    def _search_neighbourhoods(self, seed_rows: Indices) -> Indices:
        """Rank triplets of a seed and two of its neighbours, since neighbours decide the queue."""
        rows = np.concatenate([self._find_neighbourhood(row) for row in seed_rows])
        size, draw = NEIGHBOUR_COUNT + 1, self.pool.rng.integers
        triplets = draw(1, size, size=(2 * TRIPLET_COUNT, 3))
        triplets[:, 0] = 0
        triplets += size * draw(len(seed_rows), size=(len(triplets), 1))
        return rows[self._create_ranker(rows)(triplets)]

    def _find_neighbourhood(self, seed_row: int) -> Indices:
        """Return `seed_row` and NEIGHBOUR_COUNT eligible neighbours, repeated if there are few."""
        base, space = self.learner.base_space, self.learner.space
        # The base metric makes the shortlist, because its norms are cached.
        squared = base.compute_squared_distances(base.project_rows([seed_row])[0])
        count = min(NEIGHBOUR_SHORTLIST_SIZE, len(squared))
        shortlist = np.argpartition(squared, count - 1)[:count]
        differences = space.project_rows(shortlist) - space.project_rows([seed_row])
        order = np.argsort(np.square(differences).sum(axis=1))
        rows = self.pool.filter_rows(shortlist[order], NEIGHBOUR_COUNT + 1)
        return np.resize([seed_row, *rows[rows != seed_row]], NEIGHBOUR_COUNT + 1)

    def _create_ranker(self, rows: Indices) -> Callable[[Indices], Indices]:
        """Return a function that sorts (n_triplets, 3) indices into `rows`, best first."""
        space, (particles, weights) = self.learner.base_space, self._sample
        points = space.features[rows] @ self.learner.basis.projection.T
        use_counts = Counter(track_id for ids in self.pool.asked for track_id in ids)
        discounts = REUSE_DISCOUNT ** np.array([use_counts[space.ids[row]] for row in rows])

        def rank_triplets(triplets: Indices) -> Indices:
            squares = np.square(compute_pair_differences(points[triplets]))
            scores = compute_information_gain(particles.predict_answers(squares @ weights.T))
            scores *= discounts[triplets].prod(axis=1)
            scores[(triplets == np.roll(triplets, 1, axis=1)).any(axis=1)] = -1
            return triplets[np.argsort(-scores)]

        return rank_triplets

    @cached_property
    def _sample(self) -> tuple[Particles, Floats]:
        """PARTICLE_COUNT posterior samples, and their weights: (PARTICLE_COUNT, n_coordinates)."""
        posterior, rng = self.learner.posterior, self.pool.rng
        particles = posterior.particles.select_subset(
            posterior.sample_particles(PARTICLE_COUNT, rng)
        )
        weights = particles.weights @ self.learner.basis.component_membership.T
        weights[rng.random(PARTICLE_COUNT) < min(MAX_RANDOM_FRACTION, 1 - posterior.trust)] = 0
        log_mean = -(COORDINATE_JITTER**2) / 2  # Gives the noise a mean of 1.
        jitter = rng.lognormal(log_mean, COORDINATE_JITTER, weights.shape)
        return particles, (weights * jitter).astype(np.float32)


def compute_information_gain(probabilities: Floats) -> Floats:
    """Return the mutual information of answer and particle in nats: (n_questions,).

    `probabilities` is (3, n_questions, n_particles). The gain is highest where each particle is
    confident and they disagree.
    """
    marginal = probabilities.mean(axis=2)
    negative_entropy = (probabilities * np.log(probabilities)).sum(axis=0).mean(axis=1)
    gain: Floats = negative_entropy - (marginal * np.log(marginal)).sum(axis=0)
    return gain
