"""Resume positions of long tracks."""

from collections.abc import Mapping

from oddly.core.library.track import Track

MIN_TRACK_SECONDS = 30 * 60
MARGIN_SECONDS = 30
MAX_BOOKMARKS = 500

# Positions in seconds by track id, oldest first.
type Bookmarks = Mapping[str, float]


def update_bookmarks(bookmarks: Bookmarks, track: Track, position_seconds: float) -> Bookmarks:
    """A copy with the position in `track`, or without one if it is near either end of the track."""
    updated = {track_id: seconds for track_id, seconds in bookmarks.items() if track_id != track.id}
    is_inside = MARGIN_SECONDS < position_seconds < track.duration - MARGIN_SECONDS
    if is_inside and track.duration >= MIN_TRACK_SECONDS:
        updated[track.id] = position_seconds
    if len(updated) > MAX_BOOKMARKS:
        del updated[next(iter(updated))]
    return updated
