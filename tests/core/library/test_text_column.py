from hypothesis import given
from hypothesis import strategies as st

from oddly.core.library.query.text_column import BLOCK_ROWS, KEY_SEPARATOR, MatchMode, TextColumn

# With a character of each length in UTF-8, and the undecodable byte of a file name.
TEXT = st.text(st.sampled_from("ab ÿ音𝄞\udcff"), max_size=4)


@given(st.lists(st.lists(TEXT, min_size=1, max_size=3), max_size=8), TEXT)
def test_a_column_agrees_with_comparing_each_key(rows, text):
    column = TextColumn(map(KEY_SEPARATOR.join, rows))
    references = {
        MatchMode.SUBSTRING: lambda key: text in key,
        MatchMode.WHOLE_KEY: lambda key: text == key,
    }
    if text:
        references[MatchMode.WHOLE_WORDS] = lambda key: f" {text} " in f" {key} "
    for mode, is_match in references.items():
        assert column.match_rows(text, mode).tolist() == [any(map(is_match, keys)) for keys in rows]


def test_row_indices_continue_across_blocks():
    column = TextColumn(map(str, range(2 * BLOCK_ROWS + 1)))
    for row in 0, BLOCK_ROWS - 1, BLOCK_ROWS, 2 * BLOCK_ROWS:
        assert column.match_rows(str(row), MatchMode.WHOLE_KEY).nonzero()[0].tolist() == [row]
