from operator import attrgetter

import pytest

from oddly.core.library.library import Library
from oddly.core.library.query.context import FieldContext
from oddly.core.library.query.field_types import INTEGER, TEXT
from oddly.core.library.query.fields import FIELDS, ColumnLayout, ContextValue, Field
from oddly.core.library.query.parser import parse_query
from oddly.core.library.query.predicates import QueryError
from oddly.core.library.query.presentation import (
    build_query_help,
    format_details,
    get_mpris_values,
    serialise_track,
)
from oddly.core.library.track import Track
from oddly.tui.widgets.track_table import build_track_columns

A, B, C = (Track(name, "/m", name) for name in "abc")
CONTEXT = FieldContext()


@pytest.fixture(autouse=True)
def _declare_fields(monkeypatch):
    for field in (
        Field(
            "rating",
            INTEGER,
            ContextValue(lambda context: {"b": 5, "c": 2}),
            label="Rating",
            json_key="rating",
            mpris_key="oddly:rating",
            column=ColumnLayout(width=6),
        ),
        Field("comment", TEXT, attrgetter("relative_path")),
    ):
        monkeypatch.setitem(FIELDS, field.name, field)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("rating:>3", [B]),
        ("rating:<9", [B, C]),
        ("-rating:..9", [A]),
        ("sort:rating", [C, B, A]),
        ("sort:-rat", [B, C, A]),
        ("comment:=b", [B]),
    ],
)
def test_a_declared_field_is_searched_and_sorted(query, expected):
    assert Library([[A, B, C]]).search(query) == expected


def test_a_declared_field_is_presented_everywhere(scanned):
    assert [serialise_track(track, CONTEXT)["rating"] for track in (A, B)] == [None, 5]
    assert format_details(B, CONTEXT) == {"Rating": "5"}
    assert get_mpris_values(B, CONTEXT) == {"oddly:rating": 5}
    column = build_track_columns(scanned.library)["rating"]
    assert (column.title, column.format_cell(A), column.format_cell(B)) == ("Rating", "", "5")
    assert "rating" in build_query_help()["year:1995..2001"]
    with pytest.raises(QueryError, match="did you mean 'rating:'"):
        Library([[A]]).search("raitng:5")


def test_a_declared_field_takes_over_no_sort_prefix():
    prefixes = "r", "ra", "c", "co", "a", "al", "t", "d", "p", "pl", "i"
    assert [parse_query(f"sort:{prefix}").sort_key for prefix in prefixes] == [
        *("random", "random", "composer", "composer", "artist", "album"),
        *("title", "disc", "path", "plays", "id"),
    ]
