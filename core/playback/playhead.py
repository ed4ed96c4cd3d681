"""The position within the current track, derived from the clock of the stream that plays it."""

import time

from oddly.core.playback.stream import PcmStream

# A longer interval between ticks means that the process was suspended, not that a file is slow.
MAX_TICK_SECONDS = 1.0


class Playhead:
    """Not thread-safe. All times are in seconds."""

    def __init__(self) -> None:
        self._stream: PcmStream | None = None
        # The track was at `_offset_seconds` when the stream was at `_stream_origin_seconds`.
        self._offset_seconds = self._stream_origin_seconds = 0.0
        self._listened_seconds = 0.0
        self._started_at: float | None = None
        self._underrun_seconds = self._last_tick_time = 0.0

    @property
    def stream(self) -> PcmStream | None:
        return self._stream

    @property
    def position_seconds(self) -> float:
        return self._offset_seconds + self._elapsed_seconds

    @property
    def listened_seconds(self) -> float:
        """The time spent playing the track, regardless of seeks."""
        return self._listened_seconds + self._elapsed_seconds

    @property
    def started_at(self) -> float:
        """The Unix time when the track was first heard, estimated if that was in an earlier run."""
        return self._started_at or time.time() - self.listened_seconds

    def set_stream(self, stream: PcmStream | None) -> None:
        """Follow `stream`, which starts at the current position. None freezes the position."""
        self._offset_seconds, self._listened_seconds = self.position_seconds, self.listened_seconds
        self._stream, self._stream_origin_seconds, self._underrun_seconds = stream, 0.0, 0.0
        if stream:
            self._started_at = self.started_at

    def seek_to(self, position_seconds: float) -> None:
        """Requires that no stream is set."""
        self._offset_seconds = position_seconds

    def start_track(
        self, position_seconds: float, *, listened_seconds: float = 0.0, stream_seconds: float = 0.0
    ) -> None:
        """Begin a track at `position_seconds`, which the stream reaches at `stream_seconds`."""
        self._offset_seconds, self._listened_seconds = position_seconds, listened_seconds
        self._stream_origin_seconds = stream_seconds
        self._started_at = time.time() - self.listened_seconds if self._stream else None

    def get_listened_until(self, stream_seconds: float) -> float:
        """The value that `listened_seconds` had when the stream was at `stream_seconds`."""
        return self._listened_seconds + stream_seconds - self._stream_origin_seconds

    def update_underrun(self) -> float:
        """Call on each tick. Returns how long the stream has continuously lacked samples."""
        previous_time, self._last_tick_time = self._last_tick_time, time.monotonic()
        if self._stream and self._stream.is_underrun:
            self._underrun_seconds += min(self._last_tick_time - previous_time, MAX_TICK_SECONDS)
        else:
            self._underrun_seconds = 0.0
        return self._underrun_seconds

    @property
    def _elapsed_seconds(self) -> float:
        if not self._stream:
            return 0.0
        return max(0.0, self._stream.played_seconds - self._stream_origin_seconds)
