"""The dialogs that show the scrobbling accounts, and log in and out."""

from collections.abc import Callable
from functools import partial

from textual.screen import Screen

from oddly.core.scrobbling.protocol import PROVIDERS
from oddly.core.services.container import Services
from oddly.tui.background import run_in_background, run_write
from oddly.tui.keys.bindings import create_bindings
from oddly.tui.widgets.dialogs import ChoiceDialog, DetailsDialog, PromptDialog


class ScrobbleActions(Screen[None]):
    BINDINGS = create_bindings({"app.scrobbling": "show_scrobbling"})

    services: Services

    def action_show_scrobbling(self) -> None:
        options: dict[str, Callable[[], object] | None] = {}
        for status in self.services.scrobble_accounts.list_statuses():
            name, label = status.service_name, PROVIDERS[status.service_name].label
            details = DetailsDialog(label, {"": {"Status": status.format_summary()}})
            options[f"Log in to {label}…"] = partial(self._prompt_for_server, name, status.url)
            if status.is_logged_in:
                options[status.format_summary()] = partial(self.app.push_screen, details)
                discarded = ", and discard the waiting listens" * bool(status.pending_count)
                options[f"Log out of {label}{discarded}"] = partial(self._log_out, name)
        ChoiceDialog("Scrobbling", options).open(self.app, lambda action: action())

    def _prompt_for_server(self, service_name: str, url: str) -> None:
        note = "Change this only for a compatible server"
        PromptDialog("Server", url or PROVIDERS[service_name].default_url, note).open(
            self.app, lambda url: self._collect_credentials(service_name, url, [])
        )

    def _collect_credentials(self, service_name: str, url: str, credentials: list[str]) -> None:
        """Prompt for the first credential that is missing or, if none is, log in."""
        provider, app = PROVIDERS[service_name], self.app

        def show_approval_page(page_url: str) -> None:
            details = {"Open this page to allow access": {"Page": page_url}}
            app.push_screen(DetailsDialog(provider.label, details))

        if names := provider.credential_names[len(credentials) :]:
            title = f"{provider.label} {names[0]}"
            PromptDialog(title, note=provider.help_text, is_secret=True).open(
                app, lambda text: self._collect_credentials(service_name, url, [*credentials, text])
            )
        else:
            # Not `run_write`: waiting for the approval would delay every other write.
            log_in = partial(self.services.scrobble_accounts.log_in, service_name, credentials, url)
            run_in_background(
                self,
                lambda: log_in(partial(app.call_from_thread, show_approval_page)),
                lambda status: self.notify(status.format_summary()),
            )

    def _log_out(self, service_name: str) -> None:
        run_write(self, partial(self.services.scrobble_accounts.log_out, service_name), self.notify)
