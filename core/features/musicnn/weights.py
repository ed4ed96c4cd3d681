"""Reading the layers of a network from its TensorFlow checkpoint, without TensorFlow."""

import math
from typing import NamedTuple

import numpy as np

from oddly.core.arrays import Floats

BATCH_NORM_EPSILON = 1e-3
# (frames, input width, filters): two timbral, three temporal and three mid-end convolutions.
KERNEL_SHAPES = (
    *((7, 38, 204), (7, 67, 204), (128, 1, 51), (64, 1, 51), (32, 1, 51)),
    *((7, 561, 64), (7, 64, 64), (7, 64, 64)),
)
DENSE_SHAPES = ((1506, 200), (200, 50))
# After the input, each convolution, the pooling and the first dense layer.
BATCH_NORM_WIDTHS = (1, *(shape[-1] for shape in KERNEL_SHAPES), *(s[0] for s in DENSE_SHAPES))


class BatchNorm(NamedTuple):
    """Batch normalisation at inference: `scale` × input + `shift`, each (channels,)."""

    scale: Floats
    shift: Floats


class Layer(NamedTuple):
    """`kernel` has a shape of KERNEL_SHAPES or DENSE_SHAPES, and `bias` is (outputs,)."""

    kernel: Floats
    bias: Floats


class Weights(NamedTuple):
    """In the order of KERNEL_SHAPES, DENSE_SHAPES and BATCH_NORM_WIDTHS."""

    convolutions: list[Layer]
    dense_layers: list[Layer]
    batch_norms: list[BatchNorm]


def parse_checkpoint(content: bytes) -> Weights:
    """`content` is a `.data` file: little-endian float32 tensors in the order of their names."""
    shapes = dict(sorted(_list_tensor_shapes().items()))
    ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
    chunks = np.split(np.frombuffer(content, "<f4").astype(np.float64), ends[:-1])
    tensors = {name: x.reshape(shapes[name]) for name, x in zip(shapes, chunks, strict=True)}

    def get_layer(scope: str) -> Layer:
        return Layer(tensors[f"{scope}/kernel"], tensors[f"{scope}/bias"])

    def get_batch_norm(scope: str) -> BatchNorm:
        std = np.sqrt(tensors[f"{scope}/moving_variance"] + BATCH_NORM_EPSILON)
        scale = tensors[f"{scope}/gamma"] / std
        return BatchNorm(scale, tensors[f"{scope}/beta"] - scale * tensors[f"{scope}/moving_mean"])

    return Weights(
        [get_layer(scope) for scope in _name_scopes("conv2d", KERNEL_SHAPES)],
        [get_layer(scope) for scope in _name_scopes("dense", DENSE_SHAPES)],
        [get_batch_norm(scope) for scope in _name_scopes("batch_normalization", BATCH_NORM_WIDTHS)],
    )


def _list_tensor_shapes() -> dict[str, tuple[int, ...]]:
    """Includes the Adam optimiser's state: two scalars, and two slots per trainable tensor."""
    trainable: dict[str, tuple[int, ...]] = {}
    fixed: dict[str, tuple[int, ...]] = {"beta1_power": (), "beta2_power": ()}
    layers = _name_scopes("conv2d", KERNEL_SHAPES) | _name_scopes("dense", DENSE_SHAPES)
    for scope, shape in layers.items():
        trainable |= {f"{scope}/kernel": shape, f"{scope}/bias": shape[-1:]}
    for scope, width in _name_scopes("batch_normalization", BATCH_NORM_WIDTHS).items():
        trainable |= {f"{scope}/gamma": (width,), f"{scope}/beta": (width,)}
        fixed |= {f"{scope}/moving_mean": (width,), f"{scope}/moving_variance": (width,)}
    slots = ("", "/Adam", "/Adam_1")
    return fixed | {name + slot: shape for name, shape in trainable.items() for slot in slots}


def _name_scopes[T](prefix: str, values: tuple[T, ...]) -> dict[str, T]:
    """Keys `values` by TensorFlow's automatic layer names: `prefix`, `prefix_1`, and so on."""
    return {f"{prefix}_{index}" if index else prefix: value for index, value in enumerate(values)}
