"""Transport controls, volume, effects, output device, timers and excerpts."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from oddly.core.api import Status, StatusChanged, TrackStarted
from oddly.core.audio.effect_parameters import BandGains
from oddly.core.event_bus import EventBus
from oddly.core.library.clip import Clip
from oddly.core.library.track import Track
from oddly.core.playback.effect_controls import EffectControls
from oddly.core.playback.engine import PlaybackEngine
from oddly.core.playback.excerpt_player import ExcerptPlayer, ExcerptProgress
from oddly.core.playback.libvlc import AudioDevice
from oddly.core.playback.output import AudioOutput
from oddly.core.services.auto_queue import AutoQueueService


class PlaybackService:
    """Thread-safe; no method blocks."""

    def __init__(
        self,
        engine: PlaybackEngine,
        output: AudioOutput,
        effects: EffectControls,
        auto_queue: AutoQueueService,
        events: EventBus,
    ) -> None:
        self._engine, self._output, self._auto_queue = engine, output, auto_queue
        self._effects, self._events = effects, events
        self._excerpts = ExcerptPlayer(engine, output, events)
        events.subscribe(TrackStarted, self._handle_track_start)

    @property
    def current_track(self) -> Track | None:
        entry = self._engine.queue.current
        return entry.track if entry else None

    def get_status(self) -> Status:
        queue, state, position_seconds, _ = self._engine.get_snapshot()
        return Status(
            state=state,
            entry_id=queue.current.id if queue.current else None,
            position_seconds=position_seconds,
            upcoming_count=queue.upcoming_count,
            volume=self._output.volume,
            device_id=self._output.device_id,
            is_shuffled=queue.is_shuffled,
            repeat=queue.repeat,
            stops_after_current=queue.stops_after_current,
            is_consuming=queue.is_consuming,
            sleep_remaining_seconds=self._output.sleep_remaining_seconds,
            is_auto_queue_enabled=self._auto_queue.is_enabled,
            wander=self._auto_queue.wander,
            speed=self._effects.get_speed(queue.current.track if queue.current else None),
            equaliser_gains=self._effects.gains,
            output=self._engine.output_format,
        )

    def has_next_track(self) -> bool:
        """Whether a skip would play something, now or once the auto-queue has planned."""
        queue = self._engine.queue
        will_grow = self._auto_queue.is_enabled and bool(queue.entries)
        return will_grow or queue.get_next_index(queue.index, is_skip=True) is not None

    def resume(self) -> None:
        """With an empty queue, start an automatic mix."""
        if self._engine.queue.entries:
            self._engine.resume()
        else:
            self._auto_queue.start_automatic_mix()

    def pause(self) -> None:
        self._engine.pause()

    def toggle_pause(self) -> None:
        (self.pause if self._engine.get_snapshot().state == "playing" else self.resume)()

    def stop(self) -> None:
        self._engine.stop()

    def play_entry(self, entry_id: int) -> None:
        self._engine.play_entry(entry_id)

    def skip_to_next(self, *, keeps_state: bool = False) -> None:
        """Starts playback, unless `keeps_state` is true."""
        substitute = self._auto_queue.record_skip()
        self._engine.skip_to_next(keeps_state=keeps_state, substitute=substitute)

    def skip_to_previous(self, *, keeps_state: bool = False) -> None:
        """After a track's first seconds, restart it instead."""
        self._engine.skip_to_previous(keeps_state=keeps_state)

    def seek_to(self, position_seconds: float) -> None:
        """A position past the end of the track finishes it."""
        self._engine.seek_to(position_seconds)

    def seek_by(self, offset_seconds: float) -> None:
        self.seek_to(self._engine.get_snapshot().position_seconds + offset_seconds)

    def set_volume(self, volume: float) -> None:
        """`volume` is clamped to between 0 and 100."""
        self._output.set_volume(volume)

    def change_volume(self, offset: float) -> None:
        self.set_volume(self._output.volume + offset)

    def set_speed(self, speed: float) -> None:
        """Set the speed of all speech, or during other tracks that of the current album.

        `speed` is a factor, and is clamped to between MIN_SPEED and MAX_SPEED.
        """
        self._effects.set_speed(self.current_track, speed)
        self._events.publish(StatusChanged())

    def change_speed(self, offset: float) -> None:
        self.set_speed(self._effects.get_speed(self.current_track) + offset)

    def set_equaliser(self, setting: str | BandGains) -> None:
        """`setting` is a preset's name or the gains in dB. Raises OddlyError if it is invalid."""
        self._effects.set_equaliser(setting)
        self._events.publish(StatusChanged())

    def list_devices(self) -> list[AudioDevice]:
        """Empty until libVLC has loaded."""
        return self._output.devices

    def set_device(self, device_id: str) -> None:
        """An empty `device_id` selects the system's default device."""
        self._output.set_device(device_id)
        self._engine.restart_stream()

    def set_stop_after(self, is_enabled: bool) -> None:
        edit = partial(replace, stops_after_current=is_enabled, is_stop_persistent=False)
        self._engine.edit_queue(edit, is_manual=False)

    def set_sleep_timer(self, seconds: float | None) -> None:
        """Fade out and pause after `seconds`. None or 0 cancels the timer."""
        self._output.set_sleep_timer(seconds)

    def play_excerpt(self, clip: Clip) -> None:
        """The queue stays paused after the excerpt ends, until `stop_excerpt`."""
        self._excerpts.play(clip)

    def get_excerpt_progress(self) -> ExcerptProgress | None:
        """None unless an excerpt is playing."""
        return self._excerpts.get_progress()

    def prefetch_excerpts(self, clips: Iterable[Clip]) -> None:
        """Decode `clips` in the background, so that `play_excerpt` starts them at once."""
        self._excerpts.prefetch(clips)

    def stop_excerpt(self) -> None:
        """Also resumes the queue, if an excerpt paused it."""
        self._excerpts.stop()

    def close(self, timeout_seconds: float) -> None:
        """Release the audio device."""
        self._excerpts.close()
        self._output.close(timeout_seconds)

    def _handle_track_start(self, _: TrackStarted) -> None:
        if track := self.current_track:
            self._effects.handle_track_start(track)
