"""Oddly's two themes, and the colours that the settings file overrides."""

from dataclasses import replace
from typing import Any

from textual.color import Color, ColorParseError
from textual.theme import BUILTIN_THEMES, Theme

from oddly.core.settings import Settings, SettingsError, format_suggestion
from oddly.core.store.paths import AppPaths

MUTED = "$foreground 62%"
COLOUR_NAMES = [
    *("primary", "secondary", "accent", "foreground", "background", "surface", "panel"),
    *("success", "warning", "error"),
]
DARK = Theme(
    name="oddly-dark",
    primary="#7fb4ff",
    secondary="#b79cff",
    accent="#ffb86b",
    foreground="#dde1ea",
    background="#14161c",
    surface="#1b1e27",
    panel="#272b38",
    success="#8fd694",
    warning="#f2c66d",
    error="#ff7b85",
)
LIGHT = Theme(
    name="oddly-light",
    primary="#2563b8",
    secondary="#6f4bc4",
    accent="#b45309",
    foreground="#23262e",
    background="#fbfaf7",
    surface="#f0eee8",
    panel="#e0ddd3",
    success="#24793a",
    warning="#96650a",
    error="#bf2f3c",
    dark=False,
)


def build_themes(settings: Settings, paths: AppPaths) -> list[Theme]:
    """Return every theme, with `settings.colours` applied to the one named by `settings.theme`.

    Raises SettingsError for an unknown theme, an unknown colour name or an invalid colour.
    """
    themes = {**BUILTIN_THEMES, DARK.name: DARK, LIGHT.name: LIGHT}
    if settings.theme not in themes:
        suggestion = format_suggestion(settings.theme, list(themes))
        raise SettingsError(paths, f"'theme': there is no theme '{settings.theme}'{suggestion}")
    for name, colour in settings.colours.items():
        if name not in COLOUR_NAMES:
            suggestion = format_suggestion(name, COLOUR_NAMES)
            raise SettingsError(paths, f"unknown colour '{name}'{suggestion}")
        try:
            Color.parse(colour)
        except ColorParseError:
            raise SettingsError(paths, f"'colours.{name}': '{colour}' is not a colour") from None
    colours: dict[str, Any] = settings.colours
    themes[settings.theme] = replace(themes[settings.theme], **colours)
    return list(themes.values())
