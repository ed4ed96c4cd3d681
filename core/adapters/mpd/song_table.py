"""Filtering, sorting and grouping a list of tracks by their MPD tags."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import batched, chain, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddly.core.adapters.mpd.errors import AckError
from oddly.core.adapters.mpd.filter_parser import (
    BaseFilter,
    Conjunction,
    Filter,
    ModifiedSinceFilter,
    Negation,
    TextFilter,
)
from oddly.core.adapters.mpd.formatting import SongRecord
from oddly.core.adapters.mpd.line_regex import LineRegex
from oddly.core.adapters.mpd.packed_lines import LineFinder, PackedLines, make_text_finder
from oddly.core.adapters.mpd.song_records import SongRecords
from oddly.core.adapters.mpd.tag_column import TagColumn
from oddly.core.adapters.mpd.tags import (
    NUMERIC_TAGS,
    TAG_READERS,
    get_fallback_reader,
    parse_tag,
)
from oddly.core.arrays import Indices, Mask
from oddly.core.library.track import Track

FILTER_TIMEOUT_SECONDS = 3.0
BATCH_TRACK_COUNT = 1024

# Returns the tracks at the given indices, which need not stay in memory.
type TrackReader = Callable[[Iterable[int]], Iterator[Track]]


class _Columns(NamedTuple):
    tags: dict[str, TagColumn]  # By each of TAG_READERS, and "" for the tags that Oddly lacks.
    records: SongRecords


class SongTable:
    """Columns are built on first use. Masks have shape (track_count,)."""

    def __init__(
        self, track_count: int, read_tracks: TrackReader, get_uri: Callable[[Track], str]
    ) -> None:
        self.track_count, self.read_tracks, self._get_uri = track_count, read_tracks, get_uri

    @property
    def durations(self) -> NDArray[np.float64]:
        return np.asarray(self._columns.records.durations)

    @property
    def added_times(self) -> NDArray[np.float64]:
        return np.asarray(self._columns.records.added_times)

    def read_records(self, rows: Iterable[int]) -> Iterator[SongRecord]:
        return self._columns.records.read_records(rows)

    def find_indices(self, song_filter: Filter) -> Indices:
        _ = self._columns  # Building them does not count towards the timeout.
        deadline = time.monotonic() + FILTER_TIMEOUT_SECONDS
        return np.flatnonzero(self._match_filter(song_filter, deadline))

    def list_values(self, indices: Indices, tags: Sequence[str]) -> Iterator[list[str]]:
        """Return the distinct combinations of the values of `tags` at `indices`, sorted."""
        columns = [self._get_column(tag) for tag in tags]
        runs = np.array([column.get_run_indices()[indices] for column in columns])
        runs = runs[:, np.diff(runs, prepend=-1).any(axis=0)]
        values = (
            map(column.list_runs().__getitem__, column_runs)
            for column, column_runs in zip(columns, runs.tolist(), strict=True)
        )
        combinations: Iterable[tuple[str, ...]] = zip(*values, strict=True)
        if any(column.has_multiple_values for column in columns):
            combinations = chain.from_iterable(
                product(*(text.split("\n") for text in row)) for row in combinations
            )
        # A newline sorts before any value. Tuples would be slower to sort, and once freed, would
        # keep their memory resident through the interpreter's free list.
        return (text.split("\n") for text in sorted(dict.fromkeys(map("\n".join, combinations))))

    @cached_property
    def _columns(self) -> _Columns:
        tags = {tag: TagColumn(get_fallback_reader(tag)) for tag in ("", *TAG_READERS)}
        records = SongRecords(self._get_uri)
        tracks = self.read_tracks(range(self.track_count))
        for batch in batched(tracks, BATCH_TRACK_COUNT, strict=False):
            records.append_tracks(batch)
            for column in tags.values():
                column.append_tracks(batch)
        return _Columns(tags, records)

    @cached_property
    def _uris(self) -> PackedLines:
        lines = PackedLines(caches_folding=False)  # Larger than all the tags together.
        lines.append_lines(record[0] for record in self.read_records(range(self.track_count)))
        return lines

    def _get_column(self, tag: str) -> TagColumn:
        return self._columns.tags[tag if tag in TAG_READERS else ""]

    def _match_filter(self, song_filter: Filter, deadline: float) -> Mask:
        match song_filter:
            case Conjunction(operands):
                mask = np.ones(self.track_count, bool)
                for operand in operands:
                    mask &= self._match_filter(operand, deadline)
                return mask
            case Negation(operand):
                return ~self._match_filter(operand, deadline)
            case ModifiedSinceFilter(unix_time):
                return self.added_times >= unix_time
            case BaseFilter(uri):
                below = TextFilter("file", "starts_with", uri and f"{uri}/", False)
                itself = TextFilter("file", "equals", uri, False)
                return self._match_text(below, deadline) | self._match_text(itself, deadline)
            case TextFilter():
                return self._match_text(song_filter, deadline)

    def _match_text(self, text_filter: TextFilter, deadline: float) -> Mask:
        mask = np.zeros(self.track_count, bool)
        find_lines = _compile_matcher(text_filter, deadline)
        if text_filter.tag == "file":
            mask[find_lines(self._uris)] = True
            return mask
        tags = TAG_READERS if text_filter.tag == "any" else [text_filter.tag]
        for column in map(self._get_column, tags):
            mask |= column.select_rows(find_lines(column.lines))
        return mask


def make_sort_key(name: str) -> Callable[[Track], str]:
    """`name` is a tag or "Last-Modified". As in MPD, text is ordered by code point."""
    if name == "Last-Modified":
        return lambda track: f"{track.added:020}"
    tag = parse_tag(name)
    read_values, width = get_fallback_reader(tag).read_values, 20 if tag in NUMERIC_TAGS else 0
    return lambda track: next(iter(read_values(track)), "").zfill(width)


def _compile_matcher(text_filter: TextFilter, deadline: float) -> Callable[[PackedLines], Indices]:
    """Return a function that gives the indices of the matching lines."""
    operator, value = text_filter.operator, text_filter.value
    is_folded = text_filter.ignores_case and operator != "regex"
    find_match: LineFinder
    if operator == "regex":
        regex = LineRegex(value, text_filter.ignores_case)

        def find_match(block: bytes, start: int) -> int:
            _check_deadline(deadline)
            return regex.find_match(block, start)
    else:
        text = value.casefold() if is_folded else value
        find_match = make_text_finder(text, operator != "contains", operator == "equals")

    def find_lines(lines: PackedLines) -> Indices:
        _check_deadline(deadline)
        return np.fromiter(lines.find_lines(find_match, is_folded), np.intp)

    return find_lines


def _check_deadline(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise AckError(f"The filter is over the limit of {FILTER_TIMEOUT_SECONDS:g} seconds")
