"""Decoding through FFmpeg, sample-exact wherever the format allows it."""

import re
import statistics
import sys
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, chain, dropwhile, groupby, islice
from operator import attrgetter
from typing import cast

import av
import numpy as np
from av import AudioCodecContext, AudioFrame

from oddly.core.arrays import Floats
from oddly.core.audio.container import (
    RAW_STREAM_FORMATS,
    ByteRange,
    get_audio_stream,
    get_header_duration,
    open_container,
)
from oddly.core.audio.duration import measure_duration
from oddly.core.audio.padding import ENCODER_DELAYS, trim_padding
from oddly.core.errors import AudioError

# Lossy codecs need the frames before a position to decode it correctly.
PREROLL_SECONDS = 0.25
APPROXIMATE_PREROLL_SECONDS = 0.1
TIMESTAMP_SAMPLE_FRAMES = 7
MAX_OGG_PAGE_SECONDS = 6.0
BLOCK_FRAMES = 8192
MAX_CORRUPT_PACKETS = 1000
FLOAT32_PRECISION_BITS = 24

# These record no encoder delay or padding, except for an MP3 with a LAME header.
_PADDED_FORMATS = {"aac", "mp3", "ac3", "eac3", "asf"}
# The iTunSMPB tag: a reserved word, the delay, the padding and the length, in frames.
_ITUNES_GAPLESS = re.compile(r"\s*(?:[0-9a-f]{8} ){3}([0-9a-f]{16})", re.IGNORECASE)


class FFmpegDecoder:
    """Decodes `path`, or its `byte_range`, at `rate` or else at the stream's initial rate.

    The constructor raises av.FFmpegError or AudioError. See `open_decoder` for the flags.
    """

    def __init__(
        self,
        path: str,
        exact: bool,
        byte_range: ByteRange | None = None,
        rate: int | None = None,
        *,
        gapless: bool = False,
    ) -> None:
        self._path, self._exact = path, exact
        self._open_container = partial(open_container, path, exact=exact, byte_range=byte_range)
        self._container = self._open_container()
        self._is_at_start = True
        self._bytes_read = self._ticks_read = 0
        self._packet_offset: int | None = None  # In Ogg, the offset in bytes of the packet's page.
        try:
            stream = get_audio_stream(self._container)
        except AudioError:
            self._container.close()
            raise
        codec = stream.codec_context
        self.rate: int = rate or codec.rate
        self.channels: int = min(codec.channels, 2)
        self.bit_depth = _get_bit_depth(codec)
        self.duration = get_header_duration(self._container)
        self._codec = codec.codec.canonical_name
        # In a Vorbis file of one page, FFmpeg keeps padding or drops samples.
        is_short = 0 < (self.duration or 0) < MAX_OGG_PAGE_SECONDS
        self.is_single_page_vorbis = is_short and self._codec == "vorbis" and codec.channels <= 2
        self._tick_seconds = float(stream.time_base or 1 / codec.rate)
        self._start_timestamp = stream.start_time or 0
        self._end_frame = self._read_itunes_frame_count() or sys.maxsize
        self.is_padding_estimated = (
            gapless
            and self._container.format.name in _PADDED_FORMATS
            and self._codec in ENCODER_DELAYS
            and not (self._codec == "mp3" and self._start_timestamp)
        )

    def read_blocks(self, start: float = 0.0) -> Iterator[Floats]:
        blocks = self._read_untrimmed_blocks(start)
        if self.is_padding_estimated:
            return trim_padding(blocks, () if start else ENCODER_DELAYS[self._codec])
        return blocks

    def is_duration_plausible(self) -> bool:
        """Measure the duration only if the bitrate read so far is unlike the header's."""
        stated_bit_rate = self._container.streams.audio[0].codec_context.bit_rate or 0
        bit_rate = 8 * self._bytes_read / max(1, self._ticks_read) / self._tick_seconds
        is_raw = self._container.format.name in RAW_STREAM_FORMATS
        if not is_raw or 0.9 < stated_bit_rate / (bit_rate + 1) < 1.1:
            return True
        try:
            with open_container(self._path) as container:
                measured = measure_duration(container, self._path)
        except av.FFmpegError:
            return False
        return measured is None or abs(measured - (self.duration or 0)) < 1

    def close(self) -> None:
        self._container.close()

    def _read_untrimmed_blocks(self, start: float) -> Iterator[Floats]:
        start_frame = round(start * self.rate)
        try:
            position, frames = self._seek_before(start)
            for block in self._join_blocks(frames):
                kept = block[:, max(0, start_frame - position) : max(0, self._end_frame - position)]
                position += block.shape[1]
                if kept.size:
                    yield kept
        except av.FFmpegError as error:
            raise AudioError(f"decoding failed: {error.strerror}") from error

    def _read_itunes_frame_count(self) -> int | None:
        """Return the length that iTunes stores in an AAC file's tag, if it is plausible."""
        match = _ITUNES_GAPLESS.match(self._container.metadata.get("iTunSMPB", ""))
        if not (match and self.duration and self._codec == "aac"):
            return None
        seconds = int(match[1], 16) * self._tick_seconds
        return round(seconds * self.rate) if abs(self.duration - seconds) < 1 else None

    def _seek_before(self, start: float) -> tuple[int, Iterator[AudioFrame]]:
        """Return frames from shortly before `start` seconds, after the first one's sample index."""
        needs_reopening, self._is_at_start = not self._is_at_start, False
        stream = self._container.streams.audio[0]
        # FFmpeg gives wrong timestamps to a Vorbis file's first or last page if a seek lands on it.
        margin = MAX_OGG_PAGE_SECONDS if self._exact and self._codec == "vorbis" else 0.0
        latest = min(start, self.duration - margin) if margin and self.duration else start
        preroll = PREROLL_SECONDS if self._exact else APPROXIMATE_PREROLL_SECONDS
        while (target := latest - preroll) > margin:
            needs_reopening = True
            timestamp = self._start_timestamp + int(target / self._tick_seconds)
            try:
                self._container.seek(timestamp, stream=stream)
            except av.FFmpegError:
                break  # A file with a corrupt index can still be read sequentially.
            decoded = self._decode_frames(None if self._exact else timestamp)
            default_position = round(target * self.rate)
            position, frames = self._locate_frames(decoded, default_position, bool(margin))
            if position <= (start - PREROLL_SECONDS / 2) * self.rate or not self._exact:
                return position, frames
            preroll *= 8  # Some formats seek past the requested timestamp.
        if needs_reopening:  # Only a new container drops the codec's delay in every format.
            self._container.close()
            self._container = self._open_container()
        position, frames = self._locate_frames(self._decode_frames(), 0)
        return min(position, 0), frames

    def _locate_frames(
        self, frames: Iterator[AudioFrame], default_position: int, ignores_first_page: bool = False
    ) -> tuple[int, Iterator[AudioFrame]]:
        """Return the sample index at which `frames` start, and the same frames.

        The index is a median over several, as FFmpeg gives some Vorbis frames a wrong timestamp.
        After a seek to a page that starts within a packet, it does so for that entire page.
        """
        first_frames, first_offset = list(islice(frames, 1)), self._packet_offset
        while (
            ignores_first_page
            and self._packet_offset == first_offset
            and (frame := next(frames, None))
        ):
            first_frames.append(frame)
        first_frames += islice(frames, TIMESTAMP_SAMPLE_FRAMES - 1)
        offsets = accumulate((frame.samples / frame.rate for frame in first_frames), initial=0.0)
        estimates = [
            round(((frame.pts - self._start_timestamp) * self._tick_seconds - offset) * self.rate)
            for frame, offset in zip(first_frames, offsets, strict=False)
            if frame.pts is not None
        ]
        position = statistics.median_low(estimates[-TIMESTAMP_SAMPLE_FRAMES:] or [default_position])
        return position, chain(first_frames, frames)

    def _decode_frames(self, timestamp: int | None = None) -> Iterator[AudioFrame]:
        """Skip corrupt packets and those before `timestamp`. Record where MP4 padding starts."""
        stream = self._container.streams.audio[0]
        format_name = self._container.format.name
        corrupt_count, previous = 0, None
        packets = self._container.demux(stream)
        if timestamp is not None and format_name == "ogg":  # It seeks to page boundaries.
            packets = dropwhile(lambda packet: (packet.pts or timestamp) < timestamp, packets)
        if self.is_padding_estimated and format_name == "asf":
            # Flushing the decoder yields half of an overlapped transform: an aliased fade-out.
            packets = filter(attrgetter("size"), packets)
        for packet in packets:
            self._packet_offset = packet.pos
            self._bytes_read += packet.size
            self._ticks_read += packet.duration or 0
            try:
                frames = packet.decode()
            except av.FFmpegError:
                corrupt_count += 1
                if corrupt_count > MAX_CORRUPT_PACKETS:
                    raise
                continue
            corrupt_count = 0
            for frame in frames:
                if previous:
                    yield previous
                previous = frame
        if previous:
            is_padded = self._codec == "aac" and "mp4" in format_name
            if is_padded and previous.pts is not None and previous.duration:
                end_ticks = previous.pts + previous.duration - self._start_timestamp
                end_frame = round(end_ticks * self._tick_seconds * self.rate)
                self._end_frame = min(self._end_frame, end_frame)
            yield previous

    def _join_blocks(self, frames: Iterator[AudioFrame]) -> Iterator[Floats]:
        """Yield blocks of about BLOCK_FRAMES. Joining planes here is far faster than in FFmpeg."""
        planes: list[list[Floats]] = [[] for _ in range(self.channels)]
        length = 0
        for frame in chain(self._resample_frames(frames), [None]):
            if frame:
                length += frame.samples
                for channel, plane in zip(planes, frame.planes, strict=True):
                    channel.append(np.frombuffer(cast(bytes, plane), np.float32, frame.samples))
            if length >= (BLOCK_FRAMES if frame else 1):
                yield np.concatenate([*chain(*planes)]).reshape(self.channels, length)
                planes, length = [[] for _ in planes], 0

    def _resample_frames(self, frames: Iterator[AudioFrame]) -> Iterator[AudioFrame]:
        """Convert to planar floats. A radio recording may change its format mid-stream."""
        layout = "stereo" if self.channels == 2 else "mono"
        for _, run in groupby(frames, attrgetter("rate", "layout.name", "format.name")):
            resampler = av.AudioResampler("fltp", layout, self.rate)
            for frame in chain(run, [None]):
                yield from resampler.resample(frame)


def _get_bit_depth(codec: AudioCodecContext) -> int | None:
    """None unless the samples are lossless integers that stereo float32 holds exactly."""
    if not (codec.codec.lossless and codec.format and codec.format.name.startswith(("s", "u"))):
        return None
    bit_depth = codec.bits_per_raw_sample or codec.format.bits
    return bit_depth if bit_depth <= FLOAT32_PRECISION_BITS and codec.channels <= 2 else None
