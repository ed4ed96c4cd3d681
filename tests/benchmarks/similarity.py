"""Retrieval scores of the default metric, its baselines, MusiCNN alone, bliss-audio and Musly.

    python -m tests.benchmarks.similarity DIRECTORY [--ablation] [--coverage] [--small] ...

DIRECTORY is labelled as `oddly model evaluate` needs. The network must be installed.
--encodings needs the ffmpeg program.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from oddly.core.features.descriptors.layout import WIDTHS
from oddly.core.features.descriptors.model_file import get_model_path
from oddly.core.features.musicnn.extractor import MusicnnExtractor
from oddly.core.features.musicnn.graph_file import get_graph_path
from oddly.core.features.musicnn.specification import INSTALL_HINT
from oddly.core.library.track import Track
from oddly.core.metric import adaptation, embedding, network_fusion
from oddly.core.metric.distances import compute_pairwise_squared_distances
from oddly.core.metric.embedding import DIMENSIONS, EXCLUDED_GROUPS, compute_column_weights
from oddly.core.metric.model import MetricModel
from oddly.core.store.paths import AppPaths
from oddly.core.training.corpus import Corpus
from oddly.core.training.evaluation import (
    average_scores,
    embed_corpus,
    score_held_out,
    score_methods,
    score_whole,
    split_halves,
)
from oddly.core.training.model_training import train_metric, was_fitted_on
from oddly.tui.commands.score_tables import print_scores
from tests.benchmarks.analysis_speed import ENCODINGS, encode_file, run_ffmpeg
from tests.benchmarks.peers import (
    compute_bliss_distances,
    compute_musicnn_distances,
    compute_musly_distances,
)
from tests.models import FEATURE_MODEL, METRIC_MODEL

SPLIT_COUNT = 4
NETWORK = MusicnnExtractor(get_graph_path(AppPaths.from_environment()))
PEERS = {
    "MusiCNN": lambda corpus: compute_musicnn_distances(corpus.network_vectors),
    "bliss-audio": lambda corpus: compute_bliss_distances([track.path for track in corpus.tracks]),
    "Musly": lambda corpus: compute_musly_distances([track.path for track in corpus.tracks]),
}
FAMILIES = {
    "learnt layers": {"learnt"},
    "covariances": {name for name in WIDTHS if name.endswith("_covariance")},
    "partials": {
        "contrast",
        "ripple",
        "steadiness",
        "glide",
        "sustain",
        "loud_noise",
        "lasting_peaks",
    },
    "rhythm": {"pumping", "shape_modulation", "suddenness", "repetition", "recurrence"},
    "harmony": {"bass", "held_notes", "tuning", "harmony", "chords"},
}
ENCODED_RECORDINGS = 24
ALBUM_TRACKS = 12
COVERAGE_REPEATS = 8
MIX_LENGTH = 25


def read_corpus(*directories):
    return Corpus.read(directories).analyse_tracks(FEATURE_MODEL).run_network(NETWORK)


def print_comparison(title, table, method):
    print_scores(title, table)
    chance, musly = table["chance"].genre_precision, table["Musly"]
    genre = (table[method].genre_precision - chance) / (musly.genre_precision - chance)
    artist = table[method].artist_hit / musly.artist_hit
    print(f"\n{method} over Musly: precision above chance {genre:.2f}×, artist hit {artist:.2f}×")


def score_variants(training, library):
    model = train_metric(training)

    def embed_without_columns(columns):
        scales = model.scales.copy()
        scales[columns] = 0
        return embed_corpus(replace(model, scales=scales), library)

    def refit_without(excluded_groups):
        weights = compute_column_weights(excluded_groups)
        return embed_corpus(train_metric(training, column_weights=weights), library)

    points = {
        "default": embed_corpus(model, library),
        "no network": embed_corpus(model, replace(library, network_vectors=None)),
        "no NCA": embed_without_columns(slice(DIMENSIONS, model.facet_columns["overall"].stop)),
        "no mood": embed_without_columns(model.facet_columns.get("mood", slice(0))),
        **{f"no {name}": refit_without(EXCLUDED_GROUPS | FAMILIES[name]) for name in FAMILIES},
        "every raw column": refit_without(set()),
    }
    for name, module, constant, value in (
        ("no neighbour discount", embedding, "NEIGHBOUR_NUISANCE_WEIGHT", 0),
        ("no smoothing", adaptation, "SMOOTHING_STRENGTH", 0),
        ("no adaptation", adaptation, "PRIOR_TRACK_COUNT", 1e9),
        ("no network whitening", network_fusion, "ISOTROPIC_WEIGHT", 1e6),
    ):
        with patch.object(module, constant, value):
            points[name] = embed_corpus(model, library)
    return score_methods(points, library)


def run_ablation(corpus, training_directory):
    if training_directory:
        pairs = [(read_corpus(training_directory), corpus)]
    else:
        pairs = split_halves(corpus, SPLIT_COUNT, 0)
    print(f"\n{'Ablation':24}genre precision  artist hit  derived triplets")
    for name, scores in average_scores([score_variants(*pair) for pair in pairs]).items():
        print(f"{name:24}{scores[0]:15.3f}{scores[1]:12.3f}{scores.derived_triplets:18.3f}")


def measure_small_libraries(corpus, model):
    print("\nFraction of tracks whose nearest has their genre, in libraries of one track an artist")
    rng, artists = np.random.default_rng(0), corpus.group_by_artist()
    for size, repeats in (10, 100), (30, 30), (60, 15):
        accuracies = []
        for _ in range(repeats):
            selected_artists = rng.permutation(np.unique(artists))[:size]
            library = corpus.select_rows(
                [
                    rng.choice(np.flatnonzero(artists == artist_index))
                    for artist_index in selected_artists
                ]
            )
            points = {
                "default": embed_corpus(model, library),
                "no network": embed_corpus(model, replace(library, network_vectors=None)),
            }
            table = score_methods(points, library, PEERS)
            accuracies.append([scores.knn_accuracy[0] for scores in table.values()])
        means = zip(table, np.mean(accuracies, axis=0), strict=True)
        print(
            f"{size:3} tracks: " + ", ".join(f"{name} {accuracy:.3f}" for name, accuracy in means)
        )


def find_neighbours(points, count):
    distances = compute_pairwise_squared_distances(points)
    np.fill_diagonal(distances, np.inf)
    return np.argsort(distances)[:, :count]


def join_corpora(*corpora):
    """Concatenate the tracks and features, without labels."""
    tracks = [track for corpus in corpora for track in corpus.tracks]
    analyses = [analysis for corpus in corpora for analysis in corpus.analyses]
    vectors = np.vstack([corpus.network_vectors for corpus in corpora])
    return Corpus(tracks, [""] * len(tracks), "tags", None, analyses, (), vectors)


def walk_nearest(points, start):
    """Return a mix without constraints: each step is the nearest track not yet played."""
    rows = [start]
    while len(rows) < MIX_LENGTH:
        distances = np.linalg.norm(points - points[rows[-1]], axis=1)
        distances[rows] = np.inf
        rows.append(distances.argmin())
    return rows[1:]


def measure_coverage(corpus, model):
    """Hide random tracks' network outputs. Without a bias, each fraction equals the coverage."""
    print("\nCoverage, genre precision, artist hit, and the fraction of covered tracks among:")
    print("covered tracks' 10 nearest, other tracks' 10 nearest, and nearest-next mixes")
    rng, track_count = np.random.default_rng(0), len(corpus.tracks)
    for coverage in 0, 0.1, 0.5, 0.9, 1:
        results = []
        for _ in range(COVERAGE_REPEATS if 0 < coverage < 1 else 1):
            is_covered = rng.permutation(track_count) < coverage * track_count
            vectors = np.where(is_covered[:, None], corpus.network_vectors, np.float32("nan"))
            points = embed_corpus(model, replace(corpus, network_vectors=vectors))
            results.append([*score_methods({"": points}, corpus)[""][:2]])
            if 0 < coverage < 1:
                neighbours = is_covered[find_neighbours(points, 10)]
                mixes = [walk_nearest(points, row) for row in range(0, track_count, 5)]
                results[-1] += [neighbours[is_covered].mean(), neighbours[~is_covered].mean()]
                results[-1].append(is_covered[mixes].mean())
        print(f"{coverage:5.0%}", *(f"{value:7.3f}" for value in np.mean(results, axis=0)))


def measure_encodings(corpus):
    """Add one recording's copies at a time, so that adaptation sees no other recording's."""
    tracks = sorted(track for track in corpus.tracks if track.duration > 25)[:ENCODED_RECORDINGS]
    with tempfile.TemporaryDirectory() as directory:
        paths = []
        for number, track in enumerate(tracks):
            encoded = [
                encode_file(track.path, extension, Path(directory, f"{number}.{extension}"))
                for extension in ENCODINGS
            ]
            quiet = Path(directory, f"{number}-quiet.mp3")
            run_ffmpeg("-i", encoded[1], "-af", "volume=-12dB", "-q:a", 5, output=quiet)
            paths += [*encoded, quiet]
        files = [Track(id=path.name, root=directory, relative_path=path.name) for path in paths]
        copies = Corpus(files, [""] * len(files), "tags", None, [])
        copies = copies.analyse_tracks(FEATURE_MODEL).run_network(NETWORK)
    copy_count, passed_count = len(ENCODINGS) + 1, 0
    for track, rows in zip(tracks, np.arange(len(paths)).reshape(-1, copy_count), strict=True):
        others = corpus.select_rows(np.flatnonzero([other != track for other in corpus.tracks]))
        points = embed_corpus(METRIC_MODEL, join_corpora(copies.select_rows(rows), others))
        passed_count += (find_neighbours(points, copy_count - 1)[:copy_count] < copy_count).all()
    print(f"\nSix copies of a recording are each other's nearest: {passed_count} of {len(tracks)}")


def measure_growth(corpus, extra_directories):
    """Measure the worst case, in which adding an album refits the library transform."""
    library = join_corpora(corpus, *map(read_corpus, extra_directories))
    rows, overlaps = np.arange(min(len(library.tracks), 1000 + ALBUM_TRACKS)), []
    old_count = len(rows) - ALBUM_TRACKS
    for start in range(0, old_count, 100):
        album = rows[start : start + ALBUM_TRACKS]
        old_rows = np.setdiff1d(rows, album)
        before, after = (
            find_neighbours(embed_corpus(METRIC_MODEL, library.select_rows(selection)), 10)
            for selection in (old_rows, np.concatenate([old_rows, album]))
        )
        overlaps.append((before[..., None] == after[:old_count, None]).any(axis=2).mean())
    print(f"\nTop-10 neighbours kept when {ALBUM_TRACKS} tracks join {old_count}: ", end="")
    print(f"mean {np.mean(overlaps):.3f}, least {min(overlaps):.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--ablation", action="store_true")
    parser.add_argument("--fit-on", type=Path, help="for the ablation, in place of halves")
    parser.add_argument(
        "--coverage", action="store_true", help="with part of the network's outputs"
    )
    parser.add_argument("--small", action="store_true", help="libraries of 10 to 60 tracks")
    parser.add_argument("--encodings", action="store_true")
    parser.add_argument("--growth", nargs="*", type=Path, metavar="MORE_DIRECTORIES")
    parser.add_argument("--no-peers", action="store_true", help="skip the main comparison")
    arguments = parser.parse_args()
    if not NETWORK.is_available:
        raise SystemExit(f"The network is not installed: {INSTALL_HINT}")
    corpus = read_corpus(arguments.directory)
    shipped = None if was_fitted_on(get_model_path(), corpus) else METRIC_MODEL
    if not arguments.no_peers:
        print_comparison(
            "Held-out halves", score_held_out(corpus, SPLIT_COUNT, 0, PEERS), "default, refitted"
        )
        method = "shipped default" if shipped else "default, label-free part"
        print_comparison("The whole collection", score_whole(corpus, shipped, 0, PEERS), method)
    if arguments.ablation:
        run_ablation(corpus, arguments.fit_on)
    if arguments.coverage:
        measure_coverage(corpus, shipped or MetricModel.fit(corpus.analyses))
    if arguments.small:
        assert shipped, "--small needs a collection that the model was not fitted on"
        measure_small_libraries(corpus, shipped)
    if arguments.encodings:
        measure_encodings(corpus)
    if arguments.growth is not None:
        measure_growth(corpus, arguments.growth)


if __name__ == "__main__":
    main()
