"""`oddly mix`."""

import math
from pathlib import Path

import click

from oddly.core.autoqueue.moods import MOODS
from oddly.core.errors import OddlyError
from oddly.core.services.mix import DEFAULT_TRACK_COUNT, MAX_MINUTES, MAX_TRACK_COUNT, MixRequest
from oddly.tui.commands.options import (
    force_option,
    json_option,
    null_option,
    open_services,
    taste_option,
)
from oddly.tui.commands.output import print_note, print_tracks

EXAMPLES = """\b
Examples:
  oddly mix song.flac -n 50              fifty tracks from one seed
  oddly mix --like album:blue            around a whole album
  oddly mix a.mp3 --to b.mp3 -n 12       a journey in even steps
  oddly mix party.m3u8 --order           a playlist in a smooth order
  oddly mix song.flac --albums -n 4      four whole albums
  oddly mix --mood calm --minutes 45 --within year:..1980
  oddly mix                              something for this time of day
"""


@click.command(epilog=EXAMPLES)
@click.argument("references", metavar="[SEED]...", nargs=-1)
@click.option("--like", metavar="QUERY", multiple=True, help="Take every match as a seed.")
@click.option("--playlist", metavar="NAME", multiple=True, help="Take a saved playlist as seeds.")
@click.option("--mood", type=click.Choice(list(MOODS), False), help="Keep to a mood.")
@click.option("--to", "goal", metavar="TRACK", help="Travel from the seed to this track.")
@click.option("--order", is_flag=True, help="Add nothing: put the seeds in a smooth order.")
@click.option("--albums", is_flag=True, help="Mix whole albums. -n then counts albums.")
@click.option(
    "-n",
    "count",
    type=click.IntRange(1, MAX_TRACK_COUNT),
    help=f"How many tracks, the seed included. [default: {DEFAULT_TRACK_COUNT}]",
)
@click.option(
    "--minutes",
    type=click.FloatRange(0, MAX_MINUTES, min_open=True),
    help="Last no longer than this.",
)
@click.option("--sound", metavar="WORDS", help="Pick what sounds like this, such as 'calm piano'.")
@click.option("--within", metavar="QUERY", help="Pick only tracks that match.")
@click.option(
    "--wander",
    type=click.FloatRange(0, 1),
    help="0: nearest to the seed. 0.75: nearest next. 1: every m-th step of that chain. "
    "[default: the setting, 0.5]",
)
@click.option("--include-excluded", is_flag=True, help="Let in audiobooks, skits and the like.")
@click.option("--list-excluded", is_flag=True, help="Print what stays out of mixes, and why.")
@click.option("--random-seed", type=click.IntRange(0), help="Make the mix repeatable.")
@click.option("-o", "output", metavar="FILE.m3u8", type=Path, help="Also save it as a playlist.")
@force_option
@taste_option
@json_option
@null_option
def command(
    references: tuple[str, ...],
    like: tuple[str, ...],
    playlist: tuple[str, ...],
    mood: str | None,
    goal: str | None,
    order: bool,
    albums: bool,
    count: int | None,
    minutes: float | None,
    sound: str | None,
    within: str | None,
    wander: float | None,
    include_excluded: bool,
    list_excluded: bool,
    random_seed: int | None,
    output: Path | None,
    force: bool,
) -> None:
    """Print a mix as the auto-queue would play it, the seed first.

    A SEED is a track's path or id, a query with one match, a folder or a playlist file.
    With none, one is chosen from what you play at this time of day.
    """
    services = open_services()
    if list_excluded:
        excluded = services.library.find_excluded_tracks()
        print_tracks(list(excluded), reason=list(excluded.values()))
        return
    seeds = services.mixes.resolve_seeds(references, like, playlist)
    if any(math.isnan(number or 0) for number in (minutes, wander)):  # FloatRange accepts NaN.
        raise click.UsageError("--minutes and --wander take numbers")
    if mood and seeds:
        raise click.UsageError("--mood chooses the seed, so it takes no other")
    request = MixRequest(
        seeds=seeds,
        mood=mood,
        goal=services.library.resolve_track(goal) if goal else None,
        reorders_seeds=order,
        has_whole_albums=albums,
        count=count,
        minutes=minutes,
        within_query=within
        if sound is None
        else services.sound.build_mix_query(sound, within, count),
        wander=wander,
        includes_excluded=include_excluded,
        random_seed=random_seed,
    )
    try:
        request.validate_options()
    except OddlyError as error:
        raise click.UsageError(str(error)) from error
    mix = services.mixes.create_mix(request)
    for warning in mix.warnings:
        print_note(warning)
    tracks = [pick.track for pick in mix.picks]
    if output:
        services.playlists.export_tracks(output, tracks, force=force)
    print_tracks(tracks, reason=[pick.reason for pick in mix.picks])
