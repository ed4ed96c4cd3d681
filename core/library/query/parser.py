"""The grammar of the query language of search, smart playlists, exclusions and the commands."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from oddly.core.library.query.field_types import TEXT, TextType
from oddly.core.library.query.fields import FIELDS
from oddly.core.library.query.predicates import (
    DEFAULT_FIELDS,
    FlagPredicate,
    Query,
    QueryError,
    RankedPredicate,
    Term,
    TextPredicate,
)
from oddly.core.library.query.sorting import RANDOM_ORDER
from oddly.core.text import normalise_text

MAX_QUERY_LENGTH = 4096
FLAGS = ("favourite", "never", "always", "unavailable")
OR_TOKENS = ("OR", "|")
RANKED_KEYWORDS = ("sound", "mood", "like")
KEYWORDS = ("is", "sort", "limit", *RANKED_KEYWORDS)
# Release 0.1.0 searched `key:west` as text, which a saved query still does if it is not a key.
FIELDS_ADDED_LATER = ("bpm", "key", "codec", "bitrate", "samplerate", "rating")
# difflib's ratio is 0.75 for two transposed letters of four (`yaer`), and 0.67 for `time`/`title`.
MIN_TYPO_SIMILARITY = 0.7

_FIELD_LIKE = re.compile(r"([a-z_]{2,20}):(.+)")
_COMPARISON_LIKE = re.compile(r"[<>=].+|\d+\.\.\d*")


def parse_query(text: str, *, is_saved: bool = False) -> Query:
    """Parse ``text``, which may be incomplete: queries are run as they are typed.

    A query that ``is_saved`` is not checked for mistyped fields. That check depends on the
    library, and a smart playlist must not fail because its one matching track was deleted.
    """
    if len(text) > MAX_QUERY_LENGTH:
        raise QueryError(f"a query can have at most {MAX_QUERY_LENGTH} characters")
    alternatives: list[list[Term]] = [[]]
    sort_key, is_descending, limit = "", False, None
    for token in _compile_token_pattern().finditer(text):
        name = normalise_text(token["name"] or DEFAULT_FIELDS)
        value = token["quoted"] or token["bare"] or ""
        is_exact, is_negated = bool(token["exact"]), bool(token["negated"])
        field_type = FIELDS[name].type if name in FIELDS else None
        if token[0] in OR_TOKENS:
            alternatives.append([])
        elif not value and not (is_exact and isinstance(field_type, TextType)):
            continue
        elif field_type:
            try:
                predicate = field_type.parse_predicate(name, value, is_exact)
            except QueryError:
                if not (is_saved and name in FIELDS_ADDED_LATER):
                    raise
                predicate = _make_literal_predicate(name, value)
            alternatives[-1].append(Term(predicate, is_negated))
        elif name in RANKED_KEYWORDS:
            fallback = _make_literal_predicate(name, value) if is_saved else None
            predicate = RankedPredicate(name, value, fallback)
            alternatives[-1].append(Term(predicate, is_negated))
        elif name == "sort":
            sort_key, is_descending = _parse_sort_key(value), value.startswith("-")
        elif name == "limit":
            limit = _parse_limit(value)
        elif name == "is":
            flag = _expand_prefix(name, value.replace("favorite", "favourite"), FLAGS)
            alternatives[-1].append(Term(FlagPredicate(flag), is_negated))
        else:
            predicate = TEXT.parse_predicate(DEFAULT_FIELDS, value, False)
            typo_message = None if is_saved else _detect_typo(token["bare"] or "")
            alternatives[-1].append(Term(predicate, is_negated, typo_message))
    return Query([*filter(None, alternatives)] or [[]], sort_key, is_descending, limit)


def add_term(text: str, term: str) -> str:
    """Return the query ``text`` with ``term`` in each of its alternatives."""
    extended = _compile_token_pattern().sub(
        lambda token: f"OR {term} " if token[0] in OR_TOKENS else token[0], text
    )
    return f"{term} {extended}"


def _compile_token_pattern() -> re.Pattern[str]:
    pattern = (
        rf"(?P<negated>-(?=\S))?(?:(?P<name>{'|'.join([*FIELDS, *KEYWORDS])}):(?P<exact>=)?)?"
        r'(?:["“](?P<quoted>[^"”]*)["”]?|(?P<bare>\S*))'
    )
    return re.compile(pattern, re.IGNORECASE)


def _make_literal_predicate(name: str, value: str) -> TextPredicate:
    return TextPredicate(DEFAULT_FIELDS, normalise_text(f"{name}:{value}"))


def _parse_sort_key(value: str) -> str:
    # `random` precedes the fields, so that no new field takes over `sort:r`.
    return _expand_prefix("sort", value.removeprefix("-") or "title", [RANDOM_ORDER, *FIELDS])


def _parse_limit(value: str) -> int:
    if not re.fullmatch(r"\d{1,12}", value):
        raise QueryError(f"'limit:' takes a value like 5, not '{value}'")
    return int(value)


def _expand_prefix(keyword: str, prefix: str, names: Sequence[str]) -> str:
    """Return the name that equals ``prefix``, or else the first that starts with it."""
    for name in sorted(names, key=prefix.lower().__ne__):
        if name.startswith(prefix.lower()):
            return name
    raise QueryError(f"'{keyword}:' takes one of {', '.join(names)}, not '{prefix}'")


def _detect_typo(word: str) -> str | None:
    """Return an error message if the unquoted ``word`` looks like a term with an unknown field."""
    if not (term := _FIELD_LIKE.fullmatch(word.lower())):
        return None
    names = {field.label.lower(): name for name, field in FIELDS.items() if field.label}
    names |= {name: name for name in (*FIELDS, *KEYWORDS)}
    if similar := get_close_matches(term[1], names, 1, MIN_TYPO_SIMILARITY):
        return f"there is no field '{term[1]}:': did you mean '{names[similar[0]]}:'?"
    if _COMPARISON_LIKE.fullmatch(term[2]):
        return f"there is no field '{term[1]}:': the fields are {', '.join(FIELDS)}"
    return None
