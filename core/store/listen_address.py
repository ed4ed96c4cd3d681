"""The address on which a server listens: a Unix socket, or an IP address and a port."""

import os
from pathlib import Path
from typing import NamedTuple

from oddly.core.errors import OddlyError


class TcpAddress(NamedTuple):
    host: str
    port: int


def parse_listen_address(text: str, *, has_password: bool) -> Path | TcpAddress:
    """Parse a path, "HOST:PORT" or "[IPv6]:PORT". Only loopback is valid without a password."""
    from ipaddress import ip_address  # Takes 1 ms, which every command would otherwise pay.

    if text.startswith(("/", "~")) and "\0" not in text:
        return Path(os.path.expanduser(text))
    host, _, port_text = text.rpartition(":")
    try:
        address = ip_address("127.0.0.1" if host == "localhost" else host.strip("[]"))
        port = int(port_text)
    except ValueError:
        raise OddlyError(
            f'expected an IP address and a port such as "127.0.0.1:6600", or the absolute path of '
            f"a socket, not {text!r:.80}"
        ) from None
    if not 1 <= port <= 65535:
        raise OddlyError(f"the port must be from 1 to 65535, not {port}")
    if not (address.is_loopback or has_password):
        raise OddlyError(f"{address} is reachable from other machines, so a password is required")
    return TcpAddress(str(address), port)
