"""Programme loudness as ITU-R BS.1770 defines it, with the filters applied to spectra."""

from functools import lru_cache

import numpy as np

from oddly.core.arrays import Floats

SILENCE_LUFS = -70.0
RELATIVE_GATE_LU = -10.0
OFFSET_DB = -0.691
STEP_SECONDS = 0.1
STEPS_PER_BLOCK = 4
STEPS_PER_BATCH = 64

# The standard's shelf and high-pass, as (numerator, denominator) at 48 kHz.
_FILTER_RATE = 48000
_FILTERS = (
    (
        (1.53512485958697, -2.69169618940638, 1.19839281085285),
        (1.0, -1.69065929318241, 0.73248077421585),
    ),
    ((1.0, -2.0, 1.0), (1.0, -1.99004745483398, 0.99007225036621)),
)


def measure_loudness(samples: Floats, rate: int) -> float:
    """Return the gated loudness in LUFS of (1 or 2 channels, frames); silence is SILENCE_LUFS."""
    channels, frames = samples.shape
    if not frames:
        return SILENCE_LUFS
    step = min(round(STEP_SECONDS * rate), frames)
    steps = samples[:, : frames - frames % step].reshape(channels, -1, step)
    powers = np.concatenate(
        [
            compute_weighted_powers(steps[:, index : index + STEPS_PER_BATCH], rate)
            for index in range(0, steps.shape[1], STEPS_PER_BATCH)
        ]
    )
    return compute_gated_loudness(powers)


def compute_weighted_powers(segments: Floats, rate: int) -> Floats:
    """Return K-weighted mean squares, shape (segments,), of (channels, segments, frames)."""
    spectra = np.fft.rfft(segments, norm="forward")
    powers = (spectra.real**2 + spectra.imag**2) @ _compute_k_weights(segments.shape[-1], rate)
    summed: Floats = powers.sum(axis=0)
    return summed


def compute_gated_loudness(powers: Floats) -> float:
    """Return LUFS from the weighted `powers` of consecutive steps, gating out quiet blocks."""
    span = min(STEPS_PER_BLOCK, len(powers))
    blocks = np.convolve(powers, np.full(span, 1 / span), "valid")
    audible = blocks[blocks > 10 ** ((SILENCE_LUFS - OFFSET_DB) / 10)]
    if not len(audible):
        return SILENCE_LUFS
    gated = audible[audible > audible.mean() * 10 ** (RELATIVE_GATE_LU / 10)]
    return float(OFFSET_DB + 10 * np.log10(gated.mean()))


@lru_cache(maxsize=16)
def _compute_k_weights(frames: int, rate: int) -> Floats:
    """Return |H(f)|² per bin of a one-sided spectrum, doubled for the negative frequencies."""
    frequencies = np.minimum(np.fft.rfftfreq(frames, 1 / rate), _FILTER_RATE / 2)
    z = np.exp(2j * np.pi * frequencies / _FILTER_RATE)
    response = np.prod([np.polyval(b, z) / np.polyval(a, z) for b, a in _FILTERS], axis=0)
    return np.asarray(2 * np.abs(response) ** 2, np.float32)
