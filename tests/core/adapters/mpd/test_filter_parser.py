import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddly.core.adapters.mpd import song_table
from oddly.core.adapters.mpd.errors import AckError
from oddly.core.adapters.mpd.filter_parser import (
    Conjunction,
    ModifiedSinceFilter,
    Negation,
    TextFilter,
    parse_filter,
)
from oddly.core.adapters.mpd.song_table import SongTable
from oddly.core.adapters.mpd.tags import STANDARD_TAGS
from oddly.core.adapters.mpd.tokeniser import tokenise_line
from oddly.core.library.library import Library
from oddly.core.library.track import Track
from tests.mpd_servers import quote_argument

SYMBOLS = {"equals": "==", "contains": "contains", "starts_with": "starts_with", "regex": "=~"}
COMPARISONS = st.builds(
    TextFilter,
    st.sampled_from([*STANDARD_TAGS, "any", "file"]),
    st.sampled_from(list(SYMBOLS)),
    st.text("\\\"'() AND") | st.text(),
    st.just(False),
)
FILTERS = st.recursive(
    COMPARISONS,
    lambda filters: (
        st.builds(Negation, filters)
        | st.builds(Conjunction, st.lists(filters, min_size=2, max_size=4).map(tuple))
    ),
    max_leaves=12,
)
FRAGMENTS = [*"()!'\"\\ ", "AND", "artist", "base", "modified-since", "==", "=~", "'x'", "'['"]


def format_filter(song_filter, quote):
    match song_filter:
        case Negation(operand):
            return f"(!{format_filter(operand, quote)})"
        case Conjunction(operands):
            return f"({' AND '.join(format_filter(operand, quote) for operand in operands)})"
        case TextFilter(tag, operator, value):
            return f"({tag.swapcase()} {SYMBOLS[operator]} {quote_argument(value, quote)})"


def find_indices(titles, expression):
    tracks = [Track("", "", "a/b", title) for title in titles]
    table = SongTable(len(tracks), Library([tracks]).read_tracks, lambda t: t.relative_path)
    return table.find_indices(parse_filter([expression], is_search=False)).tolist()


@given(FILTERS, st.sampled_from("'\""))
def test_a_filter_round_trips_through_both_levels_of_quoting(song_filter, quote):
    _, *arguments = tokenise_line(f"find {quote_argument(format_filter(song_filter, quote))}")
    assert parse_filter(arguments, is_search=False) == Conjunction((song_filter,))


@given(st.lists(st.sampled_from(FRAGMENTS)).map("".join) | st.text())
def test_any_expression_is_evaluated_or_refused_with_an_ack(text):
    with suppress(AckError):
        assert find_indices(["x"], f"({text})") in ([], [0])


@pytest.mark.parametrize("text", ["1580472000", "2020-01-31T12:00:00Z", "2020-01-31T12:00"])
def test_modified_since_takes_unix_time_and_iso_8601(text):
    parsed = parse_filter([f"(modified-since '{text}')"], is_search=False)
    assert parsed.operands == (ModifiedSinceFilter(1580472000),)


def test_base_matches_whole_path_components():
    matches = {uri: find_indices(["x"], f"(base '{uri}')") for uri in ("", "a", "a/b", "b")}
    assert matches == {"": [0], "a": [0], "a/b": [0], "b": []}


@given(
    st.lists(st.text("abé", max_size=3), max_size=300),
    st.lists(st.sampled_from(["a", "é", "^", "$", ".", "b*", "|", "[^a]", r"\s", r"\A", r"\z"])),
)
def test_regular_expressions_match_each_value_separately(titles, parts):
    pattern = "".join(parts)
    expected = [index for index, title in enumerate(titles) if re.search(pattern, title)]
    assert find_indices(titles, f"(title =~ {quote_argument(pattern)})") == expected


def test_a_pattern_that_backtracks_exponentially_elsewhere_completes():
    assert find_indices(["a" * 900 + "!", "aaa"], "(title =~ '^(a+)+$')") == [1]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("(" * 4000, "100 terms"),
        ("(title =~ '((a{100}){100}){100}')", "Bad regular expression"),
        (r"(title =~ '\\pL{900}')", "too large"),
        ("(base '../x')", "Bad URI"),
    ],
    ids=["depth", "repetition", "size", "base"],
)
def test_expressions_past_a_limit_are_refused(expression, message):
    with pytest.raises(AckError, match=message):
        find_indices(["x"], expression)


def test_evaluation_stops_at_the_deadline(monkeypatch):
    monkeypatch.setattr(song_table, "FILTER_TIMEOUT_SECONDS", -1)
    with pytest.raises(AckError, match="seconds"):
        find_indices(["x"], "(title =~ 'x')")
