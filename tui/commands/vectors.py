"""`oddly vectors`."""

from pathlib import Path

import click

from oddly.core.text import format_count, sanitise_text
from oddly.tui.commands.options import (
    force_option,
    get_option,
    json_option,
    open_services,
    taste_option,
)
from oddly.tui.commands.output import print_json


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@force_option
@taste_option
@json_option
def command(file: Path, force: bool) -> None:
    """Save the arrays `paths`, `ids` and `vectors` to FILE.npz.

    Euclidean distance between the rows of `vectors` is the current metric.
    """
    track_count = open_services().vector_export.export_vectors(file, force=force)
    if get_option("json"):
        print_json({"file": str(file.absolute()), "tracks": track_count})
    else:
        click.echo(sanitise_text(f"Saved {format_count(track_count, 'vector')} to {file}"))
