"""Writes the libraries of the players that cannot run in tests, in their documented formats.

Each writer takes a directory, `Song`s, and playlists as indices of songs by name, and returns the
path to import.
"""

import plistlib
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree


class Song(NamedTuple):
    path: str
    title: str = ""
    artist: str = ""
    album: str = ""
    seconds: float = 0
    stars: float = 0
    play_count: int = 0
    added: int = 1_200_000_000
    last_played: int = 1_300_000_000
    start_seconds: float = 0

    @classmethod
    def from_track(cls, track, **values):
        song = cls(track.path, track.title, track.artist, track.album, track.duration)
        return song._replace(**values)

    @property
    def url(self):
        return Path(self.path).as_uri()


def write_itunes(directory, songs, playlists, extra_fields=()):
    tracks = {
        str(index): {
            "Track ID": index,
            "Name": song.title,
            "Artist": song.artist,
            "Album": song.album,
            "Total Time": round(1000 * song.seconds),
            "Rating": round(20 * song.stars),
            "Play Count": song.play_count,
            "Play Date UTC": datetime.fromtimestamp(song.last_played, UTC),
            "Date Added": datetime.fromtimestamp(song.added, UTC),
            "Location": song.url.replace("file://", "file://localhost"),
            **dict(extra_fields),
        }
        for index, song in enumerate(songs)
    }
    lists = [
        {"Name": name, "Master": name == "Library"}
        | {"Playlist Items": [{"Track ID": index} for index in indices]}
        for name, indices in {"Library": range(len(songs)), **playlists}.items()
    ]
    path = directory / "Library.xml"
    path.write_bytes(plistlib.dumps({"Tracks": tracks, "Playlists": lists}, aware_datetime=True))
    return path


def write_rhythmbox(directory, songs, playlists):
    root = ElementTree.Element("rhythmdb", version="2.0")
    ElementTree.SubElement(root, "entry", type="iradio")
    for song in songs:
        entry = ElementTree.SubElement(root, "entry", type="song")
        fields = {"title": song.title, "artist": song.artist, "album": song.album}
        fields |= {"duration": round(song.seconds), "location": song.url, "rating": song.stars}
        fields |= {"play-count": song.play_count, "last-played": song.last_played}
        for tag, value in (fields | {"first-seen": song.added}).items():
            ElementTree.SubElement(entry, tag).text = str(value)
    ElementTree.ElementTree(root).write(directory / "rhythmdb.xml", "utf-8")
    root = ElementTree.Element("rhythmdb-playlists")
    ElementTree.SubElement(root, "playlist", name="Play Queue", type="queue")
    for name, indices in playlists.items():
        playlist = ElementTree.SubElement(root, "playlist", name=name, type="static")
        for index in indices:
            ElementTree.SubElement(playlist, "location").text = songs[index].url
    ElementTree.ElementTree(root).write(directory / "playlists.xml", "utf-8")
    return directory / "rhythmdb.xml"


def _write_song_database(name, url_column, id_column, encode_url, directory, songs, playlists):
    tag_columns = f"title, artist, album, length, beginning, {url_column}"
    with closing(sqlite3.connect(directory / name)) as database, database:
        database.executescript(
            f"CREATE TABLE songs ({tag_columns}, rating, playcount, skipcount, lastplayed, ctime);"
            f"CREATE TABLE playlist_items (playlist, {id_column}, {tag_columns});"
            "CREATE TABLE playlists (name);"
        )
        rows = (
            (
                *(song.title, song.artist, song.album),
                *(round(song.seconds * 1e9), round(song.start_seconds * 1e9), encode_url(song.url)),
                *(song.stars / 5 or -1, song.play_count, 0, song.last_played, song.added),
            )
            for song in songs
        )
        database.executemany(f"INSERT INTO songs VALUES ({','.join('?' * 11)})", rows)
        for playlist, indices in playlists.items():
            row_id = database.execute("INSERT INTO playlists VALUES (?)", [playlist]).lastrowid
            database.executemany(
                f"INSERT INTO playlist_items (playlist, {id_column}) VALUES (?, ?)",
                ((row_id, index + 1) for index in indices),
            )
    return directory / name


write_strawberry = partial(_write_song_database, "strawberry.db", "url", "collection_id", str)
write_clementine = partial(
    _write_song_database, "clementine.db", "filename", "library_id", str.encode
)
WRITERS = {
    "itunes": write_itunes,
    "rhythmbox": write_rhythmbox,
    "strawberry": write_strawberry,
    "clementine": write_clementine,
}
