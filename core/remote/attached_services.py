"""The container of a screen's process."""

import socket
from collections.abc import Callable
from functools import cached_property
from typing import cast

from oddly.core.remote.link import DaemonLink
from oddly.core.remote.mirror import StateMirror
from oddly.core.remote.proxies import PlaybackProxy, QueueProxy, ServiceProxy
from oddly.core.services.auto_queue import AutoQueueService
from oddly.core.services.container import Services
from oddly.core.services.playback import PlaybackService
from oddly.core.services.queue import QueueService
from oddly.core.services.scan import ScanService
from oddly.core.store.log_file import get_log_path
from oddly.core.store.paths import AppPaths


class AttachedServices(Services):
    """The services that run in the daemon are proxies, typed as the classes that they represent.

    All others run in this process, on the same locked files, so searching needs no round trip.
    """

    def __init__(
        self, paths: AppPaths, taste_name: str | None, connect: Callable[[], socket.socket]
    ) -> None:
        super().__init__(paths, taste_name)
        monitor = self.store_monitor
        self._mirror = StateMirror(lambda: self.library.snapshot, monitor.reload_stores)
        self.link = DaemonLink(
            connect, self._mirror, monitor, self.similarity, self.events, get_log_path(paths)
        )

    @cached_property
    def playback(self) -> PlaybackService:
        return cast(PlaybackService, self._create_proxy(PlaybackProxy, "playback"))

    @cached_property
    def queue(self) -> QueueService:
        return cast(QueueService, self._create_proxy(QueueProxy, "queue"))

    @cached_property
    def auto_queue(self) -> AutoQueueService:
        return cast(AutoQueueService, self._create_proxy(ServiceProxy, "auto_queue"))

    @cached_property
    def scan(self) -> ScanService:
        return cast(ScanService, self._create_proxy(ServiceProxy, "scan"))

    def _create_proxy(self, proxy_class: type[ServiceProxy], name: str) -> object:
        return proxy_class(
            name, self.link, self._mirror, lambda: self.library.snapshot, self.events
        )
