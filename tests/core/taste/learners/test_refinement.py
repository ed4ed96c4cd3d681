import numpy as np

from oddly.core.metric.triplet_model import compute_pair_differences
from oddly.core.taste.learners.basis import Basis
from oddly.core.taste.learners.refinement import Refinement
from tests.gradients import assert_gradient
from tests.tastes import (
    make_space,
    sample_triplets,
)

SPACE = make_space()


def test_the_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    differences = compute_pair_differences(SPACE.features[sample_triplets(SPACE, 30)]).astype(float)
    weights = rng.dirichlet(np.ones(10))
    refinement = Refinement(Basis.from_space(SPACE), weights, 5.0, 0.2, differences, rng.random(30))
    assert_gradient(refinement.compute_loss, rng.standard_normal(refinement.parameter_count))
