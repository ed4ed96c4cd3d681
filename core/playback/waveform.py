"""A track's amplitude envelope, for the seek bar."""

from contextlib import suppress

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.audio.decoding import Decoder, open_decoder
from oddly.core.audio.source import AudioSource
from oddly.core.errors import AudioError

# However long the file, only this many probes of it are decoded.
PROBE_COUNT = 200
PROBE_SECONDS = 0.15
# An MP3 seeks to hundredths of its length and decodes on from there. So in a long file, each
# probe starts just after one of those.
LONG_FILE_SECONDS = 600
LONG_FILE_PROBE_COUNT = 100
LONG_FILE_DELAY_SECONDS = 0.5


def compute_waveform(source: AudioSource, column_count: int) -> Floats:
    """RMS levels of shape (column_count,), scaled to a maximum of 1. Unreadable parts are 0."""
    try:
        with open_decoder(source.path, exact=False) as decoder:
            powers = [
                _measure_power(decoder, start) for start in _get_probe_starts(decoder, source)
            ]
    except AudioError:  # Playing the file reports it.
        powers = [0.0]
    energy = np.cumsum(np.nan_to_num([0, *powers], posinf=0))
    edges = np.interp(np.linspace(0, len(powers), column_count + 1), np.arange(len(energy)), energy)
    levels: Floats = np.sqrt(np.maximum(np.diff(edges), 0))
    return levels / (levels.max(initial=0) or 1)


def _get_probe_starts(decoder: Decoder, source: AudioSource) -> list[float]:
    seconds = (source.end or decoder.duration or 0) - source.start
    count, delay = (
        (LONG_FILE_PROBE_COUNT, LONG_FILE_DELAY_SECONDS)
        if seconds > LONG_FILE_SECONDS
        else (PROBE_COUNT, 0)
    )
    return [source.start + delay + seconds * index / count for index in range(count)]


def _measure_power(decoder: Decoder, start: float) -> float:
    with suppress(AudioError):
        for block in decoder.read_blocks(start):
            frames = round(PROBE_SECONDS * decoder.rate)
            return float(np.square(block[:, :frames], dtype=float).mean())
    return 0.0
