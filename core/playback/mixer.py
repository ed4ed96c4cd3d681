"""Joins tracks into one signal: gapless within an album, and crossfaded elsewhere.

Blocks are float32 arrays of shape (n_frames, 2), with full scale at 1.
"""

from collections.abc import Generator, Iterator

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.errors import AudioError
from oddly.core.playback.play_queue import QueueEntry
from oddly.core.playback.resampling import Resampler
from oddly.core.playback.splicing import Splicer
from oddly.core.playback.stream import PcmItem, PcmSignal
from oddly.core.playback.track_buffer import TrackBuffer
from oddly.core.playback.transitions import TrackBoundary, TransitionPolicy

BLOCK_FRAMES = 16384
# Blocks decoded per block played while the look-ahead fills, so that audio starts at once.
MAX_BLOCKS_PER_STEP = 8
START_BLOCKS_PER_STEP = 2
START_SECONDS = 1.0
DECLICK_SECONDS = 0.005
# Audio is continuous across two tracks if the first is audible this close to its end.
CONTINUITY_SECONDS = 0.01
MIN_TAIL_SECONDS = 0.02  # Held back until the transition is known. It must cover a splice.


def mix_queue(policy: TransitionPolicy, entry: QueueEntry, offset_seconds: float) -> PcmSignal:
    """The queue from `entry` on, up to the first track that needs another sample rate.

    A corrupt file raises AudioError after its last good block.
    """
    buffer = TrackBuffer(policy, entry, offset_seconds)
    buffer.start_buffering(Resampler(buffer.preferred_rate))
    return buffer.preferred_rate, _join_tracks(policy, buffer)


def _join_tracks(policy: TransitionPolicy, buffer: TrackBuffer) -> Iterator[PcmItem]:
    sample_rate = buffer.resampler.sample_rate
    max_fade_frames = round(policy.config.crossfade_seconds * sample_rate)
    splicer = Splicer(sample_rate)
    if buffer.offset_seconds:
        yield buffer.source_format
        silence = np.zeros((round(DECLICK_SECONDS * sample_rate), 2), np.float32)
        yield from _crossfade_into(silence, buffer)
    while True:
        yield buffer.source_format
        fade_frames = yield from _stream_until_fade(buffer, max_fade_frames)
        entry, error = buffer.entry, buffer.error
        successor = None if error else policy.get_successor(entry)
        if fade_frames and successor and not policy.is_gapless(entry, successor):
            following = TrackBuffer(policy, successor, policy.get_start_seconds(successor))
            if following.can_join_stream(sample_rate):
                tail, buffer = buffer.take_frames(fade_frames), following
                buffer.start_buffering(Resampler(sample_rate))
                buffer.skip_leading_silence()
                yield TrackBoundary(successor, buffer.offset_seconds)
                yield buffer.source_format._replace(bit_depth=None)
                yield from _crossfade_into(tail, buffer)
                continue
        ends_audibly = buffer.count_trailing_silence() < CONTINUITY_SECONDS * sample_rate
        while (frame_count := buffer.buffered_frames - splicer.overlap_frames) > 0:
            yield buffer.take_frames(min(BLOCK_FRAMES, frame_count))
        tail = buffer.take_frames(splicer.overlap_frames)
        if error or not (successor := policy.get_successor(entry)):
            break
        is_gapless = policy.is_gapless(entry, successor)
        offset = 0.0 if is_gapless else policy.get_start_seconds(successor)
        following = TrackBuffer(policy, successor, offset, buffer.gain if is_gapless else None)
        is_continuous = is_gapless and ends_audibly and bool(entry.track.album)
        if not (is_continuous or following.can_join_stream(sample_rate)):
            break
        following.start_buffering(buffer.resampler)
        if is_gapless and (buffer.is_padding_estimated or following.is_padding_estimated):
            yield from _splice_into(tail, following, splicer)
        else:
            yield tail
            yield TrackBoundary(successor, offset)
        buffer = following
    yield tail
    yield buffer.resampler.flush() * np.float32(buffer.gain)
    if error:
        raise AudioError(error)


def _stream_until_fade(buffer: TrackBuffer, fade_frames: int) -> Generator[Floats, None, int]:
    """Yield all but the last `fade_frames` of audible frames. Returns the length left to fade."""
    sample_rate = buffer.resampler.sample_rate
    min_tail_frames = round(MIN_TAIL_SECONDS * sample_rate)
    while True:
        is_starting = buffer.consumed_frames < START_SECONDS * sample_rate
        max_blocks = START_BLOCKS_PER_STEP if is_starting else MAX_BLOCKS_PER_STEP
        buffer.fill_buffer(fade_frames + 2 * BLOCK_FRAMES, max_blocks)
        if fade_frames and not is_starting:
            buffer.decode_through_silence(fade_frames + BLOCK_FRAMES)
        if buffer.is_fully_decoded:
            break
        yield buffer.take_frames(min(BLOCK_FRAMES, buffer.buffered_frames // 2))
    silent_frames = buffer.count_trailing_silence()
    # The fade takes at most a third of the track.
    elapsed_frames = buffer.consumed_frames + round(buffer.offset_seconds * sample_rate)
    track_frames = elapsed_frames + buffer.buffered_frames - silent_frames
    fade_frames = max(min_tail_frames, min(fade_frames, track_frames // 3)) if fade_frames else 0
    tail_frames = silent_frames + (fade_frames or min_tail_frames)
    while (unfaded_frames := buffer.buffered_frames - tail_frames) > 0:
        yield buffer.take_frames(min(BLOCK_FRAMES, unfaded_frames))
    return min(fade_frames, max(1, buffer.buffered_frames - silent_frames))


def _splice_into(tail: Floats, buffer: TrackBuffer, splicer: Splicer) -> Iterator[PcmItem]:
    """Join `tail` to the start of `buffer`, where the exact first or last sample is unknown."""
    head_frames = splicer.search_frames + splicer.overlap_frames
    buffer.fill_buffer(head_frames)
    head, index = buffer.take_frames(head_frames), 0
    if min(len(tail), len(head)) >= splicer.overlap_frames:
        index, tail = splicer.splice_blocks(tail, head)
        index += len(tail)
    yield tail
    yield TrackBoundary(buffer.entry, index / buffer.resampler.sample_rate)
    yield head[index:]


def _crossfade_into(tail: Floats, buffer: TrackBuffer) -> Iterator[Floats]:
    """Fade from `tail` to `buffer` at equal power: the gains are one angle's cosine and sine."""
    # Before a short or corrupt track, most of the tail plays without overlap.
    is_empty = buffer.is_fully_decoded and not buffer.buffered_frames
    track_frames = buffer.entry.track.duration * buffer.resampler.sample_rate
    overlap_start = max(0, len(tail) - (0 if is_empty else round(track_frames / 3)))
    yield tail[:overlap_start]
    tail = tail[overlap_start:]
    for start in range(0, len(tail), BLOCK_FRAMES):
        outgoing = tail[start : start + BLOCK_FRAMES]
        frame_indices = np.arange(start, start + len(outgoing), dtype=np.float32)[:, None]
        angles = (frame_indices + 0.5) * (np.pi / 2 / len(tail))
        buffer.fill_buffer(len(outgoing))
        incoming = buffer.take_frames(len(outgoing))
        block = outgoing * np.cos(angles)
        block[: len(incoming)] += incoming * np.sin(angles[: len(incoming)])
        yield block
