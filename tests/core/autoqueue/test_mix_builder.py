import time
from itertools import pairwise

import numpy as np
import pytest

from oddly.core.autoqueue.artist_spacing import count_artist_conflicts
from oddly.core.autoqueue.constraints import DiversityConstraints
from oddly.core.autoqueue.mix_builder import MixBuilder
from oddly.core.autoqueue.ordering import order_by_similarity
from oddly.core.autoqueue.seeds import choose_seed_by_time
from oddly.core.autoqueue.selector import CHAIN_WANDER, TrackSelector, compute_stride
from oddly.core.autoqueue.steering import SteeringState
from oddly.core.errors import OddlyError
from oddly.core.store.schemas.history import Play
from tests.points import (
    get_track_numbers,
    make_collinear_pool,
    make_pool,
    make_random_pool,
    make_track,
)


def make_builder(pool, count, **options):
    return MixBuilder(pool, count, rng=np.random.default_rng(0), **options)


def test_wander_interpolates_from_seed_to_chain_to_strided_chain():
    tracks, pool = make_collinear_pool(400)
    close, default, chain, far = (
        np.array(
            get_track_numbers(make_builder(pool, 21, wander=wander).build_from_seeds([tracks[200]]))
        )
        - 200
        for wander in (0, 0.5, CHAIN_WANDER, 1)
    )
    assert np.abs(close).max() <= 11
    assert np.abs(default).max() <= 20
    assert set(np.abs(np.diff(chain))) == {1}
    assert set(np.abs(np.diff(far))) == {compute_stride(1, 400)}
    assert 2 <= compute_stride(1, 400) < compute_stride(1, 100_000)


def test_each_seed_anchors_one_segment():
    tracks = [make_track(n) for n in range(90)]
    rng = np.random.default_rng(0)
    centres = 3 * rng.normal(size=(3, 16))
    pool = make_pool(tracks, np.repeat(centres, 30, axis=0) + rng.normal(size=(90, 16)))
    clusters = [
        n // 30
        for n in get_track_numbers(make_builder(pool, 20).build_from_seeds([tracks[0], tracks[60]]))
    ]
    assert clusters.count(0) >= 8 and clusters.count(2) >= 8
    assert sum(one != other for one, other in pairwise(clusters)) <= 2


def test_skip_penalty_repels_the_selection_and_decays():
    tracks, pool = make_collinear_pool(101)
    for skipped, side in (53, -1), (47, 1):
        steering = SteeringState().record_skip(tracks[skipped])
        selector = TrackSelector(
            pool,
            DiversityConstraints(pool, [tracks[50]]),
            [tracks[50]],
            0.5,
            np.random.default_rng(0),
        )
        selector.skip_penalties = steering.skip_penalties
        assert all(
            side * (n - 50) > 0 for n in get_track_numbers(selector.select_next() for _ in range(4))
        )
    for _ in range(10):
        steering = steering.record_listen()
    assert not steering.skip_penalties


def test_hub_is_absent_from_most_mixes():
    tracks = [make_track(n) for n in range(600)]
    points = np.random.default_rng(0).normal(size=(600, 32))
    points[0] = 0  # Nearer to every track than any other is.
    pool = make_pool(tracks, points)
    visits = [
        0
        in get_track_numbers(
            MixBuilder(pool, 10, rng=np.random.default_rng(n)).build_from_seeds([tracks[n]])
        )
        for n in range(1, 41)
    ]
    assert np.mean(visits) < 0.5


def test_long_mix_from_a_working_set_takes_steps_as_short_as_the_exact_search(monkeypatch):
    tracks, pool = make_random_pool([""] * 3000, dimensions=6)

    def measure_mean_step():
        picks = make_builder(pool, 300).build_from_seeds(tracks[:1])
        assert len({pick.track.id for pick in picks}) == 300
        points = pool.space.features[get_track_numbers(picks)]
        return np.linalg.norm(np.diff(points, axis=0), axis=1).mean()

    approximate_step = measure_mean_step()
    monkeypatch.setattr("oddly.core.autoqueue.selector.MAX_EXACT_LENGTH", 300)
    assert approximate_step < 1.05 * measure_mean_step()


def test_mix_continues_past_an_exhausted_working_set():
    tracks, pool = make_random_pool(["prolific"] * 2900 + [""] * 100, dimensions=6)
    pool.space.features[2900:] += 20
    picks = make_builder(pool, 210).build_from_seeds(tracks[:1])
    assert count_artist_conflicts([pick.track for pick in picks[:60]]) == 0


def test_fills_but_does_not_exceed_a_duration():
    tracks, pool = make_collinear_pool(100)
    entries = make_builder(pool, 10_000, seconds=3600).build_from_seeds([tracks[20]])
    assert 3300 < sum(entry.track.duration for entry in entries) <= 3600
    entries = make_builder(pool, 10_000, seconds=3600).build_path(tracks[0], tracks[60])
    assert 2800 < sum(entry.track.duration for entry in entries) <= 3600


def test_duration_is_filled_after_a_long_seed():
    tracks, pool = make_collinear_pool(30)
    entries = make_builder(pool, 10_000, seconds=2100).build_from_seeds(
        [tracks[0]._replace(duration=1200.0)]
    )
    assert 1900 < sum(entry.track.duration for entry in entries) <= 2100


def test_mix_stays_in_a_sparse_cluster_beside_a_dense_one():
    rng = np.random.default_rng(0)
    loose, tight = rng.normal(size=(2, 32))
    points = [loose + 0.9 * rng.normal(size=32) for _ in range(40)]
    points += [tight + 0.2 * rng.normal(size=32) for _ in range(360)]
    tracks = [make_track(n) for n in range(400)]
    pool = make_pool(tracks, points)
    picks = [
        n
        for seed in tracks[:10]
        for n in get_track_numbers(make_builder(pool, 10).build_from_seeds([seed]))
    ]
    assert np.mean(np.array(picks) < 40) > 0.9


def test_a_journey_takes_even_steps():
    tracks, pool = make_collinear_pool(200)
    path = get_track_numbers(make_builder(pool, 9).build_path(tracks[60], tracks[140]))
    assert (path[0], path[-1], len(path)) == (60, 140, 9)
    assert all(8 <= step <= 12 for step in np.diff(path))


def test_journey_satisfies_constraints_and_is_shorter_in_a_tiny_library():
    tracks, pool = make_random_pool([str(n % 12) for n in range(120)])
    path = [entry.track for entry in make_builder(pool, 30).build_path(tracks[0], tracks[1])]
    assert (len(set(path)), count_artist_conflicts(path)) == (30, 0)
    tracks, pool = make_collinear_pool(4)
    assert get_track_numbers(make_builder(pool, 9).build_path(tracks[0], tracks[3])) == [0, 1, 2, 3]
    assert get_track_numbers(make_builder(pool, 2).build_path(tracks[0], tracks[3])) == [0, 3]
    with pytest.raises(OddlyError, match="not been analysed"):
        make_builder(pool, 9).build_path(tracks[0], make_track("new"))
    with pytest.raises(OddlyError, match="two different recordings"):
        make_builder(pool, 9).build_path(tracks[0], tracks[0])


def test_ordering_returns_a_short_permutation():
    tracks, pool = make_collinear_pool(40)
    playlist = [tracks[3], make_track("new"), *tracks[::-1]]
    ordered = order_by_similarity(playlist, pool.space)
    assert sorted(ordered) == sorted(playlist)
    assert ordered[0] == tracks[3] and set(ordered[-2:]) == {tracks[3], make_track("new")}
    assert np.abs(np.diff([int(item.id) for item in ordered[:-2]])).sum() <= 42


@pytest.mark.parametrize(("artists", "gap"), [("abcdefg" * 5, 5), ("aabc" * 5, 1), ("aaaa", 0)])
def test_ordering_uses_the_largest_feasible_artist_gap(artists, gap):
    tracks, pool = make_random_pool(artists)
    ordered = order_by_similarity(tracks, pool.space)
    assert sorted(ordered) == sorted(tracks) and count_artist_conflicts(ordered, gap) == 0


def test_albums_stay_whole_and_follow_their_neighbours():
    offsets = [0, 30, 10, 20, 10]  # The last duplicates the third.
    albums = [
        [
            make_track(f"{key}{n}", album_key=str(key), duration=100.0 + 10 * n + 4 * offset)
            for n in range(3)
        ]
        for key, offset in enumerate(offsets)
    ]
    tracks = [item for album in albums for item in album]
    pool = make_pool(tracks, [[offset, n] for offset in offsets for n in range(3)])
    entries = make_builder(pool, 9, wander=CHAIN_WANDER).build_album_mix(albums, [albums[0][1]])
    assert [entry.track.id.replace("4", "2") for entry in entries] == [
        f"{key}{n}" for key in (0, 2, 3, 1) for n in range(3)
    ]


def test_seed_follows_plays_at_the_same_time_of_day():
    _, pool = make_collinear_pool(100)
    morning, evening = (time.mktime((2020, 6, 1, hour, 0, 0, 0, 0, -1)) for hour in (8, 21))
    plays = [Play("10", morning, 200, False), Play("50", morning, 5, True)]
    plays += [Play("90", evening, 200, False)]
    for hour, expected in (morning, "10"), (evening, "90"):
        seed = choose_seed_by_time(pool, plays, np.random.default_rng(), now=hour + 7 * 86400)
        assert (seed.track.id, seed.reason) == (expected, "like what you play at this time of day")
