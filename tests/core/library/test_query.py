import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddly.core.errors import OddlyError
from oddly.core.library.library import Library
from oddly.core.library.query.context import FieldContext
from oddly.core.library.query.field_types import DATE
from oddly.core.library.query.fields import FIELDS
from oddly.core.library.query.parser import parse_query
from oddly.core.library.query.predicates import QueryError
from oddly.core.library.track import Track

NOW = int(time.time())
LIBRARY = Library(
    [Track(key, "/m", f"{key}.mp3", title, artist, genre=genre, year=year, duration=s, added=added)]
    for key, title, artist, genre, year, s, added in [
        ("a", "Jóga", "Björk", "Pop", 1997, 305.5, NOW),
        ("b", "Hunter (Live)", "Bjo\u0308rk", "Live", 2001, 250, NOW - 10 * 86400),
        ("c", "Re:Stacks", "Bon Iver", "Folk", 2007, 401, 1_250_000_000),
        ("d", "東京", "Røyksopp", "", 0, 1300, NOW),
    ]
)
CONTEXT = FieldContext({"favourite": {"c"}, "never": set(), "always": set()}, {"a": 1, "c": 5})
TERMS = st.sampled_from(["o", "bj", "genre:l", "year:>1999", "is:favourite", "plays:0", "東"])


def search_ids(query):
    return "".join(track.id for track in LIBRARY.search(query, CONTEXT))


@pytest.mark.parametrize(
    ("query", "expected_ids"),
    [
        ("", "abcd"),
        ("BJORK joga", "a"),
        ("royksopp", "d"),
        ("artist:björk year:1995..2001 -genre:live", "a"),
        ('artist:"bon iver"', "c"),
        ('"bon iv', "c"),
        ("artist:=bon", ""),
        ("genre:=", "d"),
        ("re:stacks", "c"),
        ("year:..2001", "ab"),
        ("year:>2001", "c"),
        ("year:>=2001", "bc"),
        ("year:", "abcd"),
        ("duration:5:05", "a"),
        ("duration:>20m", "d"),
        ("added:7d", "ad"),
        ("added:>1w", "bc"),
        ("added:2009-08", "c"),
        ("is:fav", "c"),
        ("plays:0", "bd"),
        ("joga OR folk", "ac"),
        ("sort:-plays limit:2", "ca"),
        ("path:/m/b", "b"),
        ("year:0", "d"),
        ("-year:>0", "d"),
        ("year:<2000", "a"),
        ("played:>1y", "abcd"),
        ("sort:year", "abcd"),
        ("sort:-year", "cbad"),
    ],
)
def test_queries(query, expected_ids):
    assert search_ids(query) == expected_ids


@pytest.mark.parametrize(
    "query", ["year:soon", "is:loud", "sort:mood", "added:2020-13", "x" * 5000]
)
def test_an_invalid_query_names_its_error(query):
    with pytest.raises(QueryError, match=r"takes|at most"):
        search_ids(query)


@given(TERMS)
def test_a_term_and_its_negation_partition_the_library(term):
    assert sorted(search_ids(term) + search_ids(f"-{term}")) == list("abcd")


@given(TERMS, TERMS)
def test_words_intersect_and_alternatives_unite(first, second):
    assert set(search_ids(f"{first} {second}")) == set(search_ids(first)) & set(search_ids(second))
    assert set(search_ids(f"{first} OR {second}")) == set(search_ids(first)) | set(
        search_ids(second)
    )


@given(
    st.lists(
        st.sampled_from([f"{name}:" for name in (*FIELDS, "is", "limit")])
        | st.text('019.:-<>="dm |', max_size=8)
        | st.text(max_size=4)
    )
)
def test_any_text_gives_tracks_or_a_query_error(fragments):
    with suppress(QueryError):
        assert set(search_ids("".join(fragments))) <= set("abcd")


def test_a_track_is_named_by_id_path_or_a_query_with_one_match():
    assert {LIBRARY.resolve_track(text).id for text in ("c", "/m/c.mp3", "stacks")} == {"c"}
    with pytest.raises(OddlyError, match="matches 2 tracks") as error:
        LIBRARY.resolve_track("bjork")
    assert [line[0] for line in error.value.details] == ["a", "b"]
    with pytest.raises(OddlyError, match="no track matches"):
        LIBRARY.resolve_track("nothing")


TITLES = [
    *("Don't Go", "Dont Stop", "Won´t Do", "S.O.S.", "SOS", "Hello, Goodbye", "Jay-Z", "!!!"),
    *("Prelude in C#", "Music", "Live: At Home", "Live Forever", "Hunter (Live)", "Disco:2000"),
]
PUNCTUATED = Library([[Track(title, "/m", "a.mp3", title) for title in TITLES]])


@pytest.mark.parametrize(
    ("query", "expected_titles"),
    [
        ("dont go", ["Don't Go"]),
        ('title:"dont go"', ["Don't Go"]),
        ("don’t", ["Don't Go", "Dont Stop"]),
        ("wont", ["Won´t Do"]),
        ("sos", ["S.O.S.", "SOS"]),
        ("title:=s.o.s", ["S.O.S.", "SOS"]),
        ('"hello goodbye"', ["Hello, Goodbye"]),
        ('title:="jay z"', ["Jay-Z"]),
        ("jayz", ["Jay-Z"]),
        ("!!!", ["!!!"]),
        ("title:=", []),
        ("c#", ["Prelude in C#"]),
        ("u.s", []),
        ("(live)", ["Hunter (Live)"]),
        ("live: at home", ["Live: At Home"]),
        ("disco:2000", ["Disco:2000"]),
        ("re:stacks", []),
        ('"yaer:1999"', []),
    ],
)
def test_punctuation_is_optional(query, expected_titles):
    assert [track.title for track in PUNCTUATED.search(query)] == expected_titles


@given(st.text("ab .'-#´", max_size=8), st.integers(0, 8), st.integers(0, 8))
def test_every_substring_of_a_title_finds_it(title, start, stop):
    assert Library([[Track("a", "/m", "a.mp3", title)]]).search(f'title:"{title[start:stop]}"')


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("yaer:1999", "did you mean 'year:'"),
        ("bjork -gnere:live", "did you mean 'genre:'"),
        ('Artsit:"bon iver"', "did you mean 'artist:'"),
        ("album_artist:x", "did you mean 'albumartist:'"),
        ("length:>3m", "did you mean 'duration:'"),
        ("sotr:year", "did you mean 'sort:'"),
        ("loudness:>3", "no field 'loudness:'"),
    ],
)
def test_a_mistyped_field_is_reported_except_in_a_saved_query(query, message):
    with pytest.raises(QueryError, match=message):
        LIBRARY.search(query)
    LIBRARY.index.find_tracks(parse_query(query, is_saved=True), CONTEXT)


@pytest.mark.parametrize("name", ["artist", "albumartist", "composer", "genre"])
def test_each_value_of_a_tag_is_searchable(name):
    tags = dict.fromkeys(["artist", "effective_album_artist", "composer", "genre"], "Al; B.B.")
    library = Library([[Track("a", "/m", "a.mp3", **tags)]])
    assert all(library.search(f'{name}:="{text}"') for text in ["al", "b.b.", "bb", "al; b.b."])
    assert not any(library.search(f"{name}:={text}") for text in ["a", "b", ""])


def test_a_cached_column_follows_the_context():
    assert search_ids("plays:>0") == "ac"
    assert [t.id for t in LIBRARY.search("plays:>0", FieldContext(play_counts={"b": 1}))] == ["b"]


@pytest.mark.parametrize(("date", "hour_count"), [("2024-03-31", 23), ("2024-10-27", 25)])
def test_a_date_ends_at_local_midnight_when_the_utc_offset_changes(date, hour_count, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "GMT0BST,M3.5.0/1,M10.5.0")
        time.tzset()
        start, stop = DATE.parse_range(date)
    time.tzset()
    assert stop - start == 3600 * hour_count
