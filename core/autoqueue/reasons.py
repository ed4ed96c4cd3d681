"""The explanation, in a listener's words, of why one track follows another."""

import math

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.autoqueue.pick import shorten_reason
from oddly.core.library.sound.scores import select_describing_words
from oddly.core.library.track import Track

MAX_REASON_LENGTH = 40
# Tempo ratios up to the first are the same tempo, and up to the second "a little" different.
TEMPO_RATIOS = (1.06, 1.25)
# A facet is close when its squared distance is below this fraction of the library's mean.
MAX_CLOSE_DISTANCE = 0.6
ADJECTIVE_GENRES = {"ambient", "classical", "electronic"}  # As in "classical piano".
CONTRADICTIONS = (("slow", "faster"), ("fast", "slower"))  # As in "also slow, faster".
VOICE_PHRASES = {"no vocals": "instrumental", "vocals": "with vocals"}
FACET_PHRASES = {
    "timbre": "a similar tone",
    "texture": "a similar texture",
    "rhythm": "a similar rhythm",
    "harmony": "similar chords",
    "mood": "a similar mood",
}


def describe_similarity(pool: CandidatePool, previous: Track | None, track: Track) -> str:
    """Return text such as "also mellow piano jazz, a little faster"."""
    rows = pool.get_rows([previous, track] if previous else [])
    if not previous or len(rows) < 2:
        return "a fresh start" if pool.get_rows([track]) else "at random until it is analysed"
    reason = change = ""
    if sounds := pool.sounds:
        before, after = sounds.get_strengths(previous.id), sounds.get_strengths(track.id)
        if before is not None and after is not None:
            reason = _describe_shared_words(before, after)
        tempos = sounds.get_tempos()
        if previous.id in tempos and track.id in tempos:
            change = _describe_tempo_change(tempos[track.id] / tempos[previous.id])
    if any(word in reason.split() and opposite in change for word, opposite in CONTRADICTIONS):
        change = ""
    reason = reason or _describe_closest_facet(pool, rows)
    return shorten_reason(f"{reason}, {change}" if change else reason, MAX_REASON_LENGTH)


def _describe_shared_words(before: Floats, after: Floats) -> str:
    """Use only words that are confident for both tracks. The arguments are (n_words,)."""
    words = select_describing_words(np.minimum(before, after))
    nouns = words["instrument"][:1] + words["genre"]
    if not ADJECTIVE_GENRES.isdisjoint(nouns):
        nouns.reverse()
    style = words["character"] + nouns or words["voice"]
    return f"also {' '.join(VOICE_PHRASES.get(word, word) for word in style)}" if style else ""


def _describe_tempo_change(ratio: float) -> str:
    magnitude = math.exp(abs(math.log(ratio)))
    if magnitude <= TEMPO_RATIOS[0]:
        return "same tempo"
    return f"{'a little ' * (magnitude <= TEMPO_RATIOS[1])}{'faster' if ratio > 1 else 'slower'}"


def _describe_closest_facet(pool: CandidatePool, rows: list[int]) -> str:
    features, scales = pool.space.features, pool.statistics.mean_squared_differences
    squared = np.square(features[rows[0]] - features[rows[1]])
    distances = {
        phrase: float(squared[columns].sum()) / (float(scales[columns].sum()) or 1.0)
        for facet, phrase in FACET_PHRASES.items()
        if (columns := pool.space.facets.get(facet))
    }
    closest = min(distances, key=distances.__getitem__, default="")
    return closest if closest and distances[closest] < MAX_CLOSE_DISTANCE else "something different"
