"""Commands for Oddly's playlists, and for the read-only ones that are generated on request."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date

from oddly.core.adapters.mpd.arguments import (
    parse_index,
    parse_index_range,
    parse_integer,
    parse_range,
)
from oddly.core.adapters.mpd.command_table import CommandTable
from oddly.core.adapters.mpd.commands.queue import enqueue_tracks
from oddly.core.adapters.mpd.errors import AckCode, AckError
from oddly.core.adapters.mpd.formatting import format_time
from oddly.core.adapters.mpd.session import Session
from oddly.core.autoqueue.moods import MOODS
from oddly.core.library.playlists import Playlist
from oddly.core.library.track import Track
from oddly.core.text import sanitise_text

MAX_NAME_BYTES = 255
SIMILAR_PLAYLIST_NAME = "[Like the current track]"
_MOODS_BY_PLAYLIST_NAME = {f"[Mood] {mood}": mood for mood in MOODS}
GENERATED_PLAYLIST_NAMES = SIMILAR_PLAYLIST_NAME, *_MOODS_BY_PLAYLIST_NAME

COMMANDS = CommandTable()


@COMMANDS.register_command("listplaylists")
def list_playlists(session: Session) -> Iterator[str]:
    """Oddly stores no time per playlist, so each has that of the last change to any."""
    modified = format_time(session.server.playlists_changed_time)
    names = [playlist.name for playlist in session.services.playlists.list_playlists()]
    for name in dict.fromkeys([*names, *GENERATED_PLAYLIST_NAMES]):
        yield f"playlist: {name}\nLast-Modified: {modified}\n"


@COMMANDS.register_command("listplaylist")
def list_playlist_uris(session: Session, name: str) -> Iterator[str]:
    get_uri = session.server.uris.get_uri
    return _format_playlist(session, name, lambda track: f"file: {get_uri(track)}\n")


@COMMANDS.register_command("listplaylistinfo")
def list_playlist_songs(session: Session, name: str) -> Iterator[str]:
    return _format_playlist(session, name, session.format_track)


@COMMANDS.register_command("load")
def load_playlist(
    session: Session, name: str, indices: str = "0:", position: str | None = None
) -> None:
    bounds = parse_range(indices)

    def find_tracks() -> list[Track]:
        return [track for track in _resolve_tracks(session, name)[bounds] if track.relative_path]

    enqueue_tracks(session, position, find_tracks)


@COMMANDS.register_command("save")
def save_queue(session: Session, name: str) -> None:
    tracks = [entry.track for entry in session.get_view().entries]
    session.services.playlists.create_playlist(_require_unused_name(session, name), tracks)


@COMMANDS.register_command("rm")
def delete_playlist(session: Session, name: str) -> None:
    session.services.playlists.delete_playlist(_get_editable_playlist(session, name).name)


@COMMANDS.register_command("rename")
def rename_playlist(session: Session, name: str, new_name: str) -> None:
    new_name = _require_unused_name(session, new_name)
    playlist = _get_editable_playlist(session, name)
    session.services.playlists.rename_playlist(playlist.name, new_name)


@COMMANDS.register_command("playlistadd")
def add_uri(session: Session, name: str, uri: str, position: str | None = None) -> None:
    tracks = list(session.server.get_database().iterate_tracks(uri))
    add_playlist_tracks(session, name, tracks, position)


@COMMANDS.register_command("playlistclear")
def clear_playlist(session: Session, name: str) -> None:
    session.services.playlists.rearrange_items(_get_editable_playlist(session, name), [])


@COMMANDS.register_command("playlistdelete")
def delete_items(session: Session, name: str, indices: str) -> None:
    playlist = _get_editable_playlist(session, name)
    deleted = parse_index_range(indices, len(playlist.items))
    kept = [index for index in range(len(playlist.items)) if index not in deleted]
    session.services.playlists.rearrange_items(playlist, kept)


@COMMANDS.register_command("playlistmove")
def move_item(session: Session, name: str, source: str, destination: str) -> None:
    playlist = _get_editable_playlist(session, name)
    order = list(range(len(playlist.items)))
    destination_index = parse_index(destination, len(order))
    order.insert(destination_index, order.pop(parse_index(source, len(order))))
    session.services.playlists.rearrange_items(playlist, order)


def add_playlist_tracks(
    session: Session, name: str, tracks: Sequence[Track], position: str | None
) -> None:
    """Insert at `position`, or append. The playlist is created if it does not exist."""
    playlists = session.services.playlists
    is_new = not _find_playlist(session, name) and name not in GENERATED_PLAYLIST_NAMES
    playlist = None if is_new else _get_editable_playlist(session, name)
    length = len(playlist.items) if playlist else 0
    index = length if position is None else parse_integer(position, 0, length)
    if playlist:
        playlists.insert_tracks(playlist.name, tracks, index)
    else:
        playlists.create_playlist(_require_unused_name(session, name), tracks)


def _find_playlist(session: Session, name: str) -> Playlist | None:
    playlists, name = session.services.playlists.list_playlists(), sanitise_text(name)
    return next((playlist for playlist in playlists if playlist.name == name), None)


def _get_editable_playlist(session: Session, name: str) -> Playlist:
    """The error is not a permission error, to which ncmpcpp responds by asking for a password."""
    playlist = _find_playlist(session, name)
    if playlist and playlist.query is None:
        return playlist
    if playlist or name in GENERATED_PLAYLIST_NAMES:
        raise AckError(f"Playlist is read-only: {name}")
    raise AckError(f"No such playlist: {name}", AckCode.NOT_FOUND)


def _require_unused_name(session: Session, name: str) -> str:
    if "/" in name or not sanitise_text(name) or len(name.encode()) > MAX_NAME_BYTES:
        raise AckError(f"Bad playlist name: {name}")
    if _find_playlist(session, name) or sanitise_text(name) in GENERATED_PLAYLIST_NAMES:
        raise AckError(f"Playlist already exists: {name}", AckCode.EXISTS)
    return name


def _resolve_tracks(session: Session, name: str) -> list[Track]:
    """A generated playlist is seeded by the date, so that it loads as it was listed."""
    if playlist := _find_playlist(session, name):
        return session.services.playlists.resolve_tracks(playlist)
    if name not in GENERATED_PLAYLIST_NAMES:
        raise AckError(f"No such playlist: {name}", AckCode.NOT_FOUND)
    mood, current = _MOODS_BY_PLAYLIST_NAME.get(name), session.services.playback.current_track
    seeds = [current] if current and not mood else []
    if not (mood or seeds):
        return []
    from oddly.core.services.mix import MixRequest  # Loads the auto-queue's modules.

    request = MixRequest(seeds, mood=mood, random_seed=date.today().toordinal())
    picks = session.services.mixes.create_mix(request).picks
    return [pick.track for pick in picks if pick.track not in seeds]


def _format_playlist(
    session: Session, name: str, format_track: Callable[[Track], str]
) -> Iterator[str]:
    """An item whose file is missing is listed by its label, so that indices stay valid."""
    for track in _resolve_tracks(session, name):
        yield format_track(track) if track.relative_path else f"file: {track.title}\n"
