"""`oddly taste`."""

import shlex
import sys
import time
from pathlib import Path

import click

from oddly.core.errors import OddlyError
from oddly.core.taste.records import GROUPINGS, AnswerKind, TasteData, TasteMethod
from oddly.core.text import format_count, sanitise_text
from oddly.tui.commands.options import (
    force_option,
    get_option,
    json_option,
    null_option,
    open_services,
    taste_option,
)
from oddly.tui.commands.output import print_json, print_note, print_tracks
from oddly.tui.commands.taste_output import format_status, serialise_answer, serialise_status
from oddly.tui.taste import formatting

yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")


@click.group()
@taste_option
def command() -> None:
    """Train and inspect your personal metric."""


@command.command("status")
@taste_option
@json_option
def show_status() -> None:
    """Show what you hear, and whether your taste predicts you better than the default."""
    status = open_services().taste.get_status()
    if get_option("json"):
        print_json(serialise_status(status))
    else:
        click.echo(format_status(status))


@command.command("ask")
@click.option("--random-seed", type=click.IntRange(0), help="Make the choice repeatable.")
@taste_option
@json_option
@null_option
def ask_question(random_seed: int | None) -> None:
    """Print the three tracks whose odd one out would teach the most."""
    clips = open_services().taste.select_question(random_seed=random_seed)
    starts = [clip.start for clip in clips] if get_option("json") else [None] * 3
    print_tracks([clip.track for clip in clips], excerpt_start=starts)


@command.command("answer")
@click.argument("a")
@click.argument("b")
@click.argument("odd")
@taste_option
@json_option
def add_answer(a: str, b: str, odd: str) -> None:
    """Record that A and B sound alike and ODD does not. Each is a path, an id or a query."""
    library, taste = open_services().library, open_services().taste
    clips = [taste.get_clip(library.resolve_track(reference)) for reference in (a, b, odd)]
    answer = taste.add_answer(clips, odd_index=2)
    name, answer_count = taste.get_name(), len(taste.get_data().answers)
    if get_option("json"):
        print_json({"taste": name, "answers": answer_count} | serialise_answer(answer))
    else:
        click.echo(f"Recorded: '{name}' has {format_count(answer_count, 'answer')}")


@command.command("answers")
@taste_option
@json_option
def list_answers() -> None:
    """Print the answers, oldest first, with the odd one last."""
    services = open_services()
    answers = services.taste.get_data().answers
    if get_option("json"):
        print_json([serialise_answer(answer) for answer in answers])
        return
    for number, answer in enumerate(answers, 1):
        date = time.strftime("%Y-%m-%d", time.localtime(answer.answered_at))
        labels = [item.resolve_track(services.library.snapshot).label for item in answer.items]
        if answer.kind is not AnswerKind.QUESTION:
            click.echo(f"{number:>4}  {date}  {answer.kind}: {labels[0]} → {labels[1]}")
            continue
        first, second, odd = (labels[index] for index in answer.odd_last_indices)
        verdict = "can't tell" if answer.odd_index is None else "odd"
        click.echo(f"{number:>4}  {date}  {first} | {second} | {verdict}: {odd}")


@command.command("forget")
@click.argument("number", type=click.IntRange(1))
@taste_option
def remove_answer(number: int) -> None:
    """Delete one answer, by its NUMBER in `oddly taste answers`."""
    open_services().taste.remove_answer_by_number(number)


@command.command("method")
@click.argument("method", required=False, type=click.Choice([str(name) for name in TasteMethod]))
@taste_option
@json_option
def select_method(method: str | None) -> None:
    """Print or set how the taste asks and learns. Its answers are kept.

    "bayesian" is Oddly's method and the default. "thesis" is that of Arzelier's 2018 thesis,
    which needs far more answers.
    """
    taste = open_services().taste
    if method:
        open_services().named_tastes.set_method(TasteMethod(method))
    name, current_method = taste.get_name(), taste.get_data().method
    if get_option("json"):
        print_json({"taste": name, "method": current_method})
    else:
        click.echo(f"'{name}' uses the {current_method} method")


@command.command("export")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@force_option
@taste_option
@json_option
def export_taste(file: Path, force: bool) -> None:
    """Write the taste to FILE. It holds no paths, titles or audio."""
    data = open_services().named_tastes.export_taste(file, force)
    _print_record_counts(data, formatting.format_export_result(data, file))


@command.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@taste_option
@json_option
def import_taste(file: Path) -> None:
    """Add what is new in an exported FILE to the taste."""
    taste = open_services().taste
    offered, added = open_services().named_tastes.import_taste(file)
    _print_record_counts(added, formatting.format_import_result(offered, added))
    if (method := taste.get_data().method) is not offered.method:
        print_note(f"the file uses the {offered.method} method, and the taste keeps {method}")


@command.command("reset")
@yes_option
@taste_option
@json_option
def reset_taste(yes: bool) -> None:
    """Go back to the default metric. A backup is kept."""
    taste = open_services().taste
    name = taste.get_name()
    _confirm_removal(yes, f"Reset '{name}'", taste.get_data())
    _print_backup_path(f"'{name}' is reset", open_services().named_tastes.reset_taste())


@command.command("learn")
@click.argument("grouping", type=click.Choice(GROUPINGS))
@taste_option
def learn_from_groups(grouping: str) -> None:
    """Learn a taste from a tag, or from your playlists.

    It is named "by genre" and so on, unless --taste names it.
    """
    services = open_services()
    name = services.named_tastes.learn_from_groups(grouping, services.similarity.taste_name)
    groups = format_count(len(services.taste.get_data(name).groups), grouping)
    click.echo(f"Learnt from {groups}. To switch to it: oddly taste use {shlex.quote(name)}")


@command.command("list")
@json_option
def list_tastes() -> None:
    """Print the tastes. A star marks the current one."""
    summaries = open_services().named_tastes.list_tastes()
    if get_option("json"):
        print_json(
            [
                {"name": name, "answers": answer_count, "current": is_current}
                for name, answer_count, is_current in summaries
            ]
        )
        return
    for name, answer_count, is_current in summaries:
        click.echo(f"{'*' if is_current else ' '} {name}  ({format_count(answer_count, 'answer')})")


@command.command("use")
@click.argument("name")
def use_taste(name: str) -> None:
    """Make NAME the current taste, starting it if it is new."""
    click.echo(f"The current taste is '{open_services().named_tastes.use_taste(name)}'")


@command.command("delete")
@click.argument("name")
@yes_option
@json_option
def delete_taste(name: str, yes: bool) -> None:
    """Delete the taste NAME. A backup is kept."""
    taste = open_services().taste
    name = taste.get_name(name)
    _confirm_removal(yes, f"Delete '{name}'", taste.get_data(name))
    _print_backup_path(f"'{name}' is deleted", open_services().named_tastes.delete_taste(name))


def _confirm_removal(yes: bool, action: str, data: TasteData) -> None:
    question = f"{action}, with its {formatting.format_record_counts(data)}?"
    try:
        is_confirmed = yes or click.confirm(question, err=True)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        is_confirmed = False
        click.echo(err=True)
    if not is_confirmed:
        raise OddlyError("nothing was changed: answer y, or pass --yes")


def _print_record_counts(data: TasteData, message: str) -> None:
    if get_option("json"):
        print_json(
            {"answers": len(data.answers), "votes": len(data.votes), "groups": len(data.groups)}
        )
    else:
        click.echo(sanitise_text(message))


def _print_backup_path(outcome: str, backup_path: Path | None) -> None:
    if get_option("json"):
        print_json({"backup": backup_path and str(backup_path)})
    else:
        click.echo(sanitise_text(formatting.format_backup_result(outcome, backup_path)))
