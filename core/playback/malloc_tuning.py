"""Keeps the resident memory of a long-running player from growing."""

import ctypes
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache

# The numbers of mallopt's parameters.
_ARENA_MAX = -8
_MMAP_THRESHOLD = -3
_TRIM_THRESHOLD = -1
MMAP_THRESHOLD_BYTES = 1 << 20
TRIM_INTERVAL_SECONDS = 3.0


@cache
def tune_malloc() -> None:
    """By default glibc gives each thread an arena, and retains the memory of freed arrays."""
    with suppress(AttributeError, TypeError):
        libc = ctypes.CDLL(None)
        mallopt, trim = libc.mallopt, libc.malloc_trim
        mallopt(_ARENA_MAX, 2)
        mallopt(_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES)
        mallopt(_TRIM_THRESHOLD, 2 * MMAP_THRESHOLD_BYTES)
        threading.Thread(target=_trim_heap, args=[trim], name="malloc trim", daemon=True).start()


def _trim_heap(trim: Callable[[int], int]) -> None:
    """Release the free pages inside the heap. `free` releases only those at its end."""
    while True:
        time.sleep(TRIM_INTERVAL_SECONDS)
        trim(0)
