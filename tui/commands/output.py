"""Printing tracks for people, for pipes and as JSON."""

import json
import os
import shutil
import sys
from collections.abc import Mapping, Sequence

import click

from oddly.core.library.query.presentation import serialise_tracks
from oddly.core.library.track import Track
from oddly.core.text import format_duration, sanitise_text
from oddly.tui.commands.options import get_option, open_services


def print_json(value: object) -> None:
    click.echo(json.dumps(value))


def print_note(message: str) -> None:
    """Print on stderr, so that it stays out of a pipe."""
    click.echo(f"oddly: {sanitise_text(message)}", err=True)


def print_tracks(
    tracks: Sequence[Track], *, is_numbered: bool = False, **extras: Sequence[object]
) -> None:
    """Print as --json and -0 select. Each of ``extras`` has one value per track.

    ``is_numbered`` adds the positions, counted from 1, to the table on a terminal.
    """
    rows = [
        {name: values[row] for name, values in extras.items() if values[row] is not None}
        for row in range(len(tracks))
    ]
    if get_option("json"):
        objects = serialise_tracks(tracks, open_services().library.context)
        print_json([fields | row for fields, row in zip(objects, rows, strict=True)])
    elif get_option("null") or not sys.stdout.isatty():
        terminator = "\0" if get_option("null") else "\n"
        click.echo(os.fsencode("".join(track.path + terminator for track in tracks)), nl=False)
    else:
        digit_count = len(str(len(tracks)))
        positions = range(1, len(tracks) + 1)
        prefixes = (f"{position:>{digit_count}}  " * is_numbered for position in positions)
        click.echo("".join(map(_format_line, prefixes, tracks, rows, strict=True)), nl=False)


def print_problems(problems: Mapping[str, str], *, err: bool = False) -> None:
    for path, reason in sorted(problems.items()):
        click.echo(sanitise_text(f"{path}: {reason}"), err=err)


def _format_line(prefix: str, track: Track, extras: Mapping[str, object]) -> str:
    from rich.cells import set_cell_size

    line_width = min(shutil.get_terminal_size().columns, 160) - len(prefix)
    width = max(30, line_width - 16 - 24 * len(extras))
    names = [
        set_cell_size(text, round(fraction * width))
        for text, fraction in ((track.title, 0.42), (track.artist, 0.29), (track.album, 0.29))
    ]
    cells = [
        f"{value:.3f}" if isinstance(value, float) else str(value) for value in extras.values()
    ]
    cells += [] if track.available else ["unavailable"]
    duration = f"{format_duration(track.duration):>7}"
    return prefix + "  ".join([*names, duration, *map(sanitise_text, cells)]) + "\n"
