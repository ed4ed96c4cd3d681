"""The output thread: passes streams to libVLC, and monitors the device, clock and volume."""

import math
import threading
import time
from collections.abc import Callable
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from oddly.core.api import OutputFormat, StatusChanged
from oddly.core.errors import OddlyError
from oddly.core.event_bus import EventBus
from oddly.core.playback.effect_controls import EffectControls
from oddly.core.playback.libvlc import NO_PLUGINS_MESSAGE, AudioDevice, LibVlc, OutputConfigurator
from oddly.core.playback.stream import PcmSignal, PcmStream

TICK_SECONDS = 0.5
FAST_TICK_SECONDS = 0.04
MIN_TICK_SECONDS = 0.002
IDLE_TICK_SECONDS = 2.0
SLEEP_FADE_SECONDS = 8.0
# libVLC's reported time lags slightly. A lag outside these bounds means that it stalled.
MIN_LAG_SECONDS = -0.2
MAX_LAG_SECONDS = 0.8
DUMMY_DEVICE_ID = "auto_null"  # What PulseAudio and PipeWire offer when no real device is left.

NO_DEVICE_MESSAGE = (
    "The audio device is missing or was lost, so the music is paused. "
    "Connect it or choose another, then press play."
)


class StreamListener(Protocol):
    """Called on the output thread."""

    def handle_tick(self, stream: PcmStream) -> None:
        """Called every TICK_SECONDS while `stream` plays, and at each of its boundaries."""

    def handle_output_error(self, stream: PcmStream, message: str) -> None: ...

    def pause(self) -> None:
        """Called when the sleep timer expires."""


class _PlayRequest(NamedTuple):
    stream: PcmStream
    listener: StreamListener


class AudioOutput:
    """Only `close` blocks: the other methods record a target, which the thread then applies."""

    def __init__(self, controls: EffectControls, events: EventBus) -> None:
        self._controls, self._events = controls, events
        self._configurator: OutputConfigurator | None = None
        self._volume, self._device_id = 100, ""
        self._devices: list[AudioDevice] = []
        self._sleep_deadline: float | None = None
        self._request: _PlayRequest | None = None
        self._request_lock = threading.Lock()
        self._vlc: LibVlc | None = None
        self._active_stream: PcmStream | None = None
        self._applied_volume: int | None = None
        self._is_volume_confirmed = False
        self._applied_device_id = ""
        self._has_failed = self._is_closed = False
        self._wakeup = threading.Event()
        self._thread = threading.Thread(target=self._run_loop, name="output", daemon=True)

    @property
    def volume(self) -> int:
        """From 0 to 100, without the sleep timer's fade."""
        return self._volume

    @property
    def device_id(self) -> str:
        """The selected device, or "" for the system's default."""
        return self._device_id

    @property
    def devices(self) -> list[AudioDevice]:
        """Empty until libVLC has loaded."""
        return self._devices

    @property
    def sleep_remaining_seconds(self) -> float | None:
        remaining_seconds = (self._sleep_deadline or 0) - time.monotonic()
        return remaining_seconds if self._sleep_deadline and remaining_seconds > 0 else None

    def start(self, configurator: OutputConfigurator | None = None) -> None:
        """Start the thread, which loads libVLC at once so that the first track need not wait."""
        self._configurator = configurator
        self._thread.start()

    def play(self, create_signal: Callable[[], PcmSignal], listener: StreamListener) -> PcmStream:
        """Close the current stream, and return a new one that plays the signal."""
        with self._request_lock:
            stream = PcmStream(create_signal, self._controls, self._wakeup.set)
            self._set_request(_PlayRequest(stream, listener))
        return stream

    def stop(self, stream: PcmStream | None = None) -> bool:
        """Close the current stream. If a given `stream` is not current, return False instead."""
        with self._request_lock:
            if stream and not (self._request and self._request.stream is stream):
                return False
            self._set_request(None)
        return True

    def get_format(self, stream: PcmStream) -> OutputFormat | None:
        """The format of `stream` as it leaves libVLC. None until a block has been rendered."""
        output_format, vlc = stream.timeline.output_format, self._vlc
        if output_format and vlc and vlc.is_correcting_drift:
            return replace(output_format, bit_depth=None)
        return output_format

    def set_volume(self, volume: float) -> None:
        """`volume` is clamped to 0 to 100."""
        self._volume = round(min(100, max(0, volume)))
        self._notify_change()

    def set_device(self, device_id: str) -> None:
        self._device_id = device_id
        self._notify_change()

    def set_sleep_timer(self, seconds: float | None) -> None:
        """Fade out and pause after `seconds`. None or 0 cancels the timer."""
        self._sleep_deadline = time.monotonic() + seconds if seconds else None
        self._notify_change()

    def close(self, timeout_seconds: float) -> None:
        self._is_closed = True
        self.stop()
        if self._thread.is_alive():
            self._thread.join(timeout_seconds)

    def _notify_change(self) -> None:
        self._wakeup.set()
        self._events.publish(StatusChanged())

    def _set_request(self, request: _PlayRequest | None) -> None:
        previous, self._request = self._request, request
        if previous:
            previous.stream.close()
        self._wakeup.set()

    def _run_loop(self) -> None:
        while not self._is_closed:
            self._wakeup.clear()
            request = self._request
            try:
                delay_seconds = self._apply_request(request)
            except OddlyError as error:
                delay_seconds, self._has_failed = None, True
                self._release_vlc()
                if request:
                    request.listener.handle_output_error(request.stream, str(error))
            self._wakeup.wait(delay_seconds)
        self._release_vlc()

    def _apply_request(self, request: _PlayRequest | None) -> float:
        """Bring libVLC into the requested state. Returns the seconds until the next tick."""
        if self._vlc and self._active_stream not in (None, request and request.stream):
            self._vlc.stop()
            self._active_stream = None
            if self._applied_device_id and not self._device_id:
                self._release_vlc()  # libVLC has no id for the default device.
        if request and self._has_failed:
            # An instance that was created since the failure may have found no sound server.
            self._has_failed = False
            self._release_vlc()
        if not (vlc := self._vlc):
            vlc = self._vlc = LibVlc(self._configurator)
            vlc.subscribe_to_changes(self._wakeup.set)
        self._update_devices(vlc)
        if not request:
            return IDLE_TICK_SECONDS
        stream, listener = request
        if self._active_stream:
            self._apply_settings(vlc)
            self._check_playback(vlc, stream)
        elif stream.sample_rate and not stream.has_ended:
            # Some outputs reset both settings between streams.
            self._applied_volume, self._applied_device_id = None, ""
            self._apply_settings(vlc)
            vlc.play(stream.read, stream.sample_rate)
            self._active_stream = stream
        listener.handle_tick(stream)
        self._check_sleep_timer(listener)
        is_fading = (self.sleep_remaining_seconds or math.inf) < SLEEP_FADE_SECONDS + TICK_SECONDS
        is_starting = stream.timeline.clock_seconds < TICK_SECONDS
        tick_seconds = FAST_TICK_SECONDS if is_fading or is_starting else TICK_SECONDS
        return min(max(stream.get_event_delay(), MIN_TICK_SECONDS), tick_seconds)

    def _update_devices(self, vlc: LibVlc) -> None:
        """Detect a lost device: a sound server silently moves the stream to another one."""
        previous_ids, self._devices = {device.id for device in self._devices}, vlc.list_devices()
        device_ids = {device.id for device in self._devices}
        lost_ids = previous_ids - device_ids
        is_affected = self._applied_device_id in lost_ids or device_ids <= {DUMMY_DEVICE_ID}
        if self._active_stream and lost_ids and is_affected:
            raise OddlyError(NO_DEVICE_MESSAGE)

    def _check_playback(self, vlc: LibVlc, stream: PcmStream) -> None:
        timeline = stream.timeline
        if timeline.clock_seconds > 0 and vlc.has_device_failed():
            raise OddlyError(NO_DEVICE_MESSAGE)
        if vlc.has_ended and stream.has_unread_data:
            raise OddlyError(NO_PLUGINS_MESSAGE)
        self._adopt_system_volume(vlc.volume)
        reported_seconds = vlc.played_seconds
        lag_seconds = min(timeline.clock_seconds, timeline.rendered_seconds) - reported_seconds
        is_in_sync = MIN_LAG_SECONDS < lag_seconds < MAX_LAG_SECONDS
        if reported_seconds > 0 and not stream.is_fully_rendered and not is_in_sync:
            timeline.set_clock(reported_seconds)

    def _check_sleep_timer(self, listener: StreamListener) -> None:
        if (deadline := self._sleep_deadline) and deadline <= time.monotonic():
            # A timer that expired while nothing was playing must not pause later playback.
            if time.monotonic() - deadline < SLEEP_FADE_SECONDS:
                listener.pause()
            self.set_sleep_timer(None)

    def _get_faded_volume(self) -> int:
        if not (deadline := self._sleep_deadline):
            return self._volume
        fraction = (deadline - time.monotonic()) / SLEEP_FADE_SECONDS
        return int(self._volume * max(0, fraction)) if abs(fraction) < 1 else self._volume

    def _adopt_system_volume(self, reported_volume: int) -> None:
        """Keep a volume set in the system's mixer, which the next stream would otherwise reset."""
        if reported_volume == self._applied_volume:
            self._is_volume_confirmed = True
        elif (
            self._is_volume_confirmed
            and reported_volume >= 0
            and self._volume == self._applied_volume
        ):
            self._applied_volume = reported_volume  # Applying it again would fight a moving slider.
            self.set_volume(reported_volume)

    def _apply_settings(self, vlc: LibVlc) -> None:
        volume, device_id = self._get_faded_volume(), self._device_id
        # While the selected device is unplugged, the default device plays.
        is_connected = any(device.id == device_id for device in self._devices)
        if is_connected and device_id != self._applied_device_id:
            vlc.set_device(device_id)
            self._applied_device_id = device_id
        if volume != self._applied_volume:
            vlc.set_volume(volume)
            self._applied_volume, self._is_volume_confirmed = volume, False

    def _release_vlc(self) -> None:
        """The next stream gets a new libVLC instance, which reconnects to the sound server."""
        if self._active_stream:
            self._active_stream.close()
        if self._vlc:
            self._vlc.close()
        self._vlc = self._active_stream = None
