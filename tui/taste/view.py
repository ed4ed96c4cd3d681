"""The Taste view: what the current taste changes, its answers, and managing tastes."""

import time
from collections.abc import Callable, Set
from functools import partial
from os.path import expanduser
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from oddly.core.api import LibraryChanged, SpaceChanged, StoreEvent, TasteChanged
from oddly.core.services.container import Services
from oddly.core.services.taste import RemovedAnswers, TasteStatus
from oddly.core.taste.records import GROUPINGS, Answer, AnswerKind, TasteData, TasteMethod
from oddly.core.text import format_count, sanitise_text
from oddly.tui.background import run_in_background, run_write
from oddly.tui.exporting import run_export
from oddly.tui.keys.bindings import create_bindings, describe_key
from oddly.tui.taste import formatting
from oddly.tui.taste.charts import AccuracyChart, FacetChart, TasteChart
from oddly.tui.taste.comparison import ComparisonScreen
from oddly.tui.taste.neighbours import NeighbourComparison
from oddly.tui.taste.review import ReviewScreen
from oddly.tui.themes import MUTED
from oddly.tui.widgets.columns import Column
from oddly.tui.widgets.dialogs import ChoiceDialog, DetailsDialog, PromptDialog
from oddly.tui.widgets.table import Table

METHOD_LABELS = {
    TasteMethod.BAYESIAN: "Oddly's: starts from the default, and learns from few answers",
    TasteMethod.THESIS: "The 2018 thesis's: starts from nothing, and needs hundreds",
}


class TasteView(Widget):
    DEFAULT_CSS = """
    TasteView {
        #summary { height: auto; max-height: 4; padding: 0 1; }
        #charts { display: none; }
    }
    """
    BINDINGS = create_bindings(
        {
            "taste.statistics": "toggle_statistics",
            "taste.test": "start_listening_test",
            "taste.remove": "remove_answers",
            "taste.undo": "restore_answers",
            "taste.switch": "select_taste",
            "taste.method": "select_method",
            "taste.learn": "learn_from_groups",
            "taste.import": "import_taste",
            "taste.export": "export_taste",
            "taste.reset": "reset_taste",
            "taste.invitations": "toggle_invitations",
        }
    )

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.services, self._taste, self._tastes = services, services.taste, services.named_tastes
        self.answers: Table[Answer] = Table(
            [
                Column("When", _format_date, 10, min_table_width=100, style="muted"),
                Column("Alike", partial(self._get_title, 0)),
                Column("", partial(self._get_title, 1)),
                Column("Odd", partial(self._get_title, 2), style="accent"),
                Column("Kind", _format_kind, 14, style="muted"),
            ],
            id="answers",
        )
        self.answers.title = "Answers"
        self._summary = Static(id="summary")
        self.neighbours = NeighbourComparison(services)
        self._charts = Horizontal(FacetChart(), AccuracyChart(), id="charts")
        self._undo_stack: list[RemovedAnswers] = []
        self._is_loading, self._is_stale = False, True

    def compose(self) -> ComposeResult:
        yield self.answers  # First, so that it receives the focus.
        yield self._summary
        yield self.neighbours
        yield self._charts

    def refresh_playback(self) -> None:
        self.neighbours.refresh_playback()

    def on_show(self) -> None:
        self._reload_if_stale()

    def handle_store_changes(self, changes: Set[type[StoreEvent]]) -> None:
        self._is_stale |= bool(changes & {TasteChanged, SpaceChanged, LibraryChanged})
        self._reload_if_stale()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        operands = {
            "remove_answers": self.answers.has_focus and self.answers.rows,
            "restore_answers": self._undo_stack,
        }
        return bool(operands.get(action, True))

    def on_table_activated(self) -> None:
        if (answer := self.answers.current_row) and answer.kind is AnswerKind.QUESTION:
            self.app.push_screen(ReviewScreen(self.services, answer))
        elif answer:
            key = describe_key(self, "taste.remove")
            self.notify(f"{formatting.format_answer(answer)}. Press {key} to delete it.")

    def action_toggle_statistics(self) -> None:
        self.answers.focus()
        self.neighbours.display, self._charts.display = (
            self._charts.display,
            self.neighbours.display,
        )

    def action_start_listening_test(self) -> None:
        self.app.push_screen(ComparisonScreen(self.services))

    def action_remove_answers(self) -> None:
        def offer_undo(removed: RemovedAnswers) -> None:
            self._undo_stack.append(removed)
            self.refresh_bindings()
            count, key = format_count(len(answers), "answer"), describe_key(self, "taste.undo")
            self.notify(f"Deleted {count}. Press {key} to undo.")

        answers = self.answers.selected_rows
        run_write(self, partial(self._taste.remove_answers, answers), offer_undo, delays_keys=True)

    def action_restore_answers(self) -> None:
        def notify_restored(data: TasteData) -> None:
            self._undo_stack = [other for other in self._undo_stack if other is not removed]
            self.notify(f"Restored {formatting.format_record_counts(data)}")

        removed = self._undo_stack[-1]
        job = partial(self._taste.restore_answers, removed)
        run_write(self, job, notify_restored, delays_keys=True)

    def action_select_taste(self) -> None:
        def use_taste(name: str) -> None:
            if name:
                run_write(self, partial(self._tastes.use_taste, name), delays_keys=True)
            else:
                note = "For example: work, party, Sam"
                PromptDialog("New taste", note=note).open(self.app, use_taste)

        options = {taste.name: taste.name for taste in self._tastes.list_tastes()}
        ChoiceDialog("Use the taste", options | {"New taste…": ""}).open(self.app, use_taste)

    def action_select_method(self) -> None:
        current = self._taste.get_data().method
        options = {
            f"{'●' if method == current else '○'} {label}": method
            for method, label in METHOD_LABELS.items()
        }
        ChoiceDialog(f"How '{self._taste.get_name()}' learns", options).open(
            self.app, lambda method: run_write(self, partial(self._tastes.set_method, method))
        )

    def action_learn_from_groups(self) -> None:
        def learn_taste(grouping: str) -> None:
            run_write(
                self, lambda: self._tastes.use_taste(self._tastes.learn_from_groups(grouping))
            )

        options = {f"{grouping.title()}s": grouping for grouping in GROUPINGS}
        ChoiceDialog("Learn a taste from the library's", options).open(self.app, learn_taste)

    def action_export_taste(self) -> None:
        def export_taste(text: str) -> None:
            path = Path(expanduser(text))
            run_export(
                self,
                partial(self._tastes.export_taste, path),
                lambda data: self.notify(formatting.format_export_result(data, path)),
            )

        suggestion = f"~/{self._taste.get_name()}.oddly-taste.json"
        note = "The file holds no paths, titles or audio."
        prompt = PromptDialog("Export the taste to", suggestion, note, is_path=True)
        prompt.open(self.app, export_taste)

    def action_import_taste(self) -> None:
        def import_taste(text: str) -> None:
            run_write(
                self,
                partial(self._tastes.import_taste, Path(expanduser(text))),
                lambda result: self.notify(formatting.format_import_result(*result)),
            )

        prompt = PromptDialog(f"Import into '{self._taste.get_name()}'", "~/", is_path=True)
        prompt.open(self.app, import_taste)

    def action_reset_taste(self) -> None:
        name = self._taste.get_name()

        def show_backup(outcome: str, backup_path: Path | None) -> None:
            if backup_path:
                details = {"Backup": str(backup_path), "To undo": "import that file"}
                self.app.push_screen(DetailsDialog(f"'{name}' is {outcome}", {"": details}))

        jobs: dict[str, Callable[[], Path | None]] = {
            "reset": self._tastes.reset_taste,
            "deleted": partial(self._tastes.delete_taste, name),
        }
        options = {
            "Keep it": None,
            "Reset it to the default, keeping a backup": "reset",
            "Delete it, keeping a backup": "deleted",
        }
        title = f"'{name}' has {formatting.format_record_counts(self._taste.get_data())}"
        ChoiceDialog[str](title, options).open(
            self.app, lambda outcome: run_write(self, jobs[outcome], partial(show_backup, outcome))
        )

    def action_toggle_invitations(self) -> None:
        def notify_result(is_enabled: bool) -> None:
            if self.services.settings.ask_every:
                self.notify(f"Invitations are {'on' if is_enabled else 'off'}")
            else:
                self.notify("Invitations are off in the settings file: ask_every is 0")

        run_write(self, self.services.invitations.toggle_invitations, notify_result)

    def _reload_if_stale(self) -> None:
        """Only one load runs at a time, so an older status never replaces a newer one."""
        if self._is_stale and self.display and not self._is_loading:
            self._is_stale, self._is_loading = False, True
            run_in_background(self, self._taste.get_status, self._show_status, self._show_error)

    def _show_status(self, status: TasteStatus) -> None:
        self._is_loading = False
        summary = formatting.format_summary(status), MUTED
        self._summary.update(Content.assemble((status.headline, "bold $accent"), "\n", summary))
        self.neighbours.reload_neighbours()
        for chart in self.query(TasteChart):
            chart.set_status(status)
        key = describe_key(self, "app.ask")
        self.answers.empty_text = f"No answers yet. Press {key} for ten quick questions."
        hint = f"{describe_key(self, 'list.activate')} to hear or change"
        self.answers.subtitle = hint if status.data.answers else ""
        is_on_newest = self.answers.cursor == 0
        self.answers.update_rows(status.data.answers[::-1], lambda answer: answer.key)
        if is_on_newest:
            self.answers.move_cursor(0)
        self.refresh_bindings()
        self._reload_if_stale()

    def _show_error(self, message: str) -> None:
        self._is_loading = False
        self._summary.update(Content.styled(sanitise_text(message), "$error"))
        self._reload_if_stale()

    def _get_title(self, rank: int, answer: Answer) -> str:
        """Return the title of the track at `rank`, in an order that puts the odd one last."""
        index = answer.odd_last_indices[rank]
        if answer.kind is not AnswerKind.QUESTION and index == 2:
            return ""  # The reference track of step feedback, which the listener never heard.
        item = answer.items[index]
        return item.resolve_track(self.services.library.snapshot).title


def _format_date(answer: Answer) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(answer.answered_at))


def _format_kind(answer: Answer) -> str:
    if answer.kind is AnswerKind.QUESTION:
        return "can't tell" if answer.odd_index is None else "question"
    return "good step" if answer.kind is AnswerKind.GOOD_STEP else "did not belong"
