"""Training of the RBM layers, with hyperparameters chosen by random search."""

from collections.abc import Callable
from functools import partial

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.audio.excerpts import read_excerpts
from oddly.core.audio.sampling import FIRST_STAGE_SAMPLING
from oddly.core.audio.source import AudioSource
from oddly.core.errors import OddlyError
from oddly.core.features.descriptors.model import FeatureModel
from oddly.core.features.descriptors.rbm_features import LayerSettings, RbmFeatures
from oddly.core.features.descriptors.spectra import FilterBanks, Spectra, crop_excerpts
from oddly.core.features.worker_pool import map_in_workers
from oddly.core.metric.distances import compute_pairwise_squared_distances
from oddly.core.metric.nca import PAPER_DIMENSIONS, compute_label_overlap, fit_window_nca
from oddly.core.training.corpus import Corpus

MAX_TRACKS = 1000
# Wider layers would cost more than 1 to 2 ms per track.
SEARCH_SPACE = {
    "window": (2, 4, 6),
    "pool": (2, 3, 4),
    "components": (32, 64, 96),
    "units": (32, 64, 96),
    "sparsity": (0.02, 0.05, 0.1, 0.2),
}


def train_features(
    corpus: Corpus, trial_count: int, seed: int, report: Callable[[str], None]
) -> FeatureModel:
    """Return the best of the default settings and `trial_count` random ones.

    Labels select among the candidates, but do not train the layers.
    """
    rng, banks = np.random.default_rng(seed), FilterBanks.build()
    rows = rng.permutation(len(corpus.tracks))[:MAX_TRACKS]
    results = map_in_workers(
        partial(_compute_mel_db, banks), [corpus.tracks[row].source for row in rows]
    )
    spectra = {
        row: result
        for row, result in zip(rows, results, strict=True)
        if not isinstance(result, str)
    }
    if not spectra:
        raise OddlyError(f"no track can be analysed: {results[0]}")
    corpus = corpus.select_rows(np.array(list(spectra)))
    excerpts = np.concatenate(list(spectra.values()))
    candidates = [LayerSettings()] + [
        LayerSettings(**{name: rng.choice(values).item() for name, values in SEARCH_SPACE.items()})
        for _ in range(trial_count)
    ]
    scored = []
    for settings in candidates:
        rbm_features = RbmFeatures.train(excerpts, settings, np.random.default_rng(seed))
        score = _cross_validate(
            [rbm_features.extract_features(mel_db) for mel_db in spectra.values()], corpus, seed
        )
        report(
            f"{score:.3f}  "
            + ", ".join(f"{name} {value}" for name, value in settings._asdict().items())
        )
        scored.append((score, rbm_features))
    return FeatureModel(banks, max(scored, key=lambda trial: trial[0])[1])


def _compute_mel_db(banks: FilterBanks, source: AudioSource) -> Floats:
    return Spectra.from_samples(
        crop_excerpts(read_excerpts(source, FIRST_STAGE_SAMPLING).samples), banks
    ).mel_db


def _cross_validate(windows: list[Floats], corpus: Corpus, seed: int) -> float:
    """Return the label overlap of windows with their nearest neighbour in another track.

    `windows` has (n_windows, n_features) per track. NCA is fitted on the other fold's artists.
    """
    labels, scores = corpus.get_labels(), []
    for fold in corpus.split_folds(2, seed):
        held_out, training = np.flatnonzero(fold), np.flatnonzero(~fold)
        if not (len(held_out) and len(training)):
            continue
        projection = fit_window_nca(
            [windows[row] for row in training],
            [labels[row] for row in training],
            PAPER_DIMENSIONS,
            seed,
        )
        track_rows = np.repeat(held_out, [len(windows[row]) for row in held_out])
        distances = compute_pairwise_squared_distances(
            np.vstack([windows[row] for row in held_out]) @ projection.T
        )
        distances[track_rows[:, None] == track_rows] = np.inf
        scores.append(
            compute_label_overlap(labels)[track_rows, track_rows[distances.argmin(axis=1)]].mean()
        )
    return float(np.mean(scores)) if scores else 0.0
