"""Answers as training data: three feature vectors each, with the odd track last."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.metric.space import MetricSpace
from oddly.core.taste.records import Answer, AnswerKind
from oddly.core.taste.vector_codec import (
    decode_network_vectors,
    decode_tempos,
    decode_usable_vectors,
)

# No real track has a larger feature, so one imported outlier cannot dominate the fit.
MAX_FEATURE_MAGNITUDE = 10.0
# A fit uses about this many of the latest answers, which bounds its cost. Older ones are dropped
# in blocks, so that a result that is cached for a prefix of the answers stays valid meanwhile.
RECENT_ANSWER_COUNT = 1000
DROPPED_BLOCK_SIZE = 100


class Triplets(NamedTuple):
    """`points` is (n_answers, 3, n_features) and `weights` is (n_answers,), oldest first."""

    points: Floats
    weights: Floats

    @classmethod
    def from_answers(
        cls,
        answers: Sequence[Answer],
        space: MetricSpace,
        feature_version: str,
        embed_features: Callable[[Floats, Floats, Floats], Floats],
    ) -> Self:
        """Use the latest answer to each question, if it names an odd track.

        A track that is not in `space` is embedded from the answer's vectors. If the raw one is not
        of `feature_version`, the answer is omitted.
        """
        start = (
            max(0, len(answers) - RECENT_ANSWER_COUNT) // DROPPED_BLOCK_SIZE * DROPPED_BLOCK_SIZE
        )
        latest = {_identify_question(answer): answer for answer in answers[start:]}
        rows: list[int] = []
        weights = []
        missing_vectors: dict[int, tuple[Floats, ...]] = {}
        for answer in sorted(latest.values(), key=lambda answer: answer.answered_at):
            if answer.odd_index is None:
                continue
            answer_rows = [
                space.rows.get(answer.track_ids[index], -1) for index in answer.odd_last_indices
            ]
            if -1 in answer_rows:
                if (raw := decode_usable_vectors(answer, feature_version)) is None:
                    continue
                arrays = raw, decode_network_vectors(answer), decode_tempos(answer)
                missing_vectors |= {
                    len(rows) + index: tuple(array[index] for array in arrays)
                    for index, row in enumerate(answer_rows)
                    if row < 0
                }
            rows += answer_rows
            weights.append(answer.weight)
        points = np.zeros((len(rows), space.features.shape[1]), np.float32)
        is_present = np.array(rows, int) >= 0
        points[is_present] = space.features[np.array(rows, int)[is_present]]
        if missing_vectors:
            raw, network_vectors, tempos = map(
                np.stack, zip(*missing_vectors.values(), strict=True)
            )
            embedded = np.nan_to_num(embed_features(raw, network_vectors, tempos))
            points[list(missing_vectors)] = np.clip(
                embedded, -MAX_FEATURE_MAGNITUDE, MAX_FEATURE_MAGNITUDE
            )
        return cls(points.reshape(-1, 3, points.shape[1]), np.array(weights, np.float32))


def _identify_question(answer: Answer) -> frozenset[str]:
    """A step is identified without its reference track, which varies with the metric."""
    return frozenset(answer.track_ids[: 3 if answer.kind is AnswerKind.QUESTION else 2])
