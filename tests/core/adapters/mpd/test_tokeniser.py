from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddly.core.adapters.mpd.errors import AckCode, AckError
from oddly.core.adapters.mpd.tokeniser import tokenise_line
from tests.mpd_servers import quote_argument

TEXT = st.text("\\\"' \tab") | st.text()
WORDS = st.text(st.characters(min_codepoint=0x21, exclude_characters="\"'"), min_size=1)


@given(st.lists(TEXT), st.text(" \t", min_size=1))
def test_quoted_arguments_round_trip(arguments, separator):
    line = separator.join(["add", *map(quote_argument, arguments)])
    assert tokenise_line(line) == ["add", *arguments]


@given(st.lists(WORDS))
def test_unquoted_arguments_are_literal(words):
    assert tokenise_line(" ".join(["add", *words])) == ["add", *words]


@given(TEXT)
def test_any_line_is_refused_or_has_a_canonical_form(text):
    with suppress(AckError):
        name, *arguments = tokens = tokenise_line(f"add {text}")
        assert tokenise_line(" ".join([name, *map(quote_argument, arguments)])) == tokens


@pytest.mark.parametrize("line", ['add "a', 'add "a"b', 'add a"b"', "add 'a'", 'add "a\\"', "a-b"])
def test_malformed_lines_are_refused(line):
    with pytest.raises(AckError) as raised:
        tokenise_line(line)
    assert raised.value.code == AckCode.UNKNOWN
