"""Joins two pieces of audio where their waveforms agree, which leaves neither a click nor a dip."""

import numpy as np

from oddly.core.arrays import Floats

OVERLAP_SECONDS = 0.012
SEARCH_SECONDS = 0.018  # One period of a voice or a bass note down to 56 Hz.
MIN_SEARCH_RATE = 44100  # Higher sample rates are decimated for the search.


class Splicer:
    def __init__(self, sample_rate: int) -> None:
        self.overlap_frames = round(OVERLAP_SECONDS * sample_rate)
        self.search_frames = round(SEARCH_SECONDS * sample_rate)
        self._stride = max(1, sample_rate // MIN_SEARCH_RATE)
        angles = np.linspace(0, np.pi / 2, self.overlap_frames, dtype=np.float32)
        self._fade_in = np.sin(angles)[:, None] ** 2

    def splice_blocks(self, outgoing: Floats, incoming: Floats) -> tuple[int, Floats]:
        """Crossfade the first `overlap_frames` of `outgoing` into the part of `incoming` that has
        the highest normalised correlation with them, and starts within `search_frames`.

        Shapes are (n_frames, 2), with at least `overlap_frames` each. Returns the index at which
        that part starts, and the crossfade.
        """
        overlap, stride = self.overlap_frames, self._stride
        outgoing, incoming = outgoing[:overlap], incoming[: self.search_frames + overlap]
        template, region = (x[::stride, 0] + x[::stride, 1] for x in (outgoing, incoming))
        energies = np.cumsum(np.square(region, dtype=float))
        energies = energies[len(template) - 1 :] - np.append(0, energies[: -len(template)])
        scores = np.correlate(region, template) / np.sqrt(np.abs(energies) + 1e-9)
        index = min(stride * int(scores.argmax()), len(incoming) - overlap)
        return index, outgoing + self._fade_in * (incoming[index : index + overlap] - outgoing)
