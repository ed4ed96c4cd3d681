import numpy as np
import pytest

from oddly.core.metric.quantised_rows import (
    QuantisedRows,
    choose_bit_depth,
    estimate_column_scales,
    quantise_rows,
)

COLUMN_STDS = np.geomspace(0.02, 1, 200).astype(np.float32)


def make_rows(row_count):
    return np.random.default_rng(0).standard_normal((row_count, 200), np.float32) * COLUMN_STDS


def make_quantised_rows(rows, bit_depth):
    column_scales = estimate_column_scales(rows[:1000])
    return QuantisedRows(quantise_rows(rows, column_scales, bit_depth), column_scales)


@pytest.mark.parametrize(("row_count", "max_error"), [(400, 1e-6), (20_000, 1e-4), (50_000, 0.01)])
def test_the_error_is_relative_to_each_column(row_count, max_error):
    rows = make_rows(3000)
    errors = make_quantised_rows(rows, choose_bit_depth(row_count))[:] - rows
    assert (errors.std(axis=0) / COLUMN_STDS).max() < max_error


def test_an_outlier_is_not_clipped_and_a_zero_row_stays_zero():
    rows = make_rows(2000)
    rows[1500], rows[1501] = 40 * rows[1500], 0
    quantised = make_quantised_rows(rows, 8)
    assert np.linalg.norm(quantised[1500] - rows[1500]) < 0.01 * np.linalg.norm(rows[1500])
    assert not quantised[1501].any()


@pytest.mark.parametrize(
    "key", [7, [3, 1], [], slice(None, None, 9), np.arange(5), (4, slice(3)), ([2, 1], slice(5, 9))]
)
def test_indexing_is_that_of_an_array(key):
    rows = make_rows(50)
    np.testing.assert_allclose(
        make_quantised_rows(rows, 32)[key], rows[key], atol=1e-5, strict=True
    )


@pytest.mark.parametrize("shape", [(200,), (200, 3)])
def test_products_are_those_of_an_array_across_chunks(shape):
    quantised = make_quantised_rows(make_rows(2500), 8)
    other = np.random.default_rng(1).standard_normal(shape, np.float32)
    np.testing.assert_allclose(quantised @ other, quantised[:] @ other, atol=1e-4, strict=True)
