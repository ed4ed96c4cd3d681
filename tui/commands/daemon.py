"""`oddly daemon`."""

import click

from oddly.core.daemon import run_daemon
from oddly.tui.commands.options import open_services, taste_option


@click.command()
@taste_option
def command() -> None:
    """Run the player without a screen, until `oddly ctl quit` or a signal.

    `oddly` attaches a screen to it, and `oddly ctl` controls it.
    """
    run_daemon(open_services())
