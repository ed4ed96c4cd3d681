"""Matroska tags. mutagen has no parser, and FFmpeg drops repeated values and target levels."""

import os
from collections.abc import Iterator
from typing import BinaryIO

from oddly.core.library.tags.fields import TagItems

MATROSKA_MAGIC = b"\x1a\x45\xdf\xa3"
TRACK_LEVEL = 30
ALBUM_LEVEL = 50
MAX_VALUE_BYTES = 1 << 20
MAX_NESTING = 2

_SEGMENT, _TAGS, _TAG = 0x18538067, 0x1254C367, 0x7373
_TARGETS, _TARGET_LEVEL, _TARGET_TYPE = 0x63C0, 0x68CA, 0x63CA
_CHAPTER_UID, _ATTACHMENT_UID = 0x63C4, 0x63C6
_SIMPLE_TAG, _NAME, _LANGUAGE, _STRING = 0x67C8, 0x45A3, 0x447A, 0x4487
# At the album level, these names describe the album; the others are inherited by its tracks.
_ALBUM_PREFIXED_NAMES = ("TITLE", "ARTIST", "REPLAYGAIN_GAIN", "REPLAYGAIN_PEAK")

type _Span = tuple[int, int]  # The start and end offsets of an element's content.


def read_matroska_tags(file: BinaryIO, offset: int) -> list[TagItems]:
    """Return the track-level tags, then the album-level tags, of the document at `offset`.

    Nested names are joined with "/". Many muxers put a track's tags on the default album level,
    so that level describes the album only if it is named ALBUM or there is a track level too.
    """
    track_items: list[tuple[str, list[str]]] = []
    album_tags = []
    for tag in _find_elements(file, (offset, file.seek(0, os.SEEK_END)), _SEGMENT, _TAGS, _TAG):
        spans = _find_elements(file, tag, _TARGETS)
        targets = {key: value for span in spans for key, value in _read_children(file, span)}
        if any(targets.get(_CHAPTER_UID, b"") + targets.get(_ATTACHMENT_UID, b"")):
            continue
        items = list(_read_simple_tags(file, tag))
        level = int.from_bytes(targets.get(_TARGET_LEVEL, b"")) or ALBUM_LEVEL
        if level <= TRACK_LEVEL:
            track_items += items
        elif level <= ALBUM_LEVEL:
            album_tags.append((targets.get(_TARGET_TYPE, b"").upper() == b"ALBUM", items))
    album_items = [
        (_get_album_name(name) if is_album or track_items else name, values)
        for is_album, items in album_tags
        for name, values in items
    ]
    return [track_items, album_items]


def _get_album_name(name: str) -> str:
    if name == "PART_NUMBER":
        return "DISC"
    return f"ALBUM/{name}" if name.partition("/")[0] in _ALBUM_PREFIXED_NAMES else name


def _read_simple_tags(
    file: BinaryIO, parent: _Span, prefix: str = "", depth: int = 0
) -> Iterator[tuple[str, list[str]]]:
    """Yield each name's values in the first language that the name has."""
    languages: dict[str, bytes | None] = {}
    for span in _find_elements(file, parent, _SIMPLE_TAG):
        children = dict(_read_children(file, span))
        name = prefix + children.get(_NAME, b"").decode(errors="replace").upper()
        if languages.setdefault(name, children.get(_LANGUAGE)) == children.get(_LANGUAGE):
            yield name, [children.get(_STRING, b"").decode(errors="surrogateescape")]
            if depth < MAX_NESTING:
                yield from _read_simple_tags(file, span, f"{name}/", depth + 1)


def _read_children(file: BinaryIO, parent: _Span) -> Iterator[tuple[int, bytes]]:
    for element_id, (start, end) in _iterate_elements(file, parent):
        file.seek(start)
        yield element_id, file.read(min(end - start, MAX_VALUE_BYTES))


def _find_elements(file: BinaryIO, parent: _Span, *id_path: int) -> Iterator[_Span]:
    for element_id, span in _iterate_elements(file, parent):
        if element_id == id_path[0]:
            yield from _find_elements(file, span, *id_path[1:]) if id_path[1:] else [span]


def _iterate_elements(file: BinaryIO, parent: _Span) -> Iterator[tuple[int, _Span]]:
    """Yield the id and span of each EBML element in `parent`, up to the first invalid one."""
    offset, parent_end = parent
    while offset < parent_end:
        file.seek(offset)
        header = file.read(12).ljust(12, b"\0")
        # The id and the size each give their length by the position of their first set bit.
        id_length = 9 - header[0].bit_length()
        size_length = 9 - header[id_length].bit_length()
        if id_length > 4 or size_length > 8:
            return
        size = int.from_bytes(header[id_length:][:size_length]) & (1 << 7 * size_length) - 1
        start = offset + id_length + size_length
        is_size_unknown = size == (1 << 7 * size_length) - 1
        offset = parent_end if is_size_unknown else min(parent_end, start + size)
        yield int.from_bytes(header[:id_length]), (min(start, offset), offset)
