"""The order of one scan's analyses, and the storage of their results."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from oddly.core.features.analysis_queue import AnalysisQueue
from oddly.core.features.cache import FeatureCache
from oddly.core.features.extractor import STAGES, Extractor, Outputs
from oddly.core.library.track import Track


class AnalysisTask(NamedTuple):
    """`extractors` are those of `stage` that have not processed `track`."""

    track: Track
    stage: int
    extractors: tuple[Extractor, ...]


class AnalysisScheduler:
    """Orders prioritised tracks first, then stage 1, then stage 2.

    An extractor that is unavailable is skipped, and so is a track that any extractor of stage 1
    failed on. Only `prioritise_track` is thread-safe.
    """

    def __init__(self, caches: Sequence[FeatureCache]) -> None:
        self.succeeded_ids: set[str] = set()
        self.finished_counts = dict.fromkeys(STAGES, 0)
        self._caches = caches
        extractors = {cache.extractor: cache for cache in caches if cache.extractor.is_available}
        self._processed_ids = {key: cache.get_processed_ids() for key, cache in extractors.items()}
        self._unsaved_results: dict[Extractor, dict[str, Outputs | str]] = {
            cache.extractor: {} for cache in caches
        }
        self._failed_ids = {key: set(cache.get_failures()) for key, cache in extractors.items()}
        unusable_ids = [
            track_id for key, ids in self._failed_ids.items() if key.stage == 1 for track_id in ids
        ]
        self._queues: dict[int, AnalysisQueue] = {}
        for stage in STAGES:
            if id_sets := [ids for key, ids in self._processed_ids.items() if key.stage == stage]:
                self._queues[stage] = AnalysisQueue()
                self._queues[stage].exclude_ids([*set.intersection(*id_sets), *unusable_ids])

    @property
    def started_count(self) -> int:
        """The number of tracks for which stage 1 has been started, by this scan or another."""
        return self._queues[1].started_count

    def count_waiting(self, stage: int) -> int:
        return len(self._queues.get(stage, ()))

    def add_tracks(self, tracks: Iterable[Track]) -> None:
        tracks = list(tracks)
        for queue in self._queues.values():
            queue.add_tracks(tracks)

    def add_changed_tracks(self, tracks: Sequence[Track]) -> None:
        """Also retry earlier failures: the audio may be the same, but the permissions repaired."""
        for extractor, failed_ids in self._failed_ids.items():
            if retried_ids := failed_ids.intersection(track.id for track in tracks):
                failed_ids -= retried_ids
                self._processed_ids[extractor] -= retried_ids
                self._forget_ids(retried_ids)
        self.add_tracks(tracks)

    def prioritise_track(self, track_id: str) -> None:
        for queue in self._queues.values():
            queue.prioritise_track(track_id)

    def pop_task(self, last_stage: int) -> AnalysisTask | None:
        """Prioritised tracks are returned for every stage, and others up to `last_stage`."""
        for stage, queue in self._queues.items():
            if track := queue.pop_priority_track():
                return self._create_task(track, stage)
        for stage, queue in self._queues.items():
            if stage <= last_stage and (track := queue.pop_track()):
                return self._create_task(track, stage)
        return None

    def record_outputs(self, task: AnalysisTask, outputs: Mapping[str, Outputs]) -> None:
        self.finished_counts[task.stage] += 1
        self.succeeded_ids.add(task.track.id)
        for extractor in task.extractors:
            self._unsaved_results[extractor][task.track.id] = outputs[extractor.name]

    def record_failure(self, task: AnalysisTask, reason: str, is_transient: bool) -> None:
        """A transient failure is not stored, so the next scan tries the track again."""
        self.finished_counts[task.stage] += 1
        for queue in self._queues.values():
            queue.exclude_ids([task.track.id])
        for extractor in () if is_transient else task.extractors:
            self._unsaved_results[extractor][task.track.id] = reason

    def discard_results(self, track_ids: Set[str]) -> None:
        """Delete every extractor's results for `track_ids`, whose audio has changed."""
        # The descriptors' generation keys the metric's cache, so they are discarded last.
        for cache in reversed(self._caches):
            cache.discard_results(track_ids)
            for track_id in track_ids:
                self._unsaved_results[cache.extractor].pop(track_id, None)
        for processed_ids in self._processed_ids.values():
            processed_ids -= track_ids
        self._forget_ids(track_ids)

    def save_results(self) -> None:
        for cache in self._caches:
            cache.add_results(self._unsaved_results[cache.extractor])
            self._unsaved_results[cache.extractor] = {}

    def _create_task(self, track: Track, stage: int) -> AnalysisTask:
        extractors = tuple(
            extractor
            for extractor, processed_ids in self._processed_ids.items()
            if extractor.stage == stage and track.id not in processed_ids
        )
        return AnalysisTask(track, stage, extractors)

    def _forget_ids(self, track_ids: Set[str]) -> None:
        for queue in self._queues.values():
            queue.forget_ids(track_ids)
