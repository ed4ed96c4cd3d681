"""Feature rows as scaled integers: a large library's take less memory, and scan faster."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from oddly.core.arrays import Floats, Indices

# Each limit is about 10 MB of rows. A bit depth of 32 keeps the precision of float32.
MAX_ROWS_BY_BIT_DEPTH = {32: 12_500, 16: 25_000}
MIN_BIT_DEPTH = 8  # The error is about 0.7% of a column's scale.
FLOAT32_PRECISION_BITS = 24
MIN_COLUMN_SCALE = 1e-2
# A chunk converted to float32 stays in the processor's cache until it has been multiplied.
CHUNK_ROWS = 1024

type Selection = int | slice | Indices | Sequence[int]


class FeatureRows(Protocol):
    """Read access to a float32 matrix, (n_rows, n_columns). An ndarray implements it."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, key: Any, /) -> Floats: ...

    def __matmul__(self, other: Floats, /) -> Floats: ...


class QuantisedRows:
    """Element (i, j) is `records["values"][i, j] * records["scale"][i] * column_scales[j]`."""

    def __init__(self, records: NDArray[np.void], column_scales: Floats) -> None:
        self.records = records
        self._values, self._row_scales = records["values"], records["scale"]
        self._column_scales = column_scales
        self.shape: tuple[int, ...] = self._values.shape

    def __getitem__(self, key: Selection | tuple[Selection, slice]) -> Floats:
        """Select rows, or rows and a slice of columns."""
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        selected: Floats = self._values[rows, columns].astype(np.float32)
        selected *= self._column_scales[columns]
        selected *= self._row_scales[rows, None]
        return selected

    def __matmul__(self, other: Floats) -> Floats:
        """`other` is (n_columns,) or (n_columns, n_outputs)."""
        weights = (other.T * self._column_scales).T.astype(np.float32)
        product = np.empty((self.shape[0], *other.shape[1:]), np.float32)
        for start in range(0, len(product), CHUNK_ROWS):
            chunk = slice(start, start + CHUNK_ROWS)
            np.matmul(self._values[chunk].astype(np.float32), weights, out=product[chunk])
        product.T[...] *= self._row_scales
        return product

    def __array__(self, dtype: None = None, copy: bool | None = None) -> Floats:
        return self[:]


def choose_bit_depth(row_count: int) -> int:
    depths = (depth for depth, max_rows in MAX_ROWS_BY_BIT_DEPTH.items() if row_count <= max_rows)
    return max(depths, default=MIN_BIT_DEPTH)


def get_record_dtype(column_count: int, bit_depth: int) -> np.dtype[np.void]:
    fields = [("scale", "<f4", ()), ("values", f"<i{bit_depth // 8}", (column_count,))]
    return np.dtype(fields, align=True)


def estimate_column_scales(rows: Floats) -> Floats:
    """Return the root mean square, (n_columns,), of a sample `rows`, (n_rows, n_columns)."""
    scales: Floats = np.maximum(np.sqrt((rows**2).mean(axis=0)), MIN_COLUMN_SCALE)
    return scales


def quantise_rows(rows: Floats, column_scales: Floats, bit_depth: int) -> NDArray[np.void]:
    """Return a record for each of `rows`. Its scale fits its largest value, so nothing clips."""
    records = np.zeros(len(rows), get_record_dtype(len(column_scales), bit_depth))
    relative = rows / column_scales
    peaks = np.abs(relative).max(axis=1, initial=np.finfo(np.float32).eps)
    records["scale"] = peaks / (2 ** min(bit_depth - 1, FLOAT32_PRECISION_BITS) - 1)
    records["values"] = np.rint(relative / records["scale"][:, None])
    return records
