"""`oddly import`."""

from pathlib import Path

import click
from msgspec import to_builtins

from oddly.core.library.importers.sources import SOURCES
from oddly.core.text import sanitise_text
from oddly.tui.commands.options import get_option, json_option, open_services
from oddly.tui.commands.output import print_json

MAX_UNMATCHED_SHOWN = 20


@click.command()
@click.argument("source", type=click.Choice(list(SOURCES), case_sensitive=False))
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option("--dry-run", "is_dry_run", is_flag=True, help="Report, and change nothing.")
@click.option(
    "--rating-scale",
    type=click.IntRange(1, 255),
    metavar="N",
    help="The source's value for five stars, if it is not the usual one.",
)
@json_option
def command(source: str, path: Path | None, is_dry_run: bool, rating_scale: int | None) -> None:
    """Import playlists, ratings, play counts and added dates from another player.

    PATH is cmus's directory, mpd.conf, the database or the XML file. It defaults to the program's
    usual location, and is only read.
    """
    report = open_services().imports.import_library(
        source, path, is_dry_run=is_dry_run, rating_scale=rating_scale
    )
    if get_option("json"):
        print_json(to_builtins(report))
        return
    rows = report.format_summary()
    rows += [("Not matched", name) for name in report.unmatched[:MAX_UNMATCHED_SHOWN]]
    if (hidden_count := len(report.unmatched) - MAX_UNMATCHED_SHOWN) > 0:
        rows.append(("Not matched", f"{hidden_count:,} more, which --json lists"))
    click.echo(sanitise_text(f"{'Would import' if is_dry_run else 'Imported'} {report.path}"))
    for label, value in rows:
        click.echo(f"{label:<12} {sanitise_text(value)}")
