"""A library's feature rows on disk: an append-only file, and an index of its valid prefix."""

import os
import sys
import zlib
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from oddly.core.arrays import Floats, Mask
from oddly.core.metric.adaptation import LibraryTransform
from oddly.core.metric.quantised_rows import (
    QuantisedRows,
    estimate_column_scales,
    get_record_dtype,
    quantise_rows,
)
from oddly.core.store.archives import CorruptArchiveError, open_archive, read_index, write_archive
from oddly.core.store.atomic import translate_write_errors

FORMAT_VERSION = 1
INDEX_NAME = "index.npz"
OPTIONAL_SOURCE_COUNT = 2
# The key in the index for each attribute of SpaceCache.
STORED_NAMES = {
    "model_version": "model",
    "sample_ids": "sample",
    "covered_sample_count": "covered_sample",
    "rows_name": "rows_file",
    "bit_depth": "bit_depth",
    "ids": "ids",
    "checksum": "checksum",
}


class RowChunk(NamedTuple):
    """`rows` is (len(ids), n_features), and `coverage` is as in SpaceCache."""

    ids: Sequence[str]
    rows: Floats
    coverage: Mask


@dataclass(frozen=True, eq=False)
class SpaceCache:
    """Writers hold the directory's lock. Indexed rows are immutable, so readers need no lock."""

    directory: Path
    model_version: str
    transform: LibraryTransform
    sample_ids: list[str]  # The tracks that `transform` was fitted on.
    covered_sample_count: int  # How many of them the network had analysed.
    rows_name: str
    bit_depth: int
    ids: list[str]
    checksum: int
    # (len(ids), OPTIONAL_SOURCE_COUNT): whether a row has the network's outputs, and the tempo.
    coverage: Mask
    column_scales: Floats  # See QuantisedRows. Empty until the first rows are appended.

    @classmethod
    def create_empty(
        cls,
        directory: Path,
        model_version: str,
        transform: LibraryTransform,
        sample_ids: list[str],
        covered_sample_count: int,
        bit_depth: int,
    ) -> Self:
        fit = model_version, transform, sample_ids, covered_sample_count
        coverage = np.zeros((0, OPTIONAL_SOURCE_COUNT), bool)
        return cls(directory, *fit, _create_rows_name(), bit_depth, [], 0, coverage, np.zeros(0))

    @classmethod
    def read(cls, directory: Path, model_version: str) -> Self | None:
        """Return None if the index is missing, corrupt or for another `model_version`."""
        path = directory / INDEX_NAME
        try:
            with open_archive(path) as archive:
                index = read_index(archive, path, FORMAT_VERSION)
                if index["model"] != model_version:
                    return None
                index["ids"] = list(map(sys.intern, index["ids"]))
                attributes = {attribute: index[key] for attribute, key in STORED_NAMES.items()}
                return cls(
                    directory,
                    transform=LibraryTransform.from_arrays(archive),
                    coverage=archive["coverage"],
                    column_scales=archive["column_scales"],
                    **attributes,
                )
        except FileNotFoundError, CorruptArchiveError:
            return None

    def map_rows(self) -> QuantisedRows | None:
        """Memory-map the rows, (n_tracks, n_features). None if they are corrupt or replaced."""
        path = self.directory / self.rows_name
        try:
            records = np.asarray(np.memmap(path, self._record_dtype, "r", shape=len(self.ids)))
        except FileNotFoundError, ValueError:
            return None
        is_intact = zlib.crc32(records.view(np.uint8).data) == self.checksum
        return QuantisedRows(records, self.column_scales) if is_intact else None

    def remove_rows(self, rows: QuantisedRows, removed_ids: Set[str]) -> Self:
        """Copy the other `rows` to a new file, which replaces the old one at `append_rows`."""
        is_retained = np.array([track_id not in removed_ids for track_id in self.ids])
        content = rows.records[is_retained].view(np.uint8).data
        path = self.directory / _create_rows_name()
        with translate_write_errors(path):
            path.write_bytes(content)
        return replace(
            self,
            rows_name=path.name,
            ids=list(compress(self.ids, is_retained)),
            checksum=zlib.crc32(content),
            coverage=self.coverage[is_retained],
        )

    def append_rows(self, chunks: Iterable[RowChunk]) -> Self:
        """Append `chunks`, and save the index."""
        path = self.directory / self.rows_name
        checksum, column_scales = self.checksum, self.column_scales
        ids, masks = list(self.ids), [self.coverage]
        with translate_write_errors(path), path.open("ab") as file:
            for obsolete_path in set(self.directory.glob("*.rows")) - {path}:
                obsolete_path.unlink()
            file.truncate(len(self.ids) * self._record_dtype.itemsize)
            for chunk in chunks:
                if not len(column_scales):
                    column_scales = estimate_column_scales(chunk.rows)
                content = quantise_rows(chunk.rows, column_scales, self.bit_depth).tobytes()
                file.write(content)
                checksum = zlib.crc32(content, checksum)
                ids += chunk.ids
                masks.append(chunk.coverage)
        extended = replace(
            self,
            ids=ids,
            checksum=checksum,
            column_scales=column_scales,
            coverage=np.concatenate(masks),
        )
        extended._save_index()
        return extended

    @property
    def _record_dtype(self) -> np.dtype[np.void]:
        return get_record_dtype(len(self.column_scales), self.bit_depth)

    def _save_index(self) -> None:
        index = {key: getattr(self, attribute) for attribute, key in STORED_NAMES.items()}
        arrays: dict[str, object] = {
            "coverage": self.coverage,
            "column_scales": self.column_scales,
        }
        arrays |= self.transform.to_arrays()
        write_archive(self.directory / INDEX_NAME, FORMAT_VERSION, index, arrays)


def _create_rows_name() -> str:
    return f"{os.urandom(6).hex()}.rows"
