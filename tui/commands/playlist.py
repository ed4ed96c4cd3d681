"""`oddly playlist`."""

from pathlib import Path

import click

from oddly.core.library.query.presentation import serialise_tracks
from oddly.core.library.track import Track
from oddly.core.text import format_count, sanitise_text
from oddly.tui.commands.options import (
    force_option,
    get_option,
    json_option,
    null_option,
    open_services,
)
from oddly.tui.commands.output import print_json, print_note, print_tracks


@click.group()
def command() -> None:
    """List, edit, import and export playlists."""


@command.command("list")
@click.option("--deleted", is_flag=True, help="List those that can be restored, latest first.")
@json_option
def list_playlists(deleted: bool) -> None:
    """Print the playlists' names."""
    service = open_services().playlists
    playlists = service.list_deleted_playlists() if deleted else service.list_playlists()
    if get_option("json"):
        print_json([{"name": playlist.name, "query": playlist.query} for playlist in playlists])
    else:
        click.echo("".join(f"{playlist.name}\n" for playlist in playlists), nl=False)


@command.command("show")
@click.argument("name")
@json_option
@null_option
def show_playlist(name: str) -> None:
    """Print a playlist's tracks."""
    print_tracks(_list_present_tracks(name), is_numbered=True)


@command.command("create")
@click.argument("name")
@click.argument("tracks", nargs=-1)
@click.option("--query", help="Make a smart playlist that follows this query.")
def create_playlist(name: str, tracks: tuple[str, ...], query: str | None) -> None:
    """Make a playlist of TRACKS, each a path, an id or a query."""
    if tracks and query:
        raise click.UsageError("give tracks or --query, not both")
    services = open_services()
    services.playlists.create_playlist(name, services.library.find_tracks(*tracks), query)


@command.command("add")
@click.argument("name")
@click.argument("tracks", nargs=-1, required=True)
def add_tracks(name: str, tracks: tuple[str, ...]) -> None:
    """Add TRACKS to the end of a playlist."""
    services = open_services()
    services.playlists.append_tracks(name, services.library.find_tracks(*tracks))


@command.command("remove")
@click.argument("name")
@click.argument("positions", nargs=-1, type=click.IntRange(1))
@click.option("--missing", is_flag=True, help="Remove the tracks that left the library.")
def remove_tracks(name: str, positions: tuple[int, ...], missing: bool) -> None:
    """Remove the tracks at POSITIONS, counted from 1 as `show` prints them."""
    if not (positions or missing):
        raise click.UsageError("give POSITIONS or --missing")
    open_services().playlists.remove_tracks(name, set(positions), remove_missing=missing)


@command.command("rename")
@click.argument("name")
@click.argument("new_name")
def rename_playlist(name: str, new_name: str) -> None:
    """Rename a playlist."""
    open_services().playlists.rename_playlist(name, new_name)


@command.command("delete")
@click.argument("name")
def delete_playlist(name: str) -> None:
    """Delete a playlist. `restore` brings it back."""
    open_services().playlists.delete_playlist(name)
    print_note(f"deleted '{name}'; `oddly playlist restore` brings it back")


@command.command("restore")
@click.argument("name")
def restore_playlist(name: str) -> None:
    """Bring back a deleted playlist."""
    click.echo(f"Restored '{open_services().playlists.restore_playlist(name).name}'")


@command.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--name", help="The playlist's name. [default: the file's]")
@json_option
def import_playlist(file: Path, name: str | None) -> None:
    """Make a playlist from an m3u, m3u8 or pls FILE."""
    services = open_services()
    playlist, result = services.playlists.import_playlist(file, name)
    lines = (f"not in the library: {location}\n" for location in result.missing)
    click.echo("".join(lines), nl=False, err=True)
    if get_option("json"):
        tracks = serialise_tracks(result.tracks, services.library.context)
        print_json({"name": playlist.name, "tracks": tracks, "missing": result.missing})
    else:
        click.echo(f"Imported {format_count(len(result.tracks), 'track')} as '{playlist.name}'")


@command.command("export")
@click.argument("name")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@force_option
def export_playlist(name: str, file: Path, force: bool) -> None:
    """Write a playlist to FILE.m3u8."""
    open_services().playlists.export_tracks(file, _list_present_tracks(name), force=force)


def _list_present_tracks(name: str) -> list[Track]:
    """Return the playlist's tracks that are in the library, and name the others on stderr."""
    service = open_services().playlists
    tracks = service.resolve_tracks(service.get_playlist(name))
    for track in tracks:
        if not track.relative_path:
            click.echo(f"no longer in the library: {sanitise_text(track.title)}", err=True)
    return [track for track in tracks if track.relative_path]
