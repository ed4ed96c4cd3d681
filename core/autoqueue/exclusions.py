"""The tracks that mixes never select, and the reasons."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

from oddly.core.library.marks import Mark, MarkStore
from oddly.core.library.track import Track
from oddly.core.text import normalise_text

MAX_SECONDS = 45 * 60
MIN_SECONDS = 20.0
# Lowers MIN_SECONDS for a library of short tracks.
MIN_FRACTION_OF_MEDIAN = 1 / 3
MAX_SKIT_SECONDS = 120

_AUDIOBOOK = (
    r"audio ?-?books?|horbuch(er)?|horspiele?|livres? audio|audiolibr[oi]s?|luisterboek(en)?"
)
_SPOKEN_GENRES = {
    "an audiobook": re.compile(rf"\b({_AUDIOBOOK})\b"),
    "a podcast": re.compile(r"\bpodcasts?\b"),
    "speech": re.compile(r"\b(spoken|speech|audio (theatre|drama)|radio (play|drama)|lectures?)\b"),
}
_SPOKEN_DIRECTORIES = {"an audiobook": re.compile(_AUDIOBOOK), "a podcast": re.compile("podcasts?")}
_SKIT_TITLE = re.compile(r"^skit\b|\bskit\W*\d*\W*$", re.IGNORECASE)


@dataclass(frozen=True)
class Exclusions:
    """The inputs of `get_exclusion_reason`. The sets hold track ids."""

    never: frozenset[str] = frozenset()
    always: frozenset[str] = frozenset()
    queried: frozenset[str] = frozenset()
    spoken: frozenset[str] = frozenset()
    min_seconds: float = MIN_SECONDS

    @classmethod
    def from_library(
        cls,
        median_seconds: float,
        marks: MarkStore,
        queried: Iterable[Track],
        spoken: frozenset[str],
    ) -> Self:
        """`queried` matches the `exclude` setting; `spoken` is classified as speech."""
        return cls(
            never=marks.get_track_ids(Mark.NEVER),
            always=marks.get_track_ids(Mark.ALWAYS),
            queried=frozenset(track.id for track in queried),
            spoken=spoken,
            min_seconds=min(MIN_SECONDS, median_seconds * MIN_FRACTION_OF_MEDIAN),
        )

    def with_never(self, ids: frozenset[str]) -> Self:
        return replace(self, never=self.never | ids)


def get_exclusion_reason(track: Track, exclusions: Exclusions) -> str | None:
    """Return None if `track` may be selected automatically."""
    if track.id in exclusions.never:
        return "marked never to auto-play"
    if track.id in exclusions.always:
        return None
    if track.id in exclusions.queried:
        return "matches your exclusion query"
    if kind := classify_spoken_track(track):
        return f"looks like {kind}"
    if track.duration >= MAX_SECONDS:
        return f"{MAX_SECONDS // 60} minutes or longer"
    if 0 < track.duration < exclusions.min_seconds:
        return "only a few seconds long"
    if track.duration < MAX_SKIT_SECONDS and _SKIT_TITLE.search(track.title):
        return "looks like a skit"
    if track.id in exclusions.spoken:
        return "sounds like speech"
    return None


def classify_spoken_track(track: Track) -> str | None:
    """The kind of speech that the genre or path suggests, such as "a podcast", or None."""
    return _classify_genre(track.genre) or _classify_path(track)


@cache
def _classify_genre(genre: str) -> str | None:
    return next(
        (kind for kind, pattern in _SPOKEN_GENRES.items() if pattern.search(normalise_text(genre))),
        None,
    )


def _classify_path(track: Track) -> str | None:
    if track.relative_path[-4:].lower() == ".m4b":
        return "an audiobook"
    return _classify_directory(track.root, track.relative_path.rpartition(os.sep)[0])


@cache
def _classify_directory(root: str, relative_directory: str) -> str | None:
    names = normalise_text(os.path.join(os.path.basename(root), relative_directory)).split(os.sep)
    kinds = _SPOKEN_DIRECTORIES.items()
    return next((kind for kind, pattern in kinds if any(map(pattern.fullmatch, names))), None)
