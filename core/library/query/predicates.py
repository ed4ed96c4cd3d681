"""A parsed query. Predicates name their field by its query word."""

from dataclasses import dataclass

from oddly.core.errors import OddlyError

# The field name of a bare word, which is searched in every field with `is_default_searched`.
DEFAULT_FIELDS = ""


class QueryError(OddlyError):
    pass


@dataclass(frozen=True)
class TextPredicate:
    """A value contains ``text``, or has one of ``variants`` as whole words. All are normalised.

    With ``is_exact``, a value must equal ``text`` or a variant.
    """

    field_name: str
    text: str
    variants: tuple[str, ...] = ()
    is_exact: bool = False


@dataclass(frozen=True)
class RangePredicate:
    """``start`` ≤ value < ``stop``."""

    field_name: str
    start: float
    stop: float
    matches_none: bool = False


@dataclass(frozen=True)
class FlagPredicate:
    name: str


@dataclass(frozen=True)
class RankedPredicate:
    """`sound:`, `mood:` or `like:`, which order their matches. The context interprets ``text``.

    A saved query has a ``fallback``, which is searched instead if that raises an error.
    """

    keyword: str
    text: str
    fallback: TextPredicate | None = None


type FilterPredicate = TextPredicate | RangePredicate | FlagPredicate
type Predicate = FilterPredicate | RankedPredicate


@dataclass(frozen=True)
class Term:
    predicate: Predicate
    is_negated: bool = False
    # Set for text such as `yaer:1999`: the error to raise if no track contains it.
    typo_message: str | None = None


@dataclass(frozen=True)
class Query:
    """A track matches when it satisfies every term of any one alternative."""

    alternatives: list[list[Term]]
    sort_key: str = ""
    is_descending: bool = False
    limit: int | None = None

    @property
    def is_ranked(self) -> bool:
        predicates = (term.predicate for terms in self.alternatives for term in terms)
        return any(isinstance(predicate, RankedPredicate) for predicate in predicates)
