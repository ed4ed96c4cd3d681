"""The use cases of a taste: its status, its questions and its answers.

Modules that need NumPy are imported inside the methods, so that this one loads quickly.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import TYPE_CHECKING, NamedTuple

from oddly.core.api import TasteChanged
from oddly.core.audio.sampling import CLIP_SECONDS
from oddly.core.errors import OddlyError
from oddly.core.event_bus import EventBus
from oddly.core.library.clip import Clip
from oddly.core.library.history import HistoryStore
from oddly.core.library.track import Track
from oddly.core.services.library import LibraryService
from oddly.core.services.similarity import SimilarityService
from oddly.core.store.schemas.history import Play
from oddly.core.taste.records import Answer, AnswerItem, AnswerKind, TasteData, generate_record_key
from oddly.core.taste.store import TasteRegistry, TasteStore
from oddly.core.taste.validation import ValidationResult, VoteCounts, count_votes
from oddly.core.text import format_count

if TYPE_CHECKING:
    from oddly.core.metric.space import MetricSpace
    from oddly.core.taste.facet_importance import FacetImportance

# A question about recent listening uses the last plays that the listener can be expected to recall.
RECENT_PLAY_COUNT = 8
RECENT_SECONDS = 2 * 3600
MIN_RECALLED_SECONDS = 30


@dataclass(frozen=True)
class TasteStatus:
    """`trust` is the probability that the answers are not random, if the method estimates it."""

    name: str
    headline: str
    data: TasteData
    fitted_answer_count: int
    trust: float | None
    facet_importances: list[FacetImportance]
    validation: ValidationResult
    vote_counts: VoteCounts


class RemovedAnswers(NamedTuple):
    taste_name: str
    answers: tuple[Answer, ...]


class TasteService:
    """Operates on the active taste, as it is on disk. Every write publishes TasteChanged.

    Calls read files and may fit a metric, so they do not belong on a UI thread.
    """

    def __init__(
        self,
        registry: TasteRegistry,
        library: LibraryService,
        similarity: SimilarityService,
        history_store: HistoryStore,
        events: EventBus,
    ) -> None:
        self._registry, self._library, self._similarity = registry, library, similarity
        self._history_store, self._events = history_store, events

    def get_name(self, name: str | None = None) -> str:
        """Return the stored spelling of `name`, or the name of the active taste."""
        return self._get_store(name).name

    def get_data(self, name: str | None = None) -> TasteData:
        return self._get_store(name).get_data()

    def get_status(self) -> TasteStatus:
        from oddly.core.taste.facet_importance import compute_facet_importances
        from oddly.core.taste.sentences import describe_taste

        learner, data = self._similarity.get_learner(), self.get_data()
        importances = compute_facet_importances(learner, self._similarity.default_space)
        return TasteStatus(
            name=self.get_name(),
            headline=describe_taste(data, learner, importances),
            data=data,
            fitted_answer_count=len(learner.triplets.weights),
            trust=learner.trust,
            facet_importances=importances,
            validation=ValidationResult.from_answers(data.answers),
            vote_counts=count_votes(data.votes),
        )

    def select_question(
        self, skipped: Iterable[tuple[str, ...]] = (), random_seed: int | None = None
    ) -> list[Clip]:
        """Return three clips in random order. `skipped` has the track ids of skipped questions."""
        return self._select_clips(skipped, random_seed, None)

    def select_recent_question(
        self, skipped: Iterable[tuple[str, ...]] = (), random_seed: int | None = None
    ) -> list[Clip] | None:
        """Like `select_question`, among the tracks just heard. None if they give no question."""
        from oddly.core.services.taste_questions import NoQuestionError

        plays = self._iterate_recent_plays()
        heard = (
            play
            for play in plays
            if not play.is_skipped or play.listened_seconds >= MIN_RECALLED_SECONDS
        )
        try:
            return self._select_clips(
                skipped, random_seed, {play.track_id for play in islice(heard, RECENT_PLAY_COUNT)}
            )
        except NoQuestionError:
            return None

    def get_clip(self, track: Track) -> Clip:
        """Return the most typical part of `track`, or its middle if it is not analysed."""
        summary = self._similarity.sources.descriptors.get_summary(track.id)
        start = summary.excerpt_start if summary else track.duration / 2
        return Clip(track, max(0.0, min(start, track.duration - CLIP_SECONDS)))

    def add_answer(
        self,
        clips: Sequence[Clip],
        odd_index: int | None,
        heard_seconds: Sequence[float | None] = (None, None, None),
    ) -> Answer:
        """Store that `clips[odd_index]` is odd. An `odd_index` of None means "can't tell".

        Without `heard_seconds`, the time that each clip was played, the answer has full weight.
        """
        return self._store_answer(clips, odd_index, heard_seconds, AnswerKind.QUESTION)

    def add_step_feedback(self, previous: Track, current: Track, is_good: bool) -> Answer:
        """Store whether `current` belongs after `previous`, compared with a reference track."""
        from oddly.core.services.taste_questions import select_reference_track

        if previous.id == current.id:
            raise OddlyError("feedback on a step needs two different tracks")
        self._similarity.get_or_create_taste()
        space = self._similarity.get_learner().space
        self._require_analysed([previous, current], space)
        reference = select_reference_track(space, self._library, previous, current)
        clips = [self.get_clip(track) for track in (previous, current, reference)]
        kind, odd_index = (AnswerKind.GOOD_STEP, 2) if is_good else (AnswerKind.BAD_STEP, 1)
        return self._store_answer(clips, odd_index, (None, None, None), kind)

    def rate_latest_step(self, current: Track, is_good: bool) -> Answer:
        """Store feedback on the step to `current` from the track that was played before it."""
        tracks_by_id = self._library.snapshot.by_id
        for play in self._iterate_recent_plays():
            if play.track_id != current.id and (previous := tracks_by_id.get(play.track_id)):
                return self.add_step_feedback(previous, current, is_good)
        raise OddlyError(f"no track of the library was played just before '{current.label}'")

    def remove_last_step_feedback(self) -> Answer:
        steps = [
            answer for answer in self.get_data().answers if answer.kind is not AnswerKind.QUESTION
        ]
        if not steps:
            raise OddlyError(f"'{self.get_name()}' has no feedback on a step to undo")
        self.remove_answers(steps[-1:])
        return steps[-1]

    def describe_change(self, answer: Answer) -> str:
        """Return one sentence on how the metric differs from one fitted without `answer`."""
        from oddly.core.taste.sentences import describe_change

        after, data = self._similarity.get_learner(), self.get_data()
        others = tuple(other for other in data.answers if other.key != answer.key)
        before = self._similarity.create_learner(
            data._replace(answers=others), f"{self.get_name()}~"
        )
        return describe_change(before, after)

    def compare_neighbours(self, track: Track, count: int) -> tuple[list[Track], list[Track]]:
        """Return the nearest tracks under the default metric, and under the taste.

        The second list is empty while the taste is untrained.
        """

        def find_neighbours(space: MetricSpace) -> list[Track]:
            return [other for other, _ in similarity.find_similar_tracks([track], count, space)]

        similarity = self._similarity
        personal, default = similarity.get_learner().space, similarity.default_space
        return find_neighbours(default), [] if personal is default else find_neighbours(personal)

    def change_answer(
        self, answer: Answer, odd_index: int | None, heard_seconds: Iterable[float]
    ) -> None:
        """`heard_seconds` is the additional time that each clip was played."""
        self._similarity.taste.change_answer(answer, odd_index, heard_seconds)
        self._events.publish(TasteChanged())

    def remove_answers(self, answers: Iterable[Answer]) -> RemovedAnswers:
        """Return what `restore_answers` needs to undo the removal."""
        store = self._similarity.taste
        removed = RemovedAnswers(store.name, tuple(answers))
        store.remove_answers(*removed.answers)
        self._events.publish(TasteChanged())
        return removed

    def remove_answer_by_number(self, number: int) -> None:
        """`number` counts from 1, oldest first."""
        answers = self.get_data().answers
        if not 1 <= number <= len(answers):
            raise OddlyError(f"'{self.get_name()}' has only {format_count(len(answers), 'answer')}")
        self.remove_answers([answers[number - 1]])

    def restore_answers(self, removed: RemovedAnswers) -> TasteData:
        store = self._registry.get_or_create(removed.taste_name)
        restored = store.add_records(TasteData(removed.answers))
        self._events.publish(TasteChanged())
        return restored

    def _store_answer(
        self,
        clips: Sequence[Clip],
        odd_index: int | None,
        heard_seconds: Sequence[float | None],
        kind: AnswerKind,
    ) -> Answer:
        from oddly.core.taste.answer_features import (
            attach_vectors,
            predict_odd_index,
            renew_stored_vectors,
        )

        track_ids = [clip.track.id for clip in clips]
        if len(set(track_ids)) != 3:
            raise OddlyError("an answer needs three different tracks")
        store, feature_cache = (
            self._similarity.get_or_create_taste(),
            self._similarity.sources.descriptors,
        )
        spaces = self._similarity.get_learner().space, self._similarity.default_space
        self._require_analysed([clip.track for clip in clips], spaces[0])
        items = [
            AnswerItem(clip.track.id, clip.track.label, clip.start, seconds, b"")
            for clip, seconds in zip(clips, heard_seconds, strict=True)
        ]
        answer = Answer(
            key=generate_record_key(),
            answered_at=time.time(),
            items=attach_vectors(items, self._similarity.sources),
            odd_index=odd_index,
            personal_guess=predict_odd_index(spaces[0], track_ids),
            default_guess=predict_odd_index(spaces[1], track_ids),
            feature_version=feature_cache.version,
            kind=kind,
        )
        renew_stored_vectors(store, self._similarity.sources)
        store.add_records(TasteData(answers=(answer,)))
        self._events.publish(TasteChanged())
        return answer

    def _select_clips(
        self,
        skipped: Iterable[tuple[str, ...]],
        random_seed: int | None,
        candidate_ids: set[str] | None,
    ) -> list[Clip]:
        from oddly.core.services.taste_questions import select_question_tracks

        answers = self._similarity.get_or_create_taste().get_data().answers
        asked = [*(answer.track_ids for answer in answers), *skipped]
        learner, feature_cache = (
            self._similarity.get_learner(),
            self._similarity.sources.descriptors,
        )
        tracks = select_question_tracks(
            learner, self._library, feature_cache, asked, random_seed, candidate_ids
        )
        return [self.get_clip(track) for track in tracks]

    def _iterate_recent_plays(self) -> Iterator[Play]:
        """Yield the plays of the last RECENT_SECONDS, newest first."""
        earliest = time.time() - RECENT_SECONDS
        plays = reversed(self._history_store.get_plays())
        return takewhile(lambda play: play.ended_at > earliest, plays)

    def _require_analysed(self, tracks: Iterable[Track], space: MetricSpace) -> None:
        for track in tracks:
            if track.id not in space.rows:
                raise self._similarity.make_unanalysed_error(track)

    def _get_store(self, name: str | None) -> TasteStore:
        return self._similarity.taste if name is None else self._registry.get_taste(name)
