import numpy as np

from oddly.core.features.descriptors.results import FeatureBatch
from oddly.core.metric.adaptation import LibraryTransform
from oddly.core.metric.distances import compute_pairwise_squared_distances
from oddly.core.metric.network_fusion import create_missing_vectors
from oddly.core.training.answer_fitting import TripletBatch, compute_log_loss, fit_to_answers
from oddly.core.training.scores import find_odd_indices
from tests.analyses import make_analyses
from tests.gradients import assert_gradient
from tests.models import METRIC_MODEL


def test_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    squared_differences, answer_weights = rng.random((3, 9, 4)), rng.random(9)
    assert_gradient(
        lambda weights: compute_log_loss(weights, squared_differences, answer_weights),
        rng.random(4),
    )


def test_many_answers_change_the_default_and_one_barely_does():
    model, batch = (
        METRIC_MODEL,
        FeatureBatch.from_analyses(list(make_analyses(range(80)).values())),
    )
    transform = LibraryTransform.fit(model, batch)
    features = transform.transform_features(model, batch.raw)
    triplets = np.random.default_rng(0).random((900, 80)).argsort()[:, :3]
    odd_indices = find_odd_indices(
        compute_pairwise_squared_distances(features[:, model.facet_columns["brightness"]]), triplets
    )
    triplets = np.array(
        [np.roll(triplet, 2 - index) for triplet, index in zip(triplets, odd_indices, strict=True)]
    )

    def measure_accuracy(count):
        answers = TripletBatch(
            batch.raw[triplets[:count]],
            create_missing_vectors(len(batch.raw))[triplets[:count]],
            np.ones(count),
        )
        scales = fit_to_answers(model, transform, answers).scales if count else model.scales
        return np.mean(
            find_odd_indices(compute_pairwise_squared_distances(features * scales), triplets[400:])
            == 2
        )

    assert measure_accuracy(400) > measure_accuracy(0) + 0.2
    assert abs(measure_accuracy(1) - measure_accuracy(0)) < 0.08
