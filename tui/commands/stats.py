"""`oddly stats`."""

import shutil
from datetime import date

import click

from oddly.core.library.periods import ALL_TIME
from oddly.core.library.query.presentation import serialise_tracks
from oddly.core.services.statistics import Statistics
from oddly.core.text import sanitise_text
from oddly.tui.column_chart import label_hours, label_months, render_chart
from oddly.tui.commands.options import get_option, json_option, open_services
from oddly.tui.commands.output import print_json

CHART_HEIGHT = 6


@click.command()
@click.option(
    "--period", default=ALL_TIME, help="week, month, year, all (the default), 90d, 2024 or 2024-05."
)
@click.option(
    "-n", "--count", default=10, type=click.IntRange(1), metavar="N", help="Entries in each list."
)
@json_option
def command(period: str, count: int) -> None:
    """Print what you played most, when you listen, and favourites not heard for long."""
    statistics = open_services().statistics.compute_statistics(period, count)
    if get_option("json"):
        print_json(_serialise_statistics(statistics))
        return
    click.echo(statistics.format_summary())
    for name, groups in statistics.rankings.items():
        lines = [f"{group.play_count:>7,}  {sanitise_text(group.name)}" for group in groups]
        _print_section(f"Top {name}", lines)
    if statistics.seconds_by_month:
        width = shutil.get_terminal_size().columns - 2
        for name, columns in (
            ("hour", label_hours(statistics.seconds_by_hour)),
            ("month", label_months(statistics.seconds_by_month)),
        ):
            lines = [f"  {line}" for line in render_chart(columns, width, CHART_HEIGHT)]
            _print_section(f"Listening by {name}", lines)
    lines = [
        f"  {date.fromtimestamp(played_at) if played_at else 'never'!s:<10}  {track.label}"
        for track, played_at in statistics.unplayed_favourites
    ]
    _print_section("Favourites not heard for long", lines)


def _print_section(title: str, lines: list[str]) -> None:
    if lines:
        click.echo("\n".join(["", click.style(title, bold=True), *lines]))


def _serialise_statistics(statistics: Statistics) -> dict[str, object]:
    favourites = (favourite.track for favourite in statistics.unplayed_favourites)
    return {
        "period": statistics.period_label,
        "plays": statistics.play_count,
        "imported_plays": statistics.imported_play_count,
        "skips": statistics.skip_count,
        "seconds": sum(statistics.seconds_by_hour),
        "seconds_by_hour": statistics.seconds_by_hour,
        "seconds_by_month": statistics.seconds_by_month,
        **{
            name: [
                {"name": g.name, "plays": g.play_count, "ids": [track.id for track in g.tracks]}
                for g in groups
            ]
            for name, groups in statistics.rankings.items()
        },
        "unplayed_favourites": serialise_tracks(favourites, open_services().library.context),
    }
