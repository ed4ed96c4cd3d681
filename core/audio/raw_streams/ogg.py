"""Ogg with one complete Opus or Vorbis stream that starts at sample 0."""

import struct
from typing import Any, BinaryIO

from oddly.core.audio.raw_streams.stream import RawStream, get_file_size, read_bytes

MAX_FILE_BYTES = 16 << 20  # The file is held in memory.
OPUS_RATE = 48000
_PAGE_HEADER = struct.Struct("<5sBqII4xB")
_IS_CONTINUED = 1
# By the configuration in an Opus packet's first byte: SILK, hybrid, then CELT.
_OPUS_FRAME_SAMPLES = (480, 960, 1920, 2880) * 3 + (480, 960) * 2 + (120, 240, 480, 960) * 4


def parse_ogg_stream(file: BinaryIO, info: Any, codec: str) -> RawStream | None:
    """`info` is mutagen's, and `codec` is "opus" or "vorbis"."""
    if (size := get_file_size(file)) > MAX_FILE_BYTES:
        return None
    content = read_bytes(file, 0, size)
    view, bodies = memoryview(content), list[memoryview]()
    header_count = 2 if codec == "opus" else 3
    offset = start = page_count = granule = 0
    while offset + _PAGE_HEADER.size <= len(content):
        magic, flags, granule, serial, sequence, count = _PAGE_HEADER.unpack_from(content, offset)
        if (magic, serial, sequence) != (b"OggS\0", info.serial, page_count):
            return None
        body_start = offset + _PAGE_HEADER.size + count
        sizes = content[body_start - count : body_start]
        body = view[body_start : body_start + sum(sizes)]
        if header_count > 0:
            header_count -= count - sizes.count(255)
        else:
            if not bodies:
                max_granule = (count - sizes.count(255)) * _get_packet_samples(codec, content, body)
                if header_count or flags & _IS_CONTINUED or not 0 < granule <= max_granule:
                    return None
                start = offset
            bodies.append(body)
        offset, page_count = body_start + sum(sizes), page_count + 1
    # FFmpeg dates a stream of one page differently.
    if offset != size or len(bodies) < 2 or granule <= 0:
        return None
    rate = OPUS_RATE if codec == "opus" else info.sample_rate
    nominal_bitrate = 0 if codec == "opus" else struct.unpack_from("<i", content, 48)[0]
    bitrate = round(max(0, nominal_bitrate) / 1000)
    return RawStream("ogg", codec, rate, granule / rate, bitrate, start, size, page_bodies=bodies)


def _get_packet_samples(codec: str, content: bytes, first_body: memoryview) -> int:
    """Return the samples in an Opus stream's first packet, or the most in a Vorbis packet."""
    if codec == "vorbis":
        return 1 << (content[56] >> 4) >> 1
    return _OPUS_FRAME_SAMPLES[first_body[0] >> 3] if first_body else 0
