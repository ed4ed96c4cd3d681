"""Changes of genre and mood in mixes, by people's labels, beside chains under other metrics.

    python -m tests.benchmarks.mixes DIRECTORY --home HOME

DIRECTORY has a subdirectory for each genre, and optionally `emotion-votes.csv`. HOME is an
ODDLY_HOME with the network installed; it keeps the analysis for another run.
"""

import argparse
import csv
import shutil
import tempfile
import time
from collections import Counter
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from oddly.core.autoqueue.artist_spacing import ARTIST_GAP, count_artist_conflicts
from oddly.core.autoqueue.candidates import CandidatePool
from oddly.core.autoqueue.exclusions import Exclusions
from oddly.core.autoqueue.mix_builder import MixBuilder
from oddly.core.autoqueue.moods import MOODS
from oddly.core.autoqueue.planner import Planner
from oddly.core.autoqueue.steering import SteeringState
from oddly.core.library.marks import Mark
from oddly.core.library.track import Track
from oddly.core.metric.distances import compute_pairwise_squared_distances
from oddly.core.metric.embedding import normalise_rows
from oddly.core.metric.quantised_rows import (
    QuantisedRows,
    choose_bit_depth,
    estimate_column_scales,
    quantise_rows,
)
from oddly.core.metric.space import MetricSpace
from oddly.core.playback.play_queue import QueueEntry
from oddly.core.services.container import Services
from oddly.core.services.mix import MixRequest
from oddly.core.settings import Settings
from oddly.core.store.paths import AppPaths
from oddly.core.store.schemas.history import Play
from oddly.core.training.corpus import VOTES_FILE_NAME, Corpus
from tests.benchmarks.listeners import refit_model
from tests.benchmarks.peers import compute_bliss_distances, compute_musly_distances
from tests.libraries import scan_library
from tests.models import FEATURE_MODEL

# Genre changes vary by 3 points between samples of 100 seeds, so a small collection uses them all.
SEED_COUNT = 500
MIX_LENGTH = 50
# A mood is mixed from half of the library, so its mixes have half of the default length.
MOOD_MIX_COUNT, MOOD_MIX_LENGTH = 10, 13
LARGE_LIBRARY_SIZE = 100_000
# Each axis is a sum of vote fractions, split at its median.
AROUSAL = {"power": 1, "joyful_activation": 1, "tension": 1, "calmness": -1, "tenderness": -1}
VALENCE = {"joyful_activation": 1, "tenderness": 1, "sadness": -1, "tension": -1}


class Labels:
    """People's labels for `tracks`. A mix is a list of indices into `tracks`."""

    def __init__(self, directory, tracks):
        self.tracks, self.votes = tracks, {}
        self.genres = np.array([Path(track.relative_path).parts[0] for track in tracks])
        if (path := directory / VOTES_FILE_NAME).exists():
            rows = {row["file"]: row for row in csv.DictReader(path.read_text().splitlines())}
            rows = [rows[track.relative_path] for track in tracks]
            for emotion in MOODS.values():
                self.votes[emotion] = np.array(
                    [int(r[emotion]) / int(r["listeners"]) for r in rows]
                )

    def score_mixes(self, mixes):
        mixes = np.array(mixes)
        genres, labels = self.genres[mixes], {"Genre changes": self.genres}
        if self.votes:
            axes = [sum(w * self.votes[e] for e, w in axis.items()) for axis in (AROUSAL, VALENCE)]
            labels["Mood quadrant changes"] = (np.transpose(axes) > np.median(axes, 1)) @ (1, 2)
        counts = Counter(index for mix in mixes for index in set(mix))
        tracks = ([self.tracks[index] for index in mix] for mix in mixes)
        return {
            **{
                name: f"{np.mean(values[mixes[:, :-1]] != values[mixes[:, 1:]]):.1%}"
                for name, values in labels.items()
            },
            "In the seed's genre": f"{np.mean(genres == genres[:, :1]):.0%}",
            "Repeats": sum(len(mix) - len(set(mix)) for mix in mixes),
            "Artist conflicts": sum(map(count_artist_conflicts, tracks)),
            "Mixes with the commonest track": f"{max(counts.values()) / len(mixes):.0%}",
        }


def build_chain(distances, tracks, seed_index):
    """Return the nearest-neighbour chain, under Oddly's artist gap."""
    mix = [seed_index]
    while len(mix) < MIX_LENGTH:
        recent = {artist for index in mix[-ARTIST_GAP:] for artist in tracks[index].artists}
        unused = [index for index in np.argsort(distances[mix[-1]]).tolist() if index not in mix]
        allowed = (index for index in unused if recent.isdisjoint(tracks[index].artists))
        mix.append(next(allowed, unused[0]))
    return mix


def build_mix(services, tracks, seed_index=None, **options):
    indices = {track.id: index for index, track in enumerate(tracks)}
    if seed_index is not None:
        options |= {"seeds": [tracks[seed_index]], "random_seed": seed_index, "count": MIX_LENGTH}
    picks = services.mixes.create_mix(MixRequest(**options)).picks
    return [indices[pick.track.id] for pick in picks]


def compare_methods(services, labels):
    tracks, rng = labels.tracks, np.random.default_rng(0)
    paths = [track.path for track in tracks]
    embeddings = services.network_cache.read_output("msd_embedding", [t.id for t in tracks])
    embeddings = normalise_rows(embeddings.astype(np.float32) - embeddings.mean(axis=0))
    distances = {
        "bliss chain": compute_bliss_distances(paths),
        "Musly chain": compute_musly_distances(paths),
        "MusiCNN chain": compute_pairwise_squared_distances(embeddings),
    }
    builders = {"Shuffle": lambda seed: build_chain(rng.random((len(tracks),) * 2), tracks, seed)}
    builders |= {name: partial(build_chain, matrix, tracks) for name, matrix in distances.items()}
    for wander in Settings().wander, 0, 0.75, 1:
        name = "Oddly, default" if wander == Settings().wander else f"Oddly, wander {wander}"
        builders[name] = partial(build_mix, services, tracks, wander=wander)
    seeds = rng.permutation(len(tracks))[:SEED_COUNT].tolist()
    return {name: labels.score_mixes([*map(build, seeds)]) for name, build in builders.items()}


def measure_moods(services, labels, directory):
    """A track is in a mood if it is in the quarter with the most votes for it.

    Each half of the artists is mixed under a model that was fitted on the other half alone.
    """
    corpus = Corpus.read([directory.absolute()], "folders").analyse_tracks(FEATURE_MODEL)
    mixes = {mood: [] for mood in MOODS}
    for is_training in corpus.split_folds(2, seed=0):
        with tempfile.TemporaryDirectory() as temporary_directory:
            home = shutil.copytree(services.paths.data, Path(temporary_directory, "home"))
            held_out = Services(AppPaths.from_directory(home))
            training = corpus.select_rows(np.flatnonzero(is_training))
            refit_model(held_out, training)
            held_out.library.set_mark(Mark.NEVER, training.tracks, True)
            for mood, seed in product(MOODS, range(MOOD_MIX_COUNT)):
                options = {"mood": mood, "count": MOOD_MIX_LENGTH, "random_seed": seed}
                mixes[mood].append(build_mix(held_out, labels.tracks, **options))
    table = {}
    for mood, emotion in MOODS.items():
        is_in_mood = labels.votes[emotion] >= np.quantile(labels.votes[emotion], 0.75)
        fraction = is_in_mood[np.array(mixes[mood])].mean()
        table[mood] = {
            "In it": f"{fraction:.0%}",
            "× chance": f"{fraction / is_in_mood.mean():.1f}",
        }
    return table


def create_large_pool(space, size):
    """Return `size` synthetic tracks, interpolated between those of `space`, and quantised."""
    rng = np.random.default_rng(0)
    pairs = rng.integers(len(space.ids), size=(2, size))
    features = 0.7 * space.features[pairs[0]] + 0.3 * space.features[pairs[1]]
    features += 0.3 * features.std(axis=0) * rng.standard_normal(features.shape, np.float32)
    tracks = {
        f"{n}": Track(f"{n}", "", f"{n}", f"{n}", credits=f"{n // 30}", duration=120 + n % 240)
        for n in range(size)
    }
    scales = estimate_column_scales(features)
    rows = QuantisedRows(quantise_rows(features, scales, choose_bit_depth(size)), scales)
    large_space = MetricSpace(list(tracks), rows, space.facets, space.transform)
    return CandidatePool(large_space, tracks, Exclusions())


def time_live_picks(pool, wander):
    """Return the milliseconds of 200 picks, each planned as the player does when a track ends."""
    tracks = list(pool.tracks.values())
    plays = [Play(track.id, time.time(), 200, False) for track in tracks[1::200]]
    planner = Planner(
        lambda *_: CandidatePool(pool.space, pool.tracks, pool.exclusions, pool.statistics),
        lambda: pool.space,
        lambda: plays,
    )
    entries, durations = [QueueEntry(tracks[0], id=1)], []
    for entry_id in range(2, 203):
        start_time = time.perf_counter()
        (pick,) = planner.plan_continuation(entries, len(entries) - 1, SteeringState(), wander, 1)
        durations.append(1000 * (time.perf_counter() - start_time))
        entries.append(QueueEntry(pick.track, is_automatic=True, id=entry_id))
    return durations[1:]  # The first also indexes the space.


def time_large_mixes(space):
    pool, table = create_large_pool(space, LARGE_LIBRARY_SIZE), {}
    for wander in Settings().wander, 1:
        median, slow = np.percentile(time_live_picks(pool, wander), (50, 95))
        table[f"A live pick, wander {wander}"] = {"Time": f"{median:.1f} ms, p95 {slow:.1f} ms"}
    tracks = list(pool.tracks.values())
    for name, count in ("mix -n", 300), ("mix -n", 3000), ("--order", 1000), ("--order", 10_000):
        builder, start_time = MixBuilder(pool, count), time.perf_counter()
        if name == "--order":
            builder.reorder_tracks(tracks[:count])
        else:
            builder.build_from_seeds(tracks[:1])
        table[f"{name} {count:,}"] = {"Time": f"{time.perf_counter() - start_time:.2f} s"}
    return table


def print_table(table):
    columns = list(next(iter(table.values())))
    print("\n| |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for name, row in table.items():
        print(f"| {name} |", " | ".join(map(str, row.values())), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--home", type=Path, required=True)
    arguments = parser.parse_args()
    services = scan_library(AppPaths.from_directory(arguments.home), arguments.directory)
    pool = services.mixes.create_pool(SteeringState())
    tracks = [track for track in pool.iter_eligible_tracks() if track.id in pool.space.rows]
    labels = Labels(arguments.directory, sorted(tracks, key=lambda track: track.relative_path))
    print_table(compare_methods(services, labels))
    if labels.votes:
        print_table(measure_moods(services, labels, arguments.directory))
    print_table(time_large_mixes(pool.space))


if __name__ == "__main__":
    main()
