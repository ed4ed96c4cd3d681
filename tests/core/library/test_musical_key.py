import pytest

from oddly.core.library.musical_key import format_key, parse_key


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        ("F# minor", ["F#m", "Gbm", "g flat minor", "F♯ min", "11A", "4m"]),
        ("C major", ["C", "B#", "Cmaj", "8B", "08b", "1d"]),
        ("Bb major", ["Bb", "A#", "6B"]),
        ("B minor", ["Bm", "10A"]),
    ],
)
def test_spellings_of_a_key_are_equal(expected, spellings):
    assert {format_key(parse_key(text)) for text in spellings} == {expected}


def test_every_key_is_parsed_as_it_is_formatted():
    assert [parse_key(format_key(index)) for index in range(24)] == list(range(24))
    assert [parse_key(text) for text in ("", "o", "13A", "west")] == [None] * 4
