"""New orders for the rows of a playlist or a queue."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from oddly.core.library.track import Track


def move_rows(row_count: int, rows: Sequence[int], offset: int) -> list[int]:
    """Return the permutation that moves sorted ``rows`` by ``offset``, or [] if out of range."""
    if not rows or rows[0] + offset < 0 or rows[-1] + offset >= row_count:
        return []
    targets = {row + offset: row for row in rows}
    other_rows = iter(sorted(set(range(row_count)) - set(rows)))
    return [targets[row] if row in targets else next(other_rows) for row in range(row_count)]


def find_source_rows(ordered: Iterable[Track], tracks: Sequence[Track]) -> list[int]:
    """Return the index in ``tracks`` of each of ``ordered``. Repeats take their rows in turn."""
    rows_by_id = defaultdict(list)
    for row in reversed(range(len(tracks))):
        rows_by_id[tracks[row].id].append(row)
    return [rows_by_id[track.id].pop() for track in ordered]
