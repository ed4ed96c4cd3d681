"""FLAC: metadata blocks, then frames up to the end of the file."""

from typing import Any, BinaryIO

from oddly.core.audio.raw_streams.stream import RawStream, get_file_size, read_bytes

FRAME_SYNC = b"\xff\xf8"  # With a fixed block size.
MIN_TAIL_BYTES = 32 * 1024


def parse_flac_stream(file: BinaryIO, info: Any) -> RawStream | None:
    """`info` is mutagen's. The last frame must be the one that STREAMINFO implies."""
    start, is_last_block, end = 4, False, get_file_size(file)
    while not is_last_block and len(header := read_bytes(file, start, 4)) == 4:
        start, is_last_block = start + 4 + int.from_bytes(header[1:]), header[0] > 0x7F
    first_header = read_bytes(file, start, 4)
    if not (first_header.startswith(FRAME_SYNC) and info.total_samples and info.max_blocksize):
        return None
    tail_bytes = min(end - start, max(MIN_TAIL_BYTES, info.max_framesize))
    tail = read_bytes(file, end - tail_bytes, tail_bytes)
    last_number = _encode_frame_number((info.total_samples - 1) // info.max_blocksize)
    offset = len(tail)
    while (offset := tail.rfind(FRAME_SYNC, 0, offset)) >= 0:
        # The sample rate and size bits, which every frame has, exclude most chance matches.
        if (
            tail[offset + 4 : offset + 5]
            and tail[offset + 2] & 0x0F == first_header[2] & 0x0F
            and tail[offset + 3] & 0x0F == first_header[3] & 0x0F
            and tail[offset + 3] >> 4 <= 10
        ):
            break
    if offset < 0 or not tail.startswith(last_number, offset + 4) or _has_trailing_tag(tail):
        return None
    md5 = info.md5_signature.to_bytes(16)
    return RawStream("flac", "flac", info.sample_rate, info.length, 0, start, end, md5)


def _encode_frame_number(number: int) -> bytes:
    """Frame numbers are coded as UTF-8 is."""
    return chr(min(number, 0x10FFFF)).encode(errors="surrogatepass")


def _has_trailing_tag(tail: bytes) -> bool:
    return tail[-128:].startswith(b"TAG") or tail[-32:].startswith(b"APETAGEX")
