"""`ratings.json`: one row that maps track ids to stars. 0 is a rating that was cleared."""

from typing import Annotated

from msgspec import Meta, Struct, field

from oddly.core.store.database import DocumentSchema, TableSchema

type Stars = Annotated[float, Meta(ge=0, le=5, multiple_of=0.5)]


class RatingsRow(Struct, frozen=True):
    stars: dict[str, Stars] = field(name="stars", default_factory=dict)


RATINGS_TABLE = TableSchema("ratings", RatingsRow)
RATINGS_SCHEMA = DocumentSchema([RATINGS_TABLE])
