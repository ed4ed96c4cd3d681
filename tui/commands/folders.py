"""`oddly folders`."""

from pathlib import Path

import click

from oddly.core.text import format_count, sanitise_text
from oddly.tui.commands.options import get_option, json_option, open_services
from oddly.tui.commands.output import print_json


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context) -> None:
    """List the library's folders. `oddly scan FOLDER` adds one."""
    if context.invoked_subcommand:
        return
    paths = list(map(str, open_services().library.get_roots()))
    if get_option("json"):
        print_json(paths)
    else:
        click.echo("".join(f"{sanitise_text(path)}\n" for path in paths), nl=False)


@command.command("remove")
@click.argument("directory", metavar="FOLDER", type=click.Path(path_type=Path))
def remove_root(directory: Path) -> None:
    """Take FOLDER out of the library. Its files, plays and answers are kept."""
    open_services().library.remove_root(directory)


@command.command()
def forget_unavailable() -> None:
    """Stop listing tracks whose drive is not coming back. Their plays and answers are kept."""
    click.echo(f"Forgot {format_count(open_services().library.forget_unavailable(), 'file')}")
