"""`oddly scrobble`."""

import sys

import click

from oddly.core.scrobbling.protocol import PROVIDERS
from oddly.core.text import sanitise_text
from oddly.tui.commands.options import get_option, json_option, open_services
from oddly.tui.commands.output import print_json, print_note

SERVICE_TYPE = click.Choice(list(PROVIDERS), case_sensitive=False)


@click.group()
def command() -> None:
    """Send what you play to ListenBrainz or Last.fm."""


@command.command("login")
@click.argument("service", type=SERVICE_TYPE)
@click.option("--url", metavar="URL", help="A compatible server, instead of the service's own.")
def log_in(service: str, url: str | None) -> None:
    """Start scrobbling.

    Asks for ListenBrainz's user token, or for Last.fm's API key and shared secret. When standard
    input is piped, they are read from it, one a line.
    """
    provider = PROVIDERS[service]
    if sys.stdin.isatty():
        if url is None:
            click.echo(provider.help_text, err=True)
        credentials = [
            click.prompt(f"{provider.label} {name}", hide_input=True, err=True).strip()
            for name in provider.credential_names
        ]
    else:
        lines = (sys.stdin.buffer.readline(4096) for _ in provider.credential_names)
        credentials = [line.decode(errors="replace").strip() for line in lines]
    status = open_services().scrobble_accounts.log_in(
        service,
        credentials,
        url,
        lambda page: print_note(f"open this page to allow access: {page}"),
    )
    click.echo(sanitise_text(status.format_summary()))


@command.command("logout")
@click.argument("service", type=SERVICE_TYPE, required=False)
def log_out(service: str | None) -> None:
    """Stop scrobbling, by default everywhere. Deletes the credentials and any unsent listens."""
    for name in [service] if service else PROVIDERS:
        click.echo(open_services().scrobble_accounts.log_out(name))


@command.command("status")
@json_option
def print_status() -> None:
    """Print each service's account, the number of unsent listens and the last error."""
    statuses = open_services().scrobble_accounts.list_statuses()
    if get_option("json"):
        keys = "service", "logged_in", "user", "url", "pending", "error"
        print_json([dict(zip(keys, status, strict=True)) for status in statuses])
    else:
        click.echo("\n".join(sanitise_text(status.format_summary()) for status in statuses))
