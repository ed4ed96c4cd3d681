"""The technical properties of an audio file, read without decoding it."""

import os
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import av
from av.container import InputContainer
from av.stream import Disposition

from oddly.core.audio.container import get_audio_stream, get_header_duration, open_container
from oddly.core.audio.decoding import open_fallback_decoder
from oddly.core.audio.duration import TOLERANCE_SECONDS, measure_duration
from oddly.core.audio.ogg_chain import find_links
from oddly.core.audio.signature import read_signature
from oddly.core.errors import VideoFileError

# A video stream in one of these codecs is a cover or a chapter image.
_IMAGE_CODECS = {"mjpeg", "png", "bmp", "gif", "webp"}
MAX_IMAGE_FRAMES_PER_SECOND = 1


class StreamInfo(NamedTuple):
    """`metadata` is FFmpeg's reading of the tags, with undecodable bytes as surrogate escapes."""

    duration: float  # Seconds; 0 if unknown.
    codec: str  # As ffprobe names it.
    samplerate: int
    bitrate: int  # Mean, in kbit/s; 0 if unknown.
    metadata: dict[str, str]


def probe_stream(path: str, *, refuse_video: bool = False) -> StreamInfo:
    """Describe the first audio stream of `path`, or raise AudioError.

    With `refuse_video`, a file with a moving picture raises VideoFileError.
    """
    try:
        container = open_container(path)
    except av.FFmpegError as error:
        decoder = open_fallback_decoder(path, error)
        decoder.close()
        duration = decoder.duration or 0.0
        bitrate = compute_bitrate(os.path.getsize(path), duration)
        return StreamInfo(duration, decoder.codec, decoder.rate, bitrate, {})
    with container:
        if refuse_video and _has_video(container):
            raise VideoFileError("the file is a video")
        stream = get_audio_stream(container)
        codec = stream.codec_context
        metadata = stream.metadata | container.metadata
        bitrate, picture_bytes = (
            round((codec.bit_rate or 0) / 1000),
            _count_picture_bytes(container),
        )
        duration = get_header_duration(container) or 0.0
        measured = sum(link.duration for link in find_links(path)) or measure_duration(
            container, path
        )
        if measured:
            bitrate = bitrate if abs(measured - duration) < TOLERANCE_SECONDS else 0
            duration = measured
        if not bitrate:
            audio_bytes = os.path.getsize(path) - (read_signature(path).offset or picture_bytes)
            bitrate = compute_bitrate(audio_bytes, duration)
        return StreamInfo(duration, codec.codec.canonical_name, codec.rate, bitrate, metadata)


def read_attached_pictures(path: str) -> list[tuple[dict[str, str], bytes]]:
    """Return the metadata and the bytes of each picture that FFmpeg finds in `path`."""
    with suppress(av.FFmpegError), open_container(path) as container:
        return [(metadata, bytes(packet)) for metadata, packet in _read_pictures(container)]
    return []


def _read_pictures(container: InputContainer) -> list[tuple[dict[str, str], av.Packet[Any]]]:
    """Read from an unread `container`, in which FFmpeg queues the pictures before any audio."""
    streams = [
        stream
        for stream in container.streams.video
        if stream.disposition & Disposition.attached_pic
    ]
    with suppress(av.FFmpegError):
        packets = islice(container.demux(*streams), len(streams))
        return [(packet.stream.metadata if packet.stream else {}, packet) for packet in packets]
    return []


def _count_picture_bytes(container: InputContainer) -> int:
    return sum(packet.size for _, packet in _read_pictures(container))


def _has_video(container: InputContainer) -> bool:
    for stream in container.streams.video:
        is_image = stream.codec_context and stream.codec_context.name in _IMAGE_CODECS
        is_slow = stream.frames == 1 or (stream.average_rate or 0) <= MAX_IMAGE_FRAMES_PER_SECOND
        if not (stream.disposition & Disposition.attached_pic or (is_image and is_slow)):
            return True
    return False


def compute_bitrate(byte_count: int, seconds: float) -> int:
    return round(8 * byte_count / seconds / 1000) if seconds else 0
