"""Plays clips in sequence, and measures how much of each was heard."""

import math
from collections.abc import Iterable, Sequence

from oddly.core.library.clip import Clip
from oddly.core.services.playback import PlaybackService

POLL_INTERVAL_SECONDS = 0.1
PREFETCH_COUNT = 2
PREVIEW_SECONDS = 4


class ClipSequence:
    """Call `poll_progress` every POLL_INTERVAL_SECONDS. `heard_seconds` includes replays."""

    def __init__(self, playback: PlaybackService, clips: Sequence[Clip] = ()) -> None:
        self.clips = clips
        self.heard_seconds = [0.0] * len(clips)
        self.playing_index: int | None = None
        self.position_seconds = 0.0
        self._playback = playback
        self._pending: list[tuple[int, float]] = []  # (index, maximum seconds)
        self._max_seconds = math.inf

    def play_clips(self, indices: Iterable[int], *, has_preview: bool = False) -> None:
        """Play the clips at `indices` in order, skipping those whose file is unavailable.

        With `has_preview`, the first PREVIEW_SECONDS of each are played before that.
        """
        self._update_position()
        available = [index for index in indices if self.clips[index].track.available]
        limits = (PREVIEW_SECONDS, math.inf) if has_preview else (math.inf,)
        self._pending = [(index, limit) for limit in limits for index in available]
        self._play_next_clip()

    def stop_playback(self) -> None:
        """Resume the queue, if it was playing before."""
        self.play_clips(())
        self._playback.stop_excerpt()

    def poll_progress(self) -> None:
        if self.playing_index is not None and (
            not self._update_position() or self.position_seconds >= self._max_seconds
        ):
            self._play_next_clip()

    def _update_position(self) -> bool:
        """Add the time since the last call to `heard_seconds`. Return False if no clip plays."""
        if self.playing_index is None or not (progress := self._playback.get_excerpt_progress()):
            return False
        elapsed_seconds = max(0.0, progress.position_seconds - self.position_seconds)
        self.heard_seconds[self.playing_index] += elapsed_seconds
        self.position_seconds += elapsed_seconds
        return True

    def _play_next_clip(self) -> None:
        self.position_seconds = 0.0
        self.playing_index, self._max_seconds = self._pending.pop(0) if self._pending else (None, 0)
        if self.playing_index is not None:
            self._playback.play_excerpt(self.clips[self.playing_index])
            upcoming = self._pending[:PREFETCH_COUNT]
            self._playback.prefetch_excerpts(self.clips[index] for index, _ in upcoming)
