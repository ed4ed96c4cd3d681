"""`oddly rate`."""

import click

from oddly.core.library.stars import parse_stars
from oddly.core.text import format_count
from oddly.tui.commands.options import open_services


@click.command(context_settings={"ignore_unknown_options": True})  # -1 is a bad rating.
@click.argument("text", metavar="STARS")
@click.argument("tracks", nargs=-1, required=True)
def command(text: str, tracks: tuple[str, ...]) -> None:
    """Rate TRACKS, each a path, an id or a query. STARS is 0.5 to 5 in halves; 0 clears."""
    stars, services = parse_stars(text), open_services()
    by_id = {track.id: track for track in services.library.find_tracks(*tracks)}
    services.ratings.set_rating(by_id.values(), stars)
    count = format_count(len(by_id), "track")
    click.echo(f"Rated {count} {stars:g} of 5" if stars else f"Cleared the rating of {count}")
