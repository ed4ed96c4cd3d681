"""The tracks that one scan has yet to analyse."""

import heapq
from collections import deque
from collections.abc import Iterable, Set

from oddly.core.library.track import Track

MAX_PRIORITY_IDS = 16


class AnalysisQueue:
    """Holds each id once. Only `prioritise_track` is thread-safe."""

    def __init__(self) -> None:
        self._known_ids: set[str] = set()  # Cached, waiting or started.
        self._waiting: dict[str, Track] = {}
        self._heap: list[str] = []
        self._priority_ids: deque[str] = deque(maxlen=MAX_PRIORITY_IDS)

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def started_count(self) -> int:
        """The number of tracks that have left the queue or were excluded from it."""
        return len(self._known_ids) - len(self._waiting)

    def exclude_ids(self, track_ids: Iterable[str]) -> None:
        """Remove `track_ids`, and ignore them if they are added again."""
        for track_id in track_ids:
            self._known_ids.add(track_id)
            self._waiting.pop(track_id, None)

    def forget_ids(self, track_ids: Set[str]) -> None:
        """Remove `track_ids`, and allow them to be added again."""
        self._known_ids -= track_ids
        for track_id in track_ids:
            self._waiting.pop(track_id, None)

    def add_tracks(self, tracks: Iterable[Track]) -> None:
        for track in tracks:
            if track.id not in self._known_ids:
                self._known_ids.add(track.id)
                self._waiting[track.id] = track
                heapq.heappush(self._heap, track.id)

    def prioritise_track(self, track_id: str) -> None:
        self._priority_ids.append(track_id)

    def pop_priority_track(self) -> Track | None:
        while self._priority_ids:
            if track := self._waiting.pop(self._priority_ids.pop(), None):
                return track
        return None

    def pop_track(self) -> Track | None:
        """Ids are hashes, so any prefix of their order is a broad sample of the library."""
        while self._heap:
            if track := self._waiting.pop(heapq.heappop(self._heap), None):
                return track
        return None
