"""The queues that were cleared or replaced, for undo."""

from collections import deque
from typing import NamedTuple

from oddly.core.api import PlaybackState
from oddly.core.playback.play_queue import PlayQueue

MAX_DEPTH = 20
# An entry takes about 150 bytes. The latest snapshot is kept whatever its size.
MAX_TOTAL_ENTRIES = 100_000


class PlaybackSnapshot(NamedTuple):
    """The queue and the playhead at one instant."""

    queue: PlayQueue
    state: PlaybackState
    position_seconds: float
    listened_seconds: float = 0.0


class UndoStack:
    """Not thread-safe. Past either limit, the oldest snapshots are discarded."""

    def __init__(self) -> None:
        self._snapshots: deque[PlaybackSnapshot] = deque()

    def push(self, snapshot: PlaybackSnapshot) -> None:
        snapshots = self._snapshots
        snapshots.append(snapshot)
        while len(snapshots) > MAX_DEPTH or (
            len(snapshots) > 1 and sum(len(s.queue.entries) for s in snapshots) > MAX_TOTAL_ENTRIES
        ):
            snapshots.popleft()

    def pop(self) -> PlaybackSnapshot | None:
        return self._snapshots.pop() if self._snapshots else None
