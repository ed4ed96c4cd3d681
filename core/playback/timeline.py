"""A stream's clock, and the mapping from its time to the time in the signal before any effect."""

import math
import time
from collections import deque
from typing import NamedTuple

from oddly.core.api import OutputFormat

MAX_SEGMENTS = 64  # More than can be rendered ahead of playback.
STARTING_SECONDS = 0.1


class _Segment(NamedTuple):
    """From `clock_seconds` on, the source advances from `source_seconds` at the format's speed."""

    clock_seconds: float
    source_seconds: float
    output_format: OutputFormat


class Timeline:
    """One thread appends, and any thread reads. libVLC locks the device to the system clock."""

    def __init__(self) -> None:
        self.rendered_seconds = 0.0
        self._start_time: float | None = None
        self._segments: deque[_Segment] = deque(maxlen=MAX_SEGMENTS)

    @property
    def has_started(self) -> bool:
        return self._start_time is not None

    @property
    def is_starting(self) -> bool:
        return self.clock_seconds < STARTING_SECONDS

    @property
    def clock_seconds(self) -> float:
        """Exceeds `rendered_seconds` after the end of the stream, and during an underrun."""
        return 0.0 if self._start_time is None else max(0.0, time.monotonic() - self._start_time)

    @property
    def remaining_seconds(self) -> float:
        return self.rendered_seconds - self.clock_seconds

    @property
    def source_seconds(self) -> float:
        clock_seconds = min(self.clock_seconds, self.rendered_seconds)
        if not (clock_seconds and (segment := self._find_segment(clock_seconds))):
            return 0.0
        elapsed_seconds = clock_seconds - segment.clock_seconds
        return max(0.0, segment.source_seconds + elapsed_seconds * segment.output_format.speed)

    @property
    def output_format(self) -> OutputFormat | None:
        """The format that is playing. None until a block has been rendered."""
        segment = self._find_segment(self.clock_seconds)
        return segment.output_format if segment else None

    def get_change_delay(self) -> float:
        """The seconds until `output_format` changes, or infinity."""
        clock_seconds = self.clock_seconds
        delays = [segment.clock_seconds - clock_seconds for segment in tuple(self._segments)]
        return min((delay for delay in delays if delay > 0), default=math.inf)

    def start_clock(self, delay_seconds: float) -> None:
        """Does nothing if the clock is running."""
        if not self.has_started:
            self.set_clock(-delay_seconds)

    def set_clock(self, seconds: float) -> None:
        self._start_time = time.monotonic() - seconds

    def append_block(
        self, seconds: float, source_end_seconds: float, output_format: OutputFormat | None
    ) -> None:
        """Record `seconds` of output, which end at `source_end_seconds`. None keeps the format."""
        if self.remaining_seconds < 0:  # After an underrun, play on from here.
            self.set_clock(self.rendered_seconds)
        segments = self._segments
        if output_format and not (segments and segments[-1].output_format == output_format):
            source_seconds = source_end_seconds - seconds * output_format.speed
            segments.append(_Segment(self.rendered_seconds, source_seconds, output_format))
        self.rendered_seconds += seconds

    def _find_segment(self, clock_seconds: float) -> _Segment | None:
        segments = reversed(tuple(self._segments))
        return next((s for s in segments if s.clock_seconds <= clock_seconds), None)
