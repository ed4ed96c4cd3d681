"""Groups the files that a scan has to read into tasks for the workers."""

from collections import deque
from collections.abc import Callable, Iterable
from itertools import batched
from typing import Any, NamedTuple

from oddly.core.features.worker_pool import WORKER_COUNT
from oddly.core.library.scanner import CatalogueUpdate
from oddly.core.library.track import Location

# Sending a task to a worker costs about as much as reading a file.
MAX_BATCH_SIZE = 64
MIN_BATCHES_PER_WORKER = 8
# Up to this many files are read with their chroma signatures, which takes about a second.
MAX_SINGLE_PASS_FILES = 200


class ReadTask(NamedTuple):
    locations: tuple[Location, ...]
    needs_chroma: bool
    is_first_pass: bool


class ReadScheduler:
    """The first pass reads tags and hashes, and a second pass adds the chroma signatures.

    Files that may have replaced a missing track need their signatures before they receive ids, so
    their second pass is part of reading. That of the others is left to `pop_idle_task`.
    """

    def __init__(self, update: CatalogueUpdate) -> None:
        self._update = update
        needs_chroma = len(update.unread_locations) <= MAX_SINGLE_PASS_FILES
        self._tasks = _create_tasks(update.unread_locations, needs_chroma, is_first_pass=True)
        self._idle_tasks: deque[ReadTask] = deque()
        self._has_checked_contested = needs_chroma

    @property
    def has_waiting_tasks(self) -> bool:
        return bool(self._tasks)

    @property
    def has_idle_tasks(self) -> bool:
        return bool(self._idle_tasks)

    def pop_task(self) -> ReadTask | None:
        return self._tasks.popleft() if self._tasks else None

    def pop_idle_task(self) -> ReadTask | None:
        return self._idle_tasks.popleft() if self._idle_tasks else None

    def get_arguments(self, task: ReadTask) -> tuple[Any, ...]:
        """Return the arguments of `identify_files`."""
        files = self._update.walk_result.files
        arguments = [(*location, files[location].cue_paths) for location in task.locations]
        return arguments, self._update.legacy_encoding, task.needs_chroma

    def retry_separately(self, task: ReadTask, locations: Iterable[Location]) -> None:
        """Give each of `locations` a task of its own, whose failure can be attributed to it."""
        tasks = self._idle_tasks if self._update.is_complete else self._tasks
        tasks.extendleft(task._replace(locations=(location,)) for location in locations)

    def schedule_contested_files(self, save_update: Callable[[], None]) -> bool:
        """Call when no task is waiting or running. Returns whether any were added."""
        if not self._has_checked_contested and self._update.may_defer_files:
            self._has_checked_contested = True
            save_update()
            self._tasks = _create_tasks(self._update.find_contested_locations())
        return bool(self._tasks)

    def schedule_idle_tasks(self) -> None:
        """Call when the update is complete."""
        self._idle_tasks = _create_tasks(self._update.find_locations_without_chroma())


def _create_tasks(
    locations: list[Location], needs_chroma: bool = True, is_first_pass: bool = False
) -> deque[ReadTask]:
    size = min(MAX_BATCH_SIZE, 1 + len(locations) // (MIN_BATCHES_PER_WORKER * WORKER_COUNT))
    batches = batched(locations, size, strict=False)
    return deque(ReadTask(batch, needs_chroma, is_first_pass) for batch in batches)
