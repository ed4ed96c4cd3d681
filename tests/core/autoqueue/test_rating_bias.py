from oddly.core.autoqueue.mix_builder import MixBuilder
from oddly.core.autoqueue.rating_bias import compute_rating_bias
from tests.points import get_track_numbers, make_pool, make_track


def test_rating_decides_near_ties_only_and_one_star_comes_last():
    tracks = [make_track(n, duration=100.0 + 7 * n) for n in range(6)]
    pool = make_pool(tracks, [[0, 0], [0.5, 0], [0, 1], [0, -1.01], [2, 0], [-3, 0]])
    pool.bias = compute_rating_bias({"1": 1, "3": 5, "5": 5, "absent": 5}, pool.space.rows)
    picks = MixBuilder(pool, 6, wander=0).build_from_seeds(tracks[:1])
    assert get_track_numbers(picks) == [0, 3, 2, 4, 5, 1]
