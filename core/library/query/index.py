"""Running a query over the tracks of a library."""

import logging
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from operator import call
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddly.core.arrays import Floats, Indices
from oddly.core.errors import OddlyError
from oddly.core.library.query.context import FieldContext
from oddly.core.library.query.field_types import TextType
from oddly.core.library.query.fields import FIELDS, ContextValue, Field
from oddly.core.library.query.predicates import (
    DEFAULT_FIELDS,
    FilterPredicate,
    FlagPredicate,
    Query,
    QueryError,
    RangePredicate,
    RankedPredicate,
    Term,
    TextPredicate,
)
from oddly.core.library.query.sorting import sort_and_limit
from oddly.core.library.query.text_column import KEY_SEPARATOR, MatchMode, TextColumn
from oddly.core.library.track import Track

type Mask = NDArray[np.bool_]  # Of shape (n_tracks,).

UNRANKED_SCORE = np.float32(1e-9)  # Beside `OR`, plain matches follow the ranked ones.

log = logging.getLogger(__name__)


class SearchIndex:
    """Builds a field's column when it is first searched, and again when its source changes."""

    def __init__(self, tracks: list[Track]) -> None:
        self._tracks = np.fromiter(tracks, object, len(tracks))
        self._columns: dict[str, tuple[FieldContext | None, Any]] = {}
        self._alignments: list[tuple[Sequence[str], Indices]] = []  # The last two.

    def find_tracks(self, query: Query, context: FieldContext) -> list[Track]:
        self._reject_typos(query, context)
        scores = np.zeros(len(self._tracks), np.float32)
        for terms in query.alternatives:
            np.maximum(scores, self._score_alternative(terms, context), out=scores)
        rows = np.flatnonzero(scores)
        if query.is_ranked:
            rows = rows[np.argsort(-scores[rows], kind="stable")]
        return sort_and_limit(self._tracks[rows].tolist(), query, context)

    def warm_up(self) -> None:
        """Build the column for bare words, so that the first key press need not."""
        self._get_text_column(DEFAULT_FIELDS, FieldContext())

    def _reject_typos(self, query: Query, context: FieldContext) -> None:
        """Raise QueryError for a term that looks like a mistyped field and is in no track."""
        for terms in query.alternatives:
            for term in terms:
                match term:
                    case Term(TextPredicate() as predicate, typo_message=str(message)):
                        if not self._evaluate(predicate, context).any():
                            raise QueryError(message)

    def _score_alternative(self, terms: list[Term], context: FieldContext) -> Floats:
        """Return (n_tracks,): 0 where a term fails, and else the mean of the rankings, or a tie."""
        mask = np.ones(len(self._tracks), bool)
        rankings: list[Floats] = []
        for term in terms:
            if isinstance(term.predicate, RankedPredicate):
                word_scores = self._rank(term.predicate, context)
                mask &= np.all(word_scores, axis=0) != term.is_negated
                rankings += [] if term.is_negated else word_scores
            elif mask.any():
                mask &= self._evaluate(term.predicate, context) != term.is_negated
        scores: Floats = mask * (np.mean(rankings, axis=0) if rankings else UNRANKED_SCORE)
        return scores

    def _rank(self, predicate: RankedPredicate, context: FieldContext) -> list[Floats]:
        """Return scores of shape (n_tracks,) for each word, as in ``Ranking``."""
        try:
            rankings = context.analysis.rank_tracks(predicate.keyword, predicate.text)
        except OddlyError as error:
            if predicate.fallback is None:
                raise error if isinstance(error, QueryError) else QueryError(str(error)) from None
            mask = self._evaluate(predicate.fallback, context)
            if not mask.any():
                _warn_once(f"in a saved query: {error}")
            return [mask * UNRANKED_SCORE]
        # Row -1 selects the appended 0, for the tracks that a ranking lacks.
        return [np.append(scores, np.float32(0))[self._align_ids(ids)] for ids, scores in rankings]

    def _align_ids(self, ids: Sequence[str]) -> Indices:
        """Return (n_tracks,): each track's index in ``ids``, or -1."""
        for cached_ids, rows in self._alignments:
            if cached_ids is ids:
                return rows
        row_by_id = {track_id: row for row, track_id in enumerate(ids)}
        rows = np.array([row_by_id.get(track.id, -1) for track in self._tracks], np.intp)
        self._alignments = [*self._alignments[-1:], (ids, rows)]
        return rows

    def _evaluate(self, predicate: FilterPredicate, context: FieldContext) -> Mask:
        match predicate:
            case TextPredicate(field_name, text, variants, is_exact):
                column = self._get_text_column(field_name, context)
                whole_key = MatchMode.WHOLE_KEY if is_exact else None
                mask = column.match_rows(text, whole_key or MatchMode.SUBSTRING)
                for variant in variants:
                    mask |= column.match_rows(variant, whole_key or MatchMode.WHOLE_WORDS)
                return mask
            case RangePredicate(field_name, start, stop, matches_none):
                field = FIELDS[field_name]
                values = self._get_number_column(field, context)
                mask = (start <= values) & (values < stop)
                if matches_none or (
                    field.placeholder is not None and start < stop == field.placeholder + 1
                ):
                    mask |= np.isnan(values)
                return mask
            case FlagPredicate("unavailable"):
                return np.array([not track.available for track in self._tracks], bool)
            case FlagPredicate(mark):
                marked_ids = context.marked_ids[mark]
                return np.array([track.id in marked_ids for track in self._tracks], bool)

    def _get_number_column(self, field: Field, context: FieldContext) -> NDArray[np.float64]:
        """Return the values, of shape (n_tracks,), with NaN for None."""

        def build_column() -> NDArray[np.float64]:
            return np.array(list(map(field.make_getter(context), self._tracks)), np.float64)

        return self._get_cached(field.name, [field], context, build_column)

    def _get_text_column(self, field_name: str, context: FieldContext) -> TextColumn:
        if field_name == DEFAULT_FIELDS:
            fields = [field for field in FIELDS.values() if field.is_default_searched]
        else:
            fields = [FIELDS[field_name]]

        def build_column() -> TextColumn:
            first_values, *other_values = (
                map(field.make_getter(context), self._tracks) for field in fields
            )
            join_first, *join_others = map(_make_key_joiner, fields)
            join_others = list(map(cache, join_others))

            @cache  # The fields after the title are mostly the same throughout an album.
            def join_other_keys(*values: str | None) -> str:
                # The album artist usually repeats the artist.
                return KEY_SEPARATOR.join(
                    dict.fromkeys(map(call, join_others, values, strict=True))
                )

            if not other_values:
                return TextColumn(map(cache(join_first), first_values))
            rows = zip(
                map(join_first, first_values),
                map(join_other_keys, *other_values, strict=True),
                strict=True,
            )
            return TextColumn(map(KEY_SEPARATOR.join, rows))

        return self._get_cached(field_name, fields, context, build_column)

    def _get_cached[Column](
        self, name: str, fields: list[Field], context: FieldContext, build: Callable[[], Column]
    ) -> Column:
        uses_context = any(isinstance(field.source, ContextValue) for field in fields)
        dependency = context if uses_context else None
        cached = self._columns.get(name)
        if cached is None or cached[0] is not dependency:
            cached = self._columns[name] = dependency, build()
        column: Column = cached[1]
        return column


def _make_key_joiner(field: Field) -> Callable[[str | None], str]:
    text_type = field.type
    assert isinstance(text_type, TextType)
    return lambda value: KEY_SEPARATOR.join(text_type.list_search_keys(value or ""))


@lru_cache(maxsize=32)
def _warn_once(message: str) -> None:
    log.warning("%s", message)
