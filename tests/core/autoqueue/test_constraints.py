import time
from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddly.core.autoqueue.artist_spacing import (
    ARTIST_GAP,
    can_separate_artists,
    count_artist_conflicts,
)
from oddly.core.autoqueue.duplicates import CODEC_INVARIANT_FACETS, DuplicateSet
from oddly.core.autoqueue.mix_builder import MixBuilder
from oddly.core.library.artists import parse_credits
from oddly.core.store.schemas.history import Play
from tests.points import (
    get_track_numbers,
    make_collinear_pool,
    make_pool,
    make_random_pool,
    make_track,
)


def build_tracks(pool, seed, count, **options):
    builder = MixBuilder(pool, count, rng=np.random.default_rng(0), **options)
    return [entry.track for entry in builder.build_from_seeds([seed])]


@given(
    artists=st.lists(st.sampled_from([*"abcdefgh", ""]), min_size=1, max_size=30),
    count=st.integers(1, 40),
    wander=st.sampled_from([0, 0.5, 0.75, 1]),
)
def test_constraint_is_relaxed_only_if_infeasible(artists, count, wander):
    tracks, pool = make_random_pool(artists)
    picks = build_tracks(pool, tracks[0], count, wander=wander)
    assert len(picks) == count
    assert len(set(picks[: len(tracks)])) == min(count, len(tracks))
    track_counts = Counter(artist or n for n, artist in enumerate(artists[1:]))
    if can_separate_artists(
        Counter({str(k): n for k, n in track_counts.items()}), artists[:1], count - 1, ARTIST_GAP
    ):
        assert count_artist_conflicts(picks) == 0


@given(st.lists(st.sampled_from("abcd"), min_size=1, max_size=6), st.integers(0, 3))
def test_artist_feasibility_matches_exhaustive_search(artists, gap):
    orders = ([make_track(0, artist) for artist in order] for order in set(permutations(artists)))
    possible = any(count_artist_conflicts(order, gap) == 0 for order in orders)
    assert can_separate_artists(Counter(artists), [], len(artists), gap) == possible


def test_a_guest_appearance_counts_as_the_artist():
    names = ["A", "a", "A feat. B", "B", *"CDEFGHIJ"]
    tracks, _ = make_collinear_pool(len(names))
    tracks = [
        item._replace(credits=parse_credits(name)) for item, name in zip(tracks, names, strict=True)
    ]
    picks = build_tracks(make_pool(tracks, [[n, 0] for n in range(len(names))]), tracks[0], 6)
    assert {item.id for item in picks}.isdisjoint({"1", "2"})


def test_cooldown_holds_until_the_library_is_exhausted():
    tracks, pool = make_collinear_pool(10)
    plays = [Play("3", time.time() - 30 * 86400, 100, False)]
    plays += [Play(name, time.time() - 60, 100, False) for name in "12"]
    picks = get_track_numbers(
        MixBuilder(pool, 10, wander=0.75, plays=plays).build_from_seeds(tracks[:1])
    )
    assert picks[1] == 3
    assert set(picks[-2:]) == {1, 2}


def test_small_library_repeats_after_half_of_its_tracks():
    tracks, pool = make_collinear_pool(12)
    picks = build_tracks(pool, tracks[0], 60)
    assert all(len(set(picks[start : start + 6])) == 6 for start in range(55))


def test_unanalysed_tracks_precede_repeats():
    tracks = [make_track(n, duration=100.0 + 7 * n) for n in range(5)]
    picks = build_tracks(make_pool(tracks, [[0, 0], [1, 0], [2, 0]]), tracks[0], 5)
    assert picks[:3] == tracks[:3] and set(picks) == set(tracks)


@pytest.mark.parametrize(
    ("other", "distance", "is_duplicate"),
    [
        (make_track("another encoding", title="track 01", duration=200.1), 0.01, True),
        (make_track("remaster", "a", title="Intro (2011 Remaster)", duration=207.0), 1.5, True),
        (make_track("compilation", "a;b", title="INTRO"), 1.5, True),
        (make_track("another song of theirs", "a", title="Intro"), 5, False),
        (make_track("a cover", "b", title="Intro", duration=202.0), 1.5, False),
        (make_track("a sound-alike", "c", title="Outro"), 1, False),
    ],
)
def test_duplicate_is_distinguished_from_another_song_with_its_title(other, distance, is_duplicate):
    original = make_track("original", "a", title="Intro")
    points = np.random.default_rng(0).normal(size=(50, 16))
    points[1] = points[0] + distance / 4
    pool = make_pool([original, other, *map(make_track, range(48))], points)
    assert (other in DuplicateSet(pool, [original])) == is_duplicate


def test_recording_in_many_files_is_one_duplicate_group():
    copies = [make_track(f"copy {n}") for n in range(6)]
    points = np.random.default_rng(0).normal(size=(56, 16))
    points[:6] = points[-1] + 0.05 * points[:6]
    pool = make_pool([*copies, *map(make_track, range(49))], points[:-1])
    assert all(item in DuplicateSet(pool, copies[:1]) for item in copies)


def test_duplicate_is_found_among_many_tracks_of_equal_duration():
    tracks, pool = make_random_pool([""] * 600, dimensions=48)
    pool.space.features[-1] = pool.space.features[123] + 0.01
    members = DuplicateSet(pool, tracks[:500])
    assert [track for track in tracks[500:] if track in members] == tracks[-1:]


@pytest.mark.parametrize(("changed_facet", "is_duplicate"), [("contrast", True), ("key", False)])
def test_transcode_is_recognised_by_the_facets_that_codecs_preserve(changed_facet, is_duplicate):
    names = "contrast", *CODEC_INVARIANT_FACETS
    facets = {name: slice(4 * index, 4 * index + 4) for index, name in enumerate(names)}
    points = np.random.default_rng(0).normal(size=(50, 20))
    points[1] = points[0]
    points[1, facets[changed_facet]] += 1.2
    tracks = [make_track(n) for n in range(50)]
    pool = make_pool(tracks, points, facets)
    assert (tracks[1] in DuplicateSet(pool, tracks[:1])) == is_duplicate
