"""Removal of encoder delay and padding from streams whose format does not record them."""

from collections.abc import Iterator, Sequence

import numpy as np

from oddly.core.arrays import Floats

# Leading frames that common encoders and FFmpeg's decoder add together, by codec.
ENCODER_DELAYS = {
    "aac": (1024, 2048, 2112),  # FFmpeg and FAAC, Fraunhofer, Apple.
    "mp3": (1057, 1105),  # iTunes, LAME.
    "mp2": (481,),
    "ac3": (256,),
    "eac3": (256,),
    "wmav1": (),
    "wmav2": (),
}
MAX_PADDING_FRAMES = 2304  # Two MP3 frames, which is more than one frame of the other codecs.
REFERENCE_FRAMES = 1024
# Delay and padding hold only quantisation noise, with an RMS below these fractions of the audio's.
# The pre-echo of an abrupt start reached 0.2 with FFmpeg's AAC encoder at 128 kbit/s.
MAX_DELAY_RMS_FRACTION = 0.3
MAX_PADDING_RMS_FRACTION = 0.1
# The audio ends at its last sample above this fraction of its peak.
END_PEAK_FRACTION = 0.25


def trim_padding(blocks: Iterator[Floats], delays: Sequence[int]) -> Iterator[Floats]:
    """Drop near-silent frames at both ends of `blocks`, each of shape (channels, frames).

    At the start, the largest of `delays` (in frames) that is near-silent is dropped; the first
    block must be longer than that. At the end, up to MAX_PADDING_FRAMES are.
    """
    if (pending := next(blocks, None)) is None:
        return
    quiet_delays = [
        delay
        for delay in delays
        if _is_quiet(pending[:, :delay], pending[:, delay:], MAX_DELAY_RMS_FRACTION)
    ]
    pending = pending[:, max(quiet_delays, default=0) :]
    tail_frames = MAX_PADDING_FRAMES + REFERENCE_FRAMES
    for block in blocks:
        if block.shape[1] < tail_frames:
            pending = np.concatenate([pending, block], axis=1)
        else:
            yield pending
            pending = block
    levels = np.abs(pending[:, -tail_frames:]).max(axis=0)
    padding = int(np.argmax(levels[::-1] >= END_PEAK_FRACTION * levels.max()))
    end = pending.shape[1] - padding
    is_padded = padding <= MAX_PADDING_FRAMES and _is_quiet(
        pending[:, end:], pending[:, :end][:, ::-1], MAX_PADDING_RMS_FRACTION
    )
    yield pending[:, :end] if is_padded else pending


def _is_quiet(candidate: Floats, adjacent: Floats, fraction: float) -> bool:
    """Whether the RMS of `candidate` is below `fraction` of that at the start of `adjacent`."""
    reference = adjacent[:, :REFERENCE_FRAMES]
    if not (candidate.size and reference.size):
        return False
    return bool(np.mean(candidate**2) < fraction**2 * np.mean(reference**2))
