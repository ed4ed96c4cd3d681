"""The dialogs that import another player's library, and the offer to do so."""

from functools import partial
from pathlib import Path

from textual.widget import Widget

from oddly.core.library.importers.report import ImportReport
from oddly.core.library.importers.sources import SOURCES
from oddly.core.services.imports import ImportService
from oddly.tui.background import run_in_background, run_write
from oddly.tui.keys.bindings import describe_key
from oddly.tui.widgets.dialogs import ChoiceDialog, DetailsDialog, PromptDialog

OFFER_TIMEOUT_SECONDS = 60
MAX_UNMATCHED_SHOWN = 300


class ImportFlow:
    def __init__(self, screen: Widget, imports: ImportService) -> None:
        self._screen, self._imports = screen, imports
        self._has_offered = False

    def offer_import(self) -> None:
        """Offer each source once. It is a toast, since a dialog would capture typed keys."""
        if not self._has_offered:
            run_in_background(self._screen, self._imports.list_sources_to_offer, self._show_offer)

    def select_source(self) -> None:
        run_in_background(self._screen, self._imports.find_libraries, self._show_sources)

    def _show_offer(self, source_names: list[str]) -> None:
        if source_names and not self._has_offered:
            self._has_offered = True
            labels = " and ".join(SOURCES[name].label for name in source_names)
            key = describe_key(self._screen, "folders.import")
            self._screen.notify(
                f"Found {labels}. Press {key} to import your playlists, ratings and play counts.",
                timeout=OFFER_TIMEOUT_SECONDS,
            )
            run_write(self._screen, partial(self._imports.record_offer, source_names))

    def _show_sources(self, found: dict[str, Path]) -> None:
        options = {f"{SOURCES[name].label} (found)": name for name in found}
        options |= {source.label: name for name, source in SOURCES.items() if name not in found}
        ChoiceDialog("Import from", options).open(
            self._screen.app, lambda name: self._prompt_for_path(name, str(found.get(name, "")))
        )

    def _prompt_for_path(self, source_name: str, value: str, error: str = "") -> None:
        """If the import fails, the prompt reopens with its `error`."""
        source = SOURCES[source_name]

        def start_import(text: str) -> None:
            self._screen.notify(f"Importing from {source.label}")
            job = partial(self._imports.import_library, source_name, Path(text))
            on_error = partial(self._prompt_for_path, source_name, text)
            run_write(self._screen, job, self._show_report, on_error)

        note = error or f"Where is {source.path_description}? Oddly only reads it."
        PromptDialog(f"Import from {source.label}", value, note, is_path=True).open(
            self._screen.app, start_import
        )

    def _show_report(self, report: ImportReport) -> None:
        sections: dict[str, dict[str, str]] = {"": {}}
        for label, value in report.format_summary():
            if label in ("Playlist", "Note"):
                section = sections.setdefault(f"{label}s", {})
                section[str(len(section) + 1)] = value
            else:
                sections[""][label] = value
        if report.unmatched:
            shown = enumerate(report.unmatched[:MAX_UNMATCHED_SHOWN], 1)
            sections[f"Not matched: {len(report.unmatched):,}"] = {
                str(number): name for number, name in shown
            }
        title = f"Imported from {SOURCES[report.source].label}"
        self._screen.app.push_screen(DetailsDialog(title, sections))
