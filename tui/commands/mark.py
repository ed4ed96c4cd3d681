"""`oddly mark`."""

import click

from oddly.core.library.marks import Mark
from oddly.core.text import format_count
from oddly.tui.commands.options import open_services


@click.command()
@click.argument("mark", type=click.Choice([mark.value for mark in Mark]))
@click.argument("tracks", nargs=-1, required=True)
@click.option("--off", is_flag=True, help="Take the mark away.")
def command(mark: str, tracks: tuple[str, ...], off: bool) -> None:
    """Mark TRACKS, each a path, an id or a query.

    `never` keeps them out of the auto-queue; `always` lets in what it would leave out.
    """
    library = open_services().library
    by_id = {track.id: track for track in library.find_tracks(*tracks)}
    library.set_mark(Mark(mark), by_id.values(), not off)
    click.echo(f"{'Unmarked' if off else 'Marked'} {format_count(len(by_id), 'track')}")
