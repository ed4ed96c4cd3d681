"""Lines of text as blocks of UTF-8, which are smaller and faster to search than a list of `str`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import batched, chain

# Bounds the time of one search for a regular expression.
BLOCK_LINE_COUNT = 256

# Takes a block and the offset of a line's first byte. Returns an offset within the first matching
# line from there on, counting its final newline, or -1.
type LineFinder = Callable[[bytes, int], int]
type _Block = tuple[int, bytes]  # The index of the first line, and the text.


class PackedLines:
    """A block has up to BLOCK_LINE_COUNT lines, each of which is between newlines.

    With `caches_folding`, a case-folded copy is kept once it has been searched.
    """

    def __init__(self, caches_folding: bool = True) -> None:
        self._caches_folding = caches_folding
        self._blocks: list[_Block] = []
        self._folded_blocks: list[_Block] = []
        self._line_count = 0

    def __len__(self) -> int:
        return self._line_count

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(block[1:-1].decode().split("\n") for _, block in self._blocks)

    def append_lines(self, lines: Iterable[str]) -> None:
        for batch in batched(lines, BLOCK_LINE_COUNT, strict=False):
            self._blocks.append((self._line_count, "\n".join(("", *batch, "")).encode()))
            self._line_count += len(batch)

    def find_lines(self, find_match: LineFinder, is_folded: bool) -> Iterator[int]:
        """Yield the index of each matching line. With `is_folded`, its case is folded first."""
        for index, block in self._get_folded_blocks() if is_folded else self._blocks:
            start = 1
            while start < len(block) and (offset := find_match(block, start)) >= 0:
                index += block.count(b"\n", start, offset)
                yield index
                index, start = index + 1, block.index(b"\n", offset) + 1

    def _get_folded_blocks(self) -> Iterable[_Block]:
        if self._folded_blocks:
            return self._folded_blocks
        blocks = ((index, block.decode().casefold().encode()) for index, block in self._blocks)
        if not self._caches_folding:
            return blocks
        self._folded_blocks = list(blocks)
        return self._folded_blocks


def make_text_finder(text: str, is_at_start: bool, is_at_end: bool) -> LineFinder:
    """The flags anchor `text`, which has no newline, to the ends of a line."""
    needle = b"\n" * is_at_start + text.encode() + b"\n" * is_at_end

    def find_match(block: bytes, start: int) -> int:
        offset = block.find(needle, start - is_at_start)
        return offset if offset < 0 else offset + is_at_start

    return find_match
