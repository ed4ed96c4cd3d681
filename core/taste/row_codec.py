"""Conversion between a taste's records and their stored rows."""

from collections.abc import Callable
from typing import SupportsBytes

from oddly.core.store.database import Database
from oddly.core.store.schemas.taste import (
    ANSWERS_TABLE,
    GROUPS_TABLE,
    VOTES_TABLE,
    AnswerRow,
    GroupRow,
    ItemRow,
    VoteRow,
)
from oddly.core.taste.records import (
    Answer,
    AnswerItem,
    AnswerKind,
    Group,
    PlaylistSource,
    TasteData,
    Vote,
)


def list_vectors(answer: Answer) -> list[SupportsBytes]:
    return [
        vector for item in answer.items for _, vector in (("", item.vector), *item.other_vectors)
    ]


def encode_answer[Vector](
    answer: Answer, encode_vector: Callable[[SupportsBytes], Vector]
) -> AnswerRow[Vector]:
    """`encode_vector` is called in the order of `list_vectors`."""
    items = tuple(
        ItemRow(
            item.track_id,
            item.label,
            item.start_seconds,
            item.heard_seconds,
            encode_vector(item.vector),
            tuple((key, encode_vector(vector)) for key, vector in item.other_vectors),
        )
        for item in answer.items
    )
    guesses = answer.personal_guess, answer.default_guess
    return AnswerRow(
        answer.key,
        answer.answered_at,
        items,
        answer.odd_index,
        *guesses,
        answer.feature_version,
        answer.kind.value,
    )


def decode_answer[Vector](
    row: AnswerRow[Vector], decode_vector: Callable[[Vector], SupportsBytes]
) -> Answer:
    items = tuple(
        AnswerItem(
            item.track_id,
            item.label,
            item.start_seconds,
            item.heard_seconds,
            decode_vector(item.vector),
            tuple((key, decode_vector(vector)) for key, vector in item.other_vectors),
        )
        for item in row.items
    )
    guesses = row.personal_guess, row.default_guess
    return Answer(
        row.key,
        row.answered_at,
        items,
        row.odd_index,
        *guesses,
        row.feature_version,
        AnswerKind(row.kind),
    )


def encode_vote(vote: Vote) -> VoteRow:
    return VoteRow(vote.key, vote.voted_at, vote.winner.value, vote.loser.value)


def encode_group(group: Group) -> GroupRow:
    return GroupRow(group.key, group.track_ids)


def decode_tables(database: Database) -> TasteData:
    """Return the answers, votes and groups of a taste file or an export, in stored order."""
    return TasteData(
        tuple(decode_answer(row, bytes) for row in database.get_rows(ANSWERS_TABLE)),
        tuple(
            Vote(row.key, row.voted_at, PlaylistSource(row.winner), PlaylistSource(row.loser))
            for row in database.get_rows(VOTES_TABLE)
        ),
        tuple(Group(row.key, row.track_ids) for row in database.get_rows(GROUPS_TABLE)),
    )
