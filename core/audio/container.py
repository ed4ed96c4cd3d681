"""Opening a local file with FFmpeg's demuxers."""

import os
import re
import struct

import av
from av import AudioStream
from av.container import InputContainer

from oddly.core.audio.signature import read_signature
from oddly.core.errors import AudioError

# Streams without an index, whose duration FFmpeg may extrapolate from their first frames.
RAW_STREAM_FORMATS = {"mp3", "aac"}
# Fewer bytes than this after a WAV's data chunk are taken for trailing garbage, not for audio.
MIN_UNDECLARED_WAV_BYTES = 64 * 1024

type ByteRange = tuple[int, int]  # Start and exclusive end; an end of 0 is the end of the file.

_CHUNK_ID = re.compile(rb"\0*(?:[A-Za-z_][\w ]{3}|ID3|TAG)")


def open_container(
    path: str, *, exact: bool = True, byte_range: ByteRange | None = None
) -> InputContainer:
    """Open `path`, or only its `byte_range`, by content. Raises av.FFmpegError.

    `path` is never interpreted as a URL. Without `exact`, seeks are fast but approximate.
    """
    signature = read_signature(path)
    if signature.has_foreign_id3:
        byte_range = signature.offset, 0
    url, options = f"file:{path}", {"protocol_whitelist": "file"}
    if byte_range:
        url = f"subfile,,start,{byte_range[0]},end,{byte_range[1]},,:{url}"
        options["protocol_whitelist"] += ",subfile"
    if not exact:
        options["fflags"] = "+fastseek"
    if signature.head.startswith(b"RIFF") and _is_wav_size_understated(path, signature.head):
        options["ignore_length"] = "1"
    # Probing runs every demuxer over the ID3v2 tag: 9 ms against 0.5 ms with a 200 KB cover.
    is_tagged_mp3 = signature.offset and signature.is_mp3 and path.lower().endswith(".mp3")
    return av.open(url, "r", "mp3" if is_tagged_mp3 else None, container_options=options)


def get_audio_stream(container: InputContainer) -> AudioStream:
    """Return the first audio stream, or raise AudioError if there is no decodable one."""
    stream = next(iter(container.streams.audio), None)
    if not (stream and (codec := stream.codec_context) and codec.rate and codec.channels):
        raise AudioError("the file holds no audio")
    return stream


def get_header_duration(container: InputContainer) -> float | None:
    """Return the duration in seconds that FFmpeg read or estimated, without verifying it."""
    return max(0, container.duration or 0) / av.time_base or None


def _is_wav_size_understated(path: str, head: bytes) -> bool:
    """Whether samples continue past the data chunk, as after an interrupted recording."""
    offset = 12
    while offset + 8 <= len(head):
        chunk_id, size = struct.unpack_from("<4sI", head, offset)
        offset += 8 + size + size % 2
        if chunk_id == b"data":
            riff_end = 8 + int.from_bytes(head[4:8], "little")
            if riff_end > offset or os.path.getsize(path) - offset < MIN_UNDECLARED_WAV_BYTES:
                return False
            with open(path, "rb") as file:
                return not _CHUNK_ID.match(os.pread(file.fileno(), 8, offset - size % 2))
    return False
