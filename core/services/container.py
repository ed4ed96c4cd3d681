"""The composition root: builds each store and service when it is first used."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from oddly.core.event_bus import EventBus
from oddly.core.executor import SerialExecutor
from oddly.core.features.spoken_tracks import SpokenTrackStore
from oddly.core.library.catalogue import Catalogue
from oddly.core.library.history import HistoryStore
from oddly.core.library.imported_history import ImportedHistoryStore
from oddly.core.library.marks import MarkStore
from oddly.core.library.playlists import PlaylistStore
from oddly.core.library.query.parser import parse_query
from oddly.core.library.query.predicates import QueryError
from oddly.core.library.ratings import RatingStore
from oddly.core.library.roots import RootStore
from oddly.core.library.track_registry import TrackRegistry
from oddly.core.services.library import LibraryService
from oddly.core.services.ratings import RatingService
from oddly.core.services.screen_state import ScreenStateService
from oddly.core.services.sound import SoundService
from oddly.core.settings import Settings, SettingsError, read_settings
from oddly.core.store.exports import ExportStore
from oddly.core.store.paths import AppPaths

if TYPE_CHECKING:  # Imported on first use, since most commands need few of them.
    from oddly.core.autoqueue.planner import Planner
    from oddly.core.features.cache import FeatureCache
    from oddly.core.features.descriptors.cache import DescriptorCache
    from oddly.core.features.sources import FeatureSources
    from oddly.core.library.scanner import CatalogueUpdate
    from oddly.core.metric.model_set import ModelSet
    from oddly.core.playback.effect_controls import EffectControls
    from oddly.core.playback.engine import PlaybackEngine
    from oddly.core.playback.output import AudioOutput
    from oddly.core.playback.transitions import MixerConfig
    from oddly.core.scrobbling.store import ScrobbleStore
    from oddly.core.services.auto_queue import AutoQueueService
    from oddly.core.services.diagnostics import DiagnosticsService
    from oddly.core.services.duplicates import DuplicateService
    from oddly.core.services.history import HistoryService
    from oddly.core.services.imports import ImportService
    from oddly.core.services.invitations import InvitationService
    from oddly.core.services.listening_test import ListeningTestService
    from oddly.core.services.mix import MixService
    from oddly.core.services.model import ModelService
    from oddly.core.services.model_training import ModelTrainingService
    from oddly.core.services.named_tastes import NamedTasteService
    from oddly.core.services.playback import PlaybackService
    from oddly.core.services.player_state import PlayerStateSaver
    from oddly.core.services.playlists import PlaylistService
    from oddly.core.services.positional_queue import PositionalQueueService
    from oddly.core.services.queue import QueueService
    from oddly.core.services.scan import ProgressHandler, ScanService
    from oddly.core.services.scan_job import ScanJob
    from oddly.core.services.scrobble_accounts import ScrobbleAccountService
    from oddly.core.services.similarity import SimilarityService
    from oddly.core.services.statistics import StatisticsService
    from oddly.core.services.stickers import StickerService
    from oddly.core.services.store_monitor import StoreMonitor
    from oddly.core.services.taste import TasteService
    from oddly.core.services.track_references import TrackReferenceService
    from oddly.core.services.vector_export import VectorExportService
    from oddly.core.taste.store import TasteRegistry


class Services:
    """The stores and services of one data directory. `taste_name` overrides the current taste."""

    def __init__(self, paths: AppPaths, taste_name: str | None = None) -> None:
        self.paths, self._taste_name = paths, taste_name
        self.events = EventBus()
        self.catalogue = Catalogue(paths)
        self.catalogue.migrate_if_outdated()
        self.root_store = RootStore(paths)
        self.mark_store = MarkStore(paths)
        self.history_store = HistoryStore(paths)
        self.rating_store = RatingStore(paths)
        self.imported_store = ImportedHistoryStore(paths)
        self.playlist_store = PlaylistStore(paths)
        self.export_store = ExportStore(paths)
        self.sound: SoundService = SoundService(
            paths,
            lambda: self.library,
            lambda: self.similarity,
            lambda: self.models.metric_model,
            lambda: self.network_cache,
            lambda: self.tempo_key_cache,
            lambda: self.model.is_network_installed,
        )
        self.library: LibraryService = LibraryService(
            self.catalogue,
            self.root_store,
            self.mark_store,
            self.history_store,
            self.rating_store,
            self.imported_store,
            SpokenTrackStore(paths),
            self.sound,
            self.events,
            get_settings=lambda: self.settings,
            get_feature_cache=lambda: self.feature_cache,
        )
        # A lasting error, such as a full disk, is reported once rather than at every write.
        self.storage_executor = SerialExecutor("storage", cache(self.events.report_error))

    @cached_property
    def settings(self) -> Settings:
        settings = read_settings(self.paths)
        try:
            parse_query(settings.exclude, is_saved=True)
        except QueryError as error:
            raise SettingsError(self.paths, f"'exclude': {error}") from error
        return settings

    @cached_property
    def taste_registry(self) -> TasteRegistry:
        from oddly.core.taste.store import TasteRegistry

        return TasteRegistry(self.paths)

    @cached_property
    def similarity(self) -> SimilarityService:
        from oddly.core.services.similarity import SimilarityService

        return SimilarityService(
            self.library,
            self.taste_registry,
            self._taste_name,
            lambda: self.feature_sources,
            lambda: self.models.metric_model,
        )

    @cached_property
    def feature_sources(self) -> FeatureSources:
        from oddly.core.features.sources import FeatureSources

        return FeatureSources(self.feature_cache, self.network_cache, self.tempo_key_cache)

    @cached_property
    def feature_cache(self) -> DescriptorCache:
        from oddly.core.features.descriptors.cache import DescriptorCache

        return DescriptorCache(self.paths, self.models.extractor)

    @cached_property
    def tempo_key_cache(self) -> FeatureCache:
        from oddly.core.features.cache import FeatureCache
        from oddly.core.features.tempo_key.extractor import TempoKeyExtractor

        return FeatureCache(self.paths, TempoKeyExtractor())

    @cached_property
    def network_cache(self) -> FeatureCache:
        from oddly.core.features.cache import FeatureCache
        from oddly.core.features.musicnn.extractor import MusicnnExtractor

        return FeatureCache(self.paths, MusicnnExtractor(self.model.graph_path))

    @cached_property
    def model(self) -> ModelService:
        from oddly.core.services.model import ModelService

        return ModelService(self.paths)

    @cached_property
    def models(self) -> ModelSet:
        from oddly.core.features.descriptors.model_file import get_model_path
        from oddly.core.metric.model_set import ModelSet

        return ModelSet(get_model_path())

    @cached_property
    def model_training(self) -> ModelTrainingService:
        from oddly.core.services.model_training import ModelTrainingService

        return ModelTrainingService(self.models, self.network_cache.extractor, self.export_store)

    @cached_property
    def diagnostics(self) -> DiagnosticsService:
        from oddly.core.services.diagnostics import DiagnosticsService

        return DiagnosticsService(
            self.paths,
            self.library,
            self.playlist_store,
            self.mark_store,
            self.history_store,
            self.model,
            lambda: self.settings,
            lambda: self.feature_cache,
            lambda: self.network_cache,
        )

    @cached_property
    def taste(self) -> TasteService:
        from oddly.core.services.taste import TasteService

        return TasteService(
            self.taste_registry, self.library, self.similarity, self.history_store, self.events
        )

    @cached_property
    def named_tastes(self) -> NamedTasteService:
        from oddly.core.services.named_tastes import NamedTasteService

        return NamedTasteService(
            self.taste_registry,
            self.library,
            self.similarity,
            self.playlist_store,
            self.export_store,
            self.events,
        )

    @cached_property
    def invitations(self) -> InvitationService:
        from oddly.core.services.invitations import InvitationService
        from oddly.core.taste.invitations import InvitationBackoff

        return InvitationService(
            InvitationBackoff(self.paths), self.similarity, lambda: self.settings
        )

    @cached_property
    def listening_test(self) -> ListeningTestService:
        from oddly.core.services.listening_test import ListeningTestService

        return ListeningTestService(
            self.library, self.similarity, self.events, lambda: self.settings, self.taste.get_clip
        )

    @cached_property
    def ratings(self) -> RatingService:
        return RatingService(self.rating_store, self.imported_store, self.library, self.events)

    @cached_property
    def imports(self) -> ImportService:
        from oddly.core.services.imports import ImportService

        return ImportService(
            self.imported_store,
            self.rating_store,
            self.playlist_store,
            self.catalogue,
            TrackRegistry(self.paths),
            self.library,
            self.events,
        )

    @cached_property
    def statistics(self) -> StatisticsService:
        from oddly.core.services.statistics import StatisticsService

        return StatisticsService(self.history_store, self.library, self.sound)

    @cached_property
    def duplicates(self) -> DuplicateService:
        from oddly.core.services.duplicates import DuplicateService

        return DuplicateService(self.library, self.similarity, self.feature_cache)

    @cached_property
    def scrobble_stores(self) -> dict[str, ScrobbleStore]:
        from oddly.core.scrobbling.protocol import PROVIDERS
        from oddly.core.scrobbling.store import ScrobbleStore

        return {name: ScrobbleStore(self.paths, name) for name in PROVIDERS}

    @cached_property
    def scrobble_accounts(self) -> ScrobbleAccountService:
        from oddly.core.services.scrobble_accounts import ScrobbleAccountService

        return ScrobbleAccountService(self.scrobble_stores)

    @cached_property
    def screen_state(self) -> ScreenStateService:
        return ScreenStateService(self.paths, self.settings)

    @cached_property
    def playlists(self) -> PlaylistService:
        from oddly.core.services.playlists import PlaylistService

        return PlaylistService(
            self.playlist_store,
            self.export_store,
            self.library,
            self.events,
            lambda: self.similarity.space,
        )

    @cached_property
    def vector_export(self) -> VectorExportService:
        from oddly.core.services.vector_export import VectorExportService

        return VectorExportService(self.library, self.similarity, self.export_store)

    @cached_property
    def mixes(self) -> MixService:
        from oddly.core.services.mix import MixService

        return MixService(
            self.library,
            self.similarity,
            self.playlist_store,
            self.history_store,
            self.sound,
            self.ratings.get_ratings_by_id,
            self.settings.wander,
        )

    @cached_property
    def store_monitor(self) -> StoreMonitor:
        from oddly.core.services.store_monitor import StoreMonitor

        stores = self.root_store, self.mark_store, self.rating_store, self.playlist_store
        return StoreMonitor(self.library, self.similarity, self.model, *stores, self.events)

    @cached_property
    def scan(self) -> ScanService:
        from oddly.core.services.scan import ScanService

        return ScanService(
            self.paths, self.library, self.similarity, self.events, self._create_scan_job
        )

    @cached_property
    def track_references(self) -> TrackReferenceService:
        from oddly.core.library.stickers import StickerStore
        from oddly.core.services.track_references import TrackReferenceService

        return TrackReferenceService(
            self.paths,
            self.mark_store,
            self.history_store,
            self.playlist_store,
            self.taste_registry,
            [self.rating_store, self.imported_store, StickerStore(self.paths)],
        )

    def create_catalogue_update(self, roots: Sequence[Path] | None = None) -> CatalogueUpdate:
        """Walk `roots`, by default the library's, and compare their files with the catalogue."""
        from oddly.core.library.scanner import CatalogueUpdate

        return CatalogueUpdate(
            self.catalogue,
            TrackRegistry(self.paths),
            self.track_references,
            roots or self.root_store.get_roots(),
            self.settings.legacy_tag_encoding or None,
        )

    def _create_scan_job(self, on_progress: ProgressHandler) -> ScanJob:
        from oddly.core.services.scan_job import ScanJob

        return ScanJob(
            self.create_catalogue_update,
            self.feature_cache,
            [self.tempo_key_cache, self.network_cache],
            SpokenTrackStore(self.paths),
            on_progress,
        )

    @cached_property
    def history(self) -> HistoryService:
        from oddly.core.services.history import HistoryService

        return HistoryService(self.history_store, self.storage_executor, self.events)

    @cached_property
    def playback(self) -> PlaybackService:
        from oddly.core.services.playback import PlaybackService

        return PlaybackService(
            self._engine, self.audio_output, self.effect_controls, self.auto_queue, self.events
        )

    @cached_property
    def queue(self) -> QueueService:
        from oddly.core.services.queue import QueueService

        return QueueService(self._engine, self.library, self.storage_executor, self.events)

    @cached_property
    def positional_queue(self) -> PositionalQueueService:
        from oddly.core.services.positional_queue import PositionalQueueService

        return PositionalQueueService(self._engine, self.events)

    @cached_property
    def stickers(self) -> StickerService:
        from oddly.core.library.stickers import StickerStore
        from oddly.core.services.stickers import StickerService

        return StickerService(StickerStore(self.paths), self.ratings)

    @cached_property
    def auto_queue(self) -> AutoQueueService:
        from oddly.core.services.auto_queue import AutoQueueService

        return AutoQueueService(self._engine, lambda: self.planner, lambda: self.mixes, self.events)

    @cached_property
    def planner(self) -> Planner:
        from oddly.core.autoqueue.planner import Planner

        return Planner(
            create_pool=self.mixes.create_pool,
            get_space=lambda: self.similarity.space,
            get_plays=self.history_store.get_plays,
        )

    @cached_property
    def player_state(self) -> PlayerStateSaver:
        from oddly.core.playback.state_store import PlayerStateStore
        from oddly.core.services.player_state import PlayerStateSaver

        return PlayerStateSaver(
            PlayerStateStore(self.paths),
            self._engine,
            self.audio_output,
            self.effect_controls,
            self.auto_queue,
            self.library,
            self.store_monitor,
            self.settings,
            self.storage_executor,
            self.events,
        )

    @cached_property
    def audio_output(self) -> AudioOutput:
        from oddly.core.playback.output import AudioOutput

        return AudioOutput(self.effect_controls, self.events)

    @cached_property
    def effect_controls(self) -> EffectControls:
        from oddly.core.playback.effect_controls import EffectControls

        return EffectControls(self.library.is_speech)

    @cached_property
    def mixer_config(self) -> MixerConfig:
        from oddly.core.playback.transitions import MixerConfig

        return MixerConfig(
            self.settings.crossfade_seconds,
            self.settings.even_loudness,
            get_album=lambda track: self.library.snapshot.get_album(track),
            get_loudness=lambda track_id: self.feature_cache.get_summary(track_id),
        )

    @cached_property
    def _engine(self) -> PlaybackEngine:
        from oddly.core.playback.engine import PlaybackEngine

        return PlaybackEngine(self.audio_output, self.mixer_config, self.events)
