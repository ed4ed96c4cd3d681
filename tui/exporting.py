"""Exports from the player, which ask before they replace a file of the user's."""

from collections.abc import Callable
from pathlib import Path

from textual.dom import DOMNode

from oddly.core.store.exports import ForeignFileError
from oddly.tui.background import run_write
from oddly.tui.widgets.dialogs import ChoiceDialog


def run_export[Result](
    node: DOMNode, export: Callable[[bool], Result], on_success: Callable[[Result], object]
) -> None:
    """Run ``export(force)`` off the UI thread: first unforced, then forced if the user agrees."""

    def try_export() -> Result | ForeignFileError:
        try:
            return export(False)
        except ForeignFileError as error:
            return error

    def confirm_replacement(path: Path) -> None:
        dialog = ChoiceDialog(f"{path} exists", {"Keep it": None, "Replace it": True})
        dialog.open(node.app, lambda force: run_write(node, lambda: export(force), on_success))

    def handle_outcome(outcome: Result | ForeignFileError) -> None:
        if isinstance(outcome, ForeignFileError):
            confirm_replacement(outcome.path)
        else:
            on_success(outcome)

    run_write(node, try_export, handle_outcome, delays_keys=True)
