"""`oddly model`."""

from pathlib import Path

import click

from oddly.core.features.musicnn.specification import CREDIT
from oddly.core.text import format_count, sanitise_text
from oddly.tui.commands.options import force_option, get_option, json_option, open_services
from oddly.tui.commands.output import print_json, print_note
from oddly.tui.commands.score_tables import format_scores_json, print_scores, print_table

_PATH = click.Path(path_type=Path)
_genres_option = click.option(
    "--genres",
    type=click.Choice(["auto", "folders", "tags"]),
    default="auto",
    help="Take genres from the top-level folders' names, or from tags.",
)
_answers_option = click.option(
    "--answers",
    metavar="FILE...",
    multiple=True,
    type=_PATH,
    help="Files from `oddly taste export`, up to the next option.",
)
_seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**31), default=0, show_default=True, metavar="N"
)


class _VariadicAnswersCommand(click.Command):
    """Lets `--answers *.json` take every file that follows it, which click's options cannot."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        expanded: list[str] = []
        for argument in args:
            if expanded[-2:-1] == ["--answers"] and Path(argument).is_file():
                expanded.append("--answers")
            expanded.append(argument)
        return super().parse_args(ctx, expanded)


@click.group()
def command() -> None:
    """Install the neural network, or train or evaluate a default model.

    Set ODDLY_MODEL to a trained model's file to use it.
    """


@command.command("install")
@click.argument("directory", required=False, type=_PATH)
@json_option
def install_network(directory: Path | None) -> None:
    """Install the neural network that recognises genre, instruments, voice and mood.

    It is downloaded through pip's package index, or read from a DIRECTORY that holds the wheel of
    musicnn 0.1.0 or its unpacked contents.
    """
    service = open_services().model
    is_new = service.install_network(directory, print_note)
    if get_option("json"):
        print_json({"file": str(service.graph_path), "installed": is_new, "credit": CREDIT})
    elif is_new:
        click.echo(f"Installed {CREDIT}.\nThe next scan analyses your music with it.")
    else:
        click.echo("The neural network is already installed.")


@command.command("train", cls=_VariadicAnswersCommand)
@click.argument("directories", metavar="FOLDERS...", nargs=-1, required=True, type=_PATH)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="oddly-model.npz",
    show_default=True,
)
@click.option(
    "--search",
    type=click.IntRange(0, 1000),
    default=0,
    metavar="N",
    help="Also try N random settings for the learnt layers.",
)
@click.option(
    "--keep-features",
    is_flag=True,
    help="Keep the current model's learnt layers, so no library is analysed again.",
)
@_genres_option
@_answers_option
@_seed_option
@force_option
@json_option
def train_model(
    directories: tuple[Path, ...],
    output: Path,
    search: int,
    keep_features: bool,
    genres: str,
    answers: tuple[Path, ...],
    seed: int,
    force: bool,
) -> None:
    """Build a default model from the music in FOLDERS.

    It learns from genres, artists and albums, and from a folder's emotion-votes.csv if there is
    one. --answers implies --keep-features, since answers hold the current model's vectors.
    """
    from oddly.core.services.model_training import TrainingData

    data = TrainingData(directories, genres, answers, seed)
    result = open_services().model_training.train_model(
        data, output, print_note, trial_count=search, keep_features=keep_features, force=force
    )
    if get_option("json"):
        print_json(
            {
                "file": str(output.absolute()),
                "tracks": result.track_count,
                "answers": result.answer_count,
                "feature_version": result.feature_version,
            }
        )
    else:
        counts = (
            format_count(result.track_count, "track"),
            format_count(result.answer_count, "answer"),
        )
        click.echo(sanitise_text(f"Saved {output}, fitted on {' and '.join(counts)}"))


@command.command("evaluate", cls=_VariadicAnswersCommand)
@click.argument("directory", metavar="FOLDER", type=_PATH)
@click.option(
    "--splits",
    type=click.IntRange(1, 100),
    default=4,
    show_default=True,
    metavar="N",
    help="How many splits by artist to average.",
)
@_genres_option
@_answers_option
@_seed_option
@json_option
def evaluate_model(
    directory: Path, splits: int, genres: str, answers: tuple[Path, ...], seed: int
) -> None:
    """Measure the current model and its baselines on the labelled music in FOLDER."""
    from oddly.core.services.model_training import TrainingData

    data = TrainingData([directory], genres, answers, seed)
    result = open_services().model_training.evaluate_model(data, splits, print_note)
    if get_option("json"):
        print_json(
            {
                "tracks": result.track_count,
                "genres_from": result.genres_from,
                "held_out": format_scores_json(result.held_out_scores),
                "whole": format_scores_json(result.whole_scores),
                "answers": result.answer_accuracies,
            }
        )
        return
    click.echo(
        f"{format_count(result.track_count, 'track')}, with genres from {result.genres_from}"
    )
    print_scores(
        "Within halves that share no artist, fitted on the other half", result.held_out_scores
    )
    print_scores("Within the whole collection", result.whole_scores)
    if result.is_training_data:
        click.echo("\nThe shipped default is left out: it was fitted on some of these artists.")
    if result.answer_count:
        header = f"odd one out, {format_count(result.answer_count, 'answer')}"
        print_table([header], {name: [value] for name, value in result.answer_accuracies.items()})
