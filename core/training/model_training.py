"""Training a metric model on a labelled corpus, and saving it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from oddly.core.arrays import Floats
from oddly.core.features.descriptors.model import FeatureModel
from oddly.core.features.descriptors.model_file import read_section, write_sections
from oddly.core.metric.model import MetricModel
from oddly.core.training.answer_fitting import TripletBatch, fit_to_answers
from oddly.core.training.corpus import Corpus


def train_metric(
    corpus: Corpus,
    seed: int = 0,
    answers: TripletBatch | None = None,
    column_weights: Floats | None = None,
) -> MetricModel:
    """Fit the supervised parts to an analysed `corpus`, and then to `answers` if given."""
    has_votes = corpus.emotion_votes is not None and not np.isnan(corpus.emotion_votes).all()
    emotion_votes = corpus.emotion_votes if has_votes else None
    model = MetricModel.fit(
        corpus.analyses,
        emotion_votes,
        corpus.get_labels(),
        column_weights=column_weights,
        seed=seed,
    )
    if has_votes:
        model = replace(model, facets={**model.facets, "emotions": np.array(corpus.emotions)})
    if answers is None:
        return model
    return fit_to_answers(model, corpus.fit_transform(model), answers)


def save_model(path: Path, features: FeatureModel, metric: MetricModel, corpus: Corpus) -> None:
    """Write the model, with the corpus's artists and track ids for `was_fitted_on`."""
    artists: Any = np.array(
        sorted({name for track in corpus.tracks for name in track.artists}), str
    )
    ids: Any = np.array([track.id for track in corpus.tracks], bytes)
    provenance = {"provenance": {"artists": artists, "ids": ids}}
    write_sections(path, features.to_sections() | metric.to_sections() | provenance)


def was_fitted_on(path: Path, corpus: Corpus) -> bool:
    """Whether the model at `path` was trained on any track or artist of `corpus`."""
    provenance = read_section(path, "provenance")
    artists, ids = set(provenance["artists"].tolist()), set(provenance["ids"].tolist())
    return any(
        track.id.encode() in ids or artists.intersection(track.artists) for track in corpus.tracks
    )
