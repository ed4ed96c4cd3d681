"""Ordering tracks by a field."""

import random
from collections.abc import Iterable
from functools import cache

from oddly.core.library.query.context import FieldContext
from oddly.core.library.query.field_types import TextType
from oddly.core.library.query.fields import FIELDS
from oddly.core.library.query.predicates import Query
from oddly.core.library.track import Track
from oddly.core.text import make_name_sort_key

RANDOM_ORDER = "random"


def sort_tracks(
    tracks: Iterable[Track], sort_key: str, is_descending: bool, context: FieldContext
) -> list[Track]:
    """Sort by the field named ``sort_key``, with None last in either direction.

    The sort is stable, so the tracks of an album stay in order.
    """
    if sort_key == RANDOM_ORDER:
        return sorted(tracks, key=lambda _: random.random())
    field = FIELDS[sort_key]
    get_value = field.make_getter(context)
    known, unknown = list(tracks), []
    if None in map(get_value, known):
        unknown = [track for track in known if get_value(track) is None]
        known = [track for track in known if get_value(track) is not None]
    if isinstance(field.type, TextType):
        make_key = cache(make_name_sort_key)
        get_sort_name = field.get_sort_name or get_value
        known.sort(
            key=lambda track: make_key(get_sort_name(track) or get_value(track)),
            reverse=is_descending,
        )
    else:
        known.sort(key=get_value, reverse=is_descending)
    return known + unknown


def sort_and_limit(tracks: list[Track], query: Query, context: FieldContext) -> list[Track]:
    """Return a new list of ``tracks``, with the query's ``sort:`` and ``limit:`` applied."""
    if query.sort_key:
        tracks = sort_tracks(tracks, query.sort_key, query.is_descending, context)
    return tracks[: query.limit]
