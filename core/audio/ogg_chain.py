"""Chained Ogg files: complete streams, called links, concatenated as in a radio recording."""

import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import av

from oddly.core.audio.container import (
    ByteRange,
    get_audio_stream,
    get_header_duration,
    open_container,
)
from oddly.core.audio.signature import read_signature
from oddly.core.errors import AudioError

MAX_PAGE_BYTES = 65_307
PAGE_HEADER_BYTES = 27
SEARCH_CHUNK_BYTES = 1 << 20
PROBE_FRACTIONS = (0.25, 0.5, 0.75, 1.0)

_PAGE_HEADER = re.compile(rb"OggS\0[\0-\7].{8}(.{8})", re.DOTALL)
_FIRST_PAGE_MAGIC = b"OggS\0\2"


class Link(NamedTuple):
    byte_range: ByteRange
    duration: float  # Seconds.
    rate: int
    channels: int


def find_links(path: str) -> tuple[Link, ...]:
    """Return the decodable links of `path` in order, or () unless it is a chained Ogg file."""
    if not read_signature(path).head.startswith(b"OggS"):
        return ()
    status = os.stat(path)
    return _find_links(path, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=4)  # Each seek in playback opens the file again.
def _find_links(path: str, size: int, _mtime_ns: int) -> tuple[Link, ...]:
    with open(path, "rb", buffering=0) as file:
        if not _may_be_chained(file.fileno(), size):
            return ()
        offsets = list(_find_link_offsets(file.fileno(), size))
    links = []
    for byte_range in pairwise([*offsets, size]) if len(offsets) > 1 else ():
        with (
            suppress(av.FFmpegError, AudioError),
            open_container(path, byte_range=byte_range) as container,
        ):
            codec = get_audio_stream(container).codec_context
            # FFmpeg includes the pre-skip in the duration of an Opus stream.
            opus_header = codec.extradata if codec.name == "opus" else None
            pre_skip = int.from_bytes((opus_header or b"")[10:12], "little") / codec.rate
            duration = max(0.0, (get_header_duration(container) or 0.0) - pre_skip)
            links.append(Link(byte_range, duration, codec.rate, codec.channels))
    return tuple(links)


def _may_be_chained(descriptor: int, size: int) -> bool:
    """Whether sampled pages change their serial number or restart their sequence numbers."""
    offsets = {0, *(max(0, int(size * fraction) - MAX_PAGE_BYTES) for fraction in PROBE_FRACTIONS)}
    pages = {
        offset + match.start(): struct.unpack("<II", match[1])
        for offset in offsets
        for match in _PAGE_HEADER.finditer(os.pread(descriptor, MAX_PAGE_BYTES, offset))
    }
    # Deterministic muxers give every link the serial number 0, so samples could miss a border.
    return any(
        serial != next_serial or sequence >= next_sequence or serial == 0
        for (serial, sequence), (next_serial, next_sequence) in pairwise(
            pages[offset] for offset in sorted(pages)
        )
    )


def _find_link_offsets(descriptor: int, size: int) -> Iterator[int]:
    """Yield the offset of each run of first pages. A multiplexed link starts with several."""
    run_end = -1
    for chunk_offset in range(0, size, SEARCH_CHUNK_BYTES):
        chunk = os.pread(descriptor, SEARCH_CHUNK_BYTES + len(_FIRST_PAGE_MAGIC) - 1, chunk_offset)
        for match in re.finditer(_FIRST_PAGE_MAGIC, chunk):
            offset = chunk_offset + match.start()
            if offset != run_end:
                yield offset
            # The header's last byte is the length of the table of segment sizes that follows.
            table = os.pread(descriptor, 256, offset + PAGE_HEADER_BYTES - 1) or b"\0"
            run_end = offset + PAGE_HEADER_BYTES + table[0] + sum(table[1 : 1 + table[0]])
