"""Saves the queue, the position and the modes, and restores them at the next launch."""

from dataclasses import replace

from oddly.core.api import LibraryChanged, PlaybackEvent, PositionAdvanced, ScanFinished
from oddly.core.audio.effect_parameters import PRESETS, BandGains
from oddly.core.errors import OddlyError
from oddly.core.event_bus import EventBus
from oddly.core.executor import SerialExecutor
from oddly.core.playback.effect_controls import EffectControls
from oddly.core.playback.engine import PlaybackEngine
from oddly.core.playback.output import AudioOutput
from oddly.core.playback.play_queue import QueueEntry
from oddly.core.playback.state_store import PlayerStateStore
from oddly.core.services.auto_queue import AutoQueueService
from oddly.core.services.library import LibraryService
from oddly.core.services.store_monitor import StoreMonitor
from oddly.core.settings import Settings
from oddly.core.store.overrides import resolve_override
from oddly.core.store.schemas.player_state import MpdMode, OverridesRow, PlayerStateRow


class PlayerStateSaver:
    """Call `restore_modes`, then `start`. All other disk access runs on `executor`."""

    def __init__(
        self,
        store: PlayerStateStore,
        engine: PlaybackEngine,
        output: AudioOutput,
        effects: EffectControls,
        auto_queue: AutoQueueService,
        library: LibraryService,
        monitor: StoreMonitor,
        settings: Settings,
        executor: SerialExecutor,
        events: EventBus,
    ) -> None:
        self._store, self._engine, self._output, self._effects = store, engine, output, effects
        self._auto_queue, self._library, self._settings = auto_queue, library, settings
        self._monitor, self._executor, self._events = monitor, executor, events
        self._initial_state = PlayerStateRow()
        self._saved_entries: tuple[QueueEntry, ...] = ()
        self._saved_bookmark_ids: set[str] = set()
        self._is_queue_restored = self._is_catalogue_incomplete = False

    def restore_modes(self) -> None:
        try:
            self._initial_state = self._store.load_state()
        except OddlyError as error:
            self._events.report_error(str(error))
        state, settings = self._initial_state, self._settings
        self._engine.set_bookmarks(state.bookmarks)
        self._saved_bookmark_ids = set(state.bookmarks)
        # Only an MPD client can turn consume mode off, so it must not outlive the server.
        mpd_modes = state.mpd_modes if settings.mpd.listen else []
        self._engine.edit_queue(
            lambda queue: replace(
                queue,
                is_shuffled=state.is_shuffled,
                repeat=state.repeat_mode,
                stops_after_current="single" in mpd_modes,
                is_stop_persistent="single" in mpd_modes,
                is_consuming="consume" in mpd_modes,
            ),
            is_manual=False,
        )
        overrides = state.overrides
        self._output.set_volume(state.volume)
        self._output.set_device(resolve_override(overrides.output_device, settings.output_device))
        self._auto_queue.set_enabled(resolve_override(overrides.auto_queue, settings.auto_queue))
        self._auto_queue.set_wander(resolve_override(overrides.wander, settings.wander))
        effects = self._effects
        effects.custom_gains = state.custom_gains or effects.custom_gains
        effects.gains = resolve_override(overrides.equaliser, self._get_configured_gains())
        effects.speech_speed = resolve_override(overrides.speech_speed, settings.speech_speed)
        effects.album_speed = state.album_speed

    def start(self) -> None:
        """Restore the queue in the background, and from then on save after every change."""
        self._executor.submit(self._restore_queue)
        self._events.subscribe(
            ScanFinished, lambda _: self._executor.submit(self._restore_after_scan)
        )
        self._events.subscribe(LibraryChanged, lambda _: self._executor.submit(self._restore_queue))
        self._events.subscribe(
            LibraryChanged, lambda _: self._executor.submit(self._load_reassigned_bookmarks)
        )
        self._events.subscribe((PlaybackEvent, PositionAdvanced), lambda _: self.request_save())

    def request_save(self) -> None:
        self._executor.submit(self._save_state)

    def _get_configured_gains(self) -> BandGains:
        setting = self._settings.equaliser
        return PRESETS[setting] if isinstance(setting, str) else setting

    def _restore_after_scan(self) -> None:
        if not self._is_queue_restored:
            self._monitor.reload_stores()
            self._is_catalogue_incomplete = False
            self._restore_queue()

    def _restore_queue(self) -> None:
        """While the catalogue is being rebuilt, wait for every stored track or the scan's end."""
        if self._is_queue_restored:
            return
        library, state = self._library.snapshot, self._initial_state
        self._is_catalogue_incomplete |= library.is_empty and bool(self._library.get_roots())
        entries = tuple(self._store.load_entries(library))
        if self._is_catalogue_incomplete and len(entries) < self._store.count_entries():
            return
        self._saved_entries, self._is_queue_restored = entries, True
        if entries:
            index = next((i for i, entry in enumerate(entries) if entry.id == state.entry_id), -1)
            self._engine.restore_queue(
                entries, index, state.position_seconds, state.listened_seconds
            )

    def _load_reassigned_bookmarks(self) -> None:
        """Load the bookmarks that a scan has moved to other track ids since the last save."""
        stored = self._store.load_state().bookmarks
        if new_ids := stored.keys() - self._saved_bookmark_ids:
            reassigned = {track_id: stored[track_id] for track_id in new_ids}
            self._engine.set_bookmarks({**self._engine.get_bookmarks(), **reassigned})
            self._saved_bookmark_ids |= new_ids

    def _save_state(self) -> None:
        self._load_reassigned_bookmarks()
        queue, _, position_seconds, listened_seconds = self._engine.get_snapshot()
        if queue.entries != self._saved_entries:
            self._store.save_entries(queue.entries, self._library.snapshot)
            self._saved_entries, self._is_queue_restored = queue.entries, True
        entry_id, settings = queue.current.id if queue.current else 0, self._settings
        if not self._is_queue_restored:  # The stored queue is intact, so keep the position in it.
            initial = self._initial_state
            entry_id, position_seconds = initial.entry_id, initial.position_seconds
        mpd_modes: dict[MpdMode, bool] = {
            "single": queue.is_stop_persistent,
            "consume": queue.is_consuming,
        }
        state = PlayerStateRow(
            entry_id=entry_id,
            position_seconds=position_seconds,
            listened_seconds=listened_seconds,
            volume=self._output.volume,
            is_shuffled=queue.is_shuffled,
            repeat_mode=queue.repeat,
            bookmarks=dict(self._engine.get_bookmarks()),
            mpd_modes=[mode for mode, is_enabled in mpd_modes.items() if is_enabled],
            custom_gains=self._effects.custom_gains,
            album_speed=self._effects.album_speed,
            overrides=OverridesRow(
                auto_queue=(settings.auto_queue, self._auto_queue.is_enabled),
                wander=(settings.wander, self._auto_queue.wander),
                output_device=(settings.output_device, self._output.device_id),
                equaliser=(self._get_configured_gains(), self._effects.gains),
                speech_speed=(settings.speech_speed, self._effects.speech_speed),
            ),
        )
        self._store.save_state(state)
        self._saved_bookmark_ids = set(state.bookmarks)
