"""MP3 with a Xing or Info frame that describes the file exactly."""

import struct
from typing import BinaryIO

from oddly.core.audio.duration import TOLERANCE_SECONDS
from oddly.core.audio.mpeg_frames import PROBE_BYTES, PROBE_COUNT, is_mpeg_duration_plausible
from oddly.core.audio.raw_streams.stream import RawStream, find_audio_end, get_file_size
from oddly.core.audio.signature import Signature

# Layer 3, by the header's version bits: sample rates, kbit/s, samples per frame, and the bytes of
# side information for stereo and mono.
_MPEG_2_BITRATES = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)
_MPEG_1_BITRATES = (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0)
_VERSIONS = {
    3: ((44100, 48000, 32000, 0), _MPEG_1_BITRATES, 1152, (32, 17)),
    2: ((22050, 24000, 16000, 0), _MPEG_2_BITRATES, 576, (17, 9)),
}
_ALL_XING_FIELDS = 0b1111  # Frame count, byte count, seek table and quality.
_XING = struct.Struct(">4sIII104x4s17x3s")
# FFmpeg's packets near the end of a file may or may not include a trailing tag.
MIN_BYTES_BEFORE_TRAILING_TAG = 256 * 1024


def parse_mp3_stream(path: str, file: BinaryIO, signature: Signature) -> RawStream | None:
    head = signature.head
    if len(head) < 2048 or signature.has_gap or (version := head[1] >> 3 & 3) not in _VERSIONS:
        return None
    rates, bitrates, frame_samples, side_bytes = _VERSIONS[version]
    rate, first_bitrate = rates[head[2] >> 2 & 3], bitrates[head[2] >> 4]
    xing = _XING.unpack_from(head, 4 + side_bytes[head[3] >> 6 == 3])
    magic, flags, frame_count, byte_count, encoder, gapless = xing
    end = find_audio_end(file)
    if not (
        rate
        and first_bitrate
        and frame_count
        and magic in (b"Xing", b"Info")
        and flags == _ALL_XING_FIELDS
        and encoder in (b"LAME", b"Lavf", b"Lavc")
        and byte_count == end - signature.offset
        and (end == get_file_size(file) or byte_count > MIN_BYTES_BEFORE_TRAILING_TAG)
    ):
        return None
    xing_bytes = frame_samples * first_bitrate * 125 // rate + (head[2] >> 1 & 1)
    if head[xing_bytes] != 0xFF or head[xing_bytes + 1] | 1 != head[1] | 1:
        return None
    delay, padding = divmod(int.from_bytes(gapless), 1 << 12)
    duration = (frame_count * frame_samples - delay - padding) / rate
    constant_bitrate = bitrates[head[xing_bytes + 2] >> 4] if magic == b"Info" else 0
    # At a constant bitrate, the size confirms the frame count.
    expected_bytes = xing_bytes + frame_count * frame_samples * constant_bitrate * 125 / rate
    is_probed = byte_count >= PROBE_COUNT * PROBE_BYTES and abs(byte_count - expected_bytes) > 2
    if duration <= 0 or (
        is_probed and not is_mpeg_duration_plausible(path, duration, TOLERANCE_SECONDS)
    ):
        return None
    bitrate = constant_bitrate or round(byte_count * rate / (125 * frame_count * frame_samples))
    return RawStream("mp3", "mp3", rate, duration, bitrate, signature.offset + xing_bytes, end)
