"""iTunes and Music: the exported XML property list."""

from datetime import datetime
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from oddly.core.library.importers.records import (
    ImportedLibrary,
    ImportedPlaylist,
    ImportedTrack,
    SourceFormatError,
    parse_amount,
    parse_count,
    parse_time,
)
from oddly.core.library.importers.source_files import iterate_elements

type Fields = dict[str | None, Element]  # The values of a <dict>, by key.

RATING_SCALE = 100
_USUAL_PATHS = (
    "~/Music/Library.xml",
    "~/Music/Music/Library.xml",
    "~/Music/iTunes/iTunes Library.xml",
    "~/Music/iTunes/iTunes Music Library.xml",
)
_BUILT_IN_PLAYLIST_KEYS = "Master", "Distinguished Kind", "Folder"


def find_library() -> Path | None:
    return next(filter(Path.is_file, (Path(path).expanduser() for path in _USUAL_PATHS)), None)


def read_library(path: Path) -> ImportedLibrary:
    """Tracks are converted while the file is parsed, which takes half the time of `plistlib`."""
    expected = "an iTunes or Music XML export"
    tracks: dict[str, ImportedTrack] = {}
    fields: Fields = {}
    for element in iterate_elements(path, "plist", "dict", expected):
        fields = _get_fields(element)
        if len(fields) > 1 and "Track ID" in fields:  # A playlist's item has only that key.
            tracks[_get_text(fields, "Track ID")] = _convert_track(fields)
            element.clear()
    if "Tracks" not in fields:  # The outermost dictionary is completed last.
        raise SourceFormatError(path, expected, "it has no 'Tracks'")
    playlists = [
        _convert_playlist(playlist, tracks)
        for playlist in map(_get_fields, fields.get("Playlists", ()))
        if not any(_is_set(playlist, key) for key in _BUILT_IN_PLAYLIST_KEYS)
    ]
    return ImportedLibrary(path.parent, list(tracks.values()), playlists, RATING_SCALE)


def _get_fields(dictionary: Element) -> Fields:
    return {key.text: value for key, value in zip(dictionary[::2], dictionary[1::2], strict=False)}


def _get_text(fields: Fields, key: str) -> str:
    return (fields[key].text or "") if key in fields else ""


def _is_set(fields: Fields, key: str) -> bool:
    return key in fields and fields[key].tag != "false"


def _convert_track(fields: Fields) -> ImportedTrack:
    """A computed rating is inherited from the album. A track in the cloud has no location."""
    get_text = partial(_get_text, fields)
    return ImportedTrack(
        get_text("Location"),
        get_text("Name"),
        get_text("Artist"),
        get_text("Album"),
        parse_amount(get_text("Total Time")) / 1000,
        rating=0 if _is_set(fields, "Rating Computed") else parse_amount(get_text("Rating")),
        play_count=parse_count(get_text("Play Count")),
        skip_count=parse_count(get_text("Skip Count")),
        last_played=_parse_date(get_text("Play Date UTC")),
        added=_parse_date(get_text("Date Added")),
    )


def _convert_playlist(fields: Fields, tracks: dict[str, ImportedTrack]) -> ImportedPlaylist:
    """A smart playlist is exported with its current tracks, which become a plain playlist."""
    keys = (item.findtext("integer", "") for item in fields.get("Playlist Items", ()))
    items = [tracks.get(key) or ImportedTrack("", f"Track ID {key}") for key in keys]
    return ImportedPlaylist(_get_text(fields, "Name"), items)


def _parse_date(text: str) -> int:
    try:
        return parse_time(datetime.fromisoformat(text).timestamp())
    except ValueError, OverflowError:
        return 0
