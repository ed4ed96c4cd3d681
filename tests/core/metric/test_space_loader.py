import numpy as np
import pytest

from oddly.core.features import cache as cache_module
from oddly.core.features.cache import FeatureCache
from oddly.core.features.descriptors.results import stack_raw_features
from oddly.core.features.musicnn.extractor import MusicnnExtractor
from oddly.core.features.musicnn.graph_file import get_graph_path
from oddly.core.features.sources import FeatureSources
from oddly.core.features.tempo_key.extractor import TempoKeyExtractor
from oddly.core.metric.distances import compute_pairwise_squared_distances
from oddly.core.metric.space_loader import CACHE_DIRECTORY_NAME, SpaceLoader
from oddly.core.store.paths import AppPaths
from tests.analyses import (
    CLUSTER_COUNT,
    encode_results,
    make_adapted_space,
    make_analyses,
    make_network_outputs,
    open_descriptor_cache,
)
from tests.models import METRIC_MODEL


def make_cache(home, numbers):
    cache = open_descriptor_cache(home)
    cache.add_results(encode_results(make_analyses(numbers)))
    return cache


def open_network_cache(cache):
    paths = AppPaths.from_directory(cache.directory.parents[2])
    return FeatureCache(paths, MusicnnExtractor(get_graph_path(paths)))


def open_tempo_key_cache(cache):
    return FeatureCache(AppPaths.from_directory(cache.directory.parents[2]), TempoKeyExtractor())


def load_embedding(cache):
    sources = FeatureSources(cache, open_network_cache(cache), open_tempo_key_cache(cache))
    return SpaceLoader(sources, METRIC_MODEL).load_embedding()


def load_space(cache):
    return load_embedding(cache).space


def assert_rows_are_reproduced(embedding, cache):
    ids = embedding.space.ids
    features = embedding.embed_features(
        cache.read_raw(ids), open_network_cache(cache).read_vectors(ids)
    )
    np.testing.assert_allclose(features, embedding.space.features, atol=1e-4)


def compute_distances(space, numbers):
    return compute_pairwise_squared_distances(
        space.project_rows([space.rows[str(number)] for number in numbers])
    )


@pytest.mark.parametrize("size", [0, 1, 2, 10])
def test_tiny_library_embeds_unseen_tracks_near_their_cluster(home, size):
    cache = make_cache(home, range(size))
    space = load_space(cache)
    assert space.features.shape == (size, space.transform.shape[1])
    assert np.isfinite(space.features).all()
    unseen = (
        load_embedding(cache).embed_features(
            stack_raw_features(list(make_analyses(range(100, 140)).values()))
        )
        @ space.transform.T
    )
    nearest = np.argsort(compute_pairwise_squared_distances(unseen))[:, 1]
    assert np.mean(nearest % CLUSTER_COUNT == np.arange(40) % CLUSTER_COUNT) > 0.9


def test_distances_are_independent_of_scan_order_and_batching(home, tmp_path):
    incremental = make_cache(AppPaths.from_directory(tmp_path / "other"), range(59, 29, -1))
    load_space(incremental)
    incremental.add_results(encode_results(make_analyses(range(30))))
    expected = compute_distances(
        make_adapted_space(METRIC_MODEL, make_analyses(range(60))), range(60)
    )
    for cache in make_cache(home, range(60)), incremental:
        np.testing.assert_allclose(
            compute_distances(load_space(cache), range(60)), expected, atol=1e-4
        )


def test_appended_tracks_leave_existing_rows_unchanged(home):
    cache = make_cache(home, range(120))
    before = load_space(cache)
    cache.add_results(encode_results(make_analyses([120, 121])))
    after = load_space(open_descriptor_cache(home))
    assert list(after.ids) == [*before.ids, "120", "121"]
    np.testing.assert_array_equal(after.features[:120], before.features)
    assert_rows_are_reproduced(load_embedding(cache), cache)


def test_sample_without_contrasts_uses_those_of_removed_tracks(home, monkeypatch):
    monkeypatch.setattr(cache_module, "SAMPLE_SIZE", 40)
    cache = make_cache(home, range(1000))
    cache.add_results(encode_results(make_analyses(range(1000, 1040))))
    remaining_ids = [
        key for key in map(str, range(1000, 1040)) if not cache.read_contrasts([key]).any()
    ]
    cache.tombstones.update_ids(set(cache.get_analysed_ids()), set(remaining_ids))
    space = load_space(cache)
    assert list(space.ids) == remaining_ids
    expected = compute_distances(
        make_adapted_space(METRIC_MODEL, make_analyses(map(int, remaining_ids))), remaining_ids
    )
    assert (
        np.corrcoef(compute_distances(space, remaining_ids).ravel(), expected.ravel())[0, 1] > 0.95
    )


def test_embedding_is_unaffected_when_another_process_refits(home):
    cache = make_cache(home, range(10))
    embedding = load_embedding(cache)
    load_space(make_cache(home, range(10, 40)))
    assert_rows_are_reproduced(embedding, cache)


def test_refitting_after_one_album_keeps_the_neighbours():
    spaces = [make_adapted_space(METRIC_MODEL, make_analyses(range(size))) for size in (1000, 1012)]
    before, after = (
        np.argsort(compute_distances(space, range(len(space.ids))))[:1000, 1:11] for space in spaces
    )
    assert (before[..., None] == after[:, None]).any(axis=2).mean() > 0.95


def test_each_facet_has_about_unit_variance_in_a_large_library():
    space = make_adapted_space(METRIC_MODEL, make_analyses(range(300)))
    variances = [space.features[:, block].var(axis=0).sum() for block in space.facets.values()]
    assert np.median(variances[1:]) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("pattern", ["*.rows", "index.npz"])
@pytest.mark.parametrize(
    "corrupt",
    [lambda content: content[:100], lambda content: content[:500] + b"oops" + content[504:]],
)
def test_corrupt_cache_is_rebuilt(home, pattern, corrupt):
    cache = make_cache(home, range(8))
    expected = load_space(cache).features[:]
    (path,) = (cache.directory / CACHE_DIRECTORY_NAME).glob(pattern)
    path.write_bytes(corrupt(path.read_bytes()))
    np.testing.assert_allclose(load_space(cache).features, expected, atol=1e-5)
    assert len(list(path.parent.glob("*.rows"))) == 1


def test_corrupt_segment_removes_only_its_tracks(home):
    cache = make_cache(home, range(4))
    (path,) = cache.directory.glob("*.npz")
    cache.add_results(encode_results(make_analyses([4, 5])))
    content = bytearray(path.read_bytes())
    content[content.index(b"raw.npy") + 1000] ^= 1
    path.write_bytes(content)
    assert list(load_space(cache).ids) == ["4", "5"]


def test_the_space_loads_when_its_cache_cannot_be_written(home):
    cache = make_cache(home, range(8))
    (cache.directory / CACHE_DIRECTORY_NAME).mkdir()
    (cache.directory / CACHE_DIRECTORY_NAME / ".rows.lock").mkdir()
    embedding = load_embedding(cache)
    assert_rows_are_reproduced(embedding, cache)
    assert len(embedding.space.ids) == 8


def test_network_outputs_separate_tracks_that_descriptors_do_not(home):
    def measure_parity_agreement():
        nearest = np.argsort(compute_distances(load_space(cache), range(80)))[:, 1:4]
        parities = np.arange(80) // CLUSTER_COUNT % 2
        return np.mean(parities[nearest] == parities[:, None])

    cache = make_cache(home, range(80))
    assert measure_parity_agreement() < 0.7
    open_network_cache(cache).add_results(make_network_outputs(range(80)))
    assert measure_parity_agreement() > 0.95
    assert_rows_are_reproduced(load_embedding(cache), cache)


def test_a_predicted_row_is_replaced_without_moving_the_others(home):
    cache = make_cache(home, range(120))
    open_network_cache(cache).add_results(make_network_outputs(range(1, 120)))
    before = load_space(cache)
    open_network_cache(cache).add_results(make_network_outputs([0]))
    after = load_space(cache)
    is_equal = (after.features[[after.rows[key] for key in before.ids]] == before.features).all(1)
    assert is_equal.tolist() == [key != "0" for key in before.ids]
    assert_rows_are_reproduced(load_embedding(cache), cache)


def test_tempo_facet_follows_measurements_that_arrive_later(home):
    cache = make_cache(home, range(40))
    before = load_space(cache)
    tempos, key = np.random.default_rng(0).uniform(60, 180, 30), np.zeros(2)
    open_tempo_key_cache(cache).add_results(
        {
            track_id: {"tempo": np.array([tempo, 1]), "key": key}
            for track_id, tempo in zip(before.ids, tempos, strict=False)
        }
    )
    after = load_space(cache)
    facet = after.features[[after.rows[key] for key in before.ids], after.facets["tempo"]]
    assert np.corrcoef(facet[:30, 0], np.log(tempos))[0, 1] > 0.999
    np.testing.assert_allclose(facet[30:], before.features[30:, before.facets["tempo"]], atol=1e-4)
