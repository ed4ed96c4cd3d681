"""`oddly duplicates`."""

import click

from oddly.core.library.query.presentation import serialise_tracks
from oddly.core.text import format_count, sanitise_text
from oddly.tui.commands.options import get_option, json_option, open_services
from oddly.tui.commands.output import print_json, print_note


@click.command()
@json_option
def command() -> None:
    """List the files that hold one recording, best copy first. Nothing is deleted."""
    services = open_services()
    groups, unanalysed_count = services.duplicates.find_duplicates()
    if unanalysed_count:
        count = format_count(unanalysed_count, "track")
        print_note(f"{count} not analysed, so only exact copies of those are found")
    if get_option("json"):
        tracks = (copy.track for group in groups for copy in group)
        objects = iter(serialise_tracks(tracks, services.library.context))
        print_json([[next(objects) | {"size": copy.size_bytes} for copy in g] for g in groups])
        return
    for group in groups:
        lines = (
            f"  {copy.track.codec:<9} {copy.track.bitrate:>5} kbit/s {copy.format_size():>10}  "
            + sanitise_text(copy.track.path)
            for copy in group
        )
        click.echo("\n".join([group[0].track.label, *lines, ""]))
    click.echo(f"{format_count(len(groups), 'recording')} with more than one copy")
