"""Decodes one track into stereo float32 blocks."""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.audio.decoding import open_decoder
from oddly.core.audio.source import AudioSource
from oddly.core.errors import AudioError
from oddly.core.library.track import Track

# An exact seek in an MP3 reads every frame before it. Past this point speed matters more.
EXACT_MP3_SEEK_SECONDS = 1500
# A header's duration may be wrong by this much without the file being truncated.
LENGTH_TOLERANCE_SECONDS = 3.0
LENGTH_TOLERANCE_FRACTION = 0.1


class PcmBlock(NamedTuple):
    """`samples` has shape (n_frames, 2). The other fields are the `Decoder`'s."""

    samples: Floats
    sample_rate: int
    bit_depth: int | None
    is_padding_estimated: bool


def read_stereo(source: AudioSource, offset_seconds: float = 0.0) -> Generator[PcmBlock]:
    """Yield the blocks from `offset_seconds` on."""
    start = source.start + offset_seconds
    exact = offset_seconds < EXACT_MP3_SEEK_SECONDS or not source.path.lower().endswith(".mp3")
    # Trimming padding would shift the boundaries between the CUE tracks of one file.
    gapless = source == AudioSource(source.path)
    with open_decoder(source.path, exact=exact, gapless=gapless) as decoder:
        rate = decoder.rate
        remaining_frames = (
            math.inf if source.end is None else round(source.end * rate) - round(start * rate)
        )
        for block in decoder.read_blocks(start):
            if remaining_frames <= 0:
                return
            if frame_count := int(min(remaining_frames, block.shape[1])):
                remaining_frames -= frame_count
                stereo = np.empty((frame_count, 2), np.float32)
                stereo[:, 0], stereo[:, 1] = block[0, :frame_count], block[-1, :frame_count]
                if not np.isfinite(stereo).all():
                    np.nan_to_num(stereo, copy=False, posinf=0, neginf=0)
                yield PcmBlock(stereo, rate, decoder.bit_depth, decoder.is_padding_estimated)


def read_track(track: Track, offset_seconds: float) -> Generator[PcmBlock]:
    """Like `read_stereo`, but raise AudioError if the audio ends well before its duration."""
    end_seconds = offset_seconds
    for block in read_stereo(track.source, offset_seconds):
        end_seconds += len(block.samples) / block.sample_rate
        yield block
    if end_seconds == 0:
        raise AudioError("the file holds no audio")
    tolerance = max(LENGTH_TOLERANCE_SECONDS, LENGTH_TOLERANCE_FRACTION * track.duration)
    if end_seconds < track.duration - tolerance:
        raise AudioError("the file is truncated")
