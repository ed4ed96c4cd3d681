"""Real players without a user interface, on a library in a temporary directory."""

import asyncio
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from oddly.core.api import ErrorReported, Event
from oddly.core.features.descriptors.analysis import analyse_track
from oddly.core.playback.effect_chain import EffectChain
from oddly.core.playback.mixer import mix_queue
from oddly.core.playback.play_queue import PlayQueue
from oddly.core.playback.transitions import SourceFormat, TrackBoundary, TransitionPolicy
from oddly.core.runtime import PlayerRuntime
from oddly.core.services.container import Services
from oddly.core.store.paths import AppPaths
from oddly.core.store.socket_path import get_socket_path
from tests.analyses import encode_results
from tests.audio_capture import SAMPLE_RATE, AudioCapture, wait_until
from tests.audio_files import make_tone, write_audio
from tests.models import FEATURE_MODEL
from tests.scanning import scan_tags

_analyses_by_id = {}  # An id is a hash of the audio, so tests can share these.


async def wait_until_async(condition):
    """Like `wait_until`, while the event loop keeps running."""
    return await asyncio.to_thread(wait_until, condition)


def create_services(paths, **settings):
    services = Services(paths)
    services.settings = replace(services.settings, **settings)
    return services


def mix_tracks(services, tracks, offset_seconds=0.0):
    """The sample rate, and the blocks and boundaries that a player would stream for `tracks`.

    Blocks have passed through the effects. The signal ends where the sample rate would change.
    """
    queue = PlayQueue().play_tracks(tracks)
    policy = TransitionPolicy(services.mixer_config, lambda: queue)
    sample_rate, items = mix_queue(policy, queue.current, offset_seconds)

    def apply_effects():
        effects = EffectChain(sample_rate, services.effect_controls)
        for item in items:
            if isinstance(item, SourceFormat):
                effects.source_format = item
            else:
                yield item if isinstance(item, TrackBoundary) else effects.process_block(item)[0]
        yield effects.flush()

    return sample_rate, apply_effects()


class PlayerFixture:
    """`capture` receives the audio of every player, and `events` their events."""

    def __init__(self, directory):
        self.music_directory = directory / "music"
        self.paths = AppPaths.from_directory(directory / "home")
        self.capture = AudioCapture()
        self.events = []
        self._runtimes = {}

    @property
    def error_messages(self):
        return [event.message for event in self.events if isinstance(event, ErrorReported)]

    def write_audio(self, name, samples, rate=SAMPLE_RATE, **tags):
        return write_audio(self.music_directory / name, samples, rate, **tags)

    def scan_tracks(self, analyses=False):
        """Update the catalogue, and return its tracks sorted by path."""
        services = Services(self.paths)
        scan_tags(services, roots=[self.music_directory])
        tracks = sorted(services.library.snapshot.tracks, key=lambda track: track.relative_path)
        if analyses:
            for track in tracks:
                if track.id not in _analyses_by_id:
                    _analyses_by_id[track.id] = analyse_track(track.source, FEATURE_MODEL)
            analyses = {track.id: _analyses_by_id[track.id] for track in tracks}
            services.feature_cache.add_results(encode_results(analyses))
        for player in self._runtimes:
            player.store_monitor.reload_stores()
        return tracks

    def add_tones(self, *frequencies, seconds=30):
        """Unrelated tracks, each titled with its frequency in Hz, in order of frequency."""
        for frequency in frequencies:
            self.write_audio(f"{frequency:04}/{frequency}.wav", make_tone(frequency, seconds))
        return self.scan_tracks()

    def start_player(self, tracks=(), *, is_captured=True, **settings):
        """Return the services of a new player. The auto-queue is off by default."""
        services = create_services(self.paths, **{"auto_queue": False} | settings)
        services.events.subscribe(Event, self.events.append)
        runtime = self._runtimes[services] = PlayerRuntime(services)
        runtime.start(tracks, self.capture if is_captured else None)
        return services

    @asynccontextmanager
    async def serve_player(self, tracks=(), **settings):
        """Like `start_player`, with scans, the control socket and MPRIS."""
        player = self.start_player(tracks, **settings)
        task = asyncio.create_task(self._runtimes[player].serve())
        try:
            await wait_until_async(get_socket_path(self.paths).exists)
            yield player
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
            self.close_player(player)

    def close_player(self, player):
        self._runtimes.pop(player).close()

    def close(self):
        for player in list(self._runtimes):
            self.close_player(player)


def get_titles(player):
    return [entry.track.title for entry in player.queue.snapshot.entries]


def remove_entry_at(player, index):
    player.queue.remove_entries([player.queue.snapshot.entries[index].id])
