import numpy as np
import pytest

from oddly.core.features.descriptors.results import FeatureBatch
from oddly.core.features.musicnn.specification import OUTPUT_WIDTHS, TAGS
from oddly.core.metric.adaptation import LibraryTransform
from oddly.core.metric.tag_facets import WIDTHS
from tests.analyses import CLUSTER_COUNT, make_analyses
from tests.models import METRIC_MODEL
from tests.tastes import fit_learner, simulate_session

TRACK_COUNT = 160
BATCH = FeatureBatch.from_analyses(list(make_analyses(range(TRACK_COUNT)).values()))
# Genres follow the descriptors' clusters. The other labels are known only to the network.
GENRES = np.arange(TRACK_COUNT) % CLUSTER_COUNT
HAS_VOCALS, IS_LOUD = np.random.default_rng(0).random((2, TRACK_COUNT)) < 0.5


def make_network_vector(row):
    rng = np.random.default_rng(row)
    tags = {("jazz", "metal", "folk", "House")[GENRES[row]], "vocal" if HAS_VOCALS[row] else ""}
    tags |= {"loud", "fast"} if IS_LOUD[row] else {"quiet", "slow"}
    outputs = {name: rng.standard_normal(width) for name, width in OUTPUT_WIDTHS.items()}
    for network, names in TAGS.items():
        outputs[f"{network}_tags"] = [0.5 * (name in tags) + 0.02 * rng.random() for name in names]
    return np.hstack(list(outputs.values()), dtype=np.float32)


def make_space(covered_count):
    vectors = np.array([make_network_vector(row) for row in range(TRACK_COUNT)])
    vectors[covered_count:] = np.nan
    transform = LibraryTransform.fit(METRIC_MODEL, BATCH, vectors)
    transform = LibraryTransform.from_arrays(transform.to_arrays())
    features = transform.transform_features(METRIC_MODEL, BATCH.raw, vectors)
    return transform.create_space(METRIC_MODEL, list(map(str, range(TRACK_COUNT))), features)


def measure_purity(points, labels):
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    return np.mean(labels[distances.argsort()[:, 1:6]] == labels[:, None])


@pytest.fixture(scope="module")
def space():
    return make_space(TRACK_COUNT)


def test_each_facet_follows_its_tags_with_unit_variance(space):
    for facet, labels in ("genre", GENRES), ("voice", HAS_VOCALS), ("energy", IS_LOUD):
        assert measure_purity(space.features[:, space.facets[facet]], labels) > 0.95
    for facet in WIDTHS:
        assert space.features[:, space.facets[facet]].var(axis=0).sum() == pytest.approx(1, abs=0.1)


def test_without_the_network_there_are_no_tag_facets():
    space = make_space(0)
    assert space.facets == METRIC_MODEL.facet_columns
    np.testing.assert_array_equal(space.transform.sum(axis=0), METRIC_MODEL.scales)


def test_uncovered_tracks_get_a_predicted_genre_with_the_full_variance():
    space = make_space(TRACK_COUNT // 2)
    measured, predicted = np.split(space.features[:, space.facets["genre"]], 2)
    nearest = np.linalg.norm(predicted[:, None] - measured, axis=2).argmin(axis=1)
    assert np.mean(GENRES[nearest] == GENRES[TRACK_COUNT // 2 :]) > 0.9
    assert predicted.var(axis=0).sum() == pytest.approx(1, abs=0.25)


def test_learner_separates_vocals_from_instrumentals(space):
    vocals_column = space.facets["voice"].start
    listener = space.with_transform(np.eye(space.features.shape[1])[[vocals_column]])
    learner = fit_learner(space, simulate_session(space, listener, 20))
    assert measure_purity(space.project_rows(), HAS_VOCALS) < 0.7
    assert measure_purity(learner.space.project_rows(), HAS_VOCALS) > 0.95
