"""Mixes of whole albums."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.autoqueue.constraints import DiversityConstraints
from oddly.core.autoqueue.duplicates import DuplicateSet
from oddly.core.autoqueue.pick import Pick
from oddly.core.autoqueue.selector import TrackSelector
from oddly.core.library.track import Track
from oddly.core.metric.space import MetricSpace
from oddly.core.store.schemas.history import Play


def generate_album_mix(
    pool: CandidatePool,
    albums: Sequence[Sequence[Track]],
    seeds: Sequence[Track],
    wander: float,
    rng: np.random.Generator,
    plays: Sequence[Play] = (),
) -> Iterator[list[Pick]]:
    """Yield each album once, starting with that of the first seed."""
    albums_by_key = {album[0].album_key: album for album in albums}
    album_pool = _create_album_pool(pool, albums_by_key)
    seed_keys = dict.fromkeys(seed.album_key for seed in seeds)
    seed_albums = [album_pool.tracks[key] for key in seed_keys if key in album_pool.tracks]
    album_plays = [
        replace(play, track_id=pool.tracks[play.track_id].album_key)
        for play in plays
        if play.track_id in pool.tracks
    ]
    constraints = DiversityConstraints(album_pool, seed_albums[:1], album_plays)
    selector = TrackSelector(album_pool, constraints, seed_albums, wander, rng)
    selected = DuplicateSet(pool)
    album_pick = Pick(seed_albums[0]) if seed_albums else selector.select_next(allow_repeats=False)
    while album_pick:
        eligible_tracks = [
            track
            for track in albums_by_key[album_pick.track.id]
            if track.id in pool.tracks and pool.is_eligible(track)
        ]
        picks = []
        for track in eligible_tracks:
            if track not in selected:
                picks.append(Pick(track, album_pick.reason))
                selected.add(track)
        # Skip an album that is mostly duplicates: a second edition, or a compilation of hits.
        if picks and 2 * len(picks) >= len(eligible_tracks):
            yield picks
        album_pick = selector.select_next(allow_repeats=False)


def _create_album_pool(pool: CandidatePool, albums: Mapping[str, Sequence[Track]]) -> CandidatePool:
    """Represent each album that has analysed tracks by one placeholder at their centroid.

    A placeholder's id is the album's key.
    """
    space, placeholders, centroids, biases = pool.space, {}, [], []
    for key, album in albums.items():
        if rows := pool.get_rows(track for track in album if track.id in pool.tracks):
            placeholders[key] = Track(
                key,
                "",
                "",
                title=key,
                credits=album[0].credits if album[0].credits == album[-1].credits else "",
                duration=sum(track.duration for track in album),
            )
            centroids.append(space.features[rows].sum(axis=0) / len(rows))
            if pool.bias is not None:
                biases.append(pool.bias[rows].mean())
    features = np.array(centroids, np.float32).reshape(-1, space.features.shape[1])
    album_space = MetricSpace(list(placeholders), features, space.facets, space.transform)
    album_pool = CandidatePool(album_space, placeholders)
    album_pool.bias = np.array(biases, np.float32) if biases else None
    return album_pool
