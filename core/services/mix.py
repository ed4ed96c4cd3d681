"""Creating mixes: from seeds, along a journey, of whole albums, or by reordering."""

import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from oddly.core.api import SteeringDirection
from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.autoqueue.mix_builder import MixBuilder
from oddly.core.autoqueue.pick import Pick
from oddly.core.autoqueue.preferences import apply_direction, compute_bias, create_mood_preference
from oddly.core.autoqueue.rating_bias import MAX_AVOIDED_STARS, compute_rating_bias
from oddly.core.autoqueue.seeds import choose_preferred_seed, choose_seed_by_time
from oddly.core.autoqueue.sound_lookup import SoundLookup
from oddly.core.autoqueue.steering import Preference, SteeringState
from oddly.core.errors import OddlyError
from oddly.core.library.history import HistoryStore
from oddly.core.library.path_resolver import resolve_path
from oddly.core.library.playlist_files import PLAYLIST_SUFFIXES
from oddly.core.library.playlists import PlaylistStore
from oddly.core.library.track import Track
from oddly.core.services.library import LibraryService
from oddly.core.services.similarity import SimilarityService
from oddly.core.text import format_count, format_duration

DEFAULT_TRACK_COUNT = 25
DEFAULT_ALBUM_COUNT = 5
MAX_TRACK_COUNT = 10_000
MAX_SHORT_MIX_COUNT = 60  # Up to this, reading each track's words is faster than loading all.
MAX_MINUTES = 7 * 24 * 60


@dataclass(frozen=True)
class MixRequest:
    """Without `seeds`, one is chosen for `mood`, or else for the time of day."""

    seeds: Sequence[Track] = ()
    mood: str | None = None
    goal: Track | None = None  # Makes the mix a journey from the first seed.
    reorders_seeds: bool = False  # Adds no tracks.
    has_whole_albums: bool = False  # `count` is then a number of albums.
    count: int | None = None
    minutes: float | None = None
    within_query: str | None = None
    wander: float | None = None
    includes_excluded: bool = False
    random_seed: int | None = None

    def validate_options(self) -> None:
        """Raise OddlyError if a value is out of range, or if two options contradict each other."""
        if self.count is not None and not 1 <= self.count <= MAX_TRACK_COUNT:
            raise OddlyError(f"the count must be from 1 to {MAX_TRACK_COUNT:,}, not {self.count}")
        if self.minutes is not None and not 0 < self.minutes <= MAX_MINUTES:
            raise OddlyError(
                f"minutes must be over 0 and up to {MAX_MINUTES:,}, not {self.minutes}"
            )
        if self.wander is not None and not 0 <= self.wander <= 1:
            raise OddlyError(f"wander must be from 0 to 1, not {self.wander}")
        if self.random_seed is not None and not 0 <= self.random_seed < 2**63:
            raise OddlyError(f"the random seed must be from 0 to 2^63 - 1, not {self.random_seed}")
        if self.goal and (self.reorders_seeds or self.has_whole_albums or len(self.seeds) > 1):
            raise OddlyError("a journey takes one seed, and neither reordering nor whole albums")
        if self.reorders_seeds and not self.seeds:
            raise OddlyError("reordering needs seeds to put in order")

    @property
    def is_endless(self) -> bool:
        """Whether the player can continue it indefinitely, since nothing sets its length."""
        has_fixed_tracks = self.goal or self.reorders_seeds or self.has_whole_albums
        return not (has_fixed_tracks or self.count or self.minutes)


@dataclass(frozen=True)
class Mix:
    """`warnings` tell the listener where the mix falls short of the request."""

    picks: list[Pick]
    warnings: list[str]
    steering: SteeringState  # Continues the mix in the live queue.


class MixService:
    def __init__(
        self,
        library: LibraryService,
        similarity: SimilarityService,
        playlist_store: PlaylistStore,
        history_store: HistoryStore,
        sounds: SoundLookup,
        get_ratings: Callable[[], Mapping[str, float]],
        default_wander: float,
    ) -> None:
        self._library, self._similarity = library, similarity
        self._playlist_store, self._history_store = playlist_store, history_store
        self._sounds, self._default_wander = sounds, default_wander
        self._get_ratings = get_ratings
        self._last_pool: tuple[object, CandidatePool] | None = None

    def resolve_seeds(
        self, references: Sequence[str], queries: Sequence[str], playlist_names: Sequence[str]
    ) -> list[Track]:
        """Each of `references` names one track, a directory or a playlist file."""
        library = self._library
        seeds = [track for reference in references for track in self._resolve_seed(reference)]
        for query in queries:
            seeds += library.find_tracks(query)
        for name in playlist_names:
            playlist = self._playlist_store.read_playlists().get_playlist(name)
            seeds += playlist.resolve_tracks(library.snapshot, library.context)
        if not seeds and (references or playlist_names):
            raise OddlyError("the playlist has no tracks that are in the library")
        return seeds

    def create_mix(self, request: MixRequest) -> Mix:
        steering = SteeringState(
            preferences=self._create_mood_preferences(request.mood),
            within_query=request.within_query,
            includes_excluded=request.includes_excluded,
        )
        pool = self.create_pool(steering)
        if request.within_query is not None and not any(pool.iter_eligible_tracks()):
            query = request.within_query
            raise OddlyError(
                f"all that matches '{query}' is unavailable, or needs --include-excluded"
                if pool.tracks
                else f"no track matches '{query}'"
            )
        builder = MixBuilder(
            pool,
            count=request.count or _get_default_count(request),
            seconds=60 * (request.minutes or math.inf),
            wander=self._default_wander if request.wander is None else request.wander,
            plays=self._history_store.get_plays(),
            rng=np.random.default_rng(request.random_seed),
        )
        if builder.count > MAX_SHORT_MIX_COUNT:
            self._sounds.warm_up()
        seed_pick = None if request.seeds else self._choose_seed(builder, request.mood)
        seeds = [seed_pick.track] if seed_pick else request.seeds
        warnings = []
        if request.goal:
            picks = builder.build_path(seeds[0], request.goal)
        elif request.has_whole_albums:
            albums = self._library.snapshot.albums
            if request.reorders_seeds:
                album_keys = {seed.album_key for seed in seeds}
                albums = [album for album in albums if album[0].album_key in album_keys]
            picks = builder.build_album_mix(albums, seeds)
        elif request.reorders_seeds:
            picks = builder.reorder_tracks(seeds)
            if omitted_count := len(seeds) - len(picks):
                omitted = format_count(omitted_count, "track")
                warnings.append(f"left out {omitted}: repeated, excluded or past the limit")
        else:
            picks = builder.build_from_seeds(seeds)
        if (seconds := sum(pick.track.duration for pick in picks)) > builder.seconds:
            actual, limit = format_duration(seconds), format_duration(builder.seconds)
            unit = "album" if request.has_whole_albums else "track"
            warnings.append(f"the mix lasts {actual}, not {limit}: its first {unit} is kept whole")
        if len({pick.track.id for pick in picks}) < len(picks):
            warnings.append("there are too few tracks for a mix this long, so some come again")
        if seed_pick and picks and picks[0].track == seed_pick.track:
            picks[0] = seed_pick
        if request.goal or request.has_whole_albums or request.reorders_seeds:
            seeds = [pick.track for pick in picks[-1:]]
        return Mix(picks, warnings, replace(steering, seeds=tuple(seeds)))

    def create_pool(
        self, steering: SteeringState, excluded_ids: frozenset[str] = frozenset()
    ) -> CandidatePool:
        """Return the tracks that `steering` allows, with the bias of its preferences."""
        space, library = self._similarity.space, self._library.snapshot
        exclusions = self._library.get_current_exclusions()
        if steering.includes_excluded:
            exclusions = replace(exclusions, always=frozenset(library.lookup), never=frozenset())
        exclusions = exclusions.with_never(excluded_ids | steering.declined_ids)
        # The live queue asks again for each pick, and the parts that this key determines are slow.
        context = steering.within_query and self._library.context
        ratings = self._get_ratings()
        key = space, library, context, ratings, steering.within_query, steering.preferences
        if self._last_pool and self._last_pool[0] == key:
            last = self._last_pool[1]
            pool = CandidatePool(space, last.tracks, exclusions, last.statistics, self._sounds)
            pool.bias = last.bias
            return pool
        tracks = library.lookup
        if steering.within_query is not None:
            matches = self._library.search_tracks(steering.within_query)
            tracks = {track.id: track if track.available else tracks[track.id] for track in matches}
        pool = CandidatePool(space, tracks, exclusions, sounds=self._sounds)
        pool.bias = compute_bias(steering.preferences, space.ids, self._sounds)
        if ratings:
            rating_bias = compute_rating_bias(ratings, space.rows)
            pool.bias = rating_bias if pool.bias is None else pool.bias + rating_bias
        self._last_pool = key, pool
        return pool

    def apply_direction(
        self, preferences: Sequence[Preference], direction: SteeringDirection, current_id: str
    ) -> tuple[Preference, ...]:
        """Return `preferences`, moved one step in `direction` from the track `current_id`."""
        track_ids = self._similarity.space.ids
        return apply_direction(preferences, direction, current_id, track_ids, self._sounds)

    def _create_mood_preferences(self, mood: str | None) -> tuple[Preference, ...]:
        if not mood:
            return ()
        return (create_mood_preference(mood, self._similarity.space.ids, self._sounds),)

    def _choose_seed(self, builder: MixBuilder, mood: str | None) -> Pick:
        pool, plays, rng = builder.pool, builder.plays, builder.rng
        if mood and pool.bias is not None:
            return Pick(choose_preferred_seed(pool, pool.bias, plays, rng), f"for a {mood} mood")
        pick = choose_seed_by_time(pool, plays, rng, time.time())
        stars = self._get_ratings().get(pick.track.id, math.inf)
        if stars <= MAX_AVOIDED_STARS and pool.bias is not None:
            return Pick(choose_preferred_seed(pool, pool.bias, plays, rng), "at random")
        return pick

    def _resolve_seed(self, reference: str) -> list[Track]:
        if reference.lower().endswith(PLAYLIST_SUFFIXES):
            return resolve_path(Path(reference), self._library.snapshot)
        if reference and os.path.isdir(reference):
            return self._library.find_tracks(os.path.abspath(reference))
        return [self._library.resolve_track(reference)]


def _get_default_count(request: MixRequest) -> int:
    if request.minutes:
        return MAX_TRACK_COUNT
    if request.reorders_seeds:
        return len(request.seeds)
    return DEFAULT_ALBUM_COUNT if request.has_whole_albums else DEFAULT_TRACK_COUNT
