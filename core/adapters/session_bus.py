"""Connects to the D-Bus session bus as an MPRIS player."""

import logging
import os
from collections.abc import Awaitable, Callable, Sequence
from urllib.parse import quote

from dbus_fast import NameFlag, RequestNameReply
from dbus_fast.aio import MessageBus
from dbus_fast.service import ServiceInterface

BUS_NAME = "org.mpris.MediaPlayer2.oddly"
OBJECT_PATH = "/org/mpris/MediaPlayer2"

log = logging.getLogger(__name__)


async def serve_interfaces(
    interfaces: Sequence[ServiceInterface], publish_next_change: Callable[[], Awaitable[None]]
) -> None:
    """Export `interfaces`, and await `publish_next_change` repeatedly while connected.

    Returns when there is no session bus, or it disconnects.
    """
    try:
        bus = await MessageBus(_find_bus_address()).connect()
        try:
            for interface in interfaces:
                bus.export(OBJECT_PATH, interface)
            reply = await bus.request_name(BUS_NAME, NameFlag.DO_NOT_QUEUE)
            if reply is not RequestNameReply.PRIMARY_OWNER:
                await bus.request_name(f"{BUS_NAME}.instance{os.getpid()}")
            while bus.connected:
                await publish_next_change()
            await bus.wait_for_disconnect()
        finally:
            bus.disconnect()
    except Exception:  # dbus-fast documents no narrower type, and playback must continue.
        log.info("MPRIS is disabled", exc_info=True)


def _find_bus_address() -> str | None:
    """Clients fall back to systemd's socket when no address is set, but dbus-fast does not."""
    runtime_directory = os.environ.get("XDG_RUNTIME_DIR")
    if runtime_directory and not os.environ.get("DBUS_SESSION_BUS_ADDRESS"):
        socket_path = os.path.join(runtime_directory, "bus")
        if os.path.exists(socket_path):
            return f"unix:path={quote(os.fsencode(socket_path))}"
    return None
