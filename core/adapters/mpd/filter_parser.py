"""Parses both filter syntaxes: expressions in parentheses, and pairs of a tag and a value."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from oddly.core.adapters.mpd.errors import AckError
from oddly.core.adapters.mpd.tags import parse_tag
from oddly.core.adapters.mpd.tokeniser import unescape_text

# Each costs a pass over a column. This also bounds the depth of the parser's recursion.
MAX_TERM_COUNT = 100

type Operator = Literal["equals", "contains", "starts_with", "regex"]


@dataclass(frozen=True)
class TextFilter:
    tag: str  # A canonical tag name, "any" or "file".
    operator: Operator
    value: str
    ignores_case: bool


@dataclass(frozen=True)
class BaseFilter:
    uri: str


@dataclass(frozen=True)
class ModifiedSinceFilter:
    unix_time: float


@dataclass(frozen=True)
class Negation:
    operand: Filter


@dataclass(frozen=True)
class Conjunction:
    operands: tuple[Filter, ...]


type Filter = TextFilter | BaseFilter | ModifiedSinceFilter | Negation | Conjunction

# Each with whether it is negated. rmpc sends `starts_with`, which is from version 0.24.
_OPERATORS: dict[str, tuple[Operator, bool]] = {
    "==": ("equals", False),
    "!=": ("equals", True),
    "contains": ("contains", False),
    "!contains": ("contains", True),
    "starts_with": ("starts_with", False),
    "!starts_with": ("starts_with", True),
    "=~": ("regex", False),
    "!~": ("regex", True),
}
_TOKEN = re.compile(
    r"""\s*+(==|!=|=~|!~|!?[A-Za-z][\w-]*+|[()!]|'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")\s*+""",
    re.DOTALL,
)


def parse_filter(arguments: Sequence[str], *, is_search: bool) -> Conjunction:
    """With `is_search`, case is ignored and the value of a pair matches as a substring."""
    parser = _FilterParser(is_search)
    operands = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument.startswith("("):
            operands.append(parser.parse_expression(argument))
        elif (value := next(remaining, None)) is None:
            raise AckError(f"Incorrect number of filter arguments: no value for {argument}")
        else:
            operands.append(parser.parse_pair(argument, value))
    return Conjunction(tuple(operands))


class _FilterParser:
    def __init__(self, is_search: bool) -> None:
        self._is_search = is_search
        self._tokens: list[str] = []  # In reverse order.
        self._term_count = 0

    def parse_pair(self, name: str, value: str) -> Filter:
        self._count_term()
        return self._make_filter(name, "contains" if self._is_search else "equals", value)

    def parse_expression(self, text: str) -> Filter:
        self._tokens = _split_tokens(text)[::-1]
        expression = self._parse_parentheses()
        if self._tokens:
            raise AckError(f"Unexpected text after the expression: {self._tokens[-1]}")
        return expression

    def _parse_parentheses(self) -> Filter:
        self._count_term()
        self._expect_token("(")
        expression: Filter
        if self._accept_token("!"):
            expression = Negation(self._parse_parentheses())
        elif self._tokens[-1:] == ["("]:
            operands = [self._parse_parentheses()]
            while self._accept_token("AND"):
                operands.append(self._parse_parentheses())
            expression = Conjunction(tuple(operands)) if len(operands) > 1 else operands[0]
        else:
            expression = self._parse_comparison()
        self._expect_token(")")
        return expression

    def _parse_comparison(self) -> Filter:
        name = self._pop_token()
        operator_text = "==" if name in ("base", "modified-since") else self._pop_token().lower()
        if operator_text not in _OPERATORS:
            raise AckError(f"Unknown filter operator: {operator_text}")
        if (quoted := self._pop_token())[0] not in "'\"":
            raise AckError(f"Quoted string expected: {quoted}")
        operator, is_negated = _OPERATORS[operator_text]
        comparison = self._make_filter(name, operator, unescape_text(quoted[1:-1]))
        return Negation(comparison) if is_negated else comparison

    def _make_filter(self, name: str, operator: Operator, value: str) -> Filter:
        match name.lower():
            case "base":
                if value and {"", ".", ".."} & set(value.split("/")):
                    raise AckError(f"Bad URI: {value}")
                return BaseFilter(value)
            case "modified-since":
                return ModifiedSinceFilter(_parse_time(value))
            case "file" | "filename":
                tag = "file"
            case "any":
                tag = "any"
            case _:
                tag = parse_tag(name)
        return TextFilter(tag, operator, value, self._is_search)

    def _count_term(self) -> None:
        self._term_count += 1
        if self._term_count > MAX_TERM_COUNT:
            raise AckError(f"The filter is over the limit of {MAX_TERM_COUNT} terms")

    def _pop_token(self) -> str:
        if not self._tokens:
            raise AckError("Unexpected end of the expression")
        return self._tokens.pop()

    def _accept_token(self, expected: str) -> bool:
        return self._tokens[-1:] == [expected] and bool(self._tokens.pop())

    def _expect_token(self, expected: str) -> None:
        if (token := self._pop_token()) != expected:
            raise AckError(f"'{expected}' expected: {token}")


def _split_tokens(text: str) -> list[str]:
    tokens, offset = [], 0
    while offset < len(text):
        if not (match := _TOKEN.match(text, offset)):
            raise AckError(f"Invalid character or unclosed quote at offset {offset} of the filter")
        tokens.append(match[1])
        offset = match.end()
    return tokens


def _parse_time(text: str) -> float:
    """Parse Unix time, or ISO 8601, which is in UTC unless it has an offset."""
    try:
        if text.isdecimal():
            return float(text)
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except ValueError:
        raise AckError(f"ISO 8601 or Unix time expected: {text}") from None
