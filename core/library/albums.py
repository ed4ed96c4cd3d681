"""Grouping tracks into albums, choosing each album's artist, and ordering the library."""

import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import lru_cache

from oddly.core.library.artists import (
    VARIOUS_ARTISTS,
    collect_sort_names,
    get_lead_artist,
    make_artist_sort_key,
    parse_credits,
)
from oddly.core.library.disc_names import split_disc_suffix
from oddly.core.library.tag_values import split_values
from oddly.core.library.track import Track
from oddly.core.text import make_natural_sort_key, normalise_text

# An album of which one artist leads this fraction has guests and is not a compilation.
MIN_LEAD_ARTIST_FRACTION = 0.7
MIN_ARTIST_DIRECTORIES = 20

type ReleaseKey = tuple[bool, int, int, str]


def group_tracks[Key: Hashable](
    tracks: Iterable[Track], key: Callable[[Track], Key]
) -> dict[Key, list[Track]]:
    groups = defaultdict(list)
    for track in tracks:
        groups[key(track)].append(track)
    return groups


def group_albums(tracks: Iterable[Track]) -> list[list[Track]]:
    """Return albums by artist and release date, each in playing order.

    The returned tracks have their `album_key` and `effective_album_artist` set.
    """
    tracks = _credit_directory_artists(list(tracks))
    editions_by_name: dict[tuple[str, str], list[tuple[str, list[Track]]]] = defaultdict(list)
    for (_, title, _), siblings in sorted(group_tracks(tracks, _make_directory_key).items()):
        for artist, part in _split_by_album_artist(siblings):
            editions = editions_by_name[normalise_text(artist), title]
            # An album may span directories; a second edition repeats its track numbers.
            if editions and (not title or _has_unique_positions(editions[-1][1] + part)):
                editions[-1][1].extend(part)
            else:
                editions.append((artist, part))
    spellings: dict[str, str] = {}
    albums = [
        _make_album(spellings.setdefault(normalised_artist, artist), album_tracks)
        for (normalised_artist, _), editions in editions_by_name.items()
        for artist, album_tracks in editions
    ]
    sort_names = collect_sort_names(tracks)
    return sorted(albums, key=lambda album: _make_album_sort_key(album, sort_names))


def make_release_key(album: list[Track]) -> ReleaseKey:
    """Order one artist's albums by original release, then edition; tracks with no album last."""
    first = album[0]
    # The median, as bonus tracks and the tracks of a compilation have their own original dates.
    original_dates = [track.release_date for track in album if track.original_year]
    dates = sorted(original_dates) or [first.release_date or 10_000 * first.year]
    date = dates[len(dates) // 2]  # Importing `statistics` would add 3 ms to every command.
    title_key = make_natural_sort_key(first.album_sort or first.album)
    return not first.album, date, first.year, title_key


def _credit_directory_artists(tracks: list[Track]) -> list[Track]:
    """Credit directory names as artists if there are many; a few may be genres or sources."""
    names = {track.artist for track in tracks if not track.credits}
    if len(names) < MIN_ARTIST_DIRECTORIES:
        return tracks
    credits = {name: parse_credits(name) for name in names}
    return [
        track if track.credits else track._replace(credits=credits[track.artist])
        for track in tracks
    ]


def _make_directory_key(track: Track) -> tuple[tuple[str, str], str, str]:
    directory = _get_album_directory(track)
    return directory, normalise_text(track.album), normalise_text(track.album_artist)


def _get_album_directory(track: Track) -> tuple[str, str]:
    return track.root, _remove_disc(os.path.dirname(track.relative_path))


@lru_cache(maxsize=256)
def _remove_disc(directory: str) -> str:
    parent, name = os.path.split(directory)
    return os.path.join(parent, split_disc_suffix(name)[0]).rstrip(os.sep)


def _has_unique_positions(tracks: list[Track]) -> bool:
    """Whether each track has its own disc and number. In a CUE sheet, 0 is a valid number."""
    numbered = (track for track in tracks if track.track_number or track.start is not None)
    return len({(track.disc or 1, track.track_number) for track in numbered}) == len(tracks)


def _split_by_album_artist(tracks: list[Track]) -> list[tuple[str, list[Track]]]:
    """Split `tracks`, which share a directory and an album title, into (artist, tracks)."""
    if tracks[0].album_artist:
        return [(tracks[0].album_artist, tracks)]
    leads = {artist: get_lead_artist(artist) for artist in {track.artist for track in tracks}}
    parts = list(group_tracks(tracks, lambda track: normalise_text(leads[track.artist])).values())
    numbered = [track for track in tracks if track.track_number]
    is_one_album = _has_unique_positions(numbered) if numbered else 2 * len(parts) > len(tracks)
    if len(parts) == 1 or not (tracks[0].album and is_one_album):
        return [(leads[part[0].artist], part) for part in parts]
    largest = max(parts, key=len)
    has_lead = len(largest) >= MIN_LEAD_ARTIST_FRACTION * len(tracks)
    return [(leads[largest[0].artist] if has_lead else VARIOUS_ARTISTS, tracks)]


def _make_album(artist: str, tracks: list[Track]) -> list[Track]:
    if _has_unique_positions(tracks):
        tracks.sort(key=lambda track: (track.disc or 1, track.track_number))
    else:
        tracks.sort(key=_make_ambiguous_position_key)
    first = tracks[0]
    names = *_get_album_directory(first), normalise_text(first.album), normalise_text(artist)
    encoded = "\n".join(names).encode()
    key = f"{zlib.crc32(encoded):x}{zlib.adler32(encoded):x}"
    return [
        track
        if (track.album_key, track.effective_album_artist) == (key, artist)
        else track._replace(album_key=key, effective_album_artist=artist)
        for track in tracks
    ]


def _make_ambiguous_position_key(track: Track) -> tuple[int, str, int, str, float]:
    """Keep directories and disc images together where track numbers are missing or repeat."""
    path = make_natural_sort_key(track.relative_path)
    container = os.path.dirname(path) if track.start is None else path
    return track.disc or 1, container, track.track_number, path, track.start or 0.0


def _make_album_sort_key(
    album: list[Track], sort_names: Mapping[str, str]
) -> tuple[list[str], str, ReleaseKey]:
    tag = album[0].effective_album_artist
    artist_keys = [make_artist_sort_key(name, sort_names) for name in split_values(tag) or [""]]
    return artist_keys, tag, make_release_key(album)
