"""The browse modes of a library. Each gives groups, and a group holds albums."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from functools import cache, partial
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple

from oddly.core.library.albums import group_tracks, make_release_key
from oddly.core.library.artists import collect_sort_names, make_artist_sort_key
from oddly.core.library.library import Library
from oddly.core.library.query.context import FieldContext
from oddly.core.library.query.fields import FIELDS, Field
from oddly.core.library.tag_values import get_first_value, split_values
from oddly.core.library.track import Track, unescape_path
from oddly.core.text import make_natural_sort_key, normalise_text, sanitise_text

type Album = list[Track]

# By mode: the field to group by, and the name of the group of tracks without a value.
_FIELD_MODES = {
    "artists": ("albumartist", "Unknown artist"),
    "genres": ("genre", "No genre"),
    "composers": ("composer", "No composer"),
}
BROWSE_MODES = (*_FIELD_MODES, "folders", "lists", "sounds")
BUILTIN_QUERIES = {
    "Favourites": "is:favourite",
    "Recently added": "added:90d sort:-added",
    "History": "plays:>0 sort:-played",
    "Most played": "plays:>0 sort:-plays",
    "Never played": "plays:0",
    "Unavailable": "is:unavailable",
}


class BrowseGroup(NamedTuple):
    name: str
    get_albums: Callable[[], list[Album]]  # Deferred, as a list's query may never be needed.


def list_browse_groups(library: Library, mode: str, context: FieldContext) -> list[BrowseGroup]:
    def search_albums(query: str) -> list[Album]:
        return split_album_runs(library.search(query, context))

    if mode == "lists":
        queries = BUILTIN_QUERIES.items()
        return [BrowseGroup(name, cache(partial(search_albums, query))) for name, query in queries]
    if mode == "sounds":
        return [
            BrowseGroup(word, cache(partial(_filter_albums, library, find_ids)))
            for word, find_ids in context.analysis.list_sound_groups().items()
        ]
    if mode == "folders":
        return _group_by_directory(library.tracks)
    field_name, unknown_name = _FIELD_MODES[mode]
    groups = _group_by_field(library.albums, FIELDS[field_name], context, unknown_name)
    return [BrowseGroup(f"All {mode}", library.albums.copy), *groups] if groups else []


def find_artist_group(groups: Sequence[BrowseGroup], track: Track) -> int:
    """Return the index, among the groups of the artists mode, of the first that lists ``track``."""
    artist = get_first_value(track.effective_album_artist) or _FIELD_MODES["artists"][1]
    names = [normalise_text(group.name) for group in groups[1:]]
    return names.index(name) + 1 if (name := normalise_text(artist)) in names else 0


def get_album_name(album: Album, mode: str) -> str:
    if mode == "folders":
        subdirectory = os.path.dirname(album[0].relative_path).partition(os.sep)[2]
        return sanitise_text(unescape_path(subdirectory)) or "."
    return album[0].album or "No album"


def split_album_runs(tracks: Iterable[Track]) -> list[Album]:
    """Split ``tracks``, in their order, wherever the album changes."""
    return [list(run) for _, run in groupby(tracks, attrgetter("album_key"))]


def find_album_slice(tracks: Sequence[Track], index: int) -> slice:
    """Return the run of one album's tracks around ``index``. An unnumbered track stands alone."""
    album_key, first, last = tracks[index].album_key, index, index
    if tracks[index].track_number:
        while first > 0 and tracks[first - 1].album_key == album_key:
            first -= 1
        while last + 1 < len(tracks) and tracks[last + 1].album_key == album_key:
            last += 1
    return slice(first, last + 1)


def _filter_albums(library: Library, find_ids: Callable[[], Set[str]]) -> list[Album]:
    track_ids = find_ids()
    return split_album_runs(track for track in library.tracks if track.id in track_ids)


def _group_by_field(
    albums: list[Album], field: Field, context: FieldContext, unknown_name: str
) -> list[BrowseGroup]:
    """A track with several values is listed under each. Spellings of a value share a group."""
    get_tag = field.make_getter(context)
    spellings: dict[str, str] = {}

    @cache
    def list_names(tag: str) -> list[str]:
        values = split_values(tag) or [""]
        return [spellings.setdefault(normalise_text(value), value) for value in values]

    albums_by_name = defaultdict(list)
    for album in albums:
        tags = set(map(get_tag, album))
        for name in {name for tag in tags for name in list_names(tag)}:
            is_uniform = len(tags) == 1
            tracks = album if is_uniform else [t for t in album if name in list_names(get_tag(t))]
            albums_by_name[name].append(tracks)
    sort_names = collect_sort_names(chain.from_iterable(albums)) if field.get_sort_name else {}
    names = sorted(albums_by_name, key=lambda name: (make_artist_sort_key(name, sort_names), name))
    if field.name == "albumartist":  # The library order has joint albums after an artist's own.
        for group in albums_by_name.values():
            if any(";" in album[0].effective_album_artist for album in group):
                group.sort(key=make_release_key)
    return [BrowseGroup(name or unknown_name, albums_by_name[name].copy) for name in names]


def _group_by_directory(tracks: list[Track]) -> list[BrowseGroup]:
    """One group per top-level directory, with one album per directory inside it."""

    def get_top_level(track: Track) -> tuple[str, str]:
        top_level, separator, _ = track.relative_path.partition(os.sep)
        return track.root, top_level if separator else ""

    by_top_level = group_tracks(tracks, get_top_level)
    tracks_by_name: dict[str, list[Track]] = defaultdict(list)
    for root, top_level in sorted(by_top_level, key=_make_directory_sort_key):
        name = sanitise_text(unescape_path(top_level or os.path.basename(root)))
        tracks_by_name[name] += by_top_level[root, top_level]
    return [
        BrowseGroup(name, cache(partial(_split_by_directory, group)))
        for name, group in tracks_by_name.items()
    ]


def _split_by_directory(tracks: list[Track]) -> list[Album]:
    by_directory = group_tracks(
        tracks, lambda track: (track.root, track.relative_path.rpartition(os.sep)[0])
    )
    return [
        sorted(by_directory[key], key=lambda track: make_natural_sort_key(track.relative_path))
        for key in sorted(by_directory, key=_make_directory_sort_key)
    ]


def _make_directory_sort_key(location: tuple[str, str]) -> tuple[str, str]:
    root, directory = location
    return root, make_natural_sort_key(directory)
