"""A segment: one immutable .npz file of an extractor's results."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oddly.core.features.extractor import ArraySpec, Outputs
from oddly.core.store.archives import open_archive, read_index, write_archive

FORMAT_VERSION = 1

# By track id: the outputs, or the reason for the failure.
type Results = Mapping[str, Outputs | str]
type Specs = Mapping[str, ArraySpec]


@dataclass(frozen=True, eq=False)
class Segment:
    """An output has a row for each of `ids`, or for each of `sampled_ids` if stored as "sample".

    `loaded_arrays` holds the outputs that are stored as "memory".
    """

    path: Path
    ids: list[str]
    sampled_ids: list[str]
    failures: dict[str, str]
    loaded_arrays: dict[str, NDArray[Any]]

    def __len__(self) -> int:
        return len(self.ids) + len(self.failures)

    @classmethod
    def read(cls, path: Path, specs: Specs) -> Self:
        with open_archive(path) as archive:
            index = read_index(archive, path, FORMAT_VERSION)
            names = (name for name, spec in specs.items() if spec.storage == "memory")
            arrays = {name: archive[name] for name in names}
            ids, sampled_ids = (list(map(sys.intern, index[key])) for key in ("ids", "sampled"))
            return cls(path, ids, sampled_ids, index["failures"], arrays)

    def read_arrays(self, names: Sequence[str]) -> list[NDArray[Any]]:
        """Raises CorruptArchiveError if an array's checksum is wrong."""
        if self.loaded_arrays.keys() >= set(names):
            return [self.loaded_arrays[name] for name in names]
        with open_archive(self.path) as archive:
            return [archive[name] for name in names]

    def find_rows(self, track_ids: list[str], is_sampled: bool) -> list[int]:
        """Return the row of each of `track_ids`, or -1, in an output that `is_sampled` or not."""
        rows = dict(zip(self.sampled_ids if is_sampled else self.ids, count(), strict=False))
        return [rows.get(track_id, -1) for track_id in track_ids]

    def read_results(self, specs: Specs) -> Results:
        outputs: dict[str, dict[str, NDArray[Any]]] = {track_id: {} for track_id in self.ids}
        for (name, spec), array in zip(specs.items(), self.read_arrays(list(specs)), strict=True):
            ids = self.sampled_ids if spec.storage == "sample" else self.ids
            for track_id, row in zip(ids, array, strict=True):
                outputs[track_id][name] = row
        return {**self.failures, **outputs}


def write_segment(path: Path, specs: Specs, results: Results) -> None:
    """A track that lacks the outputs stored as "sample" is left out of `sampled_ids`."""
    outputs = {key: result for key, result in results.items() if not isinstance(result, str)}
    sampled = {key: result for key, result in outputs.items() if specs.keys() <= result.keys()}
    # Reasons can quote file names, which need not be UTF-8.
    failures = {
        key: result.encode(errors="replace").decode()
        for key, result in results.items()
        if isinstance(result, str)
    }
    arrays = {}
    for name, spec in specs.items():
        tracks = sampled if spec.storage == "sample" else outputs
        rows = np.array([result[name] for result in tracks.values()], spec.dtype)
        arrays[name] = rows.reshape(len(tracks), *spec.shape)
    has_sample = any(spec.storage == "sample" for spec in specs.values())
    sampled_ids = list(sampled) if has_sample else []
    index = {"ids": list(outputs), "sampled": sampled_ids, "failures": failures}
    write_archive(path, FORMAT_VERSION, index, arrays)
