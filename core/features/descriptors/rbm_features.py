"""Dieleman and Schrauwen's features: RBMs convolved along time, with max-pooling between layers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oddly.core.arrays import Floats
from oddly.core.features.descriptors.layout import WIDTHS
from oddly.core.features.descriptors.pca import compute_principal_axes
from oddly.core.features.descriptors.rbm import sigmoid, train_rbm

LAYER_COUNT = 3
TRAINING_WINDOW_COUNT = 40_000


class LayerSettings(NamedTuple):
    """Hyperparameters of a layer.

    `window` and `pool` are in time steps of its input. `components` is the number of principal
    components that whitening keeps, and `sparsity` the target mean activation.
    """

    window: int = 6
    pool: int = 3
    components: int = 64
    units: int = 64
    sparsity: float = 0.2


class Layer(NamedTuple):
    """Whitening and RBM as one affine map: `weights` is (window * n_inputs, n_units)."""

    weights: Floats
    bias: Floats

    def compute_activations(self, inputs: Floats) -> Floats:
        """Map (n_excerpts, n_steps, n_inputs) to (n_excerpts, n_steps - window + 1, n_units)."""
        return sigmoid(
            _stack_windows(inputs, len(self.weights) // inputs.shape[2]) @ self.weights + self.bias
        )


@dataclass(frozen=True)
class RbmFeatures:
    """The layers, and the standardisation and PCA of their summary statistics.

    `mean` is (n_statistics,) and `projection` is (n_statistics, n_components).
    """

    layers: Sequence[Layer]
    pool: int
    mean: Floats
    projection: Floats

    def extract_features(self, mel_db: Floats) -> Floats:
        """Map `mel_db`, (n_excerpts, n_frames, n_bands), to (n_excerpts, n_components)."""
        return (_summarise_layers(self.layers, self.pool, mel_db) - self.mean) @ self.projection

    @classmethod
    def train(cls, mel_db: Floats, settings: LayerSettings, rng: np.random.Generator) -> Self:
        """Train the layers in turn on `mel_db`, (n_excerpts, n_frames, n_bands), without labels."""
        layers, inputs = [], mel_db
        for _ in range(LAYER_COUNT):
            layers.append(_train_layer(inputs, settings, rng))
            inputs = np.concatenate(
                [
                    _max_pool(layers[-1].compute_activations(batch), settings.pool)
                    for batch in _split_batches(inputs)
                ]
            )
        summaries = np.vstack(
            [_summarise_layers(layers, settings.pool, batch) for batch in _split_batches(mel_db)]
        )
        mean, std = summaries.mean(axis=0), summaries.std(axis=0) + 1e-4
        _, axes = compute_principal_axes((summaries - mean) / std, WIDTHS["learnt"])
        return cls(layers, settings.pool, mean, axes / std[:, None])

    def to_arrays(self) -> dict[str, Floats]:
        arrays = {
            "pool": np.array(self.pool),
            "centre": self.mean,
            "projection": self.projection,
        }
        for depth, layer in enumerate(self.layers):
            arrays |= {f"weights{depth}": layer.weights, f"bias{depth}": layer.bias}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        layers = [
            Layer(arrays[f"weights{depth}"], arrays[f"bias{depth}"]) for depth in range(LAYER_COUNT)
        ]
        return cls(layers, int(arrays["pool"]), arrays["centre"], arrays["projection"])


def _train_layer(inputs: Floats, settings: LayerSettings, rng: np.random.Generator) -> Layer:
    excerpt_indices = rng.integers(len(inputs), size=(TRAINING_WINDOW_COUNT, 1))
    starts = rng.integers(inputs.shape[1] - settings.window + 1, size=(TRAINING_WINDOW_COUNT, 1))
    windows = inputs[excerpt_indices, starts + np.arange(settings.window)].reshape(
        TRAINING_WINDOW_COUNT, -1
    )
    mean = windows.mean(axis=0)
    variances, axes = compute_principal_axes(windows - mean, settings.components)
    whitening = axes / np.sqrt(variances + 1e-4 * variances.mean() + 1e-12)
    whitened = (windows - mean) @ whitening
    weights, bias = train_rbm(whitened, settings.units, settings.sparsity, rng)
    return Layer(whitening @ weights, bias - mean @ whitening @ weights)


def _summarise_layers(layers: Sequence[Layer], pool: int, inputs: Floats) -> Floats:
    """Return each unit's mean, variance, minimum and maximum: (n_excerpts, n_statistics)."""
    columns = []
    for layer in layers:
        activations = layer.compute_activations(inputs)
        columns += [
            statistic(activations, axis=1) for statistic in (np.mean, np.var, np.min, np.max)
        ]
        inputs = _max_pool(activations, pool)
    return np.hstack(columns)


def _stack_windows(inputs: Floats, window: int) -> Floats:
    flat = inputs.reshape(len(inputs), -1)
    input_count = inputs.shape[2]
    return np.ascontiguousarray(
        sliding_window_view(flat, window * input_count, axis=1)[:, ::input_count]
    )


def _max_pool(activations: Floats, pool: int) -> Floats:
    truncated = activations[:, : activations.shape[1] // pool * pool]
    pooled: Floats = truncated.reshape(len(activations), -1, pool, activations.shape[2]).max(axis=2)
    return pooled


def _split_batches(excerpts: Floats) -> list[Floats]:
    return np.array_split(excerpts, 1 + len(excerpts) // 64)
