"""One scan from start to end: reads changed files and analyses new tracks, in worker processes."""

import os
import time
from collections.abc import Callable, Sequence, Set
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from typing import Any

from oddly.core.errors import TOO_SHORT_REASON
from oddly.core.features.cache import FeatureCache
from oddly.core.features.descriptors.cache import DescriptorCache
from oddly.core.features.extractor import STAGES
from oddly.core.features.failures import is_transient_failure
from oddly.core.features.progress import Phase, ScanProgress
from oddly.core.features.scheduler import AnalysisScheduler, AnalysisTask
from oddly.core.features.spoken_tracks import SpokenTrackStore
from oddly.core.features.worker_pool import (
    WORKER_COUNT,
    WorkerPool,
    call_by_name,
    get_outcome,
    is_worker_lost,
)
from oddly.core.library.scanner import CatalogueUpdate
from oddly.core.library.track import join_path
from oddly.core.services.read_scheduler import ReadScheduler, ReadTask

JOBS_PER_WORKER = 3
# While tags are still being read, this many tracks are analysed so that the auto-queue can start.
EARLY_SAMPLE_SIZE = 200
FILES_READ_PER_EARLY_ANALYSIS = 4
REPORT_INTERVAL_SECONDS = 0.25
FIRST_SAVE_SECONDS = 0.2
MIN_SAVE_INTERVAL_SECONDS = 1.0
# Saving a large catalogue is slow, so the interval is this multiple of the last save's duration.
SAVE_INTERVAL_FACTOR = 10
READ_FUNCTION = "oddly.core.library.track_identifier:identify_files"
ANALYSE_FUNCTION = "oddly.core.features.extraction:run_extractors"

type Task = ReadTask | AnalysisTask


class ScanJob:
    """Other threads may use `prioritise_track` and `is_paused` during `run`.

    While `is_paused`, files are read but only prioritised tracks are analysed.
    """

    def __init__(
        self,
        create_update: Callable[[], CatalogueUpdate],
        descriptor_cache: DescriptorCache,
        other_caches: Sequence[FeatureCache],
        spoken_store: SpokenTrackStore,
        on_progress: Callable[[ScanProgress], None],
    ) -> None:
        self.is_paused = False
        self._create_update, self._cache = create_update, descriptor_cache
        self._spoken_store, self._on_progress = spoken_store, on_progress
        self._progress = ScanProgress()
        self._scheduler = AnalysisScheduler([descriptor_cache, *other_caches])
        self._running: dict[Future[Any], Task] = {}
        self._retried: set[Task] = set()
        self._obsolete_jobs: set[Future[Any]] = set()  # Their ids' audio has changed since.
        self._initially_analysed_ids: set[str] = set()
        self._rate_origin: tuple[float, Phase] | None = None  # A time, and the phase then.

    def prioritise_track(self, track_id: str) -> None:
        self._scheduler.prioritise_track(track_id)

    def run(self) -> ScanProgress:
        # Read before the catalogue, so that a concurrent scan's new tracks do not appear deleted.
        self._initially_analysed_ids = set(self._cache.get_analysed_ids())
        self._update = update = self._create_update()
        self._reads = ReadScheduler(update)
        self._progress.read_total = len(update.unread_locations)
        self._progress.problems |= update.new_problems
        try:
            if update.unread_locations:
                self._scheduler.add_tracks(update.get_current_tracks())
            else:
                self._advance_reading()
            has_reads = update.unread_locations or (
                self._reads.has_idle_tasks and not self.is_paused
            )
            if has_reads or any(map(self._scheduler.count_waiting, STAGES)):
                with closing(WorkerPool()) as pool:
                    self._run_tasks(pool)
        finally:
            self._save_catalogue(update.is_complete)
            self._save_results()
        self._update_totals()
        return self._progress

    def _run_tasks(self, pool: WorkerPool) -> None:
        report_time, save_time = 0.0, None
        while True:
            while len(self._running) < JOBS_PER_WORKER * WORKER_COUNT and (
                task := self._pop_task()
            ):
                self._submit_task(pool, task)
            if not self._running:
                return
            for future in wait(self._running, REPORT_INTERVAL_SECONDS, FIRST_COMPLETED).done:
                self._finish_task(pool, future)
                save_time = save_time or time.monotonic() + FIRST_SAVE_SECONDS
            now = time.monotonic()
            if save_time and now >= save_time:
                self._save_results()
                duration = time.monotonic() - now
                save_time = now + max(MIN_SAVE_INTERVAL_SECONDS, SAVE_INTERVAL_FACTOR * duration)
            if now >= report_time:
                self._report_progress()
                report_time = now + REPORT_INTERVAL_SECONDS

    def _pop_task(self) -> Task | None:
        sample_size = self._progress.read_count // FILES_READ_PER_EARLY_ANALYSIS
        is_sample_due = self._scheduler.started_count < min(EARLY_SAMPLE_SIZE, sample_size)
        if self.is_paused or (self._reads.has_waiting_tasks and not is_sample_due):
            return self._scheduler.pop_task(0) or self._reads.pop_task()
        if not self._update.is_complete:
            return self._scheduler.pop_task(1) or self._reads.pop_task()
        return (
            self._scheduler.pop_task(1)
            or self._reads.pop_idle_task()
            or self._scheduler.pop_task(STAGES[-1])
        )

    def _submit_task(self, pool: WorkerPool, task: Task) -> None:
        if isinstance(task, AnalysisTask):
            future = pool.submit(call_by_name, ANALYSE_FUNCTION, task.extractors, task.track.source)
        else:
            future = pool.submit(call_by_name, READ_FUNCTION, *self._reads.get_arguments(task))
        self._running[future] = task

    def _finish_task(self, pool: WorkerPool, future: Future[Any]) -> None:
        task = self._running.pop(future)
        if future in self._obsolete_jobs:
            return
        outcome = get_outcome(future)
        if not isinstance(outcome, str):
            self._record_success(task, outcome)
        elif isinstance(task, ReadTask) and len(task.locations) > 1:
            self._reads.retry_separately(task, task.locations)
        else:
            self._handle_failure(pool, task, outcome, is_worker_lost(future))
        if isinstance(task, ReadTask) and not self._update.is_complete:
            self._advance_reading()

    def _record_success(self, task: Task, outcome: Any) -> None:
        if isinstance(task, AnalysisTask):
            self._scheduler.record_outputs(task, outcome)
            return
        for location, tracks in zip(task.locations, outcome, strict=True):
            if tracks is None:
                self._reads.retry_separately(task, [location])
            else:
                self._update.record_tracks(location, tracks)
                self._progress.read_count += task.is_first_pass

    def _handle_failure(self, pool: WorkerPool, task: Task, reason: str, is_lost: bool) -> None:
        path = task.track.path if isinstance(task, AnalysisTask) else join_path(*task.locations[0])
        # A failure on a drive that was unplugged says nothing about its files.
        is_transient = is_transient_failure(reason) or not os.path.exists(path)
        if (is_transient or is_lost) and task not in self._retried:
            self._retried.add(task)
            self._submit_task(pool, task)
            return
        if not reason.startswith(TOO_SHORT_REASON):
            self._progress.problems[path] = reason
        if isinstance(task, AnalysisTask):
            self._scheduler.record_failure(task, reason, is_transient)
        else:
            self._update.record_problem(task.locations[0], reason, is_transient)
            self._progress.read_count += task.is_first_pass

    def _advance_reading(self) -> None:
        """Complete the update if no file remains to be read."""
        if self._reads.has_waiting_tasks or any(
            isinstance(task, ReadTask) for task in self._running.values()
        ):
            return
        if self._reads.schedule_contested_files(self._save_catalogue):
            return
        self._save_catalogue(is_complete=True)
        self._reads.schedule_idle_tasks()
        self._scheduler.add_tracks(self._update.get_current_tracks())
        self._progress.skipped_count = self._update.count_skipped_files()
        library_ids = {track.id for track in self._update.get_tracks()}
        self._cache.tombstones.update_ids(self._initially_analysed_ids, library_ids)

    def _save_catalogue(self, is_complete: bool = False) -> None:
        self._scheduler.add_changed_tracks(self._update.save(self._discard_analyses, is_complete))

    def _discard_analyses(self, track_ids: Set[str]) -> None:
        self._scheduler.discard_results(track_ids)
        self._initially_analysed_ids -= track_ids
        self._obsolete_jobs.update(
            future
            for future, task in self._running.items()
            if isinstance(task, AnalysisTask) and task.track.id in track_ids
        )

    def _save_results(self) -> None:
        self._save_catalogue()
        self._scheduler.save_results()
        self._spoken_store.replace_ids(self._cache.get_spoken_ids())

    def _update_totals(self) -> None:
        progress = self._progress
        progress.analysed_count, progress.analysis_total = self._count_tasks(stage=1)
        progress.second_stage_count, progress.second_stage_total = self._count_tasks(stage=2)
        progress.success_count = len(self._scheduler.succeeded_ids)

    def _count_tasks(self, stage: int) -> tuple[int, int]:
        """Return the numbers of finished tasks and of all tasks."""
        running_count = sum(
            isinstance(task, AnalysisTask) and task.stage == stage
            for task in self._running.values()
        )
        finished_count = self._scheduler.finished_counts[stage]
        return finished_count, finished_count + running_count + self._scheduler.count_waiting(stage)

    def _report_progress(self) -> None:
        self._update_totals()
        progress, phase, now = self._progress, self._progress.phase, time.monotonic()
        origin_time, origin = self._rate_origin or (now, None)
        if progress.is_reading or origin is None or origin.label != phase.label:
            self._rate_origin, progress.remaining_seconds = (now, phase), None
        elif (count := phase.done_count - origin.done_count) >= 4 * WORKER_COUNT:
            remaining_count = phase.total - phase.done_count
            progress.remaining_seconds = (now - origin_time) / count * remaining_count
        self._on_progress(progress)
