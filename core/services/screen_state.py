"""What the screen remembers between launches: the theme, the columns and the last position."""

from collections.abc import Container

from oddly.core.settings import Settings
from oddly.core.store.documents import DocumentFile
from oddly.core.store.overrides import resolve_override
from oddly.core.store.paths import AppPaths
from oddly.core.store.schemas.screen import (
    COLUMNS_TABLE,
    POSITION_TABLE,
    SCREEN_SCHEMA,
    THEME_TABLE,
    ColumnsRow,
    ScreenPosition,
    ThemeRow,
)


class ScreenStateService:
    """A selected theme or column list overrides `settings` until that setting changes."""

    def __init__(self, paths: AppPaths, settings: Settings) -> None:
        self._file = DocumentFile(paths.data / "screen.json", SCREEN_SCHEMA)
        self._settings = settings

    def get_theme(self, available_names: Container[str]) -> str:
        row = self._file.read().get_first_row(THEME_TABLE)
        override = (row.configured_name, row.selected_name) if row else None
        name = resolve_override(override, self._settings.theme)
        return name if name in available_names else self._settings.theme

    def set_theme(self, name: str) -> None:
        with self._file.edit() as database:
            database.replace_rows(THEME_TABLE, [ThemeRow(self._settings.theme, name)])

    def get_columns(self, available_names: Container[str]) -> list[str]:
        """Return the names of the track tables' columns. An empty list means automatic."""
        row = self._file.read().get_first_row(COLUMNS_TABLE)
        override = (row.configured_names, row.selected_names) if row else None
        names = resolve_override(override, self._settings.columns)
        return [name for name in names if name in available_names]

    def set_columns(self, names: list[str]) -> None:
        with self._file.edit() as database:
            database.replace_rows(COLUMNS_TABLE, [ColumnsRow(self._settings.columns, names)])

    def get_position(self) -> ScreenPosition:
        return self._file.read().get_first_row(POSITION_TABLE) or ScreenPosition()

    def set_position(self, position: ScreenPosition) -> None:
        if position != self.get_position():
            with self._file.edit() as database:
                database.replace_rows(POSITION_TABLE, [position])
