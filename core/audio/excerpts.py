"""Short mono excerpts that represent a track, read by seeking."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import soxr

from oddly.core.arrays import Floats, Mask
from oddly.core.audio.decoding import Decoder, open_decoder, open_for_seeking
from oddly.core.audio.loudness import STEP_SECONDS, compute_gated_loudness, compute_weighted_powers
from oddly.core.audio.sampling import Sampling
from oddly.core.audio.source import AudioSource
from oddly.core.errors import TOO_SHORT_REASON, AudioError

MIN_SECONDS = 2.0
# A step is silent below -80 dBFS, or 50 dB below the loudest step of its track.
SILENCE_POWER = 1e-8
SILENCE_POWER_FRACTION = 1e-5
PROBE_COUNT = 48
PROBE_STEPS = 3
# Channels in opposite phase cancel when mixed, and then the first is used alone.
CANCELLED_POWER_FRACTION = 0.04
MAX_SAMPLE = 1e5


@dataclass(frozen=True)
class Excerpts:
    """`samples` is (n_excerpts, frame_count), as a Sampling specifies. `starts` are in seconds."""

    samples: Floats
    starts: list[float]
    loudness_lufs: float
    peak: float


class _Excerpt(NamedTuple):
    start: float
    samples: Floats
    powers: Floats
    weighted_powers: Floats
    peak: float


class AudioReader:
    """One track's excerpts, decoded once for all the extractors that use the same Sampling."""

    def __init__(self, source: AudioSource) -> None:
        self.read_excerpts = cache(partial(read_excerpts, source))


def read_excerpts(source: AudioSource, sampling: Sampling) -> Excerpts:
    """Read excerpts spaced evenly over the audible parts of `source`, or raise AudioError."""
    with open_for_seeking(source.path, exact=source != AudioSource(source.path)) as decoder:
        excerpts = _read_by_seeking(decoder, source, sampling)
    if not excerpts:
        excerpts = _read_sequentially(source, sampling)
    return Excerpts(
        # A track shorter than an excerpt is looped.
        samples=np.stack(
            [np.resize(excerpt.samples, sampling.frame_count) for excerpt in excerpts]
        ),
        starts=[excerpt.start for excerpt in excerpts],
        loudness_lufs=compute_gated_loudness(
            np.concatenate([excerpt.weighted_powers for excerpt in excerpts])
        ),
        peak=max(excerpt.peak for excerpt in excerpts),
    )


def _read_by_seeking(decoder: Decoder, source: AudioSource, sampling: Sampling) -> list[_Excerpt]:
    """Return [] unless the header's duration is plausible and the excerpts are audible."""
    seconds = (source.end or decoder.duration or 0) - source.start
    if seconds < 2 * sampling.seconds:
        return []
    try:
        excerpts = _read_complete_excerpts(
            decoder, source, sampling, _distribute_starts(np.array([0.0]), seconds, sampling)
        )
        if not excerpts or (source.end is None and not decoder.is_duration_plausible()):
            return []
        if _are_audible(excerpts):
            return excerpts
        probe_interval = seconds / PROBE_COUNT
        times = np.arange(PROBE_COUNT) * probe_interval
        powers = np.array(
            [_probe_power(decoder, source, time + probe_interval / 2) for time in times]
        )
        if (is_audible := _mask_audible(powers)).any():
            excerpts = _read_complete_excerpts(
                decoder,
                source,
                sampling,
                _distribute_starts(times[is_audible], probe_interval, sampling),
            )
    except AudioError:
        return []
    return excerpts if excerpts and _are_audible(excerpts) else []


def _read_sequentially(source: AudioSource, sampling: Sampling) -> list[_Excerpt]:
    """Ignore the header: one pass finds the audible steps, and a second reads the excerpts."""
    with open_decoder(source.path) as decoder:
        powers: list[float] = []
        try:
            for steps in _read_steps(decoder, source, 0, round(MIN_SECONDS / STEP_SECONDS)):
                powers += _compute_powers(steps).tolist()
        except AudioError:
            if not powers:
                raise
    if len(powers) * STEP_SECONDS < MIN_SECONDS:
        raise AudioError(f"{TOO_SHORT_REASON}: under {MIN_SECONDS:g} seconds")
    times = np.flatnonzero(_mask_audible(np.array(powers))) * STEP_SECONDS
    if not len(times):
        raise AudioError("silent")
    if times[-1] + STEP_SECONDS - times[0] < MIN_SECONDS:
        raise AudioError(f"{TOO_SHORT_REASON}: silent but for under {MIN_SECONDS:g} seconds")
    audible_source = source._replace(end=source.start + times[-1] + STEP_SECONDS)
    with open_decoder(source.path) as decoder:
        excerpts = [
            _read_excerpt(decoder, audible_source, sampling, start)
            for start in _distribute_starts(times, STEP_SECONDS, sampling)
        ]
    if not (audible := [excerpt for excerpt in excerpts if excerpt.powers.any()]):
        raise AudioError("decoding failed: cannot seek to the audible part")
    return audible


def _distribute_starts(times: Floats, interval_seconds: float, sampling: Sampling) -> list[float]:
    """Space excerpt starts evenly over the intervals of `interval_seconds` at `times`."""
    total = len(times) * interval_seconds
    count = min(sampling.excerpt_count, math.ceil(total / sampling.seconds))
    # Positions within the concatenated intervals.
    starts = (np.arange(count) + 0.5) * total / count - sampling.seconds / 2
    starts = np.clip(starts, 0, max(0, total - sampling.seconds))
    index, offset = np.divmod(starts, interval_seconds)
    return [float(start) for start in times[index.astype(int)] + offset]


def _are_audible(excerpts: list[_Excerpt]) -> bool:
    max_power = max(float(excerpt.powers.max()) for excerpt in excerpts)
    return all(_mask_audible(excerpt.powers, max_power).mean() > 1 / 3 for excerpt in excerpts)


def _mask_audible(powers: Floats, max_power: float = 0.0) -> Mask:
    return powers > max(SILENCE_POWER, SILENCE_POWER_FRACTION * max(max_power, float(powers.max())))


def _read_complete_excerpts(
    decoder: Decoder, source: AudioSource, sampling: Sampling, starts: list[float]
) -> list[_Excerpt]:
    """Return [] if the file ends inside one of the excerpts."""
    excerpts = []
    for start in starts:
        excerpts.append(_read_excerpt(decoder, source, sampling, start))
        if len(excerpts[-1].powers) < 0.9 * sampling.seconds / STEP_SECONDS:
            return []
    return excerpts


def _read_excerpt(
    decoder: Decoder, source: AudioSource, sampling: Sampling, start: float
) -> _Excerpt:
    steps = next(_read_steps(decoder, source, start, round(sampling.seconds / STEP_SECONDS)), None)
    if steps is None:
        empty = np.zeros(0, np.float32)
        return _Excerpt(start, empty, empty, empty, 0.0)
    powers = _compute_powers(steps)
    mono = np.add(steps[0], steps[-1]).ravel()
    if mono @ mono < CANCELLED_POWER_FRACTION * powers.sum() * steps.shape[2]:
        mono = steps[0].ravel()
    # The loudness filter's gain is estimated on short segments of a power-of-two length.
    segments = steps[:, ::3, : 1 << (steps.shape[2] // 2).bit_length() - 1]
    gain = compute_weighted_powers(segments, decoder.rate).sum() / (
        _compute_powers(segments).sum() + 1e-20
    )
    gain *= 2 / len(steps)  # Mono plays through both speakers.
    peak = float(max(steps.max(), -steps.min()))
    return _Excerpt(
        start,
        soxr.resample(mono, decoder.rate, sampling.sample_rate, "LQ"),
        powers,
        powers * gain,
        peak,
    )


def _probe_power(decoder: Decoder, source: AudioSource, start: float) -> float:
    steps = next(_read_steps(decoder, source, start, PROBE_STEPS), None)
    return 0.0 if steps is None else float(_compute_powers(steps).max())


def _compute_powers(steps: Floats) -> Floats:
    powers: Floats = np.vecdot(steps, steps).mean(axis=0) / steps.shape[2]
    return powers


def _read_steps(
    decoder: Decoder, source: AudioSource, start: float, count: int
) -> Iterator[Floats]:
    """Yield `source` from `start` seconds as arrays of (channels, up to `count` steps, frames)."""
    frames = round(STEP_SECONDS * decoder.rate)
    position = source.start + start
    remaining_steps = (
        math.inf if source.end is None else round((source.end - position) / STEP_SECONDS)
    )
    pending: list[Floats] = []
    length = 0
    for block in chain(decoder.read_blocks(position), [None]):
        if block is not None:
            pending.append(block)
            length += block.shape[1]
        while step_count := int(min(count, remaining_steps, length // frames)):
            if block is not None and step_count < min(count, remaining_steps):
                break
            joined = np.empty((len(pending[0]), length), np.float32)
            np.concatenate(pending, axis=1, out=joined)
            pending = [joined[:, step_count * frames :]]
            length, remaining_steps = length - step_count * frames, remaining_steps - step_count
            steps = joined[:, : step_count * frames].reshape(len(joined), step_count, frames)
            # Floating-point files can hold NaN, infinity and huge values.
            if not np.vdot(joined, joined) < MAX_SAMPLE**2:
                steps = np.nan_to_num(steps).clip(-MAX_SAMPLE, MAX_SAMPLE)
            yield steps
        if remaining_steps <= 0:
            return
