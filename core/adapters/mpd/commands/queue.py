"""Commands that list and edit the queue."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence

from oddly.core.adapters.mpd.arguments import (
    MAX_INTEGER,
    parse_entry_index,
    parse_index,
    parse_index_range,
    parse_integer,
    parse_position,
    parse_range,
)
from oddly.core.adapters.mpd.command_table import CommandTable
from oddly.core.adapters.mpd.errors import AckCode, AckError
from oddly.core.adapters.mpd.filter_parser import parse_filter
from oddly.core.adapters.mpd.session import Session
from oddly.core.adapters.mpd.song_table import SongTable
from oddly.core.library.track import Track
from oddly.core.playback.play_queue import QueueEntry
from oddly.core.services.positional_queue import QueueView

MAX_QUEUE_LENGTH = 200_000

COMMANDS = CommandTable()


def enqueue_tracks(
    session: Session, position: str | None, find_tracks: Callable[[], Sequence[Track]]
) -> int:
    """Insert at `position`, which is checked first, or append. Returns the first new entry's id."""
    view = session.get_view()
    entries = view.entries
    index = len(entries)
    if position is not None:
        index = parse_position(position, len(entries), view.current_index)
    if len(entries) + len(tracks := find_tracks()) > MAX_QUEUE_LENGTH:
        raise AckError(f"The queue is limited to {MAX_QUEUE_LENGTH} songs", AckCode.QUEUE_FULL)
    return session.services.positional_queue.insert_tracks(tracks, _get_entry_id(entries, index))


@COMMANDS.register_command("add")
def add_uri(session: Session, uri: str, position: str | None = None) -> None:
    database = session.server.get_database()
    enqueue_tracks(session, position, lambda: list(database.iterate_tracks(uri)))


@COMMANDS.register_command("addid")
def add_song(session: Session, uri: str, position: str | None = None) -> list[str]:
    database = session.server.get_database()
    entry_id = enqueue_tracks(session, position, lambda: [database.get_track(uri)])
    return [f"Id: {entry_id}\n"]


@COMMANDS.register_command("clear")
def clear_queue(session: Session) -> None:
    session.services.playback.stop()
    session.services.queue.clear()


@COMMANDS.register_command("delete")
def delete_range(session: Session, indices: str) -> None:
    entries = session.get_view().entries
    entry_ids = {entries[index].id for index in parse_index_range(indices, len(entries))}
    session.services.positional_queue.remove_entries(entry_ids)


@COMMANDS.register_command("deleteid")
def delete_id(session: Session, entry_id: str) -> None:
    view = session.get_view()
    entry = view.entries[parse_entry_index(entry_id, view)]
    session.services.positional_queue.remove_entries({entry.id})


@COMMANDS.register_command("move")
def move_range(session: Session, indices: str, position: str) -> None:
    bounds = parse_range(indices)
    if bounds.stop == MAX_INTEGER:
        raise AckError(f"Open-ended range not supported: {indices}")
    _move_entries(session, session.get_view(), bounds.start, bounds.stop, position)


@COMMANDS.register_command("moveid")
def move_id(session: Session, entry_id: str, position: str) -> None:
    view = session.get_view()
    index = parse_entry_index(entry_id, view)
    _move_entries(session, view, index, index + 1, position)


@COMMANDS.register_command("swap")
def swap_indices(session: Session, first: str, second: str) -> None:
    view = session.get_view()
    _swap_entries(session, view, {parse_index(i, len(view.entries)) for i in (first, second)})


@COMMANDS.register_command("swapid")
def swap_ids(session: Session, first: str, second: str) -> None:
    view = session.get_view()
    _swap_entries(session, view, {parse_entry_index(text, view) for text in (first, second)})


@COMMANDS.register_command("shuffle")
def shuffle_range(session: Session, indices: str = "0:") -> None:
    """As in MPD, a song that is playing moves to the start of the range."""
    view = session.get_view()
    shuffled = list(parse_index_range(indices, len(view.entries)))
    random.shuffle(shuffled)
    shuffled.sort(key=lambda index: view.state == "stopped" or index != view.current_index)
    session.services.positional_queue.permute_entries([view.entries[i].id for i in shuffled])


@COMMANDS.register_command("playlistinfo")
def list_entries(session: Session, indices: str = "0:") -> Iterator[str]:
    entries = session.get_view().entries
    return (session.format_entry(entries, i) for i in parse_index_range(indices, len(entries)))


@COMMANDS.register_command("playlistid")
def list_entries_by_id(session: Session, entry_id: str | None = None) -> Iterable[str]:
    if entry_id is None:
        return list_entries(session)
    view = session.get_view()
    return [session.format_entry(view.entries, parse_entry_index(entry_id, view))]


@COMMANDS.register_command("playlist")
def list_uris(session: Session) -> Iterator[str]:
    for index, entry in enumerate(session.get_view().entries):
        yield f"{index}:file: {session.server.uris.get_uri(entry.track)}\n"


@COMMANDS.register_command("plchanges")
def list_changed_entries(session: Session, version: str, indices: str = "0:") -> Iterator[str]:
    view = session.get_view()
    return (session.format_entry(view.entries, i) for i in _find_changes(view, version, indices))


@COMMANDS.register_command("plchangesposid")
def list_changed_ids(session: Session, version: str, indices: str = "0:") -> Iterator[str]:
    view = session.get_view()
    for index in _find_changes(view, version, indices):
        yield f"cpos: {index}\nId: {view.entries[index].id}\n"


@COMMANDS.register_command("playlistfind")
def find_entries(session: Session, first: str, *others: str) -> Iterator[str]:
    return _filter_entries(session, [first, *others], is_search=False)


@COMMANDS.register_command("playlistsearch")
def search_entries(session: Session, first: str, *others: str) -> Iterator[str]:
    return _filter_entries(session, [first, *others], is_search=True)


def _get_entry_id(entries: Sequence[QueueEntry], index: int) -> int | None:
    return entries[index].id if index < len(entries) else None


def _move_entries(session: Session, view: QueueView, start: int, stop: int, position: str) -> None:
    """`position` is an index among the entries outside the range from `start` to `stop`."""
    entries, current_index = view.entries, view.current_index
    others = entries[:start] + entries[stop:]
    if current_index is not None and current_index >= start:
        if current_index < stop and position.startswith(("+", "-")):
            raise AckError("Cannot move the current song relative to itself")
        current_index -= stop - start
    before_id = _get_entry_id(others, parse_position(position, len(others), current_index))
    if stop > len(entries):
        raise AckError(f"Bad song index: {stop - 1}")
    session.services.positional_queue.move_entries({e.id for e in entries[start:stop]}, before_id)


def _swap_entries(session: Session, view: QueueView, indices: set[int]) -> None:
    entry_ids = [view.entries[index].id for index in sorted(indices, reverse=True)]
    session.services.positional_queue.permute_entries(entry_ids)


def _find_changes(view: QueueView, version: str, indices: str) -> list[int]:
    bounds = parse_range(indices)
    changed_indices = view.versions.find_changed_indices(parse_integer(version, 0, 2**32 - 1))
    return [index for index in changed_indices if bounds.start <= index < bounds.stop]


def _filter_entries(session: Session, arguments: list[str], *, is_search: bool) -> Iterator[str]:
    entries = session.get_view().entries
    table = SongTable(
        len(entries), lambda rows: (entries[row].track for row in rows), session.server.uris.get_uri
    )
    indices = table.find_indices(parse_filter(arguments, is_search=is_search))
    return (session.format_entry(entries, index) for index in indices.tolist())
