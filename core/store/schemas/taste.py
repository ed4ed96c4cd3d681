"""`tastes/NAME.json`, `tastes/answers/NAME.jsonl`, `current-taste.json` and taste exports."""

from typing import Annotated, Literal

from msgspec import Meta, Raw, Struct, field

from oddly.core.store.database import DocumentSchema, Migration, TableSchema

EXPORT_KIND = "oddly taste"

# A duration or a Unix time. The upper bound is in the year 5138.
type Seconds = Annotated[float, Meta(ge=0, lt=1e11)]
type ItemIndex = Annotated[int, Meta(ge=0, le=2)]
type PlaylistSourceName = Literal["personal", "default", "random"]
type AnswerKindName = Literal["question", "good step", "bad step"]
type MethodName = Literal["bayesian", "thesis"]
# Offset, size and CRC-32 of a vector in `tastes/answers/NAME.vectors`.
type VectorLocation = tuple[
    Annotated[int, Meta(ge=0, lt=2**62)], Annotated[int, Meta(ge=0, lt=2**24)], int
]


class ItemRow[Vector](Struct, frozen=True, gc=False, omit_defaults=True):
    track_id: str = field(name="id")
    label: str = field(name="label")
    start_seconds: Seconds = field(name="start")
    heard_seconds: Seconds | None = field(name="heard")
    vector: Vector = field(name="vector")
    other_vectors: tuple[tuple[str, Vector], ...] = field(default=(), name="vectors")


class AnswerRow[Vector](Struct, frozen=True, gc=False, omit_defaults=True):
    """`Vector` is `VectorLocation` in the answer log, and base64 `bytes` elsewhere."""

    key: str = field(name="key")
    answered_at: Seconds = field(name="at")
    items: tuple[ItemRow[Vector], ...] = field(name="excerpts")
    odd_index: ItemIndex | None = field(name="odd")
    personal_guess: ItemIndex = field(name="personal_guess")
    default_guess: ItemIndex = field(name="default_guess")
    feature_version: str = field(name="feature_version")
    kind: AnswerKindName = field(default="question", name="kind")

    def __post_init__(self) -> None:
        if len(self.items) != 3 or len({item.track_id for item in self.items}) != 3:
            raise ValueError("an answer is not about three different tracks")


class AnswerLogRow(Struct, frozen=True, array_like=True, gc=False):
    """Sets the answer with `key`, or deletes it if `answer` is None. The last row wins."""

    key: str
    answer: AnswerRow[VectorLocation] | None


class VoteRow(Struct, frozen=True):
    key: str = field(name="key")
    voted_at: Seconds = field(name="at")
    winner: PlaylistSourceName = field(name="winner")
    loser: PlaylistSourceName = field(name="loser")

    def __post_init__(self) -> None:
        if self.winner == self.loser:
            raise ValueError("a vote is not between two kinds of playlist")


class GroupRow(Struct, frozen=True):
    key: str = field(name="key")
    track_ids: tuple[str, ...] = field(name="ids")


class MethodRow(Struct, frozen=True):
    method: MethodName = field(name="method")


class CurrentTasteRow(Struct, frozen=True):
    name: str = field(name="name")


class ExportHeader(Struct):
    kind: str = field(name="kind")
    version: Annotated[int, Meta(ge=1)] = field(name="format")


class ExportBody(Struct, omit_defaults=True):
    """The other keys of an export. Rows stay undecoded until their count has been checked."""

    answers: list[Raw] = field(name="answers")
    votes: list[Raw] = field(name="votes")
    groups: list[Raw] = field(name="groups")
    method: MethodName = field(default="bayesian", name="method")


# In format 2 this table holds only the rows that the migration could not move.
ANSWERS_TABLE = TableSchema("answers", AnswerRow[bytes])
VOTES_TABLE = TableSchema("votes", VoteRow)
GROUPS_TABLE = TableSchema("groups", GroupRow)
METHOD_TABLE = TableSchema("method", MethodRow)
EXPORT_SCHEMA = DocumentSchema([ANSWERS_TABLE, VOTES_TABLE, GROUPS_TABLE])

CURRENT_TASTE_TABLE = TableSchema("_default", CurrentTasteRow)
CURRENT_TASTE_SCHEMA = DocumentSchema([CURRENT_TASTE_TABLE])


def create_taste_schema(move_answers_to_log: Migration) -> DocumentSchema:
    """The migration from format 1 is a parameter because it writes to one taste's answer log."""
    return DocumentSchema([*EXPORT_SCHEMA.tables, METHOD_TABLE], [move_answers_to_log])
