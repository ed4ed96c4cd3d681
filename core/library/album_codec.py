"""Converts albums to and from the catalogue's rows."""

import gc
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import islice, repeat
from typing import Any

import msgspec

from oddly.core.library.track import Track
from oddly.core.store.schemas.catalogue import COLUMN_NAMES, AlbumRow

_COLUMNS = [COLUMN_NAMES[attribute] for attribute in Track._fields]
_COLUMN_INDICES = {name: index for index, name in enumerate(_COLUMNS)}
_DEFAULTS = list(Track("", "", ""))
_DEFAULT_COLUMNS: list[Iterable[Any]] = list(map(repeat, _DEFAULTS))
_ID_INDEX = Track._fields.index("id")
_ROW_DECODER = msgspec.json.Decoder(AlbumRow)


def encode_album(album: list[Track], signatures: list[int]) -> AlbumRow:
    columns = {}
    for name, default, values in zip(_COLUMNS, _DEFAULTS, zip(*album, strict=True), strict=True):
        if values.count(values[0]) < len(values):
            columns[name] = values
        elif values[0] != default:
            columns[name] = values[0]
    return AlbumRow(columns, signatures)


def decode_album(row: AlbumRow) -> list[Track]:
    columns = _DEFAULT_COLUMNS.copy()
    for name, value in row.columns.items():
        if name in _COLUMN_INDICES:
            columns[_COLUMN_INDICES[name]] = value if type(value) is list else repeat(value)
    # Shares each id with the feature caches and the metric space, which also intern theirs.
    columns[_ID_INDEX] = map(sys.intern, columns[_ID_INDEX])
    rows = islice(zip(*columns, strict=False), len(row.signatures))
    return list(map(tuple.__new__, repeat(Track), rows))


def parse_album(text: msgspec.Raw) -> list[Track]:
    """`text` is the JSON of an AlbumRow."""
    return decode_album(_ROW_DECODER.decode(text))


def parse_tracks(text: msgspec.Raw, indices: Sequence[int]) -> list[Track]:
    """Return the tracks at `indices` of the album whose JSON is `text`."""
    if len(indices) > 1:
        return list(map(parse_album(text).__getitem__, indices))
    values, (index,) = _DEFAULTS.copy(), indices
    for name, value in _ROW_DECODER.decode(text).columns.items():
        if name in _COLUMN_INDICES:
            values[_COLUMN_INDICES[name]] = value[index] if type(value) is list else value
    return [tuple.__new__(Track, values)]


def parse_column(texts: Sequence[msgspec.Raw], attribute: str) -> Iterator[list[Any]]:
    """Yield each album's values of one attribute of Track, and skip the rest of its JSON."""
    for row in map(_create_column_decoder(attribute).decode, texts):
        value = row.columns.value
        yield value if type(value) is list else [value] * len(row.signatures)


@cache
def _create_column_decoder(attribute: str) -> msgspec.json.Decoder[Any]:
    default = _DEFAULTS[Track._fields.index(attribute)]
    value = msgspec.field(default=default, name=COLUMN_NAMES[attribute])
    columns = msgspec.defstruct("Columns", [("value", Any, value)])
    fields: list[tuple[str, Any]] = [("columns", columns), ("signatures", list[int])]
    return msgspec.json.Decoder(msgspec.defstruct("Row", fields))


@contextmanager
def disable_gc() -> Iterator[None]:
    """The cycle collector would double the time that allocating a library's objects takes."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
