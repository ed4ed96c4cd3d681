"""MP4 with one audio track whose samples are contiguous."""

import struct
import sys
from array import array
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from oddly.core.audio.raw_streams.stream import RawStream, get_file_size, read_bytes

MAX_TABLE_BYTES = 16 << 20
MAX_ATOM_COUNT = 64
AAC_FRAME_SAMPLES = 1024
MAX_PRIMING_SAMPLES = 4096
MIN_PLAIN_AAC_RATE = 32000  # A lower rate may be doubled by implicit SBR.
_CONTAINER_ATOMS = {b"moov", b"trak", b"edts", b"mdia", b"minf", b"stbl"}

type _Atoms = dict[bytes, list[tuple[int, int]]]  # The start and end of each atom's content.


class SampleTable(NamedTuple):
    start: int
    end: int
    sizes: bytes  # Of each packet, as stored.


def read_sample_table(file: BinaryIO) -> SampleTable | None:
    return _read_sample_table(file, _find_atoms(file))


def parse_mp4_stream(file: BinaryIO, info: Any) -> RawStream | None:
    """`info` is mutagen's. Accepts AAC-LC, with at most an edit that trims priming and padding."""
    atoms = _find_atoms(file)
    table = _read_sample_table(file, atoms)
    movie, media, edits = (_read_atom(file, atoms, name) for name in (b"mvhd", b"mdhd", b"elst"))
    if not (table and info.codec == "mp4a.40.2" and table.end <= get_file_size(file)):
        return None
    if len(movie) < 20 or len(media) < 20 or movie[0] or media[0]:
        return None
    movie_scale, movie_ticks = struct.unpack_from(">II", movie, 12)
    rate, sample_count = struct.unpack_from(">II", media, 12)
    coded_count = len(table.sizes) // 4 * AAC_FRAME_SAMPLES
    if not (movie_scale and MIN_PLAIN_AAC_RATE <= rate == info.sample_rate):
        return None
    duration, priming_count = sample_count / rate, 0
    if edits:
        if len(edits) != 20 or edits[0]:
            return None
        edit_ticks, priming_count = struct.unpack_from(">Ii", edits, 8)
        duration = edit_ticks / movie_scale
    # FFmpeg may omit a packet that lies wholly outside the edit.
    if not (
        0 <= priming_count <= MAX_PRIMING_SAMPLES
        and -AAC_FRAME_SAMPLES < coded_count - priming_count - duration * rate < AAC_FRAME_SAMPLES
        and abs(movie_ticks / movie_scale - duration) < 0.1
        and sample_count
    ):
        return None
    bitrate = round((table.end - table.start) * rate / (125 * sample_count))
    return RawStream("mov", "aac", rate, duration, bitrate, table.start, table.end)


def _read_sample_table(file: BinaryIO, atoms: _Atoms) -> SampleTable | None:
    sizes, chunks = _read_atom(file, atoms, b"stsz")[12:], _read_atom(file, atoms, b"stco")
    if len(atoms.get(b"trak", ())) != 1 or not sizes or len(sizes) % 4 or len(chunks) < 12:
        return None
    packet_sizes = array("I", sizes)
    if sys.byteorder == "little":
        packet_sizes.byteswap()
    start = int.from_bytes(chunks[8:12])
    end = start + sum(packet_sizes)
    is_contiguous = any(first <= start and last == end for first, last in atoms.get(b"mdat", ()))
    return SampleTable(start, end, sizes) if is_contiguous else None


def _read_atom(file: BinaryIO, atoms: _Atoms, name: bytes) -> bytes:
    start, end = atoms.get(name, [(0, 0)])[0]
    return read_bytes(file, start, end - start) if end - start <= MAX_TABLE_BYTES else b""


def _find_atoms(file: BinaryIO) -> _Atoms:
    atoms: _Atoms = {}
    for name, span in _iterate_atoms(file, 0, get_file_size(file), depth=0):
        atoms.setdefault(name, []).append(span)
    return atoms


def _iterate_atoms(
    file: BinaryIO, offset: int, end: int, depth: int
) -> Iterator[tuple[bytes, tuple[int, int]]]:
    for _ in range(MAX_ATOM_COUNT):
        header = read_bytes(file, offset, 16) if offset < end else b""
        size, name, start = int.from_bytes(header[:4]), header[4:8], offset + 8
        if size == 1:
            size, start = int.from_bytes(header[8:]), offset + 16
        if len(header) < 8 or offset + size < start:
            return
        offset += size
        yield name, (start, offset)
        if name in _CONTAINER_ATOMS and depth < len(_CONTAINER_ATOMS):
            yield from _iterate_atoms(file, start, min(offset, end), depth + 1)
