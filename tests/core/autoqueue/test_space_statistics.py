import numpy as np

from oddly.core.autoqueue.candidates import CandidatePool
from tests.points import make_pool, make_random_pool, make_track


def test_isolation_ignores_tracks_of_the_same_artist():
    rng = np.random.default_rng(0)
    scene, elsewhere = 3 * rng.normal(size=(2, 16))
    tracks = [make_track(n, "loner" if n < 10 else f"band {n // 2}") for n in range(30)]
    points = [elsewhere] * 10 + [scene + rng.normal(size=16) for _ in range(20)]
    isolation = make_pool(tracks, points).statistics.get_isolation(np.arange(30))
    assert isolation[:10].min() > 2 * isolation[10:].max()


def test_statistics_are_reused_only_for_the_same_tracks_and_metric():
    _, pool = make_random_pool("abc")
    space, tracks, statistics = pool.space, pool.tracks, pool.statistics
    assert CandidatePool(space, tracks, statistics=statistics).statistics is statistics
    assert CandidatePool(space, dict(tracks), statistics=statistics).statistics is not statistics
    assert (
        CandidatePool(
            space.with_transform(2 * space.transform), tracks, statistics=statistics
        ).statistics
        is not statistics
    )


def test_continuation_is_costly_for_a_track_whose_neighbours_share_its_artist():
    tracks = [make_track(n, "one" if n < 6 else f"artist {n}") for n in range(12)]
    pool = make_pool(tracks, [[n / 10 + 10 * (n >= 6)] for n in range(12)])
    costs = pool.statistics.compute_continuation_costs(np.arange(12))
    assert costs[:6].min() > 0.9 and costs[6:].max() < 0.01
