"""Training a default model, and evaluating the current one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from oddly.core.errors import OddlyError
from oddly.core.features.extractor import Extractor
from oddly.core.metric.model_set import ModelSet
from oddly.core.store.exports import ExportStore
from oddly.core.text import format_count
from oddly.core.training.answer_files import read_triplet_batch
from oddly.core.training.answer_fitting import TripletBatch
from oddly.core.training.corpus import Corpus
from oddly.core.training.evaluation import Scores, score_answers, score_held_out, score_whole
from oddly.core.training.layer_search import train_features
from oddly.core.training.model_training import save_model, train_metric, was_fitted_on

type ProgressCallback = Callable[[str], None]


@dataclass(frozen=True)
class TrainingData:
    """`genres_from` is as `Corpus.read` takes it. `answer_paths` are taste exports."""

    directories: Sequence[Path]
    genres_from: str = "auto"
    answer_paths: Sequence[Path] = ()
    seed: int = 0


@dataclass(frozen=True)
class TrainingResult:
    track_count: int
    answer_count: int
    feature_version: str


@dataclass(frozen=True)
class EvaluationResult:
    """Scores by method. With `is_training_data`, `whole_scores` omits the current model."""

    track_count: int
    genres_from: str
    is_training_data: bool
    held_out_scores: dict[str, Scores]
    whole_scores: dict[str, Scores]
    answer_count: int
    answer_accuracies: dict[str, float]


class ModelTrainingService:
    """The network is used if it is installed."""

    def __init__(self, models: ModelSet, network: Extractor, export_store: ExportStore) -> None:
        self._models, self._network, self._export_store = models, network, export_store

    def train_model(
        self,
        data: TrainingData,
        output_path: Path,
        on_progress: ProgressCallback,
        *,
        trial_count: int = 0,
        keep_features: bool = False,
        force: bool = False,
    ) -> TrainingResult:
        """Train a model and write it to `output_path`.

        `trial_count` random settings are tried for the RBM layers. Answers hold vectors of the
        current layers, so they imply `keep_features`.
        """
        self._export_store.check_destination(output_path, [".npz"], force=force)  # Fail early.
        keep_features = keep_features or bool(data.answer_paths)
        if trial_count and keep_features:
            raise OddlyError(
                "--search trains new layers, so it excludes --keep-features and --answers"
            )
        answers = self._read_answers(data.answer_paths, on_progress)
        corpus = Corpus.read(data.directories, data.genres_from)
        if keep_features:
            features = self._models.feature_model
        else:
            on_progress(
                f"training the learnt layers on {format_count(len(corpus.tracks), 'track')}"
            )
            features = train_features(corpus, trial_count, data.seed, on_progress)
        corpus = corpus.analyse_tracks(features)
        if answers:  # No other part of the model depends on the network.
            corpus = corpus.run_network(self._network)
        metric = train_metric(corpus, data.seed, answers)
        with self._export_store.guard_destination(output_path, [".npz"], force=force) as target:
            save_model(target, features, metric, corpus)
        answer_count = len(answers.raw) if answers else 0
        return TrainingResult(len(corpus.tracks), answer_count, features.version)

    def evaluate_model(
        self, data: TrainingData, split_count: int, on_progress: ProgressCallback
    ) -> EvaluationResult:
        """Score the current model and its baselines, over `split_count` splits by artist."""
        answers = self._read_answers(data.answer_paths, on_progress)
        corpus = Corpus.read(data.directories, data.genres_from)
        if len(set(corpus.genres) - {""}) < 2 and not answers:
            names = ", ".join(map(str, data.directories))
            raise OddlyError(f"{names}: its {corpus.genres_from} name fewer than two genres")
        corpus = corpus.analyse_tracks(self._models.feature_model).run_network(self._network)
        model, is_training_data = (
            self._models.metric_model,
            was_fitted_on(self._models.path, corpus),
        )
        return EvaluationResult(
            track_count=len(corpus.tracks),
            genres_from=corpus.genres_from,
            is_training_data=is_training_data,
            held_out_scores=score_held_out(corpus, split_count, data.seed),
            whole_scores=score_whole(corpus, None if is_training_data else model, data.seed),
            answer_count=len(answers.raw) if answers else 0,
            answer_accuracies=score_answers(corpus, model, answers, data.seed) if answers else {},
        )

    def _read_answers(
        self, paths: Sequence[Path], on_progress: ProgressCallback
    ) -> TripletBatch | None:
        if not paths:
            return None
        answers, skipped_count = read_triplet_batch(paths, self._models.feature_model.version)
        if skipped_count:
            on_progress(
                f"skipping {format_count(skipped_count, 'answer')} given under another model"
            )
        return answers
