"""The fingerprint: a hash that depends on the whole of a file's coded audio, and on no tag.

FLAC, MP3 and MP4 are sampled, because their headers reflect a change anywhere in the stream.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import BinaryIO

from oddly.core.audio.raw_streams.mp4 import read_sample_table
from oddly.core.audio.raw_streams.stream import find_audio_end, read_bytes, read_range
from oddly.core.library.opening_hash import ID_BYTES, Payloads

SAMPLE_COUNT = 16
SAMPLE_BYTES = 4096
# Hashing a stream stops here, so that a very large file on a slow drive stays within the timeout.
MAX_HASHED_BYTES = 512 << 20
MAX_MP3_FRAME_BYTES = 1441
# A Xing or Info frame's encoder extension has a CRC-16 of all audio frames at offset 32.
_MP3_MUSIC_CRC = re.compile(rb"(?:Xing|Info).{4,116}?(?:LAME|Lav[cf]).{28}(..)", re.DOTALL)


def compute_fingerprint(
    file: BinaryIO, format_name: str, start: int, payloads: Payloads, flac_md5: bytes
) -> str:
    """Return 16 hex digits. `start` is the offset of the first packet in `file`."""
    match format_name:
        case "flac" if any(flac_md5):
            payloads = chain([flac_md5], _sample_range(file, start, find_audio_end(file)))
        case "mp3" if crc := _read_music_crc(file, start):
            payloads = chain([crc], _sample_range(file, start, find_audio_end(file)))
        case "mov" if table := read_sample_table(file):
            payloads = chain([table.sizes], _sample_range(file, table.start, table.end))
        case "mp3" | "aac" | "flac":
            payloads = read_range(file, start, find_audio_end(file))
    digest, remaining_bytes = hashlib.sha256(), MAX_HASHED_BYTES
    for payload in payloads:
        digest.update(payload[:remaining_bytes])
        if (remaining_bytes := remaining_bytes - len(payload)) <= 0:
            break
    return digest.digest()[:ID_BYTES].hex()


def _sample_range(file: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    """Yield the size of the byte range, then evenly spaced samples that include both ends."""
    yield b"%d" % (end - start)
    # Downloaders fill a sparse file in any order, and its last hole can lie between two samples.
    if (hole_offset := _find_hole(file, start)) is not None and hole_offset < end:
        yield b"hole at %d" % (hole_offset - start)
    sample_bytes = min(SAMPLE_BYTES, end - start)
    for index in range(SAMPLE_COUNT):
        offset = (end - start - sample_bytes) * index // (SAMPLE_COUNT - 1)
        yield read_bytes(file, start + offset, sample_bytes)


def _find_hole(file: BinaryIO, start: int) -> int | None:
    """Return the first unwritten offset from `start`, or None if the file system cannot tell."""
    position = file.tell()
    with suppress(OSError):
        hole_offset = file.seek(start, os.SEEK_HOLE)
        file.seek(position)
        return hole_offset
    return None


def _read_music_crc(file: BinaryIO, first_offset: int) -> bytes | None:
    """Return the CRC in the Xing or Info frame before `first_offset`, if there is one."""
    byte_count = min(first_offset, MAX_MP3_FRAME_BYTES)
    match = _MP3_MUSIC_CRC.search(read_bytes(file, first_offset - byte_count, byte_count))
    return match[1] if match and any(match[1]) else None
