"""The first bytes of a file's audio, which identify its format."""

import os
from typing import NamedTuple

HEAD_BYTES = 4096
ID3_HEADER_BYTES = 10
MAX_STACKED_ID3_TAGS = 16

# Formats that FFmpeg does not recognise behind an ID3v2 tag: WavPack, APE, Musepack, TAK,
# Shorten, Matroska, ASF, CAF, DSF and DSDIFF. MP4 has its magic number at offset 4.
_ID3_INTOLERANT_MAGIC = (
    *(b"wvpk", b"MAC ", b"MP+", b"MPCK", b"tBaK", b"ajkg"),
    *(b"\x1a\x45\xdf\xa3", b"\x30\x26\xb2\x75", b"caff", b"DSD ", b"FRM8"),
)


class Signature(NamedTuple):
    """`head` holds up to HEAD_BYTES from `offset`, the size of any leading ID3v2 tags."""

    offset: int
    head: bytes
    has_gap: bool = False  # Zeros that the ID3v2 tag's size does not include precede `head`.

    @property
    def has_foreign_id3(self) -> bool:
        """Whether an ID3v2 tag hides the container from FFmpeg."""
        is_intolerant = self.head.startswith(_ID3_INTOLERANT_MAGIC) or self.head[4:8] == b"ftyp"
        return self.offset > 0 and (is_intolerant or (self.has_gap and self.head[:4] == b"fLaC"))

    @property
    def is_mp3(self) -> bool:
        """Whether `head` starts with the sync word of an MPEG layer 3 frame."""
        return len(self.head) > 1 and int.from_bytes(self.head[:2]) & 0xFFE6 == 0xFFE2


def read_signature(path: str) -> Signature:
    """Return an empty signature unless `path` is a readable regular file."""
    offset, head, has_gap = 0, b"", False
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return Signature(offset, head)
    with open(path, "rb", buffering=0) as file:
        for _ in range(MAX_STACKED_ID3_TAGS):
            head = os.pread(file.fileno(), HEAD_BYTES, offset)
            if head.startswith(b"ID3") and len(head) > ID3_HEADER_BYTES:
                size = sum(
                    (byte & 0x7F) << 7 * (3 - index) for index, byte in enumerate(head[6:10])
                )
                has_footer = bool(head[5] & 0x10)
                offset += size + ID3_HEADER_BYTES * (1 + has_footer)
            elif offset and head[4:8] != b"ftyp" and head.startswith(b"\0"):
                # Padding outside the tag's size. An MP4 file starts with zeros of its own.
                padding = len(head) - len(head.lstrip(b"\0"))
                offset += padding - 3 * (head[padding + 1 : padding + 5] == b"ftyp")
                has_gap = True
            else:
                break
    return Signature(offset, head, has_gap)
