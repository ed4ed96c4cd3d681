"""`oddly similar`."""

import click

from oddly.tui.commands.options import json_option, null_option, open_services, taste_option
from oddly.tui.commands.output import print_tracks


@click.command()
@click.argument("track")
@click.option("-n", "count", type=click.IntRange(1), default=10, help="How many. [default: 10]")
@taste_option
@json_option
@null_option
def command(track: str, count: int) -> None:
    """Print the tracks nearest to TRACK, which is a path, an id or a query."""
    services = open_services()
    seed = services.library.resolve_track(track)
    neighbours = services.similarity.find_similar_tracks([seed], count)
    print_tracks(
        [neighbour for neighbour, _ in neighbours],
        distance=[distance for _, distance in neighbours],
    )
