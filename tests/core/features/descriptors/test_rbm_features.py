import numpy as np
import pytest

from oddly.core.features.descriptors.rbm import sigmoid, train_rbm
from oddly.core.features.descriptors.rbm_features import Layer, RbmFeatures
from tests.models import FEATURE_MODEL


def test_rbm_recovers_input_patterns_at_the_target_sparsity():
    rng = np.random.default_rng(0)
    patterns = np.linalg.qr(rng.standard_normal((16, 4)))[0].T
    inputs = 5 * (rng.random((4000, 4)) < 0.1) @ patterns + rng.standard_normal((4000, 16))
    inputs = (inputs - inputs.mean(axis=0)).astype(np.float32)
    weights, bias = train_rbm(inputs, 8, 0.1, rng)
    assert (patterns @ (weights / np.linalg.norm(weights, axis=0))).max(axis=1).min() > 0.9
    assert sigmoid(inputs @ weights + bias).mean() == pytest.approx(0.1, abs=0.03)


def test_a_layer_is_a_convolution_along_time():
    rng = np.random.default_rng(0)
    inputs, weights = rng.standard_normal((2, 9, 3)), rng.standard_normal((4 * 3, 5))
    activations = Layer(weights, np.ones(5)).compute_activations(inputs)
    assert activations.shape == (2, 6, 5)
    np.testing.assert_allclose(
        activations[1, 2], 1 / (1 + np.exp(-inputs[1, 2:6].ravel() @ weights - 1))
    )


def test_shipped_layers_depend_on_time_order_and_round_trip_through_arrays():
    rbm_features = FEATURE_MODEL.rbm_features
    falling = np.tile(np.linspace(40, 10, 16, dtype=np.float32)[:, None], (1, 12, 40))
    first, shifted, reversed_features = (
        RbmFeatures.from_arrays(rbm_features.to_arrays()).extract_features(mel_db)
        for mel_db in (falling, np.roll(falling, 9, axis=1), falling[:, ::-1])
    )
    np.testing.assert_array_equal(first, rbm_features.extract_features(falling))
    assert np.linalg.norm(first - shifted) < np.linalg.norm(first - reversed_features) / 2
