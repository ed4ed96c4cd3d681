from dataclasses import replace

import numpy as np

from oddly.core.metric.space_loader import SpaceLoader
from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths
from oddly.core.taste.triplets import Triplets
from oddly.core.taste.vector_codec import NETWORK_KEY, decode_network_vectors
from tests.analyses import make_network_outputs
from tests.libraries import add_answers
from tests.models import FEATURE_MODEL, METRIC_MODEL
from tests.tastes import make_answer


def add_network_outputs(services):
    ids = services.feature_cache.get_analysed_ids()
    outputs = make_network_outputs(range(len(ids))).values()
    services.network_cache.add_results(dict(zip(ids, outputs, strict=True)))


def test_an_exported_answer_reproduces_its_tracks_rows(scanned, tmp_path):
    add_answers(scanned, 1)
    add_network_outputs(scanned)
    add_answers(Services(scanned.paths), 1)  # Also renews the first answer.
    answers = scanned.similarity.taste.get_data().answers
    assert all(NETWORK_KEY in dict(item.other_vectors) for item in answers[0].items)
    scanned.named_tastes.export_taste(tmp_path / "taste.json")
    other = Services(AppPaths.from_directory(tmp_path / "other"))
    other.named_tastes.import_taste(tmp_path / "taste.json")
    loader = SpaceLoader(scanned.feature_sources, METRIC_MODEL)
    embedding = loader.load_embedding()
    expected, actual = (
        Triplets.from_answers(
            services.similarity.taste.get_data().answers,
            space,
            FEATURE_MODEL.version,
            embedding.embed_features,
        ).points
        for services, space in (
            (scanned, embedding.space),
            (other, replace(embedding.space, ids=[])),
        )
    )
    assert len(actual) == 2
    np.testing.assert_allclose(actual, expected, atol=2e-3)


def test_an_invalid_network_vector_counts_as_missing():
    answer = make_answer("abc")
    blobs = b"short", np.full(500, np.inf, "<f2").tobytes(), np.ones(500, "<f2").tobytes()
    items = [
        item._replace(other_vectors=((NETWORK_KEY, blob),))
        for item, blob in zip(answer.items, blobs, strict=True)
    ]
    vectors = decode_network_vectors(replace(answer, items=tuple(items), odd_index=2))
    assert np.isnan(vectors[:2]).all() and (vectors[2] == 1).all()
