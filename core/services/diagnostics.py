"""The checks behind `oddly doctor`."""

import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from oddly.core.errors import OddlyError, format_error
from oddly.core.features.cache import FeatureCache
from oddly.core.features.descriptors.cache import DescriptorCache
from oddly.core.features.musicnn.specification import INSTALL_HINT
from oddly.core.library.history import HistoryStore
from oddly.core.library.marks import Mark, MarkStore
from oddly.core.library.playlists import PlaylistStore
from oddly.core.library.tags.legacy_notice import describe_legacy_text
from oddly.core.playback.libvlc import NO_PLUGINS_MESSAGE, LibVlc
from oddly.core.playback.output import DUMMY_DEVICE_ID
from oddly.core.services.library import LibraryService
from oddly.core.services.model import ModelService
from oddly.core.settings import Settings, get_settings_path
from oddly.core.store.atomic import translate_write_errors
from oddly.core.store.log_file import get_log_path
from oddly.core.store.paths import AppPaths
from oddly.core.text import format_count

SILENCE_SAMPLE_RATE = 44100
SILENCE_SECONDS = 0.5
NO_DEVICE_DETAIL = "there is none: connect one, or start the sound server (PipeWire or PulseAudio)"


class CheckResult(NamedTuple):
    name: str
    is_ok: bool
    detail: str


class DiagnosticsReport(NamedTuple):
    checks: list[CheckResult]
    problems: dict[str, str]  # The reason, by path, why a file could not be read or analysed.


@dataclass(frozen=True)
class DiagnosticsService:
    """Settings and features come from callables, since loading them is part of the checks."""

    paths: AppPaths
    library: LibraryService
    playlist_store: PlaylistStore
    mark_store: MarkStore
    history_store: HistoryStore
    model: ModelService
    get_settings: Callable[[], Settings]
    get_feature_cache: Callable[[], DescriptorCache]
    get_network_cache: Callable[[], FeatureCache]

    def run_checks(self, validate_settings: Callable[[Settings], object]) -> DiagnosticsReport:
        """Run every check. One that raises OddlyError or OSError fails, with that message.

        `validate_settings` checks the settings that only the front end knows, such as the theme.
        """
        report = DiagnosticsReport([], {})

        def check_settings() -> str:
            validate_settings(self.get_settings())
            return str(get_settings_path(self.paths))

        def check_library() -> str:
            report.problems.update(self.library.get_problems())
            return self._describe_library()

        checks: dict[str, Callable[[], str]] = {
            "libVLC": _check_libvlc,
            "Audio device": _check_audio_device,
            "Settings": check_settings,
            "Stored data": self._check_stored_data,
            "Folders": self._check_roots,
            "Library": check_library,
            "Neural network": self._describe_network,
            "Log file": self._describe_log_file,
        }
        for name, run_check in checks.items():
            try:
                report.checks.append(CheckResult(name, True, run_check()))
            except (OddlyError, OSError) as error:
                report.checks.append(CheckResult(name, False, format_error(error)))
        return report

    def _check_stored_data(self) -> str:
        for directory in self.paths.data, self.paths.cache:
            with (
                translate_write_errors(directory / "a file"),
                tempfile.TemporaryFile(dir=directory, buffering=0) as file,
            ):
                file.write(b"test")
        counts = [
            format_count(len(self.playlist_store.list_playlists()), "playlist"),
            format_count(len(self.mark_store.get_track_ids(Mark.FAVOURITE)), "favourite"),
            format_count(len(self.history_store.get_plays()), "play"),
        ]
        return f"{', '.join(counts)} in {self.paths.data}"

    def _check_roots(self) -> str:
        roots = self.library.get_roots()
        if missing := [str(root) for root in roots if not root.is_dir()]:
            raise OddlyError(f"not found, so their tracks are unavailable: {', '.join(missing)}")
        return ", ".join(map(str, roots)) or "none yet: run `oddly scan FOLDER`"

    def _describe_library(self) -> str:
        tracks = self.library.snapshot.tracks
        processed_ids = self.get_feature_cache().get_processed_ids()
        unavailable_count = sum(not track.available for track in tracks)
        pending_count = sum(track.id not in processed_ids for track in tracks)
        counts = (
            f"{format_count(len(tracks), 'track')}, {unavailable_count:,} unavailable, "
            f"{pending_count:,} to analyse"
        )
        return ". ".join(filter(None, [counts, describe_legacy_text(tracks)]))

    def _describe_network(self) -> str:
        """A missing network is not a failure, since it is optional."""
        if not self.model.is_network_installed:
            if self.model.graph_path.exists():
                raise OddlyError(f"{self.model.graph_path} is corrupt: {INSTALL_HINT}")
            return f"not installed: {INSTALL_HINT}"
        pending_ids = (
            self.library.snapshot.by_id.keys() - self.get_feature_cache().get_failures().keys()
        )
        pending_ids -= self.get_network_cache().get_processed_ids()
        return f"MusiCNN in {self.model.graph_path}, {len(pending_ids):,} to analyse"

    def _describe_log_file(self) -> str:
        path = get_log_path(self.paths)
        return str(path) if path.exists() else f"{path} (nothing logged yet)"


def _check_libvlc() -> str:
    with closing(LibVlc()) as player:
        return player.version


def _check_audio_device() -> str:
    """Play SILENCE_SECONDS of silence: only playback reveals whether a device accepts audio."""
    with closing(LibVlc()) as player:
        player.play(bytes, SILENCE_SAMPLE_RATE)  # `bytes(n)` returns n zero bytes.
        player.has_device_failed()  # The first call starts monitoring libVLC's log.
        time.sleep(SILENCE_SECONDS)
        devices, has_failed = player.list_devices(), player.has_device_failed()
        is_missing_plugins = player.has_ended
        player.stop()
        if is_missing_plugins:
            raise OddlyError(NO_PLUGINS_MESSAGE)
        if has_failed or {device.id for device in devices} == {DUMMY_DEVICE_ID}:
            raise OddlyError(NO_DEVICE_DETAIL)
    return ", ".join(f"{device.name} ({device.id})" for device in devices) or "the default one"
