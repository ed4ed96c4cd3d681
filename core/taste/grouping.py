"""Groups of tracks that share a tag value or a playlist."""

import zlib
from collections import defaultdict
from collections.abc import Iterable

from oddly.core.library.tag_values import split_values
from oddly.core.library.track import Track
from oddly.core.taste.records import Group
from oddly.core.text import normalise_text

MAX_GROUPED_TRACKS = 2000
MAX_GROUPS = 250


def get_group_names(track: Track, grouping: str) -> list[str]:
    """Return the groups of `track` under `grouping`: "artist", "album", "genre" or "composer"."""
    if grouping == "artist":
        return track.artists
    if grouping == "album":
        return [track.album_key] if track.album else []
    return split_values(normalise_text(track.genre if grouping == "genre" else track.composer))


def sample_groups(grouping: str, memberships: Iterable[tuple[str, str]]) -> list[Group]:
    """Build the largest groups of two or more tracks from (group name, track id) pairs.

    Each is cut to an equal part of MAX_GROUPED_TRACKS.
    """
    members = defaultdict(set)
    for name, track_id in memberships:
        # The key is exported, so it must not reveal a tag or an album's directory.
        members[f"{grouping} {zlib.crc32(name.encode()):08x}"].add(track_id)
    keys = [key for key, track_ids in members.items() if len(track_ids) > 1]
    keys = sorted(keys, key=lambda key: (-len(members[key]), key))[:MAX_GROUPS]
    return [
        Group(key, tuple(sorted(members[key])[: MAX_GROUPED_TRACKS // len(keys)])) for key in keys
    ]
