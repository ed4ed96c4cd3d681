"""The lifecycle of a running player, independent of any user interface."""

import asyncio
import importlib
import logging
import socket
import sys
from collections.abc import Sequence

from oddly.core.adapters.hook import SongChangeHook
from oddly.core.adapters.request_handler import RequestHandler
from oddly.core.adapters.rpc_server import RpcServer
from oddly.core.adapters.scrobbler import Scrobbler
from oddly.core.errors import OddlyError
from oddly.core.executor import run_in_daemon_thread
from oddly.core.library.track import Track
from oddly.core.playback.libvlc import OutputConfigurator
from oddly.core.playback.malloc_tuning import tune_malloc
from oddly.core.remote.session_server import SessionServer
from oddly.core.services.container import Services
from oddly.core.store.socket_path import get_socket_path

SHUTDOWN_TIMEOUT_SECONDS = 3.0
log = logging.getLogger(__name__)


class PlayerRuntime:
    """Call `start`, run `serve` until cancelled, and then call `close`.

    Like the container, this is a composition root: it wires the adapters to the services. Its owner
    subscribes to `QuitRequested`.
    """

    def __init__(self, services: Services, is_on_demand: bool = False) -> None:
        self._services = services
        self.sessions = SessionServer(services, is_on_demand)
        handler = RequestHandler(
            services.playback,
            services.queue,
            services.auto_queue,
            services.library,
            services.ratings,
            lambda: services.mixes,
            lambda: services.taste,
            services.events,
        )
        self._scrobbler = Scrobbler(
            services.scrobble_stores,
            services.playback,
            services.queue,
            services.events,
            services.settings.legacy_tag_encoding or None,
        )
        self._rpc_server = RpcServer(handler, self.sessions.serve_screen, services.events)

    def start(self, tracks: Sequence[Track] = (), output: OutputConfigurator | None = None) -> None:
        """Start playback of `tracks`, or else restore the stored queue, paused. Does not block."""
        services = self._services
        tune_malloc()
        _ = services.scan  # Built before any other thread can ask for it.
        services.history.start_recording()
        self._scrobbler.start()
        if command := services.settings.on_song_change:
            hook = SongChangeHook(command, services.queue, services.library)
            hook.subscribe(services.events)
        services.player_state.restore_modes()
        services.queue.play_tracks(tracks)
        services.player_state.start()
        services.audio_output.start(output)

    async def serve(self) -> None:
        """Serve remote clients, monitor the stores and scan, until cancelled."""

        async def serve_after_first_frame() -> None:
            # These would compete for the CPU with a screen that is starting.
            await self.sessions.wait_for_first_frame()
            await asyncio.gather(
                self._start_background_work(), self._serve_mpd(), self._serve_mpris()
            )

        await asyncio.gather(self._serve_socket(), serve_after_first_frame(), asyncio.Future())

    async def serve_connection(self, connection: socket.socket) -> None:
        """Serve one client that is already connected, as if through the control socket."""
        await self._rpc_server.serve_connection(connection)

    def close(self) -> None:
        """Stop the audio and save the state. Each step waits at most SHUTDOWN_TIMEOUT_SECONDS."""
        services = self._services
        services.auto_queue.close()
        services.playback.pause()
        services.store_monitor.close()
        services.scan.close()
        services.events.flush(SHUTDOWN_TIMEOUT_SECONDS)  # Lets the subscribers submit their writes.
        services.player_state.request_save()
        services.storage_executor.close(SHUTDOWN_TIMEOUT_SECONDS)
        services.playback.close(SHUTDOWN_TIMEOUT_SECONDS)
        self._scrobbler.close(SHUTDOWN_TIMEOUT_SECONDS)
        services.events.close(SHUTDOWN_TIMEOUT_SECONDS)

    async def _start_background_work(self) -> None:
        """Start the monitor and the scans, and load what the first track would wait for."""

        def load_modules() -> None:
            importlib.import_module("oddly.core.playback.mixer")
            self._services.feature_cache.get_analysed_ids()

        self._services.store_monitor.start()
        self._services.scan.start()
        try:
            await run_in_daemon_thread(load_modules)
        except OddlyError, OSError:  # Reported when the data is needed.
            log.info("preloading failed", exc_info=True)

    async def _serve_socket(self) -> None:
        try:
            await self._rpc_server.serve_path(get_socket_path(self._services.paths))
        except (OddlyError, OSError) as error:
            log.warning("`oddly ctl` and other screens cannot reach this player: %s", error)

    async def _serve_mpd(self) -> None:
        if address := self._services.settings.mpd.listen:
            await _import_off_loop("oddly.core.adapters.mpd.server")
            from oddly.core.adapters.mpd.server import MpdServer

            try:
                await MpdServer(self._services).serve()
            except (OddlyError, OSError) as error:
                log.warning("the MPD server cannot listen on %s: %s", address, error)

    async def _serve_mpris(self) -> None:
        if sys.platform == "linux":
            await _import_off_loop("oddly.core.adapters.mpris_server")
            from oddly.core.adapters.cover_cache import CoverCache
            from oddly.core.adapters.mpris import MprisPlayer
            from oddly.core.adapters.mpris_server import MprisServer

            services = self._services
            player = MprisPlayer(services.playback, services.queue, services.library)
            covers = CoverCache(services.paths.cache / "covers")
            await MprisServer(player, services.playback, covers, services.events).serve()


async def _import_off_loop(module_name: str) -> None:
    """On the event loop, a slow import would delay a screen's requests."""
    await run_in_daemon_thread(lambda: importlib.import_module(module_name))
