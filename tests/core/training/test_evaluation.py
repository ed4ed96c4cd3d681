import numpy as np

from oddly.core.library.track import Track
from oddly.core.training.corpus import Corpus
from oddly.core.training.evaluation import score_held_out
from tests.analyses import CLUSTER_COUNT, make_analyses


def score_labels(labels):
    tracks = [Track(str(n), "", "", credits=str(n)) for n in range(len(labels))]
    analyses = list(make_analyses(range(len(labels))).values())
    corpus = Corpus(
        tracks, [str(label) for label in labels], "tags", np.eye(CLUSTER_COUNT)[labels], analyses
    )
    return score_held_out(corpus, split_count=1, seed=0)


def test_labels_that_match_the_clusters_score_high():
    table = score_labels(np.arange(80) % CLUSTER_COUNT)
    assert table["chance"].genre_precision < 0.35
    assert min(table[name].genre_precision for name in ("NCA", "default, refitted")) > 0.8
    assert table["default, refitted"].derived_triplets > table["chance"].derived_triplets + 0.2


def test_permuted_labels_score_at_chance():
    for name, scores in score_labels(
        np.random.default_rng(0).permutation(80) % CLUSTER_COUNT
    ).items():
        assert scores.genre_precision < 0.33, name
