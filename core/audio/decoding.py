"""Choosing a decoder for a file: FFmpeg, or libsndfile where that is more exact or faster."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Protocol

import av

from oddly.core.arrays import Floats
from oddly.core.audio.chained_decoder import ChainedDecoder
from oddly.core.audio.container import get_audio_stream, open_container
from oddly.core.audio.duration import measure_duration
from oddly.core.audio.ffmpeg_decoder import FFmpegDecoder
from oddly.core.audio.ogg_chain import find_links
from oddly.core.audio.sndfile_decoder import SndfileDecoder
from oddly.core.errors import AudioError

# libsndfile seeks again after every read, so excerpts are read in long blocks.
EXCERPT_BLOCK_SECONDS = 1.5


class Decoder(Protocol):
    """An open audio file with a constant `rate`, and 1 or 2 `channels`: surround is downmixed.

    `duration` is in seconds, and None if unknown. It may be the header's unverified claim.
    `bit_depth` is that of the file's integer samples, if the blocks are known to hold them exactly.
    With `is_padding_estimated`, the first and last samples may be some milliseconds off.
    """

    rate: int
    channels: int
    bit_depth: int | None
    is_padding_estimated: bool
    duration: float | None

    def read_blocks(self, start: float = 0.0) -> Iterator[Floats]:
        """Yield float32 blocks of shape (channels, frames) from `start` seconds to the end."""

    def is_duration_plausible(self) -> bool:
        """Return False if the packets read so far show that `duration` is wrong."""

    def close(self) -> None: ...


@contextmanager
def open_decoder(path: str, *, exact: bool = True, gapless: bool = False) -> Iterator[Decoder]:
    """Open `path`, or raise AudioError.

    Without `exact`, seeks may be approximate, and `duration` is verified: approximate seeks are
    computed from it. With `gapless`, encoder delay and padding are also removed where the file
    does not record them, which shifts the samples by up to 50 ms.
    """
    measured = None
    if not exact:
        with suppress(av.FFmpegError), open_container(path) as container:
            get_audio_stream(container)
            measured = None if find_links(path) else measure_duration(container, path)
    with closing(_create_decoder(path, exact or measured is not None, gapless)) as decoder:
        decoder.duration = measured or decoder.duration
        yield decoder


@contextmanager
def open_for_seeking(path: str, *, exact: bool) -> Iterator[Decoder]:
    """Open `path` for reading excerpts. The caller checks `is_duration_plausible`.

    FLAC goes to libsndfile, which is a third faster but stops at a corrupt frame.
    """
    if path.lower().endswith(".flac") and os.path.isfile(path):
        try:
            sndfile_decoder = SndfileDecoder(path, EXCERPT_BLOCK_SECONDS)
        except RuntimeError:
            pass
        else:
            with closing(sndfile_decoder):
                if not sndfile_decoder.is_downmixed:  # Playback uses FFmpeg's downmix.
                    yield sndfile_decoder
                    return
    with closing(_create_decoder(path, exact, gapless=False)) as decoder:
        yield decoder


def open_fallback_decoder(path: str, ffmpeg_error: av.FFmpegError) -> SndfileDecoder:
    """Open a file that FFmpeg refused, or raise AudioError with the text of `ffmpeg_error`."""
    # libsndfile opens under a global lock, so it is given no pipe or device that could block.
    if os.path.isfile(path):
        with suppress(RuntimeError):
            return SndfileDecoder(path)
    raise AudioError(f"cannot be read: {ffmpeg_error.strerror}") from ffmpeg_error


def _create_decoder(path: str, exact: bool, gapless: bool) -> Decoder:
    if links := find_links(path):
        return ChainedDecoder(path, links, exact)
    try:
        decoder = FFmpegDecoder(path, exact, gapless=gapless)
    except av.FFmpegError as error:
        return open_fallback_decoder(path, error)
    if exact and decoder.is_single_page_vorbis:
        with suppress(RuntimeError):
            sndfile_decoder = SndfileDecoder(path)
            decoder.close()
            return sndfile_decoder
    return decoder
