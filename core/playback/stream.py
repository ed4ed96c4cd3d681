"""A continuous PCM stream, in two stages.

A decoder thread mixes tracks ahead of playback. The reader's thread applies the effects, and is
paced, so that a change of effect is heard soon and without restarting the device.
"""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from oddly.core.errors import OddlyError
from oddly.core.playback.effect_controls import EffectControls
from oddly.core.playback.libvlc import PREBUFFER_SECONDS
from oddly.core.playback.timeline import Timeline
from oddly.core.playback.transitions import SourceFormat, TrackBoundary

if TYPE_CHECKING:
    from oddly.core.arrays import Floats
    from oddly.core.playback.effect_chain import EffectChain

FRAME_BYTES = 8  # Two channels of float32.
MAX_BLOCK_SECONDS = 0.2
# Each pair is a low and a high watermark. Refilling in bursts saves most of the threads' wake-ups.
DECODED_SECONDS = 0.75, 1.5  # Decoded, and not read yet.
LEAD_SECONDS = 1.2, 2.2  # Read, and not played yet.
# While the device starts, which a burst would delay. The lead also while effects are adjusted.
SHORT_DECODED_SECONDS = 0.2, 0.35
SHORT_LEAD_SECONDS = 0.6, 0.7
START_DELAY_SECONDS = 0.03
# Silence after the last sample, so that stopping the device does not truncate the audio.
END_PADDING_SECONDS = 0.25

# A sample rate in Hz, and blocks of shape (n_frames, 2) with markers for the blocks after them.
type PcmItem = Floats | SourceFormat | TrackBoundary
type PcmSignal = tuple[int, Iterator[PcmItem]]

log = logging.getLogger(__name__)


class TimedBoundary(NamedTuple):
    stream_seconds: float
    boundary: TrackBoundary


class PcmStream:
    """Times are seconds of the signal since its start, whatever the speed at which it plays."""

    def __init__(
        self,
        create_signal: Callable[[], PcmSignal],
        controls: EffectControls,
        on_change: Callable[[], object],
    ) -> None:
        """`on_change` is called once `sample_rate` is known, and when decoding has ended."""
        self.sample_rate = 0
        self.decoded_seconds = 0.0
        self.timeline = Timeline()
        self.boundaries: deque[TimedBoundary] = deque()
        self.error = ""  # Why the signal ended early, if it did.
        self.is_closed = False
        self.is_fully_rendered = False
        self._controls, self._on_change = controls, on_change
        self._effects: EffectChain
        self._items: deque[Floats | SourceFormat | None] = deque()  # None marks the end.
        self._taken_seconds = 0.0
        self._unread_bytes = memoryview(b"")
        self._drain_time = 0.0  # When the rendered audio will have been played.
        self._condition = threading.Condition()
        threading.Thread(
            target=self._decode_signal, args=[create_signal], name="stream", daemon=True
        ).start()

    @property
    def played_seconds(self) -> float:
        return min(self.timeline.source_seconds, self.decoded_seconds)

    @property
    def has_ended(self) -> bool:
        return self.is_fully_rendered and self.timeline.remaining_seconds <= 0

    @property
    def is_underrun(self) -> bool:
        is_silent = not self.timeline.has_started or self.timeline.remaining_seconds <= 0
        return is_silent and not (self._items or self.is_fully_rendered)

    @property
    def has_unread_data(self) -> bool:
        """Whether `read` has yet to return its last bytes."""
        return not self.is_closed and bool(self._unread_bytes or not self.is_fully_rendered)

    def get_event_delay(self) -> float:
        """The real seconds until the next known boundary, change of format or end."""
        delays = [self.timeline.get_change_delay()]
        if self.is_fully_rendered:
            delays.append(self.timeline.remaining_seconds)
        if self.boundaries and (output_format := self.timeline.output_format):
            seconds = self.boundaries[0].stream_seconds - self.played_seconds
            delays.append(seconds / output_format.speed)
        return min(delays)

    def pop_passed_boundary(self) -> TimedBoundary | None:
        """Remove and return the first boundary if playback has reached it."""
        is_passed = self.boundaries and (
            self.boundaries[0].stream_seconds <= self.played_seconds or self.has_ended
        )
        return self.boundaries.popleft() if is_passed else None

    def read(self, size: int) -> bytes:
        """Block until 1 to `size` bytes are due. Returns b"" at the end, or once closed."""
        while not (self._unread_bytes or self.is_fully_rendered) and self._wait_for_item():
            try:
                self._render_item(self._take_item())
            except Exception as error:  # libVLC's callback would discard it, and call again.
                log.exception("rendering a stream failed")
                self.error, self.is_fully_rendered = repr(error), True
                self.timeline.start_clock(0)
        data, self._unread_bytes = self._unread_bytes[:size], self._unread_bytes[size:]
        return b"" if self.is_closed else bytes(data)

    def close(self) -> None:
        with self._condition:
            self.is_closed = True
            self._condition.notify_all()

    # The reader's thread.

    def _wait_for_item(self) -> bool:
        """Block while the reader is too far ahead, or no item is decoded. False once closed."""
        is_short = self.timeline.is_starting or self._controls.is_being_adjusted
        low_seconds, high_seconds = SHORT_LEAD_SECONDS if is_short else LEAD_SECONDS
        lead_seconds = self._drain_time - time.monotonic()
        with self._condition:
            if lead_seconds > high_seconds:
                self._condition.wait_for(lambda: self.is_closed, lead_seconds - low_seconds)
            self._condition.wait_for(lambda: self._items or self.is_closed)
        return not self.is_closed

    def _take_item(self) -> Floats | SourceFormat | None:
        with self._condition:
            item = self._items.popleft()
            if not isinstance(item, SourceFormat | None):
                self._taken_seconds += len(item) / self.sample_rate
            if self._needs_decoding():
                self._condition.notify_all()
            return item

    def _render_item(self, item: Floats | SourceFormat | None) -> None:
        effects, timeline = self._effects, self.timeline
        if isinstance(item, SourceFormat):
            effects.source_format = item
            return
        if item is None:
            padding = bytes(round(END_PADDING_SECONDS * self.sample_rate) * FRAME_BYTES)
            data, output_format = effects.flush().tobytes() + padding, None
        else:
            samples, output_format = effects.process_block(item)
            data = samples.tobytes()
        seconds = len(data) / FRAME_BYTES / self.sample_rate
        timeline.append_block(seconds, effects.source_seconds, output_format)
        self._drain_time = max(self._drain_time, time.monotonic()) + seconds
        self._unread_bytes = memoryview(data)
        if item is None or timeline.rendered_seconds > PREBUFFER_SECONDS:
            timeline.start_clock(START_DELAY_SECONDS)
        self.is_fully_rendered = item is None

    # The decoder's thread.

    def _decode_signal(self, create_signal: Callable[[], PcmSignal]) -> None:
        try:
            from oddly.core.playback.effect_chain import EffectChain  # Loads numpy.

            self.sample_rate, items = create_signal()
            self._effects = EffectChain(self.sample_rate, self._controls)
            self._on_change()
            for item in items:
                self._put_item(item)
                if not self._wait_for_capacity():
                    return
        except OddlyError as error:
            self.error = str(error)
        except Exception as error:  # Whatever a file causes in a decoder, the queue must advance.
            log.exception("decoding a stream failed")
            self.error = repr(error)
        with self._condition:
            self._items.append(None)
            if not self.decoded_seconds:
                self.is_fully_rendered = True
            self._condition.notify_all()
        self._on_change()

    def _put_item(self, item: PcmItem) -> None:
        with self._condition:
            if isinstance(item, TrackBoundary):
                self.boundaries.append(TimedBoundary(self.decoded_seconds, item))
            elif isinstance(item, SourceFormat):
                self._items.append(item)
            elif frame_count := len(item):
                block_count = math.ceil(frame_count / self.sample_rate / MAX_BLOCK_SECONDS)
                step = math.ceil(frame_count / block_count)
                self._items += [item[i : i + step] for i in range(0, frame_count, step)]
                self.decoded_seconds += frame_count / self.sample_rate
                self._condition.notify_all()

    def _wait_for_capacity(self) -> bool:
        """Block from the high watermark until the low one. Returns False once closed."""
        with self._condition:
            if self.decoded_seconds - self._taken_seconds > self._get_decoded_watermarks()[1]:
                self._condition.wait_for(lambda: self.is_closed or self._needs_decoding())
            return not self.is_closed

    def _needs_decoding(self) -> bool:
        return self.decoded_seconds - self._taken_seconds < self._get_decoded_watermarks()[0]

    def _get_decoded_watermarks(self) -> tuple[float, float]:
        return SHORT_DECODED_SECONDS if self.timeline.is_starting else DECODED_SECONDS
