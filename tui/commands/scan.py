"""`oddly scan`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from oddly.core.library.tags.legacy_notice import describe_legacy_text
from oddly.core.services.scan import ProgressHandler
from oddly.core.text import format_count
from oddly.tui.commands.options import get_option, json_option, open_services
from oddly.tui.commands.output import print_json, print_problems


@click.command()
@click.argument("directories", metavar="[FOLDERS]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--tags-only", "is_tags_only", is_flag=True, help="Read tags, and leave analysis for later."
)
@json_option
def command(directories: tuple[Path, ...], is_tags_only: bool) -> None:
    """Add FOLDERS to the library, rescan it, and analyse what is new."""
    with _show_progress_bar() as on_progress:
        progress, tracks = open_services().scan.scan_library(directories, is_tags_only, on_progress)
    print_problems(progress.problems, err=True)
    if notice := describe_legacy_text(tracks):
        click.echo(notice, err=True)
    unavailable_count = sum(not track.available for track in tracks)
    pending_count = progress.analysis_total - progress.analysed_count
    if get_option("json"):
        problems = progress.problems.items()
        print_json(
            {
                "tracks": len(tracks),
                "unavailable": unavailable_count,
                "read": progress.read_count,
                "analysed": progress.success_count,
                "pending": pending_count,
                "skipped": progress.skipped_count,
                "problems": [{"path": path, "reason": reason} for path, reason in problems],
            }
        )
        return
    parts = [
        f"{format_count(len(tracks), 'track')} in the library",
        f"{progress.success_count:,} newly analysed",
        pending_count and f"{pending_count:,} left to analyse",
        unavailable_count and f"{unavailable_count:,} unavailable",
        progress.skipped_count
        and f"{format_count(progress.skipped_count, 'video or unsupported file')} passed over",
        progress.problems and format_count(len(progress.problems), "problem"),
    ]
    click.echo(", ".join(str(part) for part in parts if part))


@contextmanager
def _show_progress_bar() -> Iterator[ProgressHandler]:
    if not sys.stderr.isatty():  # Saves importing rich.
        yield lambda progress: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    columns = BarColumn(), "{task.description}"
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Looking for changes", total=None)
        yield lambda progress: bar.update(
            task, description=str(progress), completed=progress.fraction, total=1
        )
