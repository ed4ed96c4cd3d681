"""Commands that search and browse the library."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from oddly.core.adapters.mpd.arguments import parse_range, pop_option
from oddly.core.adapters.mpd.command_table import CommandTable
from oddly.core.adapters.mpd.commands.queue import enqueue_tracks
from oddly.core.adapters.mpd.commands.stored_playlists import add_playlist_tracks, list_playlists
from oddly.core.adapters.mpd.errors import AckError
from oddly.core.adapters.mpd.filter_parser import parse_filter
from oddly.core.adapters.mpd.formatting import SongEncoder, SongRecord
from oddly.core.adapters.mpd.session import Session
from oddly.core.adapters.mpd.song_database import Directory
from oddly.core.adapters.mpd.song_table import SongTable, make_sort_key
from oddly.core.adapters.mpd.tags import get_fallback_reader, parse_tag
from oddly.core.library.track import Track

COMMANDS = CommandTable()


@COMMANDS.register_command("find")
def find_songs(session: Session, first: str, *others: str) -> Iterator[str]:
    return _format_matches(session, [first, *others], is_search=False)


@COMMANDS.register_command("search")
def search_songs(session: Session, first: str, *others: str) -> Iterator[str]:
    return _format_matches(session, [first, *others], is_search=True)


@COMMANDS.register_command("findadd")
def enqueue_found_songs(session: Session, first: str, *others: str) -> None:
    _enqueue_matches(session, [first, *others], is_search=False)


@COMMANDS.register_command("searchadd")
def enqueue_searched_songs(session: Session, first: str, *others: str) -> None:
    _enqueue_matches(session, [first, *others], is_search=True)


@COMMANDS.register_command("searchaddpl")
def store_searched_songs(session: Session, name: str, first: str, *others: str) -> None:
    arguments = [first, *others]
    position = pop_option(arguments, "position")
    tracks = _select_tracks(session, arguments, is_search=True)
    add_playlist_tracks(session, name, tracks, position)


@COMMANDS.register_command("count")
def count_songs(session: Session, first: str, *others: str) -> Iterator[str]:
    arguments = [first, *others]
    group = pop_option(arguments, "group")
    tag = None if group is None else parse_tag(group)
    table = session.server.get_database().table
    indices = table.find_indices(parse_filter(arguments, is_search=False))
    if tag is None:
        yield _format_count(table.durations[indices])
        return
    indices_by_value, reader = defaultdict(list), get_fallback_reader(tag)
    for index, track in zip(indices, table.read_tracks(indices.tolist()), strict=True):
        for value in reader.read_values(track) or [""]:
            indices_by_value[value].append(index)
    for value in sorted(indices_by_value):
        yield f"{tag}: {value}\n{_format_count(table.durations[indices_by_value[value]])}"


@COMMANDS.register_command("list")
def list_tag_values(session: Session, name: str, *others: str) -> Iterator[str]:
    """The last `group` is the outermost, and a group's line is not repeated for its members."""
    arguments = list(others)
    table = session.server.get_database().table
    if name.lower() in ("file", "filename"):
        indices = table.find_indices(parse_filter(arguments, is_search=False))
        yield from map(_format_uri, table.read_records(indices.tolist()))
        return
    tags = [parse_tag(name)]
    if tags == ["Album"] and len(arguments) == 1 and not arguments[0].startswith("("):
        arguments.insert(0, "Artist")
    while (group := pop_option(arguments, "group")) is not None:
        if (tag := parse_tag(group)) in tags:
            raise AckError(f"Conflicting group: {group}")
        tags.insert(-1, tag)
    indices = table.find_indices(parse_filter(arguments, is_search=False))
    *group_tags, listed_tag = tags
    previous: list[str] = []
    for groups, rows in groupby(table.list_values(indices, tags), itemgetter(slice(-1))):
        depth = 0
        while previous and previous[depth] == groups[depth]:
            depth += 1
        for index in range(depth, len(groups)):
            yield f"{group_tags[index]}: {groups[index]}\n"
        for row in rows:
            yield f"{listed_tag}: {row[-1]}\n"
        previous = groups


@COMMANDS.register_command("lsinfo")
def list_directory(session: Session, uri: str = "") -> Iterator[str]:
    database = session.server.get_database()
    if not isinstance(node := database.get_node(uri), Directory):
        yield session.format_track(node)
        return
    yield from map(session.format_track, database.table.read_tracks(node.rows))
    yield from (f"directory: {child.uri}\n" for child in node.children)
    if not node.uri:
        yield from list_playlists(session)


@COMMANDS.register_command("listall")
def list_tree(session: Session, uri: str = "") -> Iterator[str]:
    return _format_tree(session, uri, _format_uri)


@COMMANDS.register_command("listallinfo")
def list_tree_with_tags(session: Session, uri: str = "") -> Iterator[str]:
    return _format_tree(session, uri, session.formatter.format_record)


@COMMANDS.register_command("update", "rescan", is_quick=True)
def update_library(session: Session, uri: str = "") -> list[str]:
    """A scan always covers the whole library, and reads only the files that changed."""
    if {".", ".."} & set(uri.split("/")):
        raise AckError(f"Malformed path: {uri}")
    return [f"updating_db: {session.server.request_update()}\n"]


def _format_matches(session: Session, arguments: list[str], *, is_search: bool) -> Iterator[str]:
    table = session.server.get_database().table
    records = table.read_records(_select_rows(table, arguments, is_search=is_search))
    return map(session.formatter.format_record, records)


def _select_tracks(session: Session, arguments: list[str], *, is_search: bool) -> list[Track]:
    table = session.server.get_database().table
    return list(table.read_tracks(_select_rows(table, arguments, is_search=is_search)))


def _select_rows(table: SongTable, arguments: list[str], *, is_search: bool) -> list[int]:
    """`arguments` are a filter, and then optionally `sort [-]TAG` and `window START:END`."""
    window, sort = pop_option(arguments, "window"), pop_option(arguments, "sort")
    if not arguments:
        raise AckError("Incorrect number of filter arguments")
    indices = table.find_indices(parse_filter(arguments, is_search=is_search))
    if sort is not None:
        keys = [*map(make_sort_key(sort.removeprefix("-")), table.read_tracks(indices.tolist()))]
        indices = indices[sorted(range(len(keys)), key=keys.__getitem__, reverse=sort[0] == "-")]
    rows: list[int] = indices[parse_range("0:" if window is None else window)].tolist()
    return rows


def _enqueue_matches(session: Session, arguments: list[str], *, is_search: bool) -> None:
    position = pop_option(arguments, "position")
    enqueue_tracks(
        session, position, lambda: _select_tracks(session, arguments, is_search=is_search)
    )


def _format_count(durations: NDArray[np.float64]) -> str:
    return f"songs: {len(durations)}\nplaytime: {int(math.fsum(durations.tolist()))}\n"


def _format_uri(record: SongRecord) -> str:
    return f"file: {record[0]}\n"


def _format_tree(
    session: Session, uri: str, format_record: Callable[[SongRecord], str]
) -> Iterator[str]:
    database = session.server.get_database()
    if not isinstance(node := database.get_node(uri), Directory):
        yield format_record(SongEncoder().encode_track(uri, node))
        return
    for directory in node.walk_tree():
        if directory.uri:
            yield f"directory: {directory.uri}\n"
        yield from map(format_record, database.table.read_records(directory.rows))
