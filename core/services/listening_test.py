"""The thesis's listening test: a blind vote between two playlists from one seed."""

import time
from collections.abc import Callable
from itertools import islice

import numpy as np

from oddly.core.api import TasteChanged
from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.autoqueue.constraints import DiversityConstraints
from oddly.core.autoqueue.selector import TrackSelector
from oddly.core.errors import OddlyError
from oddly.core.event_bus import EventBus
from oddly.core.library.clip import Clip
from oddly.core.library.track import Track
from oddly.core.services.library import LibraryService
from oddly.core.services.similarity import SimilarityService
from oddly.core.settings import Settings
from oddly.core.taste.comparison import ComparisonPlaylist
from oddly.core.taste.records import PlaylistSource, TasteData, Vote, generate_record_key
from oddly.core.taste.validation import VoteCounts, count_votes

PLAYLIST_LENGTH = 5
SAMPLE_SIZE = 50


class ListeningTestService:
    def __init__(
        self,
        library: LibraryService,
        similarity: SimilarityService,
        events: EventBus,
        get_settings: Callable[[], Settings],
        get_clip: Callable[[Track], Clip],
    ) -> None:
        self._library, self._similarity, self._events = library, similarity, events
        self._get_settings, self._get_clip = get_settings, get_clip

    def create_comparison(self, random_seed: int | None = None) -> list[ComparisonPlaylist]:
        """Return two different playlists in random order, which start with the same track."""
        wander = self._get_settings().wander
        playlists = _generate_playlist_pair(self._library, self._similarity, wander, random_seed)
        return [
            ComparisonPlaylist(source, [self._get_clip(track) for track in tracks])
            for source, tracks in playlists.items()
        ]

    def add_vote(self, winner: ComparisonPlaylist, loser: ComparisonPlaylist) -> VoteCounts:
        """Store the vote in the active taste, and return the totals."""
        store = self._similarity.taste
        vote = Vote(generate_record_key(), time.time(), winner.source, loser.source)
        store.add_records(TasteData(votes=(vote,)))
        self._events.publish(TasteChanged())
        return count_votes(store.get_data().votes)


def _generate_playlist_pair(
    library: LibraryService, similarity: SimilarityService, wander: float, random_seed: int | None
) -> dict[PlaylistSource, list[Track]]:
    rng, personal_space = np.random.default_rng(random_seed), similarity.get_learner().space
    spaces = {PlaylistSource.DEFAULT: similarity.default_space}
    if personal_space is not similarity.default_space:
        spaces[PlaylistSource.PERSONAL] = personal_space
    pools = {
        source: CandidatePool(space, library.snapshot.by_id, library.exclusions)
        for source, space in spaces.items()
    }
    default_pool = pools[PlaylistSource.DEFAULT]
    rows = rng.permutation(len(default_pool.space.ids))
    sample = list(islice(filter(None, map(default_pool.get_eligible_track, rows)), SAMPLE_SIZE))
    if len(sample) <= PLAYLIST_LENGTH:
        raise OddlyError(f"the listening test needs over {PLAYLIST_LENGTH} analysed tracks")

    def generate_playlist(source: PlaylistSource, seed: Track, noise_seed: int) -> list[Track]:
        if source is PlaylistSource.RANDOM:
            shuffled = (sample[index] for index in rng.permutation(len(sample)))
            tracks = (track for track in shuffled if track is not seed)
        else:
            # Both metrics get the same noise, so that only the metric makes the playlists differ.
            pool, noise = pools[source], np.random.default_rng(noise_seed)
            selector = TrackSelector(
                pool, DiversityConstraints(pool, [seed]), [seed], wander, noise
            )
            tracks = (pick.track for pick in selector)
        return [seed, *islice(tracks, PLAYLIST_LENGTH - 1)]

    sources = [*pools, PlaylistSource.RANDOM]
    for seed in sample:
        pair = [sources[index] for index in rng.permutation(len(sources))[:2]]
        noise_seed = int(rng.integers(2**32))
        playlists = {source: generate_playlist(source, seed, noise_seed) for source in pair}
        if playlists[pair[0]] != playlists[pair[1]]:
            return playlists
    raise OddlyError("the library is too small for two different playlists")
