"""What the parsers return, and the file access that they share."""

import os
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

BLOCK_BYTES = 32 * 1024


class RawStream(NamedTuple):
    """The coded audio is the bytes from `start` to `end`, or for Ogg its `page_bodies`."""

    format_name: str  # As FFmpeg names the demuxer.
    codec: str
    samplerate: int
    duration: float  # Seconds.
    bitrate: int  # kbit/s, or 0 if it has to be computed from the file's size.
    start: int
    end: int
    flac_md5: bytes = b""
    page_bodies: Sequence[memoryview] = ()

    def read_payloads(self, file: BinaryIO) -> Iterator[bytes | memoryview]:
        """Yield the bytes of FFmpeg's packets, divided differently."""
        return (
            iter(self.page_bodies) if self.page_bodies else read_range(file, self.start, self.end)
        )


def read_bytes(file: BinaryIO, offset: int, byte_count: int) -> bytes:
    return os.pread(file.fileno(), max(0, byte_count), max(0, offset))


def read_range(file: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    for offset in range(start, end, BLOCK_BYTES):
        yield read_bytes(file, offset, min(BLOCK_BYTES, end - offset))


def get_file_size(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size


def find_audio_end(file: BinaryIO) -> int:
    """Return the offset of a trailing ID3v1 or APE tag, or the file size if there is none."""
    end = get_file_size(file)
    if read_bytes(file, end - 128, 3) == b"TAG":
        end -= 128
    if (footer := read_bytes(file, end - 32, 32)).startswith(b"APETAGEX"):
        has_header = footer[23] >> 7
        end -= int.from_bytes(footer[12:16], "little") + 32 * has_header
    return end
