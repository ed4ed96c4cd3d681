"""`invitations.json`: the state of the invitation backoff, in one row."""

from typing import Annotated

from msgspec import Meta, Struct, field

from oddly.core.store.database import DocumentSchema, TableSchema


class InvitationsRow(Struct, frozen=True):
    is_silenced: bool = field(default=False, name="silenced")
    ignored_count: Annotated[int, Meta(ge=0)] = field(default=0, name="ignored")


INVITATIONS_TABLE = TableSchema("_default", InvitationsRow)
INVITATIONS_SCHEMA = DocumentSchema([INVITATIONS_TABLE])
