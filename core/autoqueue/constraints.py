"""The constraints that keep a mix diverse, and the order in which a small library relaxes them."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from oddly.core.autoqueue.artist_spacing import ARTIST_GAP, can_separate_artists, get_artist_key
from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.autoqueue.duplicates import DuplicateSet, iter_distinct_tracks
from oddly.core.library.track import Track
from oddly.core.store.schemas.history import Play

COOLDOWN_SECONDS = 3 * 24 * 3600
# Bounding the part of the pool that is in cooldown keeps steps short.
MAX_COOLDOWN_FRACTION = 0.5
MAX_COOLDOWN_TRACKS = 1000
MAX_LOOKAHEAD_SLOTS = 200

type TrackPredicate = Callable[[Track], bool]


class Constraint(NamedTuple):
    """A track must share no artist with `excluded_artists`, and be in none of `excluded_sets`."""

    excluded_artists: set[str]
    excluded_sets: Sequence[DuplicateSet] = ()
    predicate: TrackPredicate = lambda _: True

    def allows_artists(self, track: Track) -> bool:
        return self.excluded_artists.isdisjoint(track.artists)

    def allows_track(self, track: Track) -> bool:
        return (
            self.allows_artists(track)
            and self.predicate(track)
            and not any(track in excluded for excluded in self.excluded_sets)
        )


class _HistoryWindow(NamedTuple):
    start: int
    stop: int
    tracks: DuplicateSet


class DiversityConstraints:
    """The tracks of a mix so far. Given its `length`, it reserves artists for later slots."""

    def __init__(
        self,
        pool: CandidatePool,
        history: Iterable[Track] = (),
        plays: Sequence[Play] = (),
        length: int = 0,
        gap: int = ARTIST_GAP,
    ) -> None:
        self.history: list[Track] = []
        self.selected = DuplicateSet(pool)
        self._pool, self._length, self._gap = pool, length, gap
        self._cooldown = DuplicateSet(pool, _find_recently_played(pool, plays))
        self._recent_tracks: dict[int, _HistoryWindow] = {}
        self._remaining_counts: Counter[str] | None = None
        for track in history:
            self.add_track(track)

    def add_track(self, track: Track) -> None:
        counts = self._remaining_counts
        if counts and track not in self.selected and counts[get_artist_key(track)]:
            counts[get_artist_key(track)] -= 1
        self.history.append(track)
        self.selected.add(track)

    def iter_relaxations(self, *, allow_repeats: bool = True) -> Iterator[Constraint]:
        """Yield constraints from the strictest to the weakest.

        The cooldown is dropped first, then the artist gap shrinks, and finally recordings repeat.
        """
        selected, cooldown = self.selected, self._cooldown
        recent_artists = self._get_recent_artists(self._gap)
        is_feasible = self._create_lookahead_predicate()
        if cooldown:
            yield Constraint(recent_artists, [selected, cooldown], is_feasible)
        yield Constraint(recent_artists, [selected], is_feasible)
        yield from self._iter_gap_relaxations(selected)
        # If possible, a recording repeats only after half of the others.
        window = len(selected) // 2 if allow_repeats else 0
        while window:
            yield from self._iter_gap_relaxations(self._get_recent_tracks(window))
            window //= 2
        if allow_repeats:
            yield Constraint(set())

    def _iter_gap_relaxations(self, excluded: DuplicateSet) -> Iterator[Constraint]:
        for gap in range(self._gap, -1, -1):
            yield Constraint(self._get_recent_artists(gap), [excluded])

    def _get_recent_artists(self, count: int) -> set[str]:
        recent = self.history[-count:] if count else []
        return {artist for track in recent for artist in track.artists}

    def _get_recent_tracks(self, window: int) -> DuplicateSet:
        """Return the last `window` tracks, and up to an eighth more, so that the set is reused."""
        step = window // 8 + 1
        start = (len(self.history) - window) // step * step
        if (cached := self._recent_tracks.get(window)) and cached.start == start:
            recent, first_new = cached.tracks, cached.stop
        else:
            recent, first_new = DuplicateSet(self._pool), start
        for track in self.history[first_new:]:
            recent.add(track)
        self._recent_tracks[window] = _HistoryWindow(start, len(self.history), recent)
        return recent

    def _create_lookahead_predicate(self) -> TrackPredicate:
        """Return a test of whether the slots after a track can still satisfy the artist gap."""
        slot_count = self._length - len(self.history) - 1
        if not 0 < slot_count <= MAX_LOOKAHEAD_SLOTS:
            return lambda _: True
        if self._remaining_counts is None:
            self._remaining_counts = self._count_recordings_by_artist(slot_count + 1)
        if not (counts := self._remaining_counts):
            return lambda _: True
        recent_artists = [get_artist_key(track) for track in self.history[-self._gap :]]
        slot_count = min(slot_count, counts.total() - 1)
        results: dict[str, bool] = {}

        def is_feasible(track: Track) -> bool:
            if (artist := get_artist_key(track)) not in results:
                results[artist] = can_separate_artists(
                    counts - Counter([artist]), [*recent_artists, artist], slot_count, self._gap
                )
            return results[artist]

        return is_feasible

    def _count_recordings_by_artist(self, slot_count: int) -> Counter[str]:
        """Count the unselected recordings, unless there are enough artists for any order."""
        tracks_by_artist: dict[str, list[Track]] = {}
        selected_ids = {track.id for track in self.history}
        for track in self._pool.iter_eligible_tracks():
            if track.id not in selected_ids:
                tracks_by_artist.setdefault(get_artist_key(track), []).append(track)
            if len(tracks_by_artist) > slot_count + self._gap + 1:
                return Counter()
        counts: Counter[str] = Counter()
        for artist, tracks in tracks_by_artist.items():
            unselected = (track for track in tracks if track not in self.selected)
            counts[artist] = len(
                [*islice(iter_distinct_tracks(self._pool, unselected), slot_count)]
            )
        return counts


def _find_recently_played(pool: CandidatePool, plays: Sequence[Play]) -> list[Track]:
    """`plays` must be in chronological order."""
    cutoff_time = time.time() - COOLDOWN_SECONDS
    max_count = min(MAX_COOLDOWN_TRACKS, len(pool.tracks) * MAX_COOLDOWN_FRACTION)
    recent: dict[str, Track] = {}
    for play in reversed(plays):
        if play.ended_at < cutoff_time or len(recent) >= max_count:
            break
        if track := pool.tracks.get(play.track_id):
            recent[track.id] = track
    return list(recent.values())
