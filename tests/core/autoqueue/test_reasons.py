from types import SimpleNamespace

import numpy as np
import pytest

from oddly.core.autoqueue.pick import shorten_reason
from oddly.core.autoqueue.reasons import MAX_REASON_LENGTH, describe_similarity
from oddly.core.library.sound.scores import WORD_COLUMNS
from tests.points import make_pool, make_track


def describe_pair(words=((), ()), tempos=()):
    """Describe two tracks that are close in rhythm and distant in harmony."""
    points = np.random.default_rng(0).normal(size=(50, 6))
    points[1] = points[0] + np.repeat([0.1, 3], 3)
    tracks = [make_track(n) for n in range(50)]
    pool = make_pool(tracks, points, {"rhythm": slice(3), "harmony": slice(3, 6)})
    strengths = np.zeros((2, len(WORD_COLUMNS)))
    for row, names in enumerate(words):
        strengths[row, [WORD_COLUMNS[name] for name in names]] = 2
    pool.sounds = SimpleNamespace(
        get_strengths=lambda track_id: strengths[int(track_id)],
        get_tempos=lambda: dict(zip("01", tempos, strict=False)),
    )
    return describe_similarity(pool, *tracks[:2])


@pytest.mark.parametrize(
    ("tempos", "suffix"),
    [
        ((90, 100), ", a little faster"),
        ((120, 80), ", slower"),
        ((90, 91), ", same tempo"),
        ((), ""),
    ],
)
def test_reason_names_the_shared_words_and_the_change_of_tempo(tempos, suffix):
    words = ["mellow", "piano", "jazz", "vocals"], ["mellow", "piano", "jazz", "guitar"]
    assert describe_pair(words, tempos) == f"also mellow piano jazz{suffix}"


def test_reason_without_shared_words_names_the_closest_facet():
    assert describe_pair((["jazz"], ["rock"])) == "a similar rhythm"


def test_long_reason_omits_the_tempo():
    reason = describe_pair([["mellow", "guitar", "progressive rock"]] * 2, (90, 100))
    assert reason == "also mellow guitar progressive rock" and len(reason) <= MAX_REASON_LENGTH


def test_adjective_genre_precedes_the_instrument():
    assert describe_pair([["piano", "classical"]] * 2) == "also classical piano"


def test_tempo_change_is_omitted_where_it_contradicts_the_words():
    assert describe_pair([["slow"]] * 2, (60, 90)) == "also slow"
    assert describe_pair([["slow"]] * 2, (90, 60)) == "also slow, slower"


def test_shared_absence_of_vocals_reads_as_instrumental():
    assert describe_pair([["no vocals"]] * 2) == "also instrumental"


@pytest.mark.parametrize(
    ("max_length", "expected"),
    [
        (30, "also mellow piano jazz, slower"),
        (29, "also mellow piano jazz"),
        (16, "also piano jazz"),
    ],
)
def test_reason_is_shortened_by_whole_words(max_length, expected):
    assert shorten_reason("also mellow piano jazz, slower", max_length) == expected
