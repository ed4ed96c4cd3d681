"""A screen's copy of the daemon's state, so that drawing never waits for the daemon."""

import math
import time
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from oddly.core.api import Status
from oddly.core.library.library import Library
from oddly.core.playback.excerpt_player import ExcerptProgress
from oddly.core.playback.play_queue import PlayQueue
from oddly.core.remote.messages import Update
from oddly.core.remote.queue_codec import apply_splice, decode_tracks

# Without an update for this long, the daemon has stalled, and so has the audio.
MAX_EXTRAPOLATION_SECONDS = 4.0


class StateMirror:
    """One thread applies updates, and any thread reads. A read requires an earlier update."""

    def __init__(
        self, get_library: Callable[[], Library], reload_library: Callable[[], object]
    ) -> None:
        self._get_library, self._reload_library = get_library, reload_library
        self._state: tuple[Update, PlayQueue]

    @property
    def queue(self) -> PlayQueue:
        return self._state[1]

    def apply_update(self, update: Update, is_first: bool) -> None:
        """The first update of a connection is relative to an empty queue."""
        queue = PlayQueue() if is_first else self.queue
        if splice := update.queue:
            tracks = decode_tracks(splice.tracks, self._get_library, self._reload_library)
            queue = apply_splice(queue, splice, tracks)
        self._state = replace(update, queue=None), queue

    def get_status(self) -> Status:
        update, queue = self._state
        status, elapsed_seconds = update.status, time.monotonic() - update.timestamp
        if status.state == "playing" and queue.current:
            advance = status.position_rate * min(elapsed_seconds, MAX_EXTRAPOLATION_SECONDS)
            position = status.position_seconds + advance
            duration = queue.current.track.duration or math.inf
            status = replace(status, position_seconds=min(position, duration))
        if status.sleep_remaining_seconds:
            remaining = max(0.0, status.sleep_remaining_seconds - elapsed_seconds)
            status = replace(status, sleep_remaining_seconds=remaining or None)
        return status

    def get_excerpt_progress(self) -> ExcerptProgress | None:
        excerpt = self._state[0].excerpt
        return ExcerptProgress(*excerpt) if excerpt else None

    def get_property(self, service: str, name: str) -> Any:
        return self._state[0].properties[service][name]
