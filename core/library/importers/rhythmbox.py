"""Rhythmbox: `rhythmdb.xml`, and `playlists.xml` beside it."""

from pathlib import Path
from xml.etree.ElementTree import Element

from oddly.core.library.importers.records import (
    ImportedLibrary,
    ImportedPlaylist,
    ImportedTrack,
    parse_amount,
    parse_count,
    parse_time,
)
from oddly.core.library.importers.source_files import get_data_directory, iterate_elements


def find_library() -> Path | None:
    path = get_data_directory() / "rhythmbox/rhythmdb.xml"
    return path if path.is_file() else None


def read_library(path: Path) -> ImportedLibrary:
    path = path / "rhythmdb.xml" if path.is_dir() else path
    tracks = []
    for entry in iterate_elements(path, "rhythmdb", "entry", "Rhythmbox's rhythmdb.xml"):
        if entry.get("type") == "song":
            tracks.append(_convert_entry(entry))
        entry.clear()
    playlists = []
    if (playlists_path := path.with_name("playlists.xml")).exists():
        by_location = {track.location: track for track in tracks}
        expected = "Rhythmbox's playlists.xml"
        for element in iterate_elements(playlists_path, "rhythmdb-playlists", "playlist", expected):
            locations = (child.text or "" for child in element.findall("location"))
            items = [by_location.get(url) or ImportedTrack(url) for url in locations]
            if element.get("type") != "queue":
                reason = "it is a query" if element.get("type") == "automatic" else ""
                playlists.append(ImportedPlaylist(element.get("name", ""), items, reason))
    return ImportedLibrary(path.parent, tracks, playlists)


def _convert_entry(entry: Element) -> ImportedTrack:
    fields = {child.tag: child.text or "" for child in entry}
    return ImportedTrack(
        fields.get("location", ""),
        fields.get("title", ""),
        fields.get("artist", ""),
        fields.get("album", ""),
        parse_amount(fields.get("duration")),
        rating=parse_amount(fields.get("rating")),
        play_count=parse_count(fields.get("play-count")),
        last_played=parse_time(fields.get("last-played")),
        added=parse_time(fields.get("first-seen")),
    )
