"""Incremental search among a table's rows, ignoring case and accents."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

from oddly.core.text import normalise_text

# The space lets a substring search match the start of any word.
ROW_PREFIX = "\n "


class RowFinder:
    """`texts` holds one string per row. They are joined, so that a search is one C call."""

    def __init__(self, texts: Iterable[str]) -> None:
        rows = [ROW_PREFIX + normalise_text(text) for text in texts]
        self._text = "".join(rows)
        self._offsets = list(accumulate(map(len, rows), initial=0))

    def find_best_match(self, query: str, origin: int) -> int | None:
        """Like `find_next_match`, from row `origin` on. A row that starts with `query` wins."""
        prefixes = (f"{ROW_PREFIX}{article}{normalise_text(query)}" for article in ("", "the "))
        matches = [row for prefix in prefixes if (row := self._find(prefix, origin, 1)) is not None]
        if matches:
            return min(matches, key=lambda row: (row < origin, row))
        return self.find_next_match(query, origin - 1, 1)

    def find_next_match(self, query: str, index: int, direction: int) -> int | None:
        """Return the match after (`direction` 1) or before (-1) row `index`, wrapping around.

        A match has a word that starts with `query` or, if no row has, contains it.
        """
        substring, boundary = normalise_text(query), index + (direction > 0)
        row = self._find(f" {substring}", boundary, direction)
        return self._find(substring, boundary, direction) if row is None else row

    def _find(self, substring: str, boundary: int, direction: int) -> int | None:
        """Search from the start of row `boundary` to one end, and then from the other end."""
        offset = self._offsets[min(boundary, len(self._offsets) - 1)]
        find = self._text.find if direction > 0 else self._text.rfind
        for start, end in [(offset, len(self._text)), (0, offset)][::direction]:
            if (position := find(substring, start, end)) >= 0:
                return bisect_right(self._offsets, position) - 1
        return None
