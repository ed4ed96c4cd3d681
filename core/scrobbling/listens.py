"""Builds a listen from a file's own tags. The library's tracks also hold names from paths."""

from pathlib import Path

from oddly.core.library.artists import parse_credits
from oddly.core.library.cue_tracks import guess_album_name
from oddly.core.library.track import Track
from oddly.core.library.track_reader import read_tagged_contents
from oddly.core.library.unregistered_tracks import list_cue_paths
from oddly.core.store.schemas.scrobbling import Listen


def read_listen(track: Track, legacy_encoding: str | None) -> Listen | None:
    """Return None without a tagged artist and title. `started_at` is 0.

    Raises AudioError or OSError if the file cannot be read.
    """
    cue_paths = list_cue_paths(Path(track.path))
    contents = read_tagged_contents(*track.location, cue_paths, legacy_encoding, accept_video=True)
    tagged = next((other for other in contents.tracks if other.start == track.start), None)
    if not (tagged and tagged.title and parse_credits(tagged.artist)):
        return None
    album = tagged.album
    if tagged.start is not None:  # A CUE sheet's missing names are a placeholder and a path's.
        if tagged.title == f"Track {tagged.track_number}":
            return None
        album = "" if album == guess_album_name(Path(track.path)) else album
    duration_seconds = round(tagged.duration)
    return Listen(
        0,
        tagged.artist,
        tagged.title,
        album,
        tagged.album_artist,
        tagged.track_number,
        duration_seconds,
    )
