"""The contents of a taste: answers, listening-test votes and groups of similar tracks."""

import math
import os
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, SupportsBytes

from oddly.core.library.library import Library
from oddly.core.library.track import Track
from oddly.core.text import sanitise_text

# An excerpt that was played for this long has full weight.
MIN_HEARD_SECONDS = 2.0
UNHEARD_WEIGHT = 0.1
# Step feedback says nothing about its reference track, so it is weaker evidence than an answer.
STEP_WEIGHT = 0.5
GROUPINGS = ("genre", "artist", "album", "composer", "playlist")


class SchemaError(Exception):
    """A stored or imported value is invalid."""


class AnswerKind(StrEnum):
    """Step feedback is a triplet of the previous track, the current one and a reference."""

    QUESTION = "question"
    GOOD_STEP = "good step"
    BAD_STEP = "bad step"


class AnswerItem(NamedTuple):
    track_id: str
    label: str  # The placeholder title while the track is not in the library.
    start_seconds: float
    heard_seconds: float | None  # None if the track was heard outside Oddly.
    vector: SupportsBytes  # The raw features (`vector_codec`). A stored one is read on demand.
    # The vectors of other extractors, each with its "NAME/VERSION".
    other_vectors: tuple[tuple[str, SupportsBytes], ...] = ()

    def resolve_track(self, library: Library) -> Track:
        title = sanitise_text(self.label) or "a track that is not in this library"
        return library.get_track_or_placeholder(self.track_id, title)


@dataclass(frozen=True, slots=True)
class Answer:
    """`odd_index` (None for "can't tell") and the guesses are indices into `items`.

    The guesses are each metric's prediction of `odd_index`, made before the answer was given.
    """

    key: str
    answered_at: float  # Unix time.
    items: tuple[AnswerItem, ...]
    odd_index: int | None
    personal_guess: int
    default_guess: int
    feature_version: str
    kind: AnswerKind = AnswerKind.QUESTION

    @property
    def track_ids(self) -> tuple[str, ...]:
        return tuple(item.track_id for item in self.items)

    @property
    def odd_last_indices(self) -> list[int]:
        return sorted(range(3), key=lambda index: index == self.odd_index)

    @property
    def weight(self) -> float:
        """1 if all three excerpts were heard, and about 0.3 if one was not."""
        if self.kind is not AnswerKind.QUESTION:
            return STEP_WEIGHT
        durations = (item.heard_seconds for item in self.items if item.heard_seconds is not None)
        fractions = (min(1, seconds / MIN_HEARD_SECONDS) for seconds in durations)
        return max(UNHEARD_WEIGHT, math.prod(0.3 + 0.7 * fraction for fraction in fractions))


class PlaylistSource(StrEnum):
    """What generated a playlist in the listening test."""

    PERSONAL = "personal"
    DEFAULT = "default"
    RANDOM = "random"


@dataclass(frozen=True)
class Vote:
    key: str
    voted_at: float  # Unix time.
    winner: PlaylistSource
    loser: PlaylistSource


@dataclass(frozen=True)
class Group:
    """Tracks that share a tag value or a playlist."""

    key: str
    track_ids: tuple[str, ...]


class TasteMethod(StrEnum):
    """The learner and question selector of a taste."""

    BAYESIAN = "bayesian"
    THESIS = "thesis"


class TasteData(NamedTuple):
    """Answers and votes are ordered oldest first."""

    answers: tuple[Answer, ...] = ()
    votes: tuple[Vote, ...] = ()
    groups: tuple[Group, ...] = ()
    method: TasteMethod = TasteMethod.BAYESIAN

    @property
    def has_records(self) -> bool:
        return bool(self.answers or self.votes or self.groups)


def generate_record_key() -> str:
    return os.urandom(12).hex()
