"""Listening time by local hour and by local month."""

import time

import numpy as np
from numpy.typing import NDArray

from oddly.core.library.periods import SECONDS_PER_DAY

SECONDS_PER_HOUR = 3600
HOURS_PER_DAY = 24

type Seconds = NDArray[np.float64]


def sum_by_hour_and_month(times: Seconds, seconds: Seconds) -> tuple[list[int], dict[str, int]]:
    """Sum `seconds`, (n_plays,), by the local hour and month of the Unix `times`, (n_plays,).

    The months are "YYYY-MM", without gaps from the first play to the last.
    """
    if not len(times):
        return [0] * HOURS_PER_DAY, {}
    local_times = _convert_to_local(times.astype(np.int64))
    by_hour = np.bincount(local_times // SECONDS_PER_HOUR % HOURS_PER_DAY, seconds, HOURS_PER_DAY)
    months = local_times.astype("datetime64[s]").astype("datetime64[M]")
    by_month = np.bincount((months - months.min()).astype(np.int64), seconds)
    names = np.datetime_as_string(months.min() + np.arange(len(by_month)).astype("timedelta64[M]"))
    return [*map(round, by_hour)], dict(zip(names.tolist(), map(round, by_month), strict=True))


def _convert_to_local(times: NDArray[np.int64]) -> NDArray[np.int64]:
    """Look up the UTC offset once a day, and once a play only on days when it changes."""
    days, day_indices = np.unique(times // SECONDS_PER_DAY, return_inverse=True)
    offsets = _get_utc_offsets(days * SECONDS_PER_DAY)[day_indices]
    is_changing = offsets != _get_utc_offsets((days + 1) * SECONDS_PER_DAY)[day_indices]
    offsets[is_changing] = _get_utc_offsets(times[is_changing])
    return times + offsets


def _get_utc_offsets(times: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.array([time.localtime(value).tm_gmtoff for value in times.tolist()], np.int64)
