"""MPD: the playlists, stickers and song database that `mpd.conf` names."""

import gzip
import os
import re
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from oddly.core.errors import OddlyError
from oddly.core.library.importers.records import (
    ImportedLibrary,
    ImportedPlaylist,
    ImportedTrack,
    SourceFormatError,
    parse_amount,
    parse_count,
    parse_text,
    parse_time,
)
from oddly.core.library.importers.source_files import (
    MAX_PARSED_BYTES,
    get_config_directory,
    list_files,
    open_database,
    require_file,
)
from oddly.core.library.playlist_parser import EmptyPlaylistError, read_entries
from oddly.core.library.text_files import MAX_SIDECAR_BYTES, read_text

RATING_SCALE = 10
_PATH_SETTINGS = "music_directory", "playlist_directory", "sticker_file", "db_file"
_SETTING = re.compile(r'(\w+)\s+"((?:[^"\\]|\\.)*+)"\s*(?:#.*)?')
_BLOCK_START = re.compile(r"(\w+)\s*\{")
_DATABASE_LINE = re.compile(
    r"^(begin|end|song_begin|Title|Artist|Album|Time|added): (.*)", re.MULTILINE
)


def find_library() -> Path | None:
    """Packages install `/etc/mpd.conf` unasked, so a file counts only if it leads to user data."""
    candidates = get_config_directory() / "mpd/mpd.conf", "~/.mpdconf", "~/.mpd/mpd.conf"
    for path in (Path(candidate).expanduser() for candidate in (*candidates, "/etc/mpd.conf")):
        with suppress(OddlyError, OSError):
            paths = _read_config(path)
            if _list_playlist_files(paths) or paths.get("sticker_file", path / "none").is_file():
                return path
    return None


def read_library(path: Path) -> ImportedLibrary:
    path = path / "mpd.conf" if path.is_dir() else path
    paths = _read_config(path)
    missing = [key for key in _PATH_SETTINGS[1:] if key in paths and not paths[key].exists()]
    notes = [f"{key} {paths.pop(key)} does not exist" for key in missing]
    if not paths.keys() - {"music_directory"}:
        error = OddlyError(f"{path} names no existing {', '.join(_PATH_SETTINGS[1:])}")
        error.details = notes
        raise error
    songs = _read_songs(paths["db_file"]) if "db_file" in paths else {}
    stickers = _read_stickers(paths["sticker_file"]) if "sticker_file" in paths else {}
    for uri, values in stickers.items():
        songs[uri] = songs.get(uri, ImportedTrack(uri))._replace(
            rating=parse_amount(values.get("rating")),
            play_count=parse_count(values.get("playcount")),
            skip_count=parse_count(values.get("skipcount")),
            last_played=parse_time(values.get("lastplayed")),
        )
    playlists = [_read_playlist(file, songs) for file in _list_playlist_files(paths)]
    base_directory = paths.get("music_directory", path.parent)
    return ImportedLibrary(base_directory, list(songs.values()), playlists, RATING_SCALE, notes)


def _read_config(path: Path, visited: set[Path] | None = None) -> dict[str, Path]:
    """Return the values of _PATH_SETTINGS. Included files that are in `visited` are skipped."""
    require_file(path, MAX_SIDECAR_BYTES)
    (visited := visited or set()).add(path.resolve())
    paths: dict[str, Path] = {}
    block_name = ""
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), 1):
        if block_start := _BLOCK_START.match(line):
            block_name = block_start[1]
        elif line.startswith("}"):
            block_name = ""
        elif setting := _SETTING.fullmatch(line):
            key = "db_file" if (block_name, setting[1]) == ("database", "path") else setting[1]
            if "\0" in setting[2] or key not in (*_PATH_SETTINGS, "include", "include_optional"):
                continue
            value = path.parent / _expand_path(re.sub(r"\\(.)", r"\1", setting[2]))
            if key in _PATH_SETTINGS:
                paths[key] = value
            elif value.resolve() not in visited and (key == "include" or value.exists()):
                paths |= _read_config(value, visited)
        elif line.startswith(_PATH_SETTINGS):
            raise SourceFormatError(path, "an mpd.conf", f'line {number} is not: name "value"')
    return paths


def _expand_path(text: str) -> str:
    return os.path.expanduser(os.path.expandvars(text))


def _list_playlist_files(paths: dict[str, Path]) -> list[Path]:
    directory = paths.get("playlist_directory")
    return [path for path in list_files(directory) if path.suffix == ".m3u"] if directory else []


def _read_playlist(path: Path, songs: dict[str, ImportedTrack]) -> ImportedPlaylist:
    try:
        locations = [entry.location for entry in read_entries(path)]
    except EmptyPlaylistError:
        locations = []
    return ImportedPlaylist(path.stem, [songs.get(uri) or ImportedTrack(uri) for uri in locations])


def _read_stickers(path: Path) -> dict[str, dict[str, object]]:
    """Return values by URI and lower-case name: clients write both playCount and playcount."""
    stickers: dict[str, dict[str, object]] = defaultdict(dict)
    with open_database(path, "MPD's sticker database") as database:
        query = "SELECT uri, lower(name), value FROM sticker WHERE type = 'song'"
        for uri, name, value in database.execute(query):
            stickers[parse_text(uri)][name] = value
    return stickers


def _read_songs(path: Path) -> dict[str, ImportedTrack]:
    """Return the tags, durations and, from MPD 0.24, added dates of the song database, by URI."""
    text = _read_database_text(path)
    fields_by_uri: dict[str, dict[str, str]] = {}
    fields: dict[str, str] = {}
    directory = ""
    for key, value in _DATABASE_LINE.findall(text):
        if key in ("begin", "end"):
            directory, fields = value if key == "begin" else os.path.dirname(value), {}
        elif key == "song_begin":
            fields = fields_by_uri[os.path.join(directory, value)] = {}
        else:
            fields[key] = f"{fields[key]}; {value}" if key in fields else value
    return {
        uri: ImportedTrack(
            uri,
            fields.get("Title", ""),
            fields.get("Artist", ""),
            fields.get("Album", ""),
            parse_amount(fields.get("Time")),
            added=parse_time(fields.get("added")),
        )
        for uri, fields in fields_by_uri.items()
    }


def _read_database_text(path: Path) -> str:
    require_file(path)
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        try:
            with gzip.open(path) as file:
                data = file.read(MAX_PARSED_BYTES + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise SourceFormatError(path, "MPD's song database", error) from error
    if len(data) > MAX_PARSED_BYTES:
        raise OddlyError(f"{path} expands to more than the limit of {MAX_PARSED_BYTES >> 20} MB")
    if data and not data.startswith(b"info_begin"):
        raise SourceFormatError(path, "MPD's song database", "its header is wrong")
    return parse_text(data)
