"""The minimum gap between tracks of one artist, and whether a mix can satisfy it."""

import heapq
from collections import Counter, deque
from collections.abc import Sequence

from oddly.core.library.track import Track

ARTIST_GAP = 5


def get_artist_key(track: Track) -> str:
    return make_artist_key(track.credits, track.id)


def make_artist_key(credits: str, track_id: str) -> str:
    """Return the lead artist, or `track_id` for an untagged track."""
    return credits.partition(";")[0] or track_id


def count_artist_conflicts(tracks: Sequence[Track], gap: int = ARTIST_GAP) -> int:
    """Count the tracks that share an artist with one of the `gap` tracks before them."""
    last_indices: dict[str, int] = {}
    conflict_count = 0
    for index, track in enumerate(tracks):
        artists = track.artists
        conflict_count += any(
            index - last_indices[artist] <= gap for artist in artists if artist in last_indices
        )
        last_indices.update(dict.fromkeys(artists, index))
    return conflict_count


def can_separate_artists(
    track_counts: Counter[str], recent_artists: Sequence[str], slot_count: int, gap: int
) -> bool:
    """Return whether `track_counts`, by artist, can fill `slot_count` slots without a conflict.

    The greedy choice, the available artist with the most tracks left, succeeds if any order does.
    """
    cooldown: deque[str] = deque(([""] * gap + list(recent_artists))[len(recent_artists) :])
    remaining = track_counts.copy()
    heap = [(-n, artist) for artist, n in remaining.items() if n and artist not in cooldown]
    heapq.heapify(heap)
    for _ in range(slot_count):
        if not heap:
            return False
        _, artist = heapq.heappop(heap)
        remaining[artist] -= 1
        cooldown.append(artist)
        if remaining[released := cooldown.popleft()] > 0 and released not in cooldown:
            heapq.heappush(heap, (-remaining[released], released))
    return True
