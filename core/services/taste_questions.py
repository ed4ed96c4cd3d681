"""Selecting the tracks of a question, and the reference track of step feedback."""

import os
from collections.abc import Container, Sequence
from itertools import combinations

import numpy as np

from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.autoqueue.duplicates import DuplicateSet
from oddly.core.errors import OddlyError
from oddly.core.features.descriptors.cache import DescriptorCache
from oddly.core.library.track import Track
from oddly.core.metric.space import MetricSpace
from oddly.core.services.library import LibraryService
from oddly.core.taste.grouping import get_group_names
from oddly.core.taste.learners.protocol import Learner
from oddly.core.taste.methods import create_question_selector
from oddly.core.taste.questions.protocol import QuestionPool, TrackIds
from oddly.core.text import format_count


class NoQuestionError(OddlyError):
    pass


def select_question_tracks(
    learner: Learner,
    library: LibraryService,
    feature_cache: DescriptorCache,
    asked: Sequence[TrackIds],
    random_seed: int | None,
    candidate_ids: Container[str] | None = None,
) -> list[Track]:
    """Return three existing tracks that are not in `asked`, excluded, noise or duplicates.

    `candidate_ids` restricts the selection. Raises NoQuestionError if there is no such triplet.
    """
    tracks_by_id = library.snapshot.by_id
    candidates = CandidatePool(learner.base_space, tracks_by_id, library.exclusions)

    def is_eligible(track_id: str) -> bool:
        if candidate_ids is not None and track_id not in candidate_ids:
            return False
        if not (track := tracks_by_id.get(track_id)) or not candidates.is_eligible(track):
            return False
        summary = feature_cache.get_summary(track_id)
        return bool(summary and summary.is_answerable)

    def is_valid(track_ids: TrackIds) -> bool:
        tracks = [tracks_by_id[track_id] for track_id in track_ids]
        return all(os.path.exists(track.path) for track in tracks) and not any(
            first in DuplicateSet(candidates, [second]) for first, second in combinations(tracks, 2)
        )

    rng = np.random.default_rng(random_seed)
    pool = QuestionPool(learner.base_space.ids, asked, is_eligible, is_valid, rng)
    selector = create_question_selector(
        learner, pool, lambda track_id: get_group_names(tracks_by_id[track_id], "genre")
    )
    if track_ids := pool.select_question(selector):
        return [tracks_by_id[track_id] for track_id in track_ids]
    if (eligible_count := len(pool.sample_rows(3))) < 3:
        raise NoQuestionError(
            "a question needs three analysed tracks of music that are not excluded, "
            f"and the library has {format_count(eligible_count, 'such track')}"
        )
    raise NoQuestionError("there is no new question to ask about this library: add more music")


def select_reference_track(
    space: MetricSpace, library: LibraryService, previous: Track, current: Track
) -> Track:
    """Return another track that could have followed `previous`, about as far away as `current`.

    The metric then has no preference between the two, so random feedback has no net effect.
    """
    candidates = CandidatePool(space, library.snapshot.by_id, library.exclusions)
    squared = space.compute_squared_distances(space.project_rows([space.rows[previous.id]])[0])
    duplicates = DuplicateSet(candidates, [previous, current])
    for row in np.argsort(np.abs(squared - squared[space.rows[current.id]])):
        if (track := candidates.get_eligible_track(row)) and track not in duplicates:
            return track
    raise OddlyError("feedback on a step needs a third analysed track in the library")
