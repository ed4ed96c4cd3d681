"""Per-track scores for the vocabulary's words and moods, and the words that describe a track."""

from collections.abc import Mapping, Sequence

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.library.sound.vocabulary import SOUND_WORDS, Kind, Mood

WORD_COLUMNS = {name: column for column, name in enumerate(SOUND_WORDS)}
MIN_STRENGTH = 1e-3  # Keeps logarithms and inverses finite.
# The weight of the model's mood facet in a mood score, where the network's words weigh 1. Chosen
# from 0, 0.5, 1 and 2 on half of Emotify, with each genre held out from the facet in turn.
MOOD_FACET_WEIGHT = 1.0
# In a description, in order: how many words of each kind it may have.
DESCRIPTION_COUNTS: dict[Kind, int] = {"character": 1, "genre": 1, "instrument": 2, "voice": 1}


def compute_strengths(probabilities: Floats, tag_names: Sequence[str]) -> Floats:
    """Map tag probabilities, (n_tracks, n_tags), to word strengths, (n_tracks, n_words).

    ``tag_names`` are "NETWORK:TAG". Columns are as in WORD_COLUMNS, and 1 is a confident strength.
    """
    weights = np.zeros((len(tag_names), len(SOUND_WORDS)), np.float32)
    for column, word in enumerate(SOUND_WORDS.values()):
        weights[[tag_names.index(tag) for tag in word.tags.split(",")], column] = 1 / word.threshold
    strengths: Floats = np.maximum(probabilities.astype(np.float32) @ weights, MIN_STRENGTH)
    is_absence = [word.is_absence for word in SOUND_WORDS.values()]
    strengths[:, is_absence] = 1 / strengths[:, is_absence]
    return strengths


def compute_word_scores(name: str, strengths: Floats) -> Floats:
    """Return the z-scores, (n_tracks,), of a word's log strength. NaN rows stay NaN."""
    return _standardise(np.log(strengths[:, WORD_COLUMNS[name]], dtype=np.float32))


def compute_mood_scores(mood: Mood, strengths: Floats, facet_scores: Floats | None) -> Floats:
    """Return z-scores within these tracks, (n_tracks,), or NaN where there is no evidence.

    Parameters
    ----------
    strengths : ndarray of shape (n_tracks, n_words)
        From ``compute_strengths``, with NaN for the tracks that the network has not analysed.
    facet_scores : ndarray of shape (n_tracks,)
        The model's mood facet, projected on the direction of ``mood.emotion``.
    """
    word_scores = sum(
        weight * compute_word_scores(name, strengths) for name, weight in mood.word_weights.items()
    )
    network_scores = _standardise(np.asarray(word_scores))
    if facet_scores is None:
        return network_scores
    facet_scores = _standardise(facet_scores)
    combined = _standardise(network_scores + MOOD_FACET_WEIGHT * facet_scores)
    return np.where(np.isnan(combined), np.fmax(facet_scores, network_scores), combined)


def select_describing_words(strengths: Floats) -> dict[Kind, list[str]]:
    """Return one track's confident words by kind, strongest first, from (n_words,) strengths."""
    confident: Mapping[str, float] = {
        name: strengths[column] for name, column in WORD_COLUMNS.items() if strengths[column] >= 1
    }
    # "vocals" is implied by, and says less than, the other voices.
    names = sorted(confident, key=lambda name: (name == "vocals", -confident[name]))
    return {
        kind: [name for name in names if SOUND_WORDS[name].kind == kind][:count]
        for kind, count in DESCRIPTION_COUNTS.items()
    }


def list_describing_phrases(strengths: Floats) -> list[str]:
    """Return, for (n_words,) strengths, phrases such as ["mellow jazz", "piano", "no vocals"]."""
    words = select_describing_words(strengths)
    style = " ".join(words["character"] + words["genre"])
    return [phrase for phrase in (style, *words["instrument"], *words["voice"]) if phrase]


def _standardise(values: Floats) -> Floats:
    """Return z-scores. NaN stays NaN."""
    known = values[~np.isnan(values)]
    return (values - known.mean()) / (known.std() + 1e-6) if known.size else values
