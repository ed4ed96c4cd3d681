"""Offering and installing the neural network."""

import subprocess
import sys

from textual.dom import DOMNode
from textual.screen import Screen

from oddly.core.errors import OddlyError
from oddly.core.features.musicnn.specification import DOWNLOAD_SIZE
from oddly.core.services.container import Services
from oddly.tui.background import run_in_background
from oddly.tui.keys.bindings import create_bindings, describe_key


class NetworkActions(Screen[None]):
    BINDINGS = create_bindings({"app.install": "install_network"})

    services: Services
    _is_installing = False

    def action_install_network(self) -> None:
        def finish(message: str | None) -> None:
            self._is_installing = False
            if message:
                self.notify(message, severity="error")
            else:
                self.services.scan.request_scan()
                self.notify("Installed. Oddly now listens to your music in the background.")

        if self.services.model.is_network_installed:
            self.notify("The neural network is already installed")
        elif not self._is_installing:
            self._is_installing = True
            self.notify(f"Downloading the neural network ({DOWNLOAD_SIZE})…")
            run_in_background(self, _run_installer, finish, finish)


def format_network_offer(node: DOMNode) -> str:
    return (
        f"Press {describe_key(node, 'app.install')} to let Oddly hear genres, instruments and "
        f"voices (a {DOWNLOAD_SIZE} download)."
    )


def _run_installer() -> None:
    """Install in a child process, whose large imports then do not stay in the player's memory."""
    command = [sys.executable, "-P", "-m", "oddly.tui", "model", "install"]
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    if result.returncode:
        raise OddlyError(result.stderr.strip().rpartition("oddly: ")[2] or "the download failed")
