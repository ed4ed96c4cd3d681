"""Prequential validation of a taste: how often each metric predicted an answer before seeing it."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate, combinations
from typing import NamedTuple, Self

from oddly.core.taste.records import Answer, AnswerKind, PlaylistSource, Vote

CHANCE_ACCURACY = 1 / 3
Z_95 = 1.96
# Ville's inequality: under the null hypothesis, the factor ever reaches this with a probability of
# at most 1/100. At 20, 1 of 40 simulated random listeners was told of a gain.
SIGNIFICANT_BAYES_FACTOR = 100
MIN_VERDICT_ANSWERS = 60
# A discrete prior on the better metric's win rate in disagreements.
WIN_RATE_PRIOR = (0.6, 0.7, 0.8, 0.9)


type VoteCounts = dict[tuple[PlaylistSource, PlaylistSource], tuple[int, int]]


class Verdict(StrEnum):
    TOO_EARLY = "too early to tell"
    NO_DIFFERENCE = "no clear gain over the default"
    BETTER = "your taste beats the default"
    WORSE = "the default beats your taste"


class AccuracyEstimate(NamedTuple):
    """A fraction of correct predictions, with its 95% Wilson interval."""

    accuracy: float
    low: float
    high: float

    @classmethod
    def from_counts(cls, correct_count: int, total_count: int) -> Self:
        z_squared = Z_95**2
        centre = (correct_count + z_squared / 2) / (total_count + z_squared)
        half_width = (
            Z_95
            * math.sqrt(correct_count * (total_count - correct_count) / total_count + z_squared / 4)
            / (total_count + z_squared)
        )
        return cls(
            correct_count / total_count,
            max(0.0, centre - half_width),
            min(1.0, centre + half_width),
        )


@dataclass(frozen=True)
class ValidationResult:
    """`personal` and `default` have the running accuracy after each scored answer."""

    personal: list[AccuracyEstimate]
    default: list[AccuracyEstimate]
    verdict: Verdict

    @classmethod
    def from_answers(cls, answers: Sequence[Answer]) -> Self:
        # A repeated question is not scored, since the learner has seen its first answer.
        first_answers = {
            frozenset(answer.track_ids): answer
            for answer in reversed(answers)
            if answer.odd_index is not None and answer.kind is AnswerKind.QUESTION
        }
        scored = sorted(first_answers.values(), key=lambda answer: answer.answered_at)
        personal = [answer.personal_guess == answer.odd_index for answer in scored]
        default = [answer.default_guess == answer.odd_index for answer in scored]
        wins = sum(
            is_personal_correct > is_default_correct
            for is_personal_correct, is_default_correct in zip(personal, default, strict=True)
        )
        losses = wins - sum(personal) + sum(default)
        verdict = Verdict.TOO_EARLY if len(scored) < MIN_VERDICT_ANSWERS else Verdict.NO_DIFFERENCE
        if is_significant(wins, losses):
            verdict = Verdict.BETTER
        elif is_significant(losses, wins):
            verdict = Verdict.WORSE
        return cls(_compute_running_accuracy(personal), _compute_running_accuracy(default), verdict)


def is_significant(wins: int, losses: int) -> bool:
    """A one-sided sequential sign test, which stays valid when repeated after every result."""
    log_ratios = (
        wins * math.log(2 * win_rate) + losses * math.log(2 - 2 * win_rate)
        for win_rate in WIN_RATE_PRIOR
    )
    return sum(
        math.exp(min(log_ratio, 100)) for log_ratio in log_ratios
    ) >= SIGNIFICANT_BAYES_FACTOR * len(WIN_RATE_PRIOR)


def _compute_running_accuracy(outcomes: list[bool]) -> list[AccuracyEstimate]:
    return [
        AccuracyEstimate.from_counts(correct_count, total_count)
        for total_count, correct_count in enumerate(accumulate(outcomes, initial=0))
        if total_count
    ]


def count_votes(votes: Sequence[Vote]) -> VoteCounts:
    """Return, for each pair of sources, the votes for the first and for the second."""
    counts = Counter((vote.winner, vote.loser) for vote in votes)
    return {pair: (counts[pair], counts[pair[::-1]]) for pair in combinations(PlaylistSource, 2)}
