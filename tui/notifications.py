"""Shows errors and logged warnings as toasts, since stderr is not visible in the player."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from textual.app import App
from textual.dom import DOMNode

from oddly.core.errors import OddlyError, format_error
from oddly.core.text import sanitise_text

TOAST_SECONDS = 3
WARNING_TOAST_SECONDS = 10
MAX_TOAST_COUNT = 3

log = logging.getLogger(__name__)


class NotifyingApp(App[None]):
    """An app that shows an action's error as a toast, and logs the traceback of a crash."""

    NOTIFICATION_TIMEOUT = TOAST_SECONDS

    def __init__(self) -> None:
        super().__init__()
        self._toast_expiry_times: dict[str, float] = {}

    def notify(self, message: str, **options: Any) -> None:
        """Show `message` as plain text, since it may hold tags, unless it is already visible."""
        now = time.monotonic()
        visible = {text: end for text, end in self._toast_expiry_times.items() if end > now}
        if message in visible:
            return
        if len(visible) >= MAX_TOAST_COUNT:
            self.call_later(self.clear_notifications)
            visible = {}
        visible[message] = now + (options.get("timeout") or TOAST_SECONDS)
        self._toast_expiry_times = visible
        options["markup"] = False
        super().notify(sanitise_text(message), **options)

    async def run_action(
        self,
        action: str | tuple[str, str, tuple[object, ...]],
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        with notify_errors(self):
            return await super().run_action(action, default_namespace, namespaces)
        return True

    def _handle_exception(self, error: Exception) -> None:
        """Textual routes every unhandled exception here, and has no public hook for them."""
        log.critical("the player crashed", exc_info=error)
        super()._handle_exception(error)


def notify_warning(node: DOMNode, message: str) -> None:
    node.app.notify(message, severity="warning", timeout=WARNING_TOAST_SECONDS)


@contextmanager
def notify_errors(app: App[Any]) -> Iterator[None]:
    """Catch OddlyError and OSError, show the message as a toast, and log the traceback."""
    try:
        yield
    except (OddlyError, OSError) as error:
        log.info("%s", error, exc_info=True)
        app.notify(format_error(error), severity="error")


class _WarningHandler(logging.Handler):
    def __init__(self, on_warning: Callable[[str], object]) -> None:
        super().__init__(logging.WARNING)
        self._on_warning = on_warning

    def emit(self, record: logging.LogRecord) -> None:
        self._on_warning(record.getMessage())


@contextmanager
def redirect_warnings(on_warning: Callable[[str], object]) -> Iterator[None]:
    """Replace the root logger's handlers with `on_warning`, which any thread may call."""
    root_logger = logging.getLogger()
    previous_handlers, root_logger.handlers = root_logger.handlers, [_WarningHandler(on_warning)]
    try:
        yield
    finally:
        root_logger.handlers = previous_handlers
