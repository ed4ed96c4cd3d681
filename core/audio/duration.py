"""The true duration of a file whose header omits or misstates it."""

from collections.abc import Iterator
from contextlib import suppress

import av
from av import AudioStream, Packet
from av.container import InputContainer

from oddly.core.audio.container import get_header_duration, open_container
from oddly.core.audio.mpeg_frames import is_mpeg_duration_plausible, is_mpeg_truncated

TOLERANCE_SECONDS = 0.5
MAX_PADDING_SECONDS = 0.1

# FFmpeg extrapolates the duration of these from their first frames.
_HEADERLESS_FORMATS = {"aac", "ac3", "eac3", "dts", "amr"}
# In these, a seek to the end reads only the end, so the header is verified in about 0.3 ms.
_INDEXED_FORMATS = {"flac", "matroska", "asf", "mov", "aiff", "caf", "wav"}


def measure_duration(container: InputContainer, path: str) -> float | None:
    """Return the duration in seconds by reading all packets, or None if the header's stands.

    The header's duration stands if it passes a check that reads little of the file. It also
    stands for a file that ends inside a packet, so that playback reports the truncation.
    `container` is `path` opened, and is left at an undefined position.
    """
    stated = get_header_duration(container)
    format_name = container.format.name.partition(",")[0]
    with suppress(av.FFmpegError):
        if stated and _is_header_plausible(container, path, format_name, stated):
            return None
    try:
        with open_container(path) as unread:
            stream = unread.streams.audio[0]
            # FFmpeg gives no reliable packet durations for WMA and Shorten.
            if format_name in ("asf", "shn"):
                seconds, last_packet = _decode_to_end(unread, stream), None
            else:
                seconds, last_packet = _demux_to_end(unread, stream)
            if stated and seconds < stated and _is_truncated(path, format_name, last_packet):
                return None
            # Packets include the encoder's padding, which a correct header leaves out.
            is_padding = stated and 0 <= seconds - stated < MAX_PADDING_SECONDS
            return stated if is_padding else seconds or None
    except av.FFmpegError:
        return None


def _is_header_plausible(
    container: InputContainer, path: str, format_name: str, stated: float
) -> bool:
    if format_name == "mp3":
        return is_mpeg_duration_plausible(path, stated, TOLERANCE_SECONDS)
    if format_name not in _INDEXED_FORMATS:
        return format_name not in _HEADERLESS_FORMATS
    if format_name == "asf" and stated < TOLERANCE_SECONDS:  # One packet may be longer than that.
        return False
    container.seek(round(max(0.0, stated - TOLERANCE_SECONDS) * av.time_base))
    seconds, _ = _demux_to_end(container, container.streams.audio[0])
    return abs(seconds - stated) < TOLERANCE_SECONDS


def _read_packets(container: InputContainer, stream: AudioStream) -> Iterator[Packet[AudioStream]]:
    """Yield non-empty packets up to the end of the file or the first demuxing error."""
    with suppress(av.FFmpegError):
        yield from (packet for packet in container.demux(stream) if packet.size)


def _demux_to_end(
    container: InputContainer, stream: AudioStream
) -> tuple[float, Packet[AudioStream] | None]:
    """Return the end time of the last packet in seconds, and that packet."""
    origin = end = stream.start_time or 0
    packet = None
    for packet in _read_packets(container, stream):
        end = (end if packet.pts is None else packet.pts) + (packet.duration or 0)
    return float((end - origin) * (stream.time_base or 0)), packet


def _decode_to_end(container: InputContainer, stream: AudioStream) -> float:
    """Return the seconds of audio that decode before the end of the file or an error."""
    seconds = 0.0
    with suppress(av.FFmpegError):
        for frame in container.decode(stream):
            seconds += frame.samples / frame.rate
    return seconds


def _is_truncated(path: str, format_name: str, last_packet: Packet[AudioStream] | None) -> bool:
    """Whether a file that has a duration in its header ends inside `last_packet`."""
    if last_packet is None or format_name in _HEADERLESS_FORMATS:
        return False
    if format_name == "mp3":
        return is_mpeg_truncated(path, bytes(last_packet))
    if last_packet.stream and last_packet.stream.codec_context.name.startswith("pcm_"):
        return False  # A streamed file's placeholder size looks the same.
    try:
        last_packet.decode()
    except av.FFmpegError:
        return True
    return last_packet.is_corrupt
