"""The search keys of every track, packed so that a key press can search all of them."""

from collections.abc import Iterable
from enum import Enum, auto
from itertools import islice

import numpy as np
from numpy.typing import NDArray

# Small enough to stay in the processor's cache while each byte of a pattern is compared.
BLOCK_ROWS = 4096
# Rows are padded to whole machine words, so that matches are gathered eight bytes at a time.
WORD_BYTES = 8
KEY_SEPARATOR = "\0"  # In no tag or path.
_ROW_START, _PADDING = b"\xff", b"\xfe"  # Never part of UTF-8.


class MatchMode(Enum):
    SUBSTRING = auto()
    WHOLE_WORDS = auto()
    WHOLE_KEY = auto()


class TextColumn:
    def __init__(self, rows: Iterable[str]) -> None:
        """Each of ``rows`` holds one or more keys, joined by ``KEY_SEPARATOR``."""
        self._blocks, self._row_count = [], 0
        packed_rows = map(_pack_row, rows)
        while block := list(islice(packed_rows, BLOCK_ROWS)):
            data = np.frombuffer(b"".join(block), np.uint8)
            row_by_word = np.cumsum(data[::WORD_BYTES] == _ROW_START[0], dtype=np.int16) - 1
            self._blocks.append((self._row_count, data, row_by_word))
            self._row_count += len(block)

    def match_rows(self, text: str, mode: MatchMode) -> NDArray[np.bool_]:
        """Return the mask, of shape (n_rows,), of the rows with a key that matches ``text``."""
        if mode is MatchMode.WHOLE_KEY:
            text = f"{KEY_SEPARATOR}{text}{KEY_SEPARATOR}"
        pattern = _encode_text(text)
        mask = np.zeros(self._row_count, bool)
        for first_row, data, row_by_word in self._blocks:
            is_start = _find_pattern(pattern, data)
            if mode is MatchMode.WHOLE_WORDS:
                is_boundary = data <= ord(" ")
                is_start[1:] &= is_boundary[:-1]
                is_start[: -len(pattern)] &= is_boundary[len(pattern) :]
            words = np.flatnonzero(is_start.view(np.uint64) != 0)
            mask[first_row:][row_by_word[words]] = True
        return mask


def _pack_row(keys: str) -> bytes:
    row = _ROW_START + _encode_text(f"{KEY_SEPARATOR}{keys}{KEY_SEPARATOR}")
    return row + _PADDING * (WORD_BYTES - len(row) % WORD_BYTES)


def _find_pattern(pattern: bytes, data: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Return the mask, shaped like ``data``, of the offsets at which ``pattern`` starts."""
    is_start = np.zeros(len(data), bool)
    candidates = is_start[: max(0, len(data) - len(pattern) + 1)]
    candidates[:] = True
    for offset, byte in enumerate(pattern):
        candidates &= data[offset : offset + len(candidates)] == byte
        if not candidates.any():
            break
    return is_start


def _encode_text(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
