"""A labelled collection for training or evaluation: tracks, genres and emotion votes."""

import csv
import os
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import dok_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import StratifiedGroupKFold

from oddly.core.arrays import Floats, Indices, Mask
from oddly.core.errors import OddlyError
from oddly.core.features.descriptors.analysis import analyse_track
from oddly.core.features.descriptors.model import FeatureModel
from oddly.core.features.descriptors.results import Analysis, FeatureBatch
from oddly.core.features.extraction import run_extractors
from oddly.core.features.extractor import Extractor
from oddly.core.features.worker_pool import map_in_workers
from oddly.core.library.track import Track
from oddly.core.library.unregistered_tracks import read_directory
from oddly.core.metric.adaptation import LibraryTransform
from oddly.core.metric.model import MetricModel
from oddly.core.metric.network_fusion import create_missing_vectors

VOTES_FILE_NAME = "emotion-votes.csv"
MIN_TRACKS = 16
# Evaluation computes all pairwise distances, so a larger collection is sampled by artist.
MAX_TRACKS = 4000


@dataclass(frozen=True, eq=False)
class Corpus:
    """An unknown genre is "". `genres_from` is "folders" or "tags".

    `emotion_votes` is (n_tracks, n_emotions), as `fit_facets` takes it. `network_vectors` is as
    NetworkFusion takes it, or None without the network.
    """

    tracks: list[Track]
    genres: list[str]
    genres_from: str
    emotion_votes: Floats | None
    analyses: list[Analysis]
    emotions: Sequence[str] = ()  # The column names of `emotion_votes`.
    network_vectors: Floats | None = None

    @classmethod
    def read(cls, directories: Sequence[Path], genres_from: str = "auto") -> Self:
        """Read tags and votes, without analysing. Tracks with equal ids count once.

        `genres_from` is "folders", "tags" or "auto".
        """
        for directory in directories:
            if not directory.is_dir():
                raise OddlyError(f"{directory} is not a directory")
        all_tracks = sorted(
            (track for directory in directories for track in read_directory(directory)),
            key=lambda track: track.source[:2],
        )
        tracks = list({track.id: track for track in all_tracks}.values())
        if genres_from == "auto":
            genres_from = "folders" if _has_genre_directories(tracks) else "tags"
        genres = [
            _get_top_directory(track) if genres_from == "folders" else track.genre.casefold()
            for track in tracks
        ]
        emotions, emotion_votes = _read_emotion_votes(directories, tracks)
        corpus = cls(tracks, genres, genres_from, emotion_votes, [], emotions)
        artists = corpus.group_by_artist()
        order = np.random.default_rng(0).permutation(len(tracks))[artists]
        return corpus.select_rows(
            np.sort(np.argsort(order, kind="stable")[:MAX_TRACKS])
        )._require_min_tracks()

    def analyse_tracks(self, model: FeatureModel) -> Self:
        """Return a corpus with analyses, without the tracks whose analysis failed."""
        results = map_in_workers(
            partial(analyse_track, model=model), [track.source for track in self.tracks]
        )
        analyses = {
            row: result for row, result in enumerate(results) if isinstance(result, Analysis)
        }
        return replace(
            self.select_rows(np.array(list(analyses), int)), analyses=list(analyses.values())
        )._require_min_tracks()

    def run_network(self, network: Extractor) -> Self:
        """Return a corpus with `network_vectors`, or this one if `network` is not installed."""
        if not network.is_available:
            return self
        results = map_in_workers(
            partial(run_extractors, [network]), [track.source for track in self.tracks]
        )
        vectors = create_missing_vectors(len(results))
        for row, result in enumerate(results):
            if not isinstance(result, str):
                vectors[row] = np.hstack(list(result[network.name].values()))
        return replace(self, network_vectors=vectors)

    def select_rows(self, rows: Indices) -> Self:
        return replace(
            self,
            tracks=[self.tracks[row] for row in rows],
            genres=[self.genres[row] for row in rows],
            emotion_votes=None if self.emotion_votes is None else self.emotion_votes[rows],
            analyses=[self.analyses[row] for row in rows] if self.analyses else [],
            network_vectors=None if self.network_vectors is None else self.network_vectors[rows],
        )

    def fit_transform(self, model: MetricModel) -> LibraryTransform:
        """Adapt `model` to these tracks, as to a library."""
        sample = FeatureBatch.from_analyses(self.analyses)
        return LibraryTransform.fit(model, sample, self.network_vectors)

    def get_labels(self) -> list[set[Hashable]]:
        """Return each track's genre, album and artists as a label set for NCA."""
        labels: list[set[Hashable]] = []
        for track, genre in zip(self.tracks, self.genres, strict=True):
            candidates = [("genre", genre), ("album", track.album and track.album_key)]
            candidates += [("artist", artist) for artist in track.artists]
            labels.append({label for label in candidates if label[1]})
        return labels

    def group_by_artist(self) -> Indices:
        """Return (n_tracks,) labels of the connected components of tracks that share an artist."""
        first_rows: dict[str, int] = {}
        graph = dok_array((len(self.tracks), len(self.tracks)), dtype=bool)
        for row, track in enumerate(self.tracks):
            for artist in track.artists:
                graph[row, first_rows.setdefault(artist, row)] = True
        groups: Indices = connected_components(graph, directed=False)[1]
        return groups

    def split_folds(self, count: int, seed: int) -> list[Mask]:
        """Return `count` masks, (n_tracks,), that share no artist and are stratified by genre."""
        _, genres, sizes = np.unique(self.genres, return_inverse=True, return_counts=True)
        # The splitter needs `count` tracks per class, so rarer genres join the largest.
        strata = np.where(sizes[genres] < count, sizes.argmax(), genres)
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
        splits = splitter.split(strata, strata, self.group_by_artist())
        return [np.isin(np.arange(len(strata)), rows) for _, rows in splits]

    def _require_min_tracks(self) -> Self:
        if len(self.tracks) < MIN_TRACKS:
            raise OddlyError(
                f"too few usable tracks: found {len(self.tracks)}, and {MIN_TRACKS} are needed"
            )
        return self


def _get_top_directory(track: Track) -> str:
    return track.relative_path.partition(os.sep)[0] if os.sep in track.relative_path else ""


def _has_genre_directories(tracks: list[Track]) -> bool:
    """Whether genre tags are missing, or most top-level directories hold over two artists."""
    artists = defaultdict(set)
    for track in tracks:
        artists[_get_top_directory(track)].add(track.credits)
    multi_artist_count = sum(len(credits) > 2 for credits in artists.values())
    is_untagged = len({track.genre for track in tracks} - {""}) < 2
    return len(artists) > 1 and (is_untagged or multi_artist_count > len(artists) / 2)


def _read_emotion_votes(
    directories: Sequence[Path], tracks: list[Track]
) -> tuple[list[str], Floats | None]:
    """Read each VOTES_FILE_NAME, whose columns are file, listener count and a count per emotion."""
    emotions: list[str] = []
    fractions: dict[str, list[float]] = {}
    for path in (directory.absolute() / VOTES_FILE_NAME for directory in directories):
        if not path.is_file():
            continue
        try:
            with path.open(newline="", encoding="utf-8") as file:
                header, *rows = filter(None, csv.reader(file))
            names = [name.strip().casefold() for name in header[2:]]
            if not names or names != (emotions := emotions or names):
                raise ValueError("its header has no emotions, or differs from the previous file's")
            for name, listener_count, *counts in rows:
                if len(counts) != len(emotions):
                    raise ValueError("its rows differ in length")
                fractions[str(path.parent / name)] = [
                    int(count) / int(listener_count) for count in counts
                ]
        except (ValueError, ZeroDivisionError, csv.Error) as error:
            raise OddlyError(f"{path} is not a table of votes: {error}") from error
    if sum(track.path in fractions for track in tracks) < MIN_TRACKS:
        return [], None
    return emotions, np.array(
        [fractions.get(track.path, [np.nan] * len(emotions)) for track in tracks]
    )
