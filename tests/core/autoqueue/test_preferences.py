from types import SimpleNamespace

import numpy as np
import pytest

from oddly.core.autoqueue.mix_builder import MixBuilder
from oddly.core.autoqueue.preferences import apply_direction, compute_bias, create_mood_preference
from oddly.core.errors import OddlyError
from tests.points import get_track_numbers, make_random_pool

TRACK_COUNT = 500


@pytest.fixture
def library():
    """A pool, and scores and tempos that are independent of the tracks' positions in it."""
    tracks, pool = make_random_pool([""] * TRACK_COUNT)
    rng = np.random.default_rng(1)
    scores = {word: rng.standard_normal(TRACK_COUNT) for word in ("energetic", "sad")}
    scores["vocals"] = np.where(np.arange(TRACK_COUNT) % 10, 0.3, -3.0)
    tempos = dict(zip(pool.space.ids, rng.uniform(60, 180, TRACK_COUNT), strict=True))
    sounds = SimpleNamespace(get_scores=lambda word, _: scores[word], get_tempos=lambda: tempos)

    def build_mix(preferences):
        pool.bias = compute_bias(preferences, pool.space.ids, sounds)
        picks = MixBuilder(pool, 26, rng=np.random.default_rng(0)).build_from_seeds(tracks[:1])
        return get_track_numbers(picks[1:])

    def steer(*directions, current_row=0):
        preferences, ids = (), pool.space.ids
        for direction in directions:
            preferences = apply_direction(preferences, direction, ids[current_row], ids, sounds)
        return preferences

    return SimpleNamespace(**locals())


def test_mood_holds_until_the_end_of_a_mix(library):
    preference = create_mood_preference("sad", library.pool.space.ids, library.sounds)
    scores = library.scores["sad"]
    assert scores[library.build_mix([preference])].min() > np.quantile(scores, 0.8)


def test_each_step_moves_the_mix_further_and_reset_undoes_them(library):
    energy = library.scores["energetic"]
    current_row = int(np.abs(energy).argmin())
    means = [
        energy[library.build_mix(library.steer(*directions, current_row=current_row))].mean()
        for directions in (["calmer"] * 2, ["calmer"], ["calmer", "reset"], ["calmer", "intenser"])
    ]
    assert np.diff(means).min() > 0.25


def test_directions_on_different_attributes_combine(library):
    current_row = int(np.abs(np.array([*library.tempos.values()]) - 110).argmin())
    rows = library.build_mix(library.steer("faster", "instrumental", current_row=current_row))[:12]
    assert all(row % 10 == 0 for row in rows)
    assert min(library.tempos[str(row)] for row in rows) > 115


def test_direction_without_any_known_score_is_an_error(library):
    library.tempos.clear()
    with pytest.raises(OddlyError, match="no track has been analysed for 'tempo'"):
        library.steer("slower")
