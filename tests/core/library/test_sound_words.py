import numpy as np
import pytest

from oddly.core.errors import OddlyError
from oddly.core.library.sound.scores import (
    WORD_COLUMNS,
    compute_mood_scores,
    list_describing_phrases,
)
from oddly.core.library.sound.vocabulary import MOOD_WORDS, list_completions, parse_phrase


def make_strengths(**values):
    strengths = np.full(len(WORD_COLUMNS), 0.1, np.float32)
    for name, value in values.items():
        strengths[WORD_COLUMNS[name.replace("_", " ")]] = value
    return strengths


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("something Calm with pianos", ["calm", "piano"]),
        ("classic rock, female singer", ["classic rock", "female vocals"]),
        ("hip hop R&B 80's", ["hip-hop", "soul", "80s"]),
        ("instrumental, no vocal", ["no vocals"]),
        ("jazz without drums guitar", ["jazz", "-drums", "guitar"]),
    ],
)
def test_a_phrase_is_parsed_into_words(text, expected):
    assert ["-" * is_negated + name for name, is_negated in parse_phrase(text)] == expected


def test_every_spelling_names_one_word():
    spellings = list_completions("")
    assert len(spellings) == len(set(spellings))
    assert all(len(parse_phrase(spelling)) == 1 for spelling in spellings)


@pytest.mark.parametrize(("word", "nearest"), [("pinao", "piano"), ("rela", "calm")])
def test_an_unknown_word_is_answered_with_the_nearest(word, nearest):
    with pytest.raises(OddlyError, match=f"'{word}' is not .* nearest are {nearest},"):
        parse_phrase(f"slow {word}")


def test_a_description_has_only_confident_words():
    strengths = make_strengths(
        mellow=1.2, slow=1.1, jazz=2, blues=1.5, piano=1, guitar=0.9, vocals=3, male_vocals=1
    )
    assert list_describing_phrases(strengths) == ["mellow jazz", "piano", "male vocals"]
    assert list_describing_phrases(make_strengths()) == []


def test_a_mood_uses_the_facet_alone_where_the_network_is_missing():
    strengths = np.array([make_strengths(loud=2), make_strengths(quiet=2), make_strengths()])
    strengths[2] = np.nan
    calm = MOOD_WORDS["calm"]
    assert compute_mood_scores(calm, strengths, None) == pytest.approx([-1, 1, np.nan], nan_ok=True)
    loud, quiet, unheard = compute_mood_scores(calm, strengths, np.array([0.0, 0.0, 1.0]))
    assert loud < quiet < unheard
