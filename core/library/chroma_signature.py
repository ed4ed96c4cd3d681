"""The chroma signature: the pitch content of a track's first two audible seconds.

Unlike a hash it survives re-encoding, so it distinguishes a re-encoded file from a different song
when the tags cannot. `track_matching` compares signatures.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import av
import numpy as np
import soxr

from oddly.core.arrays import Floats
from oddly.core.library.track_registry import CHROMA_BAND_COUNT

type AudioPacket = av.Packet[av.AudioStream]

WINDOW_COUNT = 2  # Each is one second long, which makes an FFT bin 1 Hz wide.
MIN_HERTZ, MAX_HERTZ = 50, 1800  # Every codec preserves this range.
SAMPLE_RATE = 4000
STEPS_PER_SECOND = 20
SILENCE_POWER = 1e-5  # -50 dBFS.
MAX_SILENCE_SECONDS = 30
MAX_LEVEL = 15  # A band is stored as one hex digit.
_SEMITONES = np.round(12 * np.log2(np.arange(MIN_HERTZ, MAX_HERTZ) / 440)).astype(int)
_BANDS = _SEMITONES % CHROMA_BAND_COUNT


def compute_chroma_signature(
    packets: Iterable[AudioPacket], start: float = 0.0
) -> tuple[float, str]:
    """Return the onset, in seconds after `start`, and `CHROMA_BAND_COUNT` hex digits per window.

    `packets` begin at or shortly before `start` seconds. The signature is "" if they are silent or
    cannot be decoded, and has one window if the audio ends within two seconds of the onset.
    """
    steps: list[Floats] = []
    silent_count = 0
    # ValueError means that the sample format changed. Floating-point files can hold infinities.
    with suppress(av.FFmpegError, ValueError), np.errstate(all="ignore"):
        for block in _decode_steps(packets, start):
            if not steps:
                is_audible = block.var(axis=1) > SILENCE_POWER
                skipped_count = int(is_audible.argmax()) if is_audible.any() else len(block)
                block, silent_count = block[skipped_count:], silent_count + skipped_count
            steps.extend(block)
            if (
                len(steps) >= WINDOW_COUNT * STEPS_PER_SECOND
                or silent_count > MAX_SILENCE_SECONDS * STEPS_PER_SECOND
            ):
                break
    if not steps:
        return 0.0, ""
    window_count = min(WINDOW_COUNT, max(1, len(steps) // STEPS_PER_SECOND))
    samples = np.concatenate(steps[: window_count * STEPS_PER_SECOND])
    samples = soxr.resample(samples, STEPS_PER_SECOND * len(steps[0]), SAMPLE_RATE, "LQ")
    signature = "".join(map(_encode_window, np.array_split(samples, window_count)))
    return silent_count / STEPS_PER_SECOND, signature


def _encode_window(samples: Floats) -> str:
    windowed = np.nan_to_num(samples).astype(float) * np.bartlett(len(samples))
    spectrum = np.fft.rfft(windowed, SAMPLE_RATE)[MIN_HERTZ:MAX_HERTZ]
    powers = np.bincount(_BANDS, np.abs(spectrum) ** 2, CHROMA_BAND_COUNT)
    levels = np.round(MAX_LEVEL * np.sqrt(powers / (powers.max() or 1)))
    return "".join(f"{level:x}" for level in levels.astype(int).tolist())


def _decode_steps(packets: Iterable[AudioPacket], start: float) -> Iterator[Floats]:
    """Yield mono blocks of shape (step_count, frames_per_step), about half a second each."""
    fifo, step_frames = av.AudioFifo(), 0
    for packet in packets:
        for frame in packet.decode():
            early_count = round((start - (frame.time or 0)) * frame.rate) if start else 0
            if early_count < frame.samples:
                step_frames = max(1, frame.rate // STEPS_PER_SECOND)
                frame.pts = None
                fifo.write(frame)
                if early_count > 0:
                    fifo.read(early_count)
        if fifo.samples >= step_frames * STEPS_PER_SECOND // 2:
            yield from _drain_steps(fifo, step_frames)
    yield from _drain_steps(fifo, step_frames)


def _drain_steps(fifo: av.AudioFifo, step_frames: int) -> Iterator[Floats]:
    if fifo.samples >= step_frames > 0 and (
        frame := fifo.read(fifo.samples - fifo.samples % step_frames)
    ):
        samples = frame.to_ndarray()
        full_scale = 1 if samples.dtype.kind == "f" else 2 ** (8 * samples.itemsize - 1)
        channels = samples if frame.format.is_planar else samples.reshape(frame.samples, -1).T
        mono = np.add(channels[0], channels[1 % len(channels)], dtype=np.float32)
        mono *= np.float32(0.5 / full_scale)
        yield mono.reshape(-1, step_frames)
