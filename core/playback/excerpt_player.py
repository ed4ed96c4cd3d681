"""Plays excerpts through the queue's output, while the queue is paused."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from oddly.core.api import StatusChanged
from oddly.core.errors import AudioError
from oddly.core.event_bus import EventBus
from oddly.core.executor import SerialExecutor
from oddly.core.library.clip import Clip
from oddly.core.library.track import Track
from oddly.core.playback.engine import PlaybackEngine
from oddly.core.playback.output import AudioOutput
from oddly.core.playback.stream import PcmSignal, PcmStream


class ExcerptProgress(NamedTuple):
    track: Track
    position_seconds: float  # From the start of the excerpt.


class ExcerptPlayer:
    """Thread-safe; no method blocks. Any transport command of the engine ends the excerpt."""

    def __init__(self, engine: PlaybackEngine, output: AudioOutput, events: EventBus) -> None:
        self._engine, self._output, self._events = engine, output, events
        self._executor = SerialExecutor("excerpts", events.report_error)
        self._latest: tuple[Track, PcmStream] | None = None

    def get_progress(self) -> ExcerptProgress | None:
        """None unless an excerpt is playing."""
        if not (latest := self._latest) or latest[1].is_closed:
            return None
        return ExcerptProgress(latest[0], latest[1].played_seconds)

    def play(self, clip: Clip) -> None:
        with self._engine.interrupt_playback():
            self._latest = clip.track, self._output.play(partial(_stream_clip, clip), self)
        self._events.publish(StatusChanged())

    def prefetch(self, clips: Iterable[Clip]) -> None:
        for clip in clips:
            self._executor.submit(partial(_prefetch_clip, clip))

    def stop(self) -> None:
        """Also resumes the queue, if an excerpt paused it."""
        latest, self._latest = self._latest, None
        if latest:
            self._stop_stream(latest[1])
            self._executor.submit(_clear_excerpt_cache)
        self._engine.end_interruption()

    def close(self) -> None:
        self._executor.close(0)

    def _stop_stream(self, stream: PcmStream) -> bool:
        """Returns whether `stream` was still playing."""
        if was_playing := self._output.stop(stream):
            self._events.publish(StatusChanged())
        return was_playing

    # The `StreamListener` protocol, called on the output thread.

    def handle_tick(self, stream: PcmStream) -> None:
        if stream.has_ended and self._stop_stream(stream) and stream.error:
            self._events.report_error(f"The excerpt cannot be played: {stream.error}.")

    def handle_output_error(self, stream: PcmStream, message: str) -> None:
        if self._stop_stream(stream):
            self._events.report_error(message)

    def pause(self) -> None:
        self._engine.pause()


def _stream_clip(clip: Clip) -> PcmSignal:
    from oddly.core.playback.excerpts import (
        stream_excerpt,  # Loads FFmpeg, off the caller's thread.
    )

    track, start_seconds, duration_seconds = clip
    return stream_excerpt(track.source, max(0.0, start_seconds), duration_seconds)


def _prefetch_clip(clip: Clip) -> None:
    with suppress(AudioError):  # Reported if the clip is played.
        _stream_clip(clip)


def _clear_excerpt_cache() -> None:
    from oddly.core.playback.excerpts import render_excerpt

    render_excerpt.cache_clear()
