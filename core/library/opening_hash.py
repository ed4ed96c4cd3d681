"""The opening hash: a hash of the start and the length of a file's coded audio.

It is a new track's preferred id, so machines agree on ids without sharing a registry. Release 0.1.0
used it as the only id, so no change to this module may alter its value.
"""

import hashlib
import os
from collections.abc import Iterable
from typing import Any, BinaryIO

from oddly.core.audio.decoding import Decoder
from oddly.core.audio.raw_streams.stream import find_audio_end, read_bytes

type Payloads = Iterable[bytes | memoryview]  # The coded audio from its start, in any division.

CHUNK_BYTES = 32 * 1024
HEAD_CHUNK_BYTES = 1024
# Hashing continues until a few chunks are audible. Coded silence repeats a few byte values, and
# other audio has most of them.
AUDIBLE_CHUNK_COUNT = 3
PROBE_BYTES = 1024
MIN_AUDIBLE_BYTE_VALUES = 150
MAX_CHUNK_COUNT = 4096
ID_BYTES = 8
# FFmpeg formats whose header need not state a length.
HEADERLESS_FORMATS = {"mp3", "aac"}
# The mutagen file types whose stated length is hashed.
STATED_LENGTH_TYPES = {
    *("MP4", "MP3", "FLAC", "OggOpus", "OggVorbis", "MonkeysAudio", "WavPack", "Musepack"),
    *("ASF", "AIFF", "DSF", "WAVE"),
}


def hash_stream_opening(
    file: BinaryIO, format_name: str, start: int, payloads: Payloads, stated_seconds: float
) -> str:
    """Hash the first audible `payloads`, and the length, which distinguishes a longer edit.

    `start` is the offset of the first packet in `file`.
    """
    digest = _hash_chunks(payloads)
    if format_name in HEADERLESS_FORMATS:
        # The size and the last bytes distinguish episodes that start with one jingle.
        end = find_audio_end(file)
        tail_start = max(start, end - CHUNK_BYTES)
        digest.update(b"%d" % (end - start) + read_bytes(file, tail_start, end - tail_start))
    else:
        digest.update(b"%.1f" % stated_seconds)
    return digest.hexdigest()


def get_stated_seconds(mutagen_file: Any) -> float | None:
    """Return the header's length. FFmpeg's varies with its version, so it is only a fallback."""
    is_hashed = type(mutagen_file).__name__ in STATED_LENGTH_TYPES
    return float(mutagen_file.info.length) if is_hashed else None


def hash_stream_head(payloads: Payloads) -> str:
    """Hash the first audible bytes, which a partial copy and a variant of a recording share."""
    return _hash_chunks(payloads, HEAD_CHUNK_BYTES).hexdigest()


def hash_path(path: str) -> str:
    """Return the opening hash of a file that has no packets."""
    return hashlib.blake2b(os.fsencode(path), digest_size=ID_BYTES).hexdigest()


def hash_samples_opening(decoder: Decoder) -> str:
    """Hash decoded samples, for a file that FFmpeg cannot demultiplex."""
    digest = _hash_chunks(block.tobytes() for block in decoder.read_blocks())
    digest.update(str(decoder.duration).encode())
    return digest.hexdigest()


def _hash_chunks(payloads: Payloads, chunk_bytes: int = CHUNK_BYTES) -> hashlib.blake2b:
    """Hash in chunks of one size, because FFmpeg versions packetise PCM differently."""
    digest = hashlib.blake2b(digest_size=ID_BYTES)
    buffer = bytearray()
    chunk_count = audible_count = 0
    for payload in payloads:
        buffer += payload
        while len(buffer) >= chunk_bytes:
            digest.update(chunk := buffer[:chunk_bytes])
            del buffer[:chunk_bytes]
            chunk_count += 1
            audible_count += len(set(chunk[-PROBE_BYTES:])) > MIN_AUDIBLE_BYTE_VALUES
            if audible_count == AUDIBLE_CHUNK_COUNT or chunk_count == MAX_CHUNK_COUNT:
                return digest
    digest.update(buffer)
    return digest
