"""One tag of every track, run-length encoded and packed."""

from array import array
from collections.abc import Iterable
from itertools import groupby, islice

import numpy as np

from oddly.core.adapters.mpd.packed_lines import PackedLines
from oddly.core.adapters.mpd.tags import TagReader
from oddly.core.arrays import Indices, Mask
from oddly.core.library.track import Track


class TagColumn:
    """A run is adjacent rows with equal values, each of which is one of `lines`.

    A missing tag has one value, which is empty.
    """

    def __init__(self, reader: TagReader) -> None:
        self._reader = reader
        self.lines = PackedLines()
        self._row_counts, self._line_counts = array("i"), array("i")  # Of each run.

    @property
    def has_multiple_values(self) -> bool:
        return len(self.lines) > len(self._line_counts)

    def append_tracks(self, tracks: Iterable[Track]) -> None:
        lines: list[str] = []
        for field, run in groupby(map(self._reader.get_field, tracks)):
            lines += (values := self._reader.split_field(field) or [""])
            self._row_counts.append(len(list(run)))
            self._line_counts.append(len(values))
        self.lines.append_lines(lines)

    def select_rows(self, line_indices: Indices) -> Mask:
        """Return the mask, (n_rows,), of the rows that have one of `lines` at `line_indices`."""
        is_selected = np.zeros(len(self._row_counts), bool)
        if self.has_multiple_values:
            line_indices = np.cumsum(self._line_counts).searchsorted(line_indices, "right")
        is_selected[line_indices] = True
        return is_selected.repeat(self._row_counts)

    def get_run_indices(self) -> Indices:
        """Return the run of each row, (n_rows,)."""
        return np.arange(len(self._row_counts)).repeat(self._row_counts)

    def list_runs(self) -> list[str]:
        """Return each run's values, joined by newlines."""
        if not self.has_multiple_values:
            return list(self.lines)
        lines = iter(self.lines)
        return ["\n".join(islice(lines, count)) for count in self._line_counts]
