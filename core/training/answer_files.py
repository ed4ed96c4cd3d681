"""Reading the taste exports of many listeners as one training set."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from oddly.core.errors import OddlyError
from oddly.core.taste.importing import read_validated_export
from oddly.core.taste.vector_codec import decode_network_vectors, decode_usable_vectors
from oddly.core.training.answer_fitting import TripletBatch


def read_triplet_batch(paths: Iterable[Path], feature_version: str) -> tuple[TripletBatch, int]:
    """Return the distinct answers with an odd track, and how many have another version."""
    exported = (answer for path in paths for answer in read_validated_export(path).answers)
    answers = {answer.key: answer for answer in exported if answer.odd_index is not None}.values()
    usable = [
        (raw, decode_network_vectors(answer), answer.weight)
        for answer in answers
        if (raw := decode_usable_vectors(answer, feature_version)) is not None
    ]
    if not usable:
        raise OddlyError("those files hold no answers that were given under the current model")
    return TripletBatch(*map(np.stack, zip(*usable, strict=True))), len(answers) - len(usable)
