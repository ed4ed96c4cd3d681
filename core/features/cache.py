"""The cache of one extractor's results: a directory of immutable segments for each version."""

import heapq
import logging
import math
import os
import threading
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from functools import partial
from itertools import batched, chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddly.core.arrays import Floats
from oddly.core.features.cache_layout import get_extractor_directory, list_segment_names
from oddly.core.features.extractor import Extractor, Outputs
from oddly.core.features.segments import Results, Segment, write_segment
from oddly.core.store.archives import CorruptArchiveError
from oddly.core.store.atomic import StoreError, delete_files, lock_file, write_bytes_atomically
from oddly.core.store.paths import AppPaths

# Reading one track reads a whole array of its segment, while opening a segment has a fixed cost.
FULL_ARRAY_BYTES = 2_000_000
MAX_SEGMENT_TRACKS = 4096
MAX_SMALL_SEGMENTS = 16
SAMPLE_SIZE = 2048

log = logging.getLogger(__name__)


class MissingFeaturesError(StoreError):
    def __init__(self) -> None:
        super().__init__("a track's analysis is missing or corrupt: run `oddly scan` to redo it")


def select_sample(ids: Iterable[str]) -> list[str]:
    """Return up to SAMPLE_SIZE `ids`, independent of their order and stable as they grow."""
    return heapq.nsmallest(SAMPLE_SIZE, ids, key=lambda key: (_hash_to_fraction(key), key))


def _hash_to_fraction(track_id: str) -> float:
    return zlib.crc32(track_id.encode()) / 2**32


class FeatureCache:
    """Thread-safe. Every read sees what other processes have added."""

    def __init__(self, paths: AppPaths, extractor: Extractor) -> None:
        self.extractor = extractor
        self.directory = get_extractor_directory(paths, extractor.name) / extractor.version
        self._lock = threading.RLock()
        self._segments: dict[str, Segment] = {}
        self._segments_by_id: dict[str, Segment] | None = None  # Built on first use.
        row_bytes = max(
            math.prod(spec.shape) * np.dtype(spec.dtype).itemsize
            for spec in extractor.outputs.values()
            if spec.storage != "sample"
        )
        self.full_segment_size = min(FULL_ARRAY_BYTES // row_bytes, MAX_SEGMENT_TRACKS)

    def add_results(self, results: Results) -> None:
        if not results:
            return
        with lock_file(self.directory / "segments"):
            self._refresh()  # Refuses a newer format before anything is written.
            delete_files(*self.directory.glob(".*.npz.draft"))
            for batch in batched(results.items(), self.full_segment_size, strict=False):
                self._write({key: self._drop_unsampled(key, result) for key, result in batch})
            self._compact()

    def discard_results(self, track_ids: Set[str]) -> None:
        """Delete the outputs and failures of `track_ids`, whose audio has changed."""
        if not (track_ids and self.get_fingerprint()):
            return
        with lock_file(self.directory / "segments"):
            segments = self._select_segments(
                lambda segment: not track_ids.isdisjoint([*segment.ids, *segment.failures])
            )
            if not segments:
                return
            # Renewed twice: the first survives a kill, the second covers readers in between.
            self._renew_generation()
            for segment in segments:
                self._rewrite([segment], excluded_ids=track_ids)
            self._renew_generation()

    def get_generation(self) -> str:
        """Return a token that changes when a result is discarded, to key caches of derived rows."""
        try:
            return (self.directory / "generation").read_bytes().hex()
        except FileNotFoundError, NotADirectoryError:
            return ""

    def get_fingerprint(self) -> frozenset[str]:
        """Return a value that changes whenever the contents do."""
        return list_segment_names(self.directory)

    def get_analysed_ids(self) -> list[str]:
        return list(dict.fromkeys(chain(*(segment.ids for segment in self._select_segments()))))

    def get_processed_ids(self) -> set[str]:
        """Return the tracks that were analysed, or failed."""
        with self._lock:
            return self.get_failures().keys() | self._locations.keys()

    def get_failures(self) -> dict[str, str]:
        with self._lock:
            self._refresh()
            return {
                track_id: reason
                for segment in self._segments.values()
                for track_id, reason in segment.failures.items()
                if track_id not in self._locations
            }

    def read_track(self, names: Sequence[str], track_id: str) -> list[NDArray[Any]] | None:
        """Return one track's outputs `names`, or None. Unlike `read_output`, build no index."""
        while True:
            with self._lock:
                if not (segment := self._find_segment(track_id)):
                    self._refresh()
                    if not (segment := self._find_segment(track_id)):
                        return None
            if arrays := _read_intact(segment.path, partial(segment.read_arrays, names)):
                row = segment.ids.index(track_id)
                return [array[row] for array in arrays]
            self._refresh()

    def read_output(self, name: str, ids: Sequence[str], default: float | None = None) -> Floats:
        """Return one output as float32, (len(ids), *shape).

        A track that was not analysed gets `default`, or without one raises MissingFeaturesError.
        An output that is stored as "sample" is 0 outside `select_sample(get_analysed_ids())`.
        """
        spec = self.extractor.outputs[name]
        while True:
            output = np.zeros((len(ids), *spec.shape), np.float32)
            indices_by_segment = defaultdict(list)
            with self._lock:
                self._refresh()
                for index, segment in enumerate(map(self._locations.get, ids)):
                    indices_by_segment[segment].append(index)
            for segment, indices in indices_by_segment.items():
                if segment is None:
                    if default is None:
                        raise MissingFeaturesError
                    output[indices] = default
                    continue
                rows = np.array(
                    segment.find_rows([ids[i] for i in indices], spec.storage == "sample")
                )
                if (is_stored := rows >= 0).any():
                    arrays = _read_intact(segment.path, partial(segment.read_arrays, [name]))
                    if arrays is None:
                        break
                    output[np.array(indices)[is_stored]] = arrays[0][rows[is_stored]]
            else:
                return output

    def map_outputs(
        self, names: Sequence[str], convert: Callable[[Floats], Floats]
    ) -> tuple[list[str], Floats]:
        """Return every analysed id, and a row for each, without loading all outputs at once.

        `convert` maps a batch of the one-dimensional outputs `names`, concatenated as float32.
        """
        width = sum(self.extractor.outputs[name].shape[0] for name in names)
        while True:
            ids, batches = [], [convert(np.zeros((0, width), np.float32))]
            for segment in self._select_segments():
                if (
                    arrays := _read_intact(segment.path, partial(segment.read_arrays, names))
                ) is None:
                    break
                ids += segment.ids
                batches.append(convert(np.hstack(arrays, dtype=np.float32)))
            else:
                rows = np.concatenate(batches)
                if len(set(ids)) == len(ids):
                    return ids, rows
                row_by_id = {track_id: row for row, track_id in enumerate(ids)}  # During a merge.
                return list(row_by_id), rows[list(row_by_id.values())]

    def read_vectors(self, ids: Sequence[str]) -> Floats:
        """Concatenate the "file" outputs: (len(ids), width), NaN for a track not analysed."""
        names = (name for name, spec in self.extractor.outputs.items() if spec.storage == "file")
        vectors = np.hstack([self.read_output(name, ids, np.nan) for name in names])
        # A scan may store or discard a track between two of the reads.
        vectors[np.isnan(vectors).any(axis=1)] = np.nan
        return vectors

    def _find_segment(self, track_id: str) -> Segment | None:
        if self._segments_by_id is not None:
            return self._segments_by_id.get(track_id)
        return next((s for s in reversed(self._segments.values()) if track_id in s.ids), None)

    @property
    def _locations(self) -> dict[str, Segment]:
        """The segment of each analysed id, as of the last `_refresh`."""
        with self._lock:
            if self._segments_by_id is None:
                segments = self._segments.values()
                self._segments_by_id = {key: segment for segment in segments for key in segment.ids}
            return self._segments_by_id

    def _drop_unsampled(self, track_id: str, result: Outputs | str) -> Outputs | str:
        # As the cache grows, a track whose hash is this large will never enter the sample.
        is_candidate = _hash_to_fraction(track_id) * len(self._locations) < 1.2 * SAMPLE_SIZE
        if is_candidate or isinstance(result, str):
            return result
        specs = self.extractor.outputs
        return {name: array for name, array in result.items() if specs[name].storage != "sample"}

    def _write(self, results: Results) -> None:
        path = self.directory / f"{time.time_ns():020}-{os.urandom(4).hex()}.npz"
        write_segment(path, self.extractor.outputs, results)
        self._refresh()

    def _compact(self) -> None:
        small = self._select_segments(lambda segment: len(segment) < self.full_segment_size)
        if len(small) > MAX_SMALL_SEGMENTS:
            self._rewrite(small)

    def _rewrite(self, segments: list[Segment], excluded_ids: Set[str] = frozenset()) -> None:
        """Merge `segments` into full ones. A kill part-way leaves harmless duplicates."""
        merged: dict[str, Outputs | str] = {}
        for segment in segments:
            read_results = partial(segment.read_results, self.extractor.outputs)
            for track_id, result in (_read_intact(segment.path, read_results) or {}).items():
                if track_id not in excluded_ids and isinstance(merged.get(track_id, ""), str):
                    merged[track_id] = result
        for batch in batched(merged.items(), self.full_segment_size, strict=False):
            self._write(dict(batch))
        delete_files(*(segment.path for segment in segments))

    def _select_segments(
        self, predicate: Callable[[Segment], bool] = lambda segment: True
    ) -> list[Segment]:
        with self._lock:
            self._refresh()
            return list(filter(predicate, self._segments.values()))

    def _renew_generation(self) -> None:
        write_bytes_atomically(self.directory / "generation", os.urandom(8))

    def _refresh(self) -> None:
        with self._lock:
            while (names := self.get_fingerprint()) != self._segments.keys():
                removed = [self._segments.pop(name) for name in self._segments.keys() - names]
                try:
                    for name in sorted(names - self._segments.keys()):
                        self._open_segment(self.directory / name)
                finally:
                    self._unindex_segments(removed)

    def _open_segment(self, path: Path) -> None:
        segment = _read_intact(path, partial(Segment.read, path, self.extractor.outputs))
        if segment is not None:
            self._segments[path.name] = segment
            if self._segments_by_id is not None:
                self._segments_by_id.update(dict.fromkeys(segment.ids, segment))

    def _unindex_segments(self, removed: list[Segment]) -> None:
        """After a merge there is nothing to do, since the merged segment has replaced the rows."""
        locations = self._segments_by_id
        if locations and any(
            locations[key] is segment for segment in removed for key in segment.ids
        ):
            self._segments_by_id = None


def _read_intact[Value](path: Path, read: Callable[[], Value]) -> Value | None:
    """Return None if the segment at `path` was merged into another, or is corrupt and deleted."""
    try:
        return read()
    except FileNotFoundError:
        return None
    except CorruptArchiveError:
        log.warning("%s was corrupt: its tracks will be analysed again", path)
        delete_files(path)
        return None
