"""Musical keys as indices: 0 to 11 for C major to B major, 12 to 23 for C minor to B minor."""

import re
from functools import lru_cache

MINOR_OFFSET = 12
_MAJOR_NAMES = ["C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"]
_MINOR_NAMES = ["C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B"]
_SEMITONES = {"c": 0, "d": 2, "e": 4, "f": 5, "g": 7, "a": 9, "b": 11}
_NOTE_NAME = re.compile(r"([a-g])(?:([#♯]|sharp)|([b♭]|flat))?(?:(m|min|minor)|maj|major)?")
_WHEEL_POSITION = re.compile(r"(0?[1-9]|1[0-2])([abdm])")


@lru_cache(maxsize=256)
def parse_key(text: str) -> int | None:
    """Parse "F#m", "G flat minor", Camelot's "11A" or Open Key's "4m". None for anything else."""
    text = re.sub(r"[\s_-]", "", text.lower())
    if note := _NOTE_NAME.fullmatch(text):
        tonic = _SEMITONES[note[1]] + bool(note[2]) - bool(note[3])
        return tonic % 12 + MINOR_OFFSET * bool(note[4])
    if wheel := _WHEEL_POSITION.fullmatch(text):
        # Both wheels step by fifths. C major is 8B or 1d, and its relative minor is 8A or 1m.
        major_tonic = 7 * (int(wheel[1]) - (8 if wheel[2] in "ab" else 1))
        return major_tonic % 12 if wheel[2] in "bd" else (major_tonic - 3) % 12 + MINOR_OFFSET
    return None


def format_key(index: int) -> str:
    if index < MINOR_OFFSET:
        return f"{_MAJOR_NAMES[index]} major"
    return f"{_MINOR_NAMES[index - MINOR_OFFSET]} minor"


def format_short_key(index: int) -> str:
    """Return "F#" or "F#m", as taggers write them."""
    return format_key(index).removesuffix(" major").replace(" minor", "m")
