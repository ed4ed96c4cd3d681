"""`oddly list`."""

import re

import click

from oddly.tui.commands.options import json_option, null_option, open_services
from oddly.tui.commands.output import print_tracks


def join_query_words(words: tuple[str, ...]) -> str:
    """Join shell words, restoring the quotes that the shell removed from `artist:"The Who"`."""
    if len(words) == 1:
        return words[0]
    return " ".join(re.sub(r'^(-?\w+:=?)([^": ]*+ [^":]*+)$', r'\1"\2"', word) for word in words)


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("query", nargs=-1)
@json_option
@null_option
def command(query: tuple[str, ...]) -> None:
    """Print the tracks that match QUERY, or all of them.

    \b
    Example: oddly list artist:björk year:1995..2001 -genre:live
    """
    print_tracks(open_services().library.search_tracks(join_query_words(query)))
