"""Tables and JSON objects of the scores that `oddly model evaluate` measures."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import click
from rich.console import Console
from rich.table import Column, Table

if TYPE_CHECKING:  # It imports scikit-learn, which `oddly model install` does not need.
    from oddly.core.training.evaluation import Scores

# Wider than any table, so that a narrow terminal wraps lines instead of truncating numbers.
CONSOLE_WIDTH = 200


def print_scores(title: str, scores_by_method: Mapping[str, Scores]) -> None:
    click.echo(f"\n{title}")
    headers = ["genre precision", "artist hit", "in genre", "overall", "derived triplets"]
    print_table(headers, {name: scores[:5] for name, scores in scores_by_method.items()})
    for k_values in range(1, 11), range(11, 21):
        accuracies = {
            name: [scores.knn_accuracy[k - 1] for k in k_values]
            for name, scores in scores_by_method.items()
        }
        print_table([f"k={k}" for k in k_values], accuracies, "k-NN genre accuracy")


def print_table(
    headers: list[str], rows: Mapping[str, Sequence[float]], name_header: str = ""
) -> None:
    columns = (Column(header, justify="right") for header in headers)
    table = Table(name_header, *columns, box=None, pad_edge=False)
    for name, values in rows.items():
        table.add_row(name, *("-" if math.isnan(value) else f"{value:.3f}" for value in values))
    click.echo()
    Console(width=CONSOLE_WIDTH).print(table)


def format_scores_json(scores_by_method: Mapping[str, Scores]) -> dict[str, object]:
    return {
        name: {
            "genre_precision": _replace_nan(scores.genre_precision),
            "artist_hit": _replace_nan(scores.artist_hit),
            "within_genre_distance": _replace_nan(scores.within_genre_distance),
            "overall_distance": _replace_nan(scores.overall_distance),
            "derived_triplets": _replace_nan(scores.derived_triplets),
            "knn_accuracy": [_replace_nan(accuracy) for accuracy in scores.knn_accuracy],
        }
        for name, scores in scores_by_method.items()
    }


def _replace_nan(value: float) -> float | None:
    return None if math.isnan(value) else value
