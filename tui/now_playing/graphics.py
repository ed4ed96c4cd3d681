"""Detects support for the Sixel and Kitty graphics protocols."""

import logging
import os
import re

VERSION_TIMEOUT_SECONDS = 0.2
MIN_KITTY_VERSION = (0, 28)


def detect_graphics_support() -> bool:
    """Query the terminal. Call before the app starts, while its replies can still be read."""
    # Multiplexers do not forward images reliably, and textual-image divides by the size.
    is_multiplexed = os.environ.get("TERM", "").startswith(("screen", "tmux", "linux"))
    if is_multiplexed or "NO_COLOR" in os.environ or 0 in os.get_terminal_size():
        return False
    logging.getLogger("textual_image").setLevel(logging.ERROR)
    from textual_image import renderable, widget  # noqa: F401  # The imports send the queries.

    if renderable.Image is renderable.TGPImage:
        return supports_image_placeholders(_query_terminal_version())
    return renderable.Image is renderable.SixelImage


def supports_image_placeholders(version: str) -> bool:
    """Whether the terminal named by `version`, its reply to XTVERSION, draws Kitty placeholders.

    Others, such as kitty before 0.28, accept the protocol but print the placeholders as text.
    """
    if match := re.search(r"kitty\((\d+)\.(\d+)", version):
        return (int(match[1]), int(match[2])) >= MIN_KITTY_VERSION
    return "ghostty" in version


def _query_terminal_version() -> str:
    from textual_image._terminal import TerminalError, capture_terminal_response

    try:
        with capture_terminal_response("\x1bP>|", "\x1b\\", VERSION_TIMEOUT_SECONDS) as response:
            print("\x1b[>0q", end="", flush=True)
    except TerminalError, TimeoutError:
        return ""
    return str(response.sequence)
