"""The values of fields that are stored outside ``Track``."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from typing import Self

from oddly.core.library.history import HistoryStore
from oddly.core.library.imported_history import ImportedHistoryStore, merge_latest_times
from oddly.core.library.marks import Mark
from oddly.core.library.query.predicates import QueryError
from oddly.core.library.ratings import RatingStore
from oddly.core.library.sound.ranking import Ranking


class AnalysisSource:
    """What the analysis of audio contributes to queries. This base class has analysed nothing."""

    def get_tempos(self) -> Mapping[str, float]:
        """Return beats per minute by track id."""
        return {}

    def get_keys(self) -> Mapping[str, int]:
        """Return key indices by track id."""
        return {}

    def rank_tracks(self, keyword: str, text: str) -> list[Ranking]:
        """Return one ranking per word of a RankedPredicate, or raise OddlyError."""
        raise QueryError(f"'{keyword}:' needs analysed tracks")

    def list_sound_groups(self) -> dict[str, Callable[[], Set[str]]]:
        """Return, for each word that describes a track, a function that gives those tracks' ids."""
        return {}

    def warm_up(self) -> None:
        """Load what a first query would have to."""

    def refresh(self) -> int:
        """Reload what is stale, and return a revision that changes whenever a value does."""
        return 0


@dataclass(frozen=True, eq=False)
class FieldContext:
    """An immutable snapshot, by track id. A skip counts as no play, and times are Unix times."""

    marked_ids: Mapping[str, Set[str]] = field(
        default_factory=lambda: dict.fromkeys(Mark, frozenset())
    )
    play_counts: Mapping[str, int] = field(default_factory=dict)
    skip_counts: Mapping[str, int] = field(default_factory=dict)
    last_play_times: Mapping[str, float] = field(default_factory=dict)
    analysis: AnalysisSource = field(default_factory=AnalysisSource)
    ratings: Mapping[str, float | None] = field(default_factory=dict)  # See `merge_ratings`.

    @classmethod
    def from_history(
        cls, history_store: HistoryStore, imported_store: ImportedHistoryStore
    ) -> Self:
        """Return a context with only counts and last play times, including the imported ones."""
        history, imported = history_store.get_plays(), imported_store.get_totals()
        play_counts, skip_counts = imported.play_counts.copy(), imported.skip_counts.copy()
        plays = [play for play in history if not play.is_skipped]
        play_counts.update([play.track_id for play in plays])
        skip_counts.update([play.track_id for play in history if play.is_skipped])
        play_times = {play.track_id: play.ended_at for play in plays}
        return cls(
            play_counts=play_counts,
            skip_counts=skip_counts,
            last_play_times=merge_latest_times(play_times, imported.last_play_times),
        )


def merge_ratings(
    rating_store: RatingStore, imported_store: ImportedHistoryStore
) -> dict[str, float | None]:
    """Return the stars that override a file's tag, by track id, with None for a cleared rating."""
    own_ratings = {key: stars or None for key, stars in rating_store.get_ratings().items()}
    return {**imported_store.get_totals().ratings, **own_ratings}
