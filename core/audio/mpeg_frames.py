"""Checking the stated duration of an MPEG audio stream against a sample of its frames."""

import io
import os
import re
import struct
from contextlib import suppress
from statistics import fmean
from typing import Any

from mutagen.mp3 import HeaderNotFoundError, MPEGFrame

from oddly.core.audio.signature import read_signature

PROBE_COUNT = 5
# Without a VBR header, the probes are the only evidence of a constant bitrate.
HEADERLESS_PROBE_COUNT = 16
FRAMES_PER_PROBE = 3
PROBE_BYTES = 6144  # Four frames at 320 kbit/s and 32 kHz.
# The sampled bitrate of a VBR file may differ from its header's mean by this factor.
MAX_VBR_RATIO = 1.5

_SYNC = re.compile(rb"\xff[\xe2\xe3\xf2-\xf5\xfa-\xfd]")  # Layers 2 and 3.
_VBR_HEADER = re.compile(rb"Xing|Info|VBRI")


def is_mpeg_duration_plausible(path: str, stated: float, tolerance: float) -> bool:
    """Whether `stated` seconds agree, within `tolerance`, with the file's size and frames."""
    signature = read_signature(path)
    audio_bytes = os.path.getsize(path) - signature.offset
    declared_bytes, declared_frames = _parse_vbr_header(signature.head)
    probe_count = PROBE_COUNT if declared_frames else HEADERLESS_PROBE_COUNT
    if audio_bytes < probe_count * PROBE_BYTES:
        return False
    frames: dict[int, Any] = {}
    with open(path, "rb", buffering=0) as file:
        for index in range(probe_count):
            # The first probe skips the VBR header, whose frame may have another bitrate.
            span = audio_bytes - PROBE_BYTES - 1
            offset = signature.offset + 1 + span * index // (probe_count - 1)
            found = _find_frames(os.pread(file.fileno(), PROBE_BYTES, offset))
            frames |= {offset + frame.frame_offset: frame for frame in found}
    if len(frames) < (probe_count - 1) * FRAMES_PER_PROBE:  # The last probe may be inside a tag.
        return False
    first_offset, first = min(frames.items())
    frame_seconds = (576 if first.version > 1 and first.layer == 3 else 1152) / first.sample_rate
    byte_rate = fmean(frame.bitrate for frame in frames.values()) / 8
    # At a constant bitrate, each frame is within a padding byte of a regular grid.
    frame_bytes = first.bitrate / 8 * frame_seconds
    if all(
        frame.bitrate == first.bitrate and (offset - first_offset + 2) % frame_bytes < 4
        for offset, frame in frames.items()
    ):
        return abs(audio_bytes / byte_rate - stated) < tolerance
    return bool(
        abs(declared_frames * frame_seconds - stated) < tolerance
        and abs(declared_bytes - audio_bytes) < tolerance * byte_rate
        and 1 / MAX_VBR_RATIO < audio_bytes / byte_rate / stated < MAX_VBR_RATIO
    )


def is_mpeg_truncated(path: str, last_frame: bytes) -> bool:
    """Whether the file is shorter than its VBR header declares, and `last_frame` is incomplete."""
    declared_bytes, _ = _parse_vbr_header(read_signature(path).head)
    buffer = io.BytesIO(last_frame)
    with suppress(HeaderNotFoundError):
        MPEGFrame(buffer)  # Seeks to the end that the frame's header declares.
    return declared_bytes > os.path.getsize(path) and buffer.tell() > len(last_frame)


def _find_frames(data: bytes) -> list[Any]:
    """Return the first FRAMES_PER_PROBE consecutive frames in `data`, or []."""
    buffer = io.BytesIO(data)
    for match in _SYNC.finditer(data):
        buffer.seek(match.start())
        with suppress(HeaderNotFoundError):
            return [MPEGFrame(buffer) for _ in range(FRAMES_PER_PROBE)]
    return []


def _parse_vbr_header(head: bytes) -> tuple[int, int]:
    """Return the byte and frame counts of a Xing, Info or VBRI header in `head`, or zeros."""
    match = _VBR_HEADER.search(head[:64])
    if not match or len(head) < match.end() + 14:
        return 0, 0
    if match[0] == b"VBRI":
        byte_count, frame_count = struct.unpack_from(">II", head, match.end() + 6)
        return byte_count, frame_count
    flags, frame_count, byte_count = struct.unpack_from(">III", head, match.end())
    return (byte_count, frame_count) if flags & 0b11 == 0b11 else (0, 0)
