import json

import numpy as np
import pytest

from oddly.core.errors import OddlyError
from oddly.core.library.playlists import Playlist
from oddly.core.library.query.completion import complete_query
from oddly.core.library.query.predicates import QueryError
from oddly.core.library.query.presentation import serialise_track
from oddly.core.services.container import Services
from tests.sounds import store_sounds


@pytest.fixture
def services(scanned):
    return store_sounds(scanned)


def search_titles(services, query):
    return [track.title for track in services.library.search_tracks(query)]


def store_estimate(services, title, tempo, key):
    track = services.library.resolve_track(f'"{title}"')
    services.tempo_key_cache.discard_results({track.id})
    outputs = {"tempo": np.float32(tempo), "key": np.float32(key)}
    services.tempo_key_cache.add_results({track.id: outputs})
    return track


@pytest.mark.parametrize(
    ("query", "expected_titles"),
    [
        ("sound:piano limit:2", ["bells 6", "bells 5"]),
        ('sound:"jazzy pianos" track:..2', ["bells 2", "bells 1"]),
        ("sound:jazz sort:track limit:1", ["bells 1"]),
        ('sound:"female vocals" -sound:jazz limit:1', ["beat 6"]),
        ('sound:"female vocals" -sound:rock', []),
        ('sound:"piano without drums" limit:1', ["bells 6"]),
        ('"drone 1" OR sound:piano track:3', ["bells 3", "drone 1"]),
        ("-sound:piano -sound:rock track:1", ["drone 1"]),
    ],
)
def test_sound_words_match_best_first(services, query, expected_titles):
    assert search_titles(services, query) == expected_titles


def test_a_mood_combines_the_network_and_the_model(scanned):
    ids = [track.id for track in scanned.library.search_tracks("bells OR beat")]
    assert 0 < len(search_titles(scanned, "mood:calm")) < 18
    is_bells = np.array([scanned.library.snapshot.by_id[key].genre == "bells" for key in ids])
    facet_only, combined = (
        services.sound.get_scores("relaxing", ids) for services in (scanned, store_sounds(scanned))
    )
    assert combined[is_bells].mean() > 0 and not np.allclose(combined, facet_only)


def test_like_gives_the_order_of_similar(scanned):
    seed = scanned.library.resolve_track('"bells 2"')
    neighbours = [track.title for track, _ in scanned.similarity.find_similar_tracks([seed], 9)]
    for reference in seed.id, seed.path, '"bells 2"':
        assert search_titles(scanned, f"like:{reference}") == neighbours
    for query, message in ("like:nothing", "no track matches"), ("like:like:a", "another"):
        with pytest.raises(QueryError, match=message):
            search_titles(scanned, query)


def test_without_the_network_a_query_says_how_to_get_it(scanned, caplog):
    with pytest.raises(QueryError, match=r"oddly model install.*29 MB"):
        search_titles(scanned, "sound:piano")
    assert scanned.playlists.resolve_tracks(Playlist("saved", query="sound:piano")) == []
    assert "oddly model install" in caplog.text


def test_saved_queries_take_sound_words_and_tolerate_older_text(services):
    settings = 'exclude = "sound:rock OR key:west OR mood:indigo"'
    (services.paths.config / "settings.toml").write_text(settings)
    excluded = Services(services.paths).library.find_excluded_tracks()
    assert {t.genre for t, reason in excluded.items() if "query" in reason} == {"beat"}


def test_new_analyses_appear_after_a_reload(scanned):
    with pytest.raises(QueryError):
        search_titles(scanned, "sound:piano")
    store_sounds(scanned)
    assert scanned.library.reload_if_stale()
    assert len(search_titles(scanned, "sound:piano")) == 6


def test_a_tag_wins_over_an_estimate_and_doubtful_estimates_are_withheld(services):
    confident = store_estimate(services, "bells 6", [91.7, 0.5], [17, 0.3])
    doubtful = store_estimate(services, "drone 1", [140, 0.07], [0, 0.05])
    guessed = store_estimate(services, "drone 2", [140, 0.01], [0, 0.05])
    tagged = doubtful._replace(tagged_bpm=70.0, tagged_key="8A")
    tracks, context = (confident, doubtful, guessed, tagged), services.library.context
    assert [(row["bpm"], row["key"]) for row in (serialise_track(t, context) for t in tracks)] == [
        (91.7, "F minor"),
        (140, "C major"),
        (None, "C major"),
        (70, "A minor"),
    ]
    assert list(map(services.sound.describe_track, tracks)) == [
        "mellow jazz, piano, no vocals, 92 bpm, F minor",
        "",
        "",
        "70 bpm, A minor",
    ]
    assert search_titles(services, 'bpm:92 key:"E# minor" key:minor') == ["bells 6"]


def test_stream_properties_are_fields(oddly, scanned):
    row = json.loads(oddly("list", "codec:flac samplerate:22050 bitrate:>0", "--json").stdout)[0]
    assert (row["codec"].lower(), row["samplerate"]) == ("flac", 22050)


def test_the_library_is_browsed_by_sound(services):
    groups = {group.name: group for group in services.library.list_browse_groups("sounds")}
    assert "techno" not in groups
    (album,) = groups["jazz"].get_albums()
    assert [track.title for track in album] == [f"bells {number}" for number in range(2, 7)]


def test_a_mix_stays_within_its_sound(oddly, services):
    paths = oddly(
        "mix", "--sound", "jazz piano", "--within", "track:2..3 OR track:4..", "-n", "3"
    ).stdout.split()
    assert len(paths) == 3 and all("/bells/" in path and "/1." not in path for path in paths)
    with pytest.raises(OddlyError, match="sounds like 'techno'"):
        services.sound.build_mix_query("techno")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("bach sound:pi", "bach sound:piano"),
        ('-sound:"calm fem', '-sound:"calm female vocals'),
        ('sound:"female v', 'sound:"female vocals'),
        ("sound:fem", "sound:female-vocals"),
        ("mood:t", "mood:tender"),
        ('sound:"calm" pi', None),
        ("sound:zz", None),
    ],
)
def test_completion(text, expected):
    assert complete_query(text) == expected
