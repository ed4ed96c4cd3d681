"""Plotting with braille characters, which give each terminal cell 2 × 4 dots."""

from collections.abc import Iterable, Sequence

BLANK_CODE_POINT = 0x2800
# The bit of each dot, indexed by row and then by column.
DOT_BITS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))


def compute_cell_bits(dots: Iterable[Sequence[int]]) -> dict[tuple[int, int], int]:
    """Map each (x, y) cell that holds any of the (x, y) `dots` to its code point's offset."""
    bits: dict[tuple[int, int], int] = {}
    for x, y in dots:
        cell = x // 2, y // 4
        bits[cell] = bits.get(cell, 0) | DOT_BITS[y % 4][x % 2]
    return bits
