"""Building one ONNX graph of both networks, arranged for speed on a single core.

Two changes take a patch from about 25 ms a network to 3.5 ms (MSD) and 6.5 ms (MTT). Weight decay
left 89% of MSD's front-end filters and 67% of MTT's at zero, and those become constants. The
timbral convolutions, whose kernels span 38 and 67 mel bands, become products of Fourier transforms.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import librosa
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from onnx import NodeProto, TensorProto, helper, numpy_helper

from oddly.core.arrays import Floats, Mask
from oddly.core.features.musicnn.specification import (
    FRAME_SAMPLES,
    MEL_BANDS,
    PATCH_FRAMES,
    SAMPLE_RATE,
)
from oddly.core.features.musicnn.weights import BatchNorm, Layer, Weights

OPSET_VERSION = 21
FRONT_END_LAYERS = 5
# A filter is constant if the norm of its kernel, times its batch normalisation's scale, is less.
# The median among the others is above 1.
MIN_FILTER_GAIN = 0.02


class _FeatureMap(NamedTuple):
    """`tensor` is (1, channels, PATCH_FRAMES), and omits the channels that never vary.

    `is_variable` and `constants` have a value for every channel; `constants` is 0 where variable.
    """

    tensor: str
    is_variable: Mask
    constants: Floats


class _GraphBuilder:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.initialisers: list[TensorProto] = []

    def add_node(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Returns the output's name. An input is a tensor's name, or a constant array."""
        names = [value if isinstance(value, str) else self._add_constant(value) for value in inputs]
        output = output or f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def add_affine(self, tensor: str, scale: Any, shift: Any) -> str:
        return self.add_node("Add", self.add_node("Mul", tensor, scale), shift)

    def add_activation(self, tensor: str, bias: Floats, norm: BatchNorm) -> str:
        """Bias, ReLU and batch normalisation on (1, channels, frames). `bias` is 2-D."""
        rectified = self.add_node("Relu", self.add_node("Add", tensor, bias))
        return self.add_affine(rectified, norm.scale[:, None], norm.shift[:, None])

    def _add_constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.initialisers.append(numpy_helper.from_array(array, f"c{len(self.initialisers)}"))
        return self.initialisers[-1].name


def build_graph(networks: Mapping[str, Weights]) -> bytes:
    """A serialised model from one patch's power spectra to each network's outputs.

    The input `power` is (PATCH_FRAMES, FRAME_SAMPLES / 2 + 1). For each NAME in `networks`, the
    outputs are `NAME_embedding`, (1, 200), and the probabilities `NAME_tags`, (1, 50).
    """
    builder = _GraphBuilder()
    mel_bank = librosa.filters.mel(sr=SAMPLE_RATE, n_fft=FRAME_SAMPLES, n_mels=MEL_BANDS)
    mel_power = builder.add_node("MatMul", mel_bank, builder.add_node("Transpose", "power"))
    log_mel = builder.add_node("Log", builder.add_affine(mel_power, 10_000.0, 1.0))
    outputs = []
    for name, weights in networks.items():
        scale, shift = weights.batch_norms[0]
        normalised = builder.add_affine(log_mel, scale / np.log(10), shift)
        feature_map = _add_mid_end(builder, _add_front_end(builder, normalised, weights), weights)
        outputs += _add_back_end(builder, feature_map, weights, name)
    power_shape = PATCH_FRAMES, FRAME_SAMPLES // 2 + 1
    graph = helper.make_graph(
        builder.nodes,
        "musicnn",
        [helper.make_tensor_value_info("power", TensorProto.FLOAT, power_shape)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        builder.initialisers,
    )
    opsets = [helper.make_opsetid("", OPSET_VERSION)]
    content: bytes = helper.make_model_gen_version(graph, opset_imports=opsets).SerializeToString()
    return content


def _add_front_end(builder: _GraphBuilder, log_mel: str, weights: Weights) -> _FeatureMap:
    """Convolutions on `log_mel`, (MEL_BANDS, PATCH_FRAMES), each max-pooled over frequency.

    Pooling comes before the activation, which is monotonic. Where that decreases, the minimum is
    needed, and is found as the maximum of the negated filter.
    """
    feature_maps = []
    layers = weights.convolutions[:FRONT_END_LAYERS]
    for (kernel, bias), (scale, shift) in zip(layers, weights.batch_norms[1:], strict=False):
        is_variable = np.linalg.norm(kernel, axis=(0, 1)) * np.abs(scale) > MIN_FILTER_GAIN
        signs = np.sign(scale[is_variable])
        add_convolution = _add_temporal_maxima if kernel.shape[1] == 1 else _add_timbral_maxima
        maxima = add_convolution(builder, log_mel, kernel[..., is_variable] * signs)
        tensor = builder.add_activation(
            builder.add_node("Mul", maxima, signs[:, None]),
            bias[is_variable, None],
            BatchNorm(scale[is_variable], shift[is_variable]),
        )
        constants = np.where(is_variable, 0, scale * np.maximum(bias, 0) + shift)
        feature_maps.append(_FeatureMap(tensor, is_variable, constants))
    return _concatenate_channels(builder, feature_maps)


def _add_timbral_maxima(builder: _GraphBuilder, log_mel: str, kernel: Floats) -> str:
    """(1, filters, PATCH_FRAMES), for a `kernel` of (frames, bands, filters).

    Each Fourier bin over the mel bands is one group of a convolution in time, with its real and
    imaginary parts as two channels. The inverse transform leaves out the positions that wrap round.
    """
    frame_count, band_count, filter_count = kernel.shape
    identity = np.eye(MEL_BANDS // 2 + 1)
    forward = np.fft.rfft(np.eye(MEL_BANDS)).view(np.float64).T
    inverse = np.fft.irfft(np.stack([identity, 1j * identity], axis=1)).reshape(-1, MEL_BANDS).T
    response = np.fft.rfft(kernel, MEL_BANDS, axis=1).transpose(1, 2, 0)
    # Multiplication by the conjugate, as (bin, output part, filter, input part, frame).
    product = np.array([[response.real, response.imag], [-response.imag, response.real]])
    product = product.transpose(2, 0, 3, 1, 4).reshape(-1, 2, frame_count)
    spectrum = builder.add_node("MatMul", forward[None], log_mel)
    filtered = builder.add_node(
        "Conv", spectrum, product, group=len(identity), pads=[frame_count // 2] * 2
    )
    filtered = builder.add_node("Reshape", filtered, [len(forward), -1])
    responses = builder.add_node("MatMul", inverse[: MEL_BANDS - band_count + 1], filtered)
    maxima = builder.add_node("ReduceMax", responses, [0])
    return builder.add_node("Reshape", maxima, [1, filter_count, PATCH_FRAMES])


def _add_temporal_maxima(builder: _GraphBuilder, log_mel: str, kernel: Floats) -> str:
    """(1, filters, PATCH_FRAMES), for a `kernel` of (frames, 1, filters)."""
    # onnxruntime convolves along the image's height twice as fast as along its width.
    image = builder.add_node("Transpose", log_mel)
    image = builder.add_node("Reshape", image, [1, 1, PATCH_FRAMES, MEL_BANDS])
    responses = builder.add_node("Conv", image, kernel.T[..., None], auto_pad="SAME_UPPER")
    maxima = builder.add_node("MaxPool", responses, kernel_shape=[1, MEL_BANDS])
    return builder.add_node("Squeeze", maxima, [3])


def _add_mid_end(builder: _GraphBuilder, front_end: _FeatureMap, weights: Weights) -> _FeatureMap:
    """Three convolutions in time, the last two residual. Returns their input and all outputs."""
    feature_maps = [front_end]
    layers = weights.convolutions[FRONT_END_LAYERS:]
    for layer, norm in zip(layers, weights.batch_norms[FRONT_END_LAYERS + 1 :], strict=False):
        previous = feature_maps[-1]
        kernel = layer.kernel[:, previous.is_variable].T
        tensor = builder.add_node("Conv", previous.tensor, kernel, auto_pad="SAME_UPPER")
        tensor = builder.add_activation(tensor, _fold_constants(layer, previous.constants), norm)
        if previous is not front_end:
            tensor = builder.add_node("Add", tensor, previous.tensor)
        feature_maps.append(_FeatureMap(tensor, np.ones(len(kernel), bool), np.zeros(len(kernel))))
    return _concatenate_channels(builder, feature_maps)


def _fold_constants(layer: Layer, constants: Floats) -> Floats:
    """(filters, PATCH_FRAMES): the bias plus the response to `constants`, which is zero-padded."""
    frame_count = len(layer.kernel)
    is_inside = sliding_window_view(np.pad(np.ones(PATCH_FRAMES), frame_count // 2), frame_count)
    return (is_inside @ (constants @ layer.kernel) + layer.bias).T


def _add_back_end(
    builder: _GraphBuilder, feature_map: _FeatureMap, weights: Weights, name: str
) -> list[str]:
    """Each channel's maximum and mean over time, then two dense layers. Returns the outputs."""
    (hidden, output), (pooled_norm, hidden_norm) = weights.dense_layers, weights.batch_norms[-2:]
    # The checkpoint interleaves each channel's maximum and mean.
    kernel = hidden.kernel * pooled_norm.scale[:, None]
    bias = hidden.bias + pooled_norm.shift @ hidden.kernel
    bias += np.repeat(feature_map.constants, 2) @ kernel
    pools = [builder.add_node(op, feature_map.tensor, [2]) for op in ("ReduceMax", "ReduceMean")]
    pooled = builder.add_node("Flatten", builder.add_node("Concat", *pools, axis=2))
    tensor = builder.add_node("Gemm", pooled, kernel[np.repeat(feature_map.is_variable, 2)], bias)
    tensor = builder.add_node("Mul", builder.add_node("Relu", tensor), hidden_norm.scale)
    embedding = builder.add_node("Add", tensor, hidden_norm.shift, output=f"{name}_embedding")
    logits = builder.add_node("Gemm", embedding, *output)
    return [embedding, builder.add_node("Sigmoid", logits, output=f"{name}_tags")]


def _concatenate_channels(builder: _GraphBuilder, feature_maps: list[_FeatureMap]) -> _FeatureMap:
    tensors, masks, constants = zip(*feature_maps, strict=True)
    tensor = builder.add_node("Concat", *tensors, axis=1)
    return _FeatureMap(tensor, np.concatenate(masks), np.concatenate(constants))
