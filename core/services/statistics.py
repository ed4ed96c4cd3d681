"""Listening statistics: aggregations of the history over a period."""

import heapq
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import compress, groupby
from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np

from oddly.core.arrays import Indices
from oddly.core.library.artists import get_lead_artist
from oddly.core.library.history import HistoryStore
from oddly.core.library.listening_times import sum_by_hour_and_month
from oddly.core.library.marks import Mark
from oddly.core.library.periods import ALL_TIME, SECONDS_PER_DAY, parse_period
from oddly.core.library.query.fields import FIELDS
from oddly.core.library.sound.scores import WORD_COLUMNS
from oddly.core.library.tag_values import split_values
from oddly.core.library.track import Track
from oddly.core.services.library import LibraryService
from oddly.core.services.sound import SoundService
from oddly.core.text import format_count, normalise_text

RANKING_NAMES = ("artists", "albums", "genres", "sounds")
MIN_FAVOURITE_STARS = 4
MIN_UNPLAYED_DAYS = 90

type _Group = tuple[str, Indices]  # A name, and the rows of its tracks among those played.


class RankedGroup(NamedTuple):
    name: str
    play_count: int
    tracks: list[Track]  # Those played in the period, most played first.


class UnplayedFavourite(NamedTuple):
    track: Track
    last_play_time: float | None  # Unix time; None if never played.


class Statistics(NamedTuple):
    """A skip is no play, but the seconds heard before it count."""

    period_label: str
    play_count: int  # Includes `imported_play_count`.
    imported_play_count: int
    skip_count: int
    seconds_by_hour: list[int]
    seconds_by_month: dict[str, int]
    rankings: dict[str, list[RankedGroup]]  # By each of RANKING_NAMES.
    unplayed_favourites: list[UnplayedFavourite]

    def format_summary(self) -> str:
        imported = f" ({self.imported_play_count:,} imported)" if self.imported_play_count else ""
        plays, skips = format_count(self.play_count, "play"), format_count(self.skip_count, "skip")
        hours = sum(self.seconds_by_hour) / 3600
        return f"{self.period_label}: {plays}{imported}, {skips}, {hours:,.1f} h"


class StatisticsService:
    def __init__(self, history: HistoryStore, library: LibraryService, sound: SoundService) -> None:
        self._history, self._library, self._sound = history, library, sound

    def compute_statistics(self, period_text: str, max_count: int) -> Statistics:
        """Each list has at most `max_count` entries. `parse_period` defines `period_text`.

        Imported plays have no times, so they count only towards all time.
        """
        period = parse_period(period_text, now := time.time())
        plays = self._history.get_plays()
        end_times = np.array([play.ended_at for play in plays], np.float64)
        if not (is_in_period := (period.start <= end_times) & (end_times < period.end)).all():
            plays, end_times = [*compress(plays, is_in_period.tolist())], end_times[is_in_period]
        seconds = np.array([play.listened_seconds for play in plays], np.float64)
        skip_count = [play.is_skipped for play in plays].count(True)
        play_counts: Mapping[str, int]
        if period == parse_period(ALL_TIME, now):
            play_counts = self._library.context.play_counts
        else:
            play_counts = Counter(play.track_id for play in plays if not play.is_skipped)
        play_count = sum(play_counts.values())
        return Statistics(
            period.label,
            play_count,
            max(0, play_count - (len(plays) - skip_count)),
            skip_count,
            *sum_by_hour_and_month(end_times, seconds),
            self._compute_rankings(play_counts, max_count),
            self._find_unplayed_favourites(now)[:max_count],
        )

    def _compute_rankings(
        self, play_counts: Mapping[str, int], max_count: int
    ) -> dict[str, list[RankedGroup]]:
        tracks = [t for t in self._library.snapshot.by_id.values() if play_counts.get(t.id)]
        ids = [track.id for track in tracks]
        counts = np.fromiter(map(play_counts.__getitem__, ids), np.int64, len(ids))

        def rank_groups(groups: Iterable[_Group]) -> list[RankedGroup]:
            totals = ((name, int(counts[rows].sum()), rows) for name, rows in groups)
            return [
                RankedGroup(name, total, list_tracks(np.sort(rows)))
                for name, total, rows in heapq.nlargest(max_count, totals, itemgetter(1))
            ]

        def list_tracks(rows: Indices) -> list[Track]:
            return [tracks[row] for row in rows[np.argsort(-counts[rows], stable=True)].tolist()]

        groups = (
            _group_by_tag([track.artist for track in tracks], get_lead_artist),
            _group_by_album(tracks),
            _group_by_tag([track.genre for track in tracks], str),
            self._group_by_sound(ids),
        )
        return dict(zip(RANKING_NAMES, map(rank_groups, groups), strict=True))

    def _group_by_sound(self, ids: list[str]) -> list[_Group]:
        """A word describes a track from strength 1. Without the network, there are no groups."""
        is_described = (self._sound.get_strength_matrix(ids) >= 1).T.copy()
        return [
            (word, rows)
            for word, column in WORD_COLUMNS.items()
            if len(rows := np.flatnonzero(is_described[column]))
        ]

    def _find_unplayed_favourites(self, now: float) -> list[UnplayedFavourite]:
        """Return the longest unplayed first, and then those that were never played."""
        context, tracks = self._library.context, self._library.snapshot.by_id.values()
        get_rating, marked_ids = FIELDS["rating"].make_getter(context), context.marked_ids
        favourite_ids, cutoff = (
            marked_ids[Mark.FAVOURITE],
            now - MIN_UNPLAYED_DAYS * SECONDS_PER_DAY,
        )
        favourites = (
            UnplayedFavourite(track, context.last_play_times.get(track.id))
            for track in compress(tracks, map(attrgetter("available"), tracks))
            if track.id in favourite_ids or (get_rating(track) or 0) >= MIN_FAVOURITE_STARS
        )
        return sorted(
            (favourite for favourite in favourites if (favourite.last_play_time or 0) < cutoff),
            key=lambda favourite: favourite.last_play_time or now,
        )


def _index_values(values: list[str]) -> dict[str, list[int]]:
    """Return the rows of each value. In library order, equal values are mostly adjacent."""
    rows_by_value: defaultdict[str, list[int]] = defaultdict(list)
    for value, rows in groupby(range(len(values)), values.__getitem__):
        rows_by_value[value] += rows
    return rows_by_value


def _group_by_tag(tags: list[str], get_name: Callable[[str], str]) -> list[_Group]:
    """Spellings of a value share a group, which is named by the first one."""
    spellings: dict[str, str] = {}
    rows_by_name: defaultdict[str, list[int]] = defaultdict(list)
    for tag, rows in _index_values(tags).items():
        names = map(get_name, split_values(tag))
        for name in dict.fromkeys(spellings.setdefault(normalise_text(n), n) for n in names):
            rows_by_name[name] += rows
    return [(name, np.array(rows)) for name, rows in rows_by_name.items()]


def _group_by_album(tracks: list[Track]) -> list[_Group]:
    return [
        (" – ".join(filter(None, (track.effective_album_artist, track.album))), np.array(rows))
        for rows in _index_values([track.album_key for track in tracks]).values()
        if (track := tracks[rows[0]]).album
    ]
