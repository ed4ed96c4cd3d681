"""The vocabulary of `sound:` and `mood:`: MusiCNN's 100 tags merged into words, with synonyms."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import Literal, NamedTuple

from oddly.core.errors import OddlyError
from oddly.core.text import normalise_text

type Kind = Literal["character", "genre", "instrument", "voice", "era"]

MAX_SUGGESTIONS = 4
FILLER_WORDS = frozenset({"a", "and", "music", "some", "something", "song", "songs", "with"})
NEGATIONS = frozenset({"no", "not", "without"})


@dataclass(frozen=True)
class SoundWord:
    """A track's strength is the summed probability of ``tags``, divided by ``threshold``.

    It is 1 where the word is confident, and inverted for a word that ``is_absence`` of its tags.
    ``tags`` ("NETWORK:TAG") and ``synonyms`` are separated by commas.
    """

    name: str
    kind: Kind
    threshold: float
    tags: str
    synonyms: str = ""
    is_absence: bool = False


@dataclass(frozen=True)
class Mood:
    """Relative to a library: a weighted sum of log strengths, and the model's ``emotion``."""

    name: str
    emotion: str
    word_weights: Mapping[str, float]
    synonyms: str = ""


class PhraseTerm(NamedTuple):
    name: str  # A key of SOUND_WORDS or MOOD_WORDS.
    is_negated: bool


_FEMALE = "mtt:female,mtt:woman,mtt:female vocal,mtt:female voice"
_MALE = "mtt:male,mtt:man,mtt:male vocal,mtt:male voice"
_VOCALS = "mtt:vocal,mtt:vocals,mtt:singing,mtt:voice"

# The tags' scales differ by a factor of 50. Each threshold was set by inspection, from the tag's
# quantiles on half of Emotify and GTZAN. The tags for the 90s and 00s, "sexy" and "catchy" vary
# too little between tracks to be words.
SOUND_WORDS = {
    word.name: word
    for word in (
        SoundWord("rock", "genre", 0.55, "msd:rock,mtt:rock", "rock and roll,rock n roll"),
        SoundWord("classic rock", "genre", 0.17, "msd:classic rock"),
        SoundWord("hard rock", "genre", 0.1, "msd:hard rock"),
        SoundWord("progressive rock", "genre", 0.13, "msd:Progressive rock", "prog,prog rock"),
        SoundWord(
            "indie",
            "genre",
            0.55,
            "msd:indie,msd:indie rock,msd:indie pop,msd:alternative,msd:alternative rock",
            "alternative,alt,indie rock,indie pop,alternative rock",
        ),
        SoundWord("metal", "genre", 0.3, "msd:metal,msd:heavy metal,mtt:metal", "heavy metal"),
        SoundWord("punk", "genre", 0.2, "msd:punk", "punk rock"),
        SoundWord("pop", "genre", 0.42, "msd:pop,mtt:pop"),
        SoundWord("soul", "genre", 0.27, "msd:soul,msd:rnb", "rnb,r&b,motown,soulful"),
        SoundWord("funk", "genre", 0.15, "msd:funk", "funky"),
        SoundWord("hip-hop", "genre", 0.2, "msd:Hip-Hop", "hiphop,rap"),
        SoundWord("jazz", "genre", 0.45, "msd:jazz", "jazzy,swing"),
        SoundWord("blues", "genre", 0.3, "msd:blues", "bluesy"),
        SoundWord("country", "genre", 0.35, "msd:country,mtt:country", "americana"),
        SoundWord("folk", "genre", 0.22, "msd:folk", "folky"),
        SoundWord("oldies", "genre", 0.16, "msd:oldies", "vintage,retro"),
        SoundWord("easy listening", "genre", 0.09, "msd:easy listening"),
        SoundWord(
            "electronic",
            "genre",
            0.65,
            "msd:electronic,msd:electronica,msd:electro,mtt:electronic",
            "electronica,electro",
        ),
        SoundWord("techno", "genre", 0.55, "mtt:techno", "trance"),
        SoundWord("house", "genre", 0.13, "msd:House"),
        SoundWord(
            "dance",
            "genre",
            0.22,
            "msd:dance,msd:party,mtt:dance",
            "disco,party,club,edm,danceable",
        ),
        SoundWord("chillout", "genre", 0.17, "msd:chillout,msd:chill", "chill,lounge,downtempo"),
        SoundWord(
            "ambient",
            "genre",
            0.55,
            "msd:ambient,mtt:ambient,mtt:new age",
            "new age,atmospheric,drone,dreamy",
        ),
        SoundWord("classical", "genre", 0.45, "mtt:classical,mtt:classic", "classic,baroque"),
        SoundWord("opera", "genre", 0.35, "mtt:opera", "operatic,aria"),
        SoundWord("indian", "genre", 0.45, "mtt:indian"),
        SoundWord(
            "experimental", "genre", 0.3, "msd:experimental,mtt:weird", "weird,strange,avant garde"
        ),
        SoundWord("guitar", "instrument", 0.5, "mtt:guitar,msd:guitar"),
        SoundWord("piano", "instrument", 0.35, "mtt:piano"),
        SoundWord("strings", "instrument", 0.4, "mtt:strings", "orchestra,orchestral"),
        SoundWord("violin", "instrument", 0.45, "mtt:violin", "fiddle"),
        SoundWord("cello", "instrument", 0.2, "mtt:cello"),
        SoundWord("harp", "instrument", 0.17, "mtt:harp"),
        SoundWord("harpsichord", "instrument", 0.4, "mtt:harpsichord"),
        SoundWord("flute", "instrument", 0.45, "mtt:flute", "woodwind"),
        SoundWord("sitar", "instrument", 0.25, "mtt:sitar"),
        SoundWord("synth", "instrument", 0.22, "mtt:synth", "synthesizer,synthesiser"),
        SoundWord("drums", "instrument", 0.32, "mtt:drums", "percussion"),
        SoundWord("beat", "instrument", 0.35, "mtt:beat,mtt:beats", "rhythmic,groove,groovy"),
        SoundWord(
            "female vocals",
            "voice",
            0.6,
            f"{_FEMALE},msd:female vocalists,msd:female vocalist",
            "female,woman,women,female voice,female singer,female vocalist",
        ),
        SoundWord(
            "male vocals",
            "voice",
            0.5,
            f"{_MALE},msd:male vocalists",
            "male,man,men,male voice,male singer,male vocalist",
        ),
        SoundWord("choir", "voice", 0.3, "mtt:choir,mtt:choral", "choral,chorus,chant"),
        SoundWord("vocals", "voice", 0.5, _VOCALS, "voice,singing,singer,sung"),
        SoundWord("no vocals", "voice", 0.07, _VOCALS, "instrumental,no voice", is_absence=True),
        SoundWord("slow", "character", 0.27, "mtt:slow", "ballad"),
        SoundWord("fast", "character", 0.27, "mtt:fast", "quick,uptempo"),
        SoundWord("quiet", "character", 0.17, "mtt:quiet,mtt:soft", "soft"),
        SoundWord("loud", "character", 0.09, "mtt:loud", "noisy,heavy"),
        SoundWord("mellow", "character", 0.045, "msd:Mellow", "smooth,laid back"),
        SoundWord("acoustic", "character", 0.1, "msd:acoustic", "unplugged"),
        SoundWord("solo", "character", 0.2, "mtt:solo"),
        SoundWord("beautiful", "character", 0.055, "msd:beautiful", "pretty"),
        SoundWord("melancholy", "character", 0.025, "msd:sad", "melancholic"),
        SoundWord("happy", "character", 0.009, "msd:happy", "cheerful,sunny"),
        SoundWord("60s", "era", 0.12, "msd:60s", "sixties,1960s"),
        SoundWord("70s", "era", 0.14, "msd:70s", "seventies,1970s"),
        SoundWord("80s", "era", 0.3, "msd:80s", "eighties,1980s"),
    )
}

MOOD_WORDS = {
    mood.name: mood
    for mood in (
        Mood(
            "calm",
            "calmness",
            {"quiet": 1, "slow": 1, "chillout": 1, "mellow": 1, "loud": -1, "fast": -1},
            "relaxed,relaxing,peaceful,serene,soothing,sleepy",
        ),
        Mood(
            "tender",
            "tenderness",
            {"beautiful": 1, "mellow": 1, "easy listening": 1, "quiet": 1, "loud": -1},
            "gentle,romantic,sweet,warm",
        ),
        Mood(
            "nostalgic",
            "nostalgia",
            {"melancholy": 1, "beautiful": 1, "folk": 1, "slow": 1, "fast": -1},
            "wistful,sentimental",
        ),
        Mood(
            "sad",
            "sadness",
            {"melancholy": 2, "slow": 1, "fast": -1, "dance": -1},
            "sorrowful,mournful,gloomy,depressing",
        ),
        Mood(
            "solemn",
            "solemnity",
            {"choir": 1, "ambient": 1, "strings": 1, "slow": 1, "happy": -1},
            "majestic,stately,sacred",
        ),
        Mood(
            "joyful",
            "joyful_activation",
            {"happy": 1, "fast": 1, "dance": 1, "slow": -1, "melancholy": -1},
            "upbeat,lively,fun,uplifting",
        ),
        Mood(
            "powerful",
            "power",
            {"loud": 2, "metal": 1, "fast": 1, "quiet": -1, "mellow": -1},
            "energetic,epic,intense,strong,workout",
        ),
        Mood(
            "tense",
            "tension",
            {"loud": 1, "metal": 1, "experimental": 1, "mellow": -1, "easy listening": -1},
            "aggressive,angry,anxious,dark,nervous",
        ),
    )
}


def parse_phrase(text: str) -> list[PhraseTerm]:
    """Parse "calm piano, no drums", longest entry first. Raises OddlyError for an unknown word."""
    names = _get_names_by_spelling()
    max_length = max(map(len, names))
    words, terms, is_negated = _split_words(text), [], False
    while words:
        lengths = range(min(max_length, len(words)), 0, -1)
        length = next((length for length in lengths if words[:length] in names), 0)
        if length:
            terms.append(PhraseTerm(names[words[:length]], is_negated))
            is_negated = False
        elif words[0] in NEGATIONS:
            is_negated = True
        elif words[0] not in FILLER_WORDS:
            raise _make_unknown_word_error(words[0])
        words = words[length or 1 :]
    return list(dict.fromkeys(terms))


def list_completions(prefix: str, *, is_mood: bool = False) -> list[str]:
    """Return the names, and then the synonyms, that start with ``prefix``."""
    entries: list[SoundWord | Mood] = [*MOOD_WORDS.values()]
    if not is_mood:
        entries = [*SOUND_WORDS.values(), *entries]
    spellings = [entry.name for entry in entries]
    spellings += [synonym for entry in entries for synonym in entry.synonyms.split(",") if synonym]
    return [spelling for spelling in spellings if spelling.startswith(prefix.lower())]


@cache
def _get_names_by_spelling() -> dict[tuple[str, ...], str]:
    """Return the entries' names by the words of each spelling, in the singular and the plural."""
    entries: list[SoundWord | Mood] = [*SOUND_WORDS.values(), *MOOD_WORDS.values()]
    names = {
        spelling: entry.name
        for entry in entries
        for spelling in filter(None, [entry.name, *entry.synonyms.split(",")])
    }
    inflected = {
        spelling[:-1] if spelling.endswith("s") else f"{spelling}s": name
        for spelling, name in names.items()
    }
    return {_split_words(spelling): name for spelling, name in (inflected | names).items()}


def _split_words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[\w&]+", normalise_text(text).replace("'", "")))


def _make_unknown_word_error(word: str) -> OddlyError:
    spellings = list_completions(word) + get_close_matches(word, list_completions(""), 8, 0)
    names = dict.fromkeys(_get_names_by_spelling()[_split_words(text)] for text in spellings)
    nearest = ", ".join(list(names)[:MAX_SUGGESTIONS])
    return OddlyError(f"'{word}' is not a word for a sound or a mood: the nearest are {nearest}")
