"""Libraries without audio: tracks at given points of a MetricSpace."""

import numpy as np

from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.autoqueue.exclusions import Exclusions
from oddly.core.library.track import Track
from oddly.core.metric.space import MetricSpace


def make_track(name, artist="", **fields):
    fields = {"title": str(name), "duration": 200.0, "relative_path": f"{name}.flac"} | fields
    return Track(id=str(name), root="/music", artist=artist, credits=artist, **fields)


def make_pool(tracks, points, facets=None):
    """Tracks beyond the last of `points` are unanalysed."""
    features = np.array(points, np.float32)
    ids = [track.id for track in tracks[: len(features)]]
    facets = facets or {"overall": slice(None)}
    space = MetricSpace(ids, features, facets, np.eye(features.shape[1], dtype=np.float32))
    return CandidatePool(space, {track.id: track for track in tracks}, Exclusions())


def make_random_pool(artists, dimensions=16, seed=0):
    """A track for each of `artists`, at random points."""
    tracks = [make_track(n, artist) for n, artist in enumerate(artists)]
    return tracks, make_pool(
        tracks, np.random.default_rng(seed).normal(size=(len(tracks), dimensions))
    )


def make_collinear_pool(count, **fields):
    """Untagged tracks named by their position on a line, of distinct durations (no duplicates)."""
    tracks = [make_track(n, duration=100.0 + 7 * n, **fields) for n in range(count)]
    return tracks, make_pool(tracks, [[n, 0] for n in range(count)])


def get_track_numbers(entries):
    return [int(entry.track.id) for entry in entries]
