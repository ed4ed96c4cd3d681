"""The types of fields: how a value is parsed from a query, searched, ordered and displayed."""

import math
import re
import time
from abc import ABC, abstractmethod
from dataclasses import replace
from datetime import datetime, timedelta

from oddly.core.library.musical_key import MINOR_OFFSET, format_key, parse_key
from oddly.core.library.query.predicates import (
    Predicate,
    QueryError,
    RangePredicate,
    TextPredicate,
)
from oddly.core.library.query.punctuation import list_query_spellings, list_spellings
from oddly.core.library.stars import ALL_RATINGS, STAR_STEP, format_stars
from oddly.core.library.tag_values import split_values
from oddly.core.text import format_duration, normalise_text

SECONDS_PER_UNIT = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}


class FieldType[Value](ABC):
    help_topic: str  # Fields with one topic share a line of the help page.

    @abstractmethod
    def parse_predicate(self, field_name: str, text: str, is_exact: bool) -> Predicate:
        """Parse the ``text`` after ``field_name:``. Raises QueryError."""

    def format_value(self, value: Value) -> str:
        """Return "" for a value that is not worth displaying, such as a count of 0."""
        return str(value or "")

    def serialise_value(self, value: Value) -> object:
        return value


class TextType(FieldType[str]):
    """A name, in which punctuation is optional."""

    help_topic = "text"

    def parse_predicate(self, field_name: str, text: str, is_exact: bool) -> Predicate:
        literal, *variants = list_query_spellings(text)
        return TextPredicate(field_name, literal, tuple(variants), is_exact)

    def list_search_keys(self, value: str) -> list[str]:
        """Return the normalised strings under which ``value`` is found."""
        return list_spellings(value)


class MultiTextType(TextType):
    """Several names, each of which also matches on its own."""

    def list_search_keys(self, value: str) -> list[str]:
        names = [value, *split_values(value)] if ";" in value else [value]
        return [key for name in names for key in list_spellings(name)]


class LiteralTextType(TextType):
    """An identifier, in which punctuation is significant."""

    def parse_predicate(self, field_name: str, text: str, is_exact: bool) -> Predicate:
        return TextPredicate(field_name, normalise_text(text), (), is_exact)

    def list_search_keys(self, value: str) -> list[str]:
        return [normalise_text(value)]


class NumberType(FieldType[float]):
    """A count or an ordinal. Subclasses give other notations by overriding ``parse_interval``."""

    help_topic = "number"
    examples = "5, >5 or 1995..2001"

    def parse_predicate(self, field_name: str, text: str, is_exact: bool) -> Predicate:
        try:
            return RangePredicate(field_name, *self.parse_range(text))
        except ValueError, OverflowError, OSError:
            message = f"'{field_name}:' takes a value like {self.examples}, not '{text}'"
            raise QueryError(message) from None

    def parse_range(self, text: str) -> tuple[float, float]:
        """Parse ``5``, ``>=5`` or ``1..5`` into a half-open range. Raises ValueError."""
        if comparison := re.fullmatch(r"([<>]=?)(.*)", text):
            if not comparison[2]:  # The operand has yet to be typed.
                return -math.inf, math.inf
            start, stop = self.parse_interval(comparison[2])
            return {
                "<": (-math.inf, start),
                "<=": (-math.inf, stop),
                ">": (stop, math.inf),
                ">=": (start, math.inf),
            }[comparison[1]]
        low, separator, high = text.partition("..")
        high = high if separator else low
        return (
            self.parse_interval(low)[0] if low else -math.inf,
            self.parse_interval(high)[1] if high else math.inf,
        )

    def parse_interval(self, text: str) -> tuple[float, float]:
        """Return the half-open interval that one value covers, such as all of a day."""
        if not re.fullmatch(r"\d{1,12}", text):
            raise ValueError(text)
        return int(text), int(text) + 1


class RoundedType(NumberType):
    """A real number that is displayed and compared as the nearest integer."""

    examples = "90, >120 or 85..95"

    def parse_interval(self, text: str) -> tuple[float, float]:
        if not re.fullmatch(r"\d{1,9}(?:\.\d*)?", text):
            raise ValueError(text)
        return float(text) - 0.5, float(text) + 0.5

    def format_value(self, value: float) -> str:
        return str(math.floor(value + 0.5))


class RatingType(NumberType):
    """Stars. `0` and `0..2` include the unrated tracks, and `<2` does not."""

    help_topic = "rating"
    examples = "5, >=3.5 or 0 for unrated"

    def parse_predicate(self, field_name: str, text: str, is_exact: bool) -> Predicate:
        predicate = super().parse_predicate(field_name, text, is_exact)
        assert isinstance(predicate, RangePredicate)
        return replace(predicate, matches_none=predicate.start == 0)

    def parse_interval(self, text: str) -> tuple[float, float]:
        if (stars := float(text)) and stars not in ALL_RATINGS:
            raise ValueError(text)
        return stars, stars + STAR_STEP

    def format_value(self, value: float) -> str:
        return format_stars(value)


class KeyType(NumberType):
    """A key index, so that enharmonic spellings are equal."""

    help_topic = "key"
    examples = 'Am, "F# minor", 8A or minor'

    def parse_range(self, text: str) -> tuple[float, float]:
        if text.lower() in ("major", "minor"):
            start = MINOR_OFFSET * (text.lower() == "minor")
            return start, start + MINOR_OFFSET
        if (index := parse_key(text)) is None:
            raise ValueError(text)
        return index, index + 1

    def format_value(self, value: float) -> str:
        return format_key(int(value))

    def serialise_value(self, value: float) -> object:
        return self.format_value(value)


class DurationType(NumberType):
    """Seconds."""

    help_topic = "duration"
    examples = "3:30, 90s or >20m"

    def parse_interval(self, text: str) -> tuple[float, float]:
        if with_unit := re.fullmatch(r"(\d{1,9}\.?\d*)([smh])", text):
            seconds = float(with_unit[1]) * SECONDS_PER_UNIT[with_unit[2]]
        elif re.fullmatch(r"\d{1,9}(:\d\d){1,2}", text):
            seconds = sum(int(part) * 60**power for power, part in enumerate(text.split(":")[::-1]))
        else:
            return super().parse_interval(text)
        return seconds, seconds + 1

    def format_value(self, value: float) -> str:
        return format_duration(value) if value else ""


class DateType(NumberType):
    """Unix time, written as a local date or as an age."""

    help_topic = "date"
    examples = "7d, >1y or 2024-05"

    def parse_range(self, text: str) -> tuple[float, float]:
        if not (age := re.fullmatch(r"([<>]?)=?(\d{1,9})([hdwy])", text)):
            return super().parse_range(text)
        threshold = time.time() - int(age[2]) * SECONDS_PER_UNIT[age[3]]
        return (-math.inf, threshold) if age[1] == ">" else (threshold, math.inf)

    def parse_interval(self, text: str) -> tuple[float, float]:
        match [int(part) for part in text.split("-")]:
            case [year]:
                return datetime(year, 1, 1).timestamp(), datetime(year + 1, 1, 1).timestamp()
            case [year, month]:
                next_month = datetime(year + month // 12, month % 12 + 1, 1)
                return datetime(year, month, 1).timestamp(), next_month.timestamp()
            case [year, month, day]:
                start = datetime(year, month, day)  # A local day has 23 to 25 hours.
                return start.timestamp(), (start + timedelta(days=1)).timestamp()
        raise ValueError(text)

    def format_value(self, value: float) -> str:
        return f"{datetime.fromtimestamp(max(0, value)):%Y-%m-%d}" if value else ""


TEXT, MULTI_TEXT, LITERAL_TEXT = TextType(), MultiTextType(), LiteralTextType()
INTEGER, DURATION, DATE = NumberType(), DurationType(), DateType()
ROUNDED, KEY, RATING = RoundedType(), KeyType(), RatingType()
