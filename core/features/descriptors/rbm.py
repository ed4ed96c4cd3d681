"""Sparse restricted Boltzmann machines with Gaussian inputs and binary hidden units."""

import numpy as np

from oddly.core.arrays import Floats

BATCH_SIZE = 128
UPDATE_COUNT = 3000
LEARNING_RATE = 0.01
MOMENTUM = 0.9
WEIGHT_DECAY = 1e-3
SPARSITY_COST = 3.0


def sigmoid(logits: Floats) -> Floats:
    activations: Floats = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return activations


def train_rbm(
    inputs: Floats,
    unit_count: int,
    sparsity: float,
    rng: np.random.Generator,
    update_count: int = UPDATE_COUNT,
) -> tuple[Floats, Floats]:
    """Train by one-step contrastive divergence.

    `inputs` is (n_samples, n_inputs), centred and with a variance near 1. A penalty keeps each
    unit's mean activation near `sparsity`. Returns the weights, (n_inputs, unit_count), and the
    hidden biases, (unit_count,).
    """
    weights = 0.05 * rng.standard_normal((inputs.shape[1], unit_count), np.float32)
    hidden_bias = np.full(unit_count, np.log(sparsity / (1 - sparsity)), np.float32)
    visible_bias = np.zeros(inputs.shape[1], np.float32)
    parameters = (weights, hidden_bias, visible_bias)
    velocities = [np.zeros_like(parameter) for parameter in parameters]
    for update in range(update_count):
        visible = inputs[rng.integers(len(inputs), size=BATCH_SIZE)]
        hidden = sigmoid(visible @ weights + hidden_bias)
        hidden_states = (rng.random(hidden.shape, np.float32) < hidden).astype(np.float32)
        reconstruction = hidden_states @ weights.T + visible_bias
        reconstruction_hidden = sigmoid(reconstruction @ weights + hidden_bias)
        gradients = (
            (visible.T @ hidden - reconstruction.T @ reconstruction_hidden) / BATCH_SIZE
            - WEIGHT_DECAY * weights,
            (hidden - reconstruction_hidden + SPARSITY_COST * (sparsity - hidden)).mean(axis=0),
            (visible - reconstruction).mean(axis=0),
        )
        learning_rate = LEARNING_RATE * (1 - update / update_count)
        for parameter, velocity, gradient in zip(parameters, velocities, gradients, strict=True):
            velocity *= MOMENTUM
            velocity += learning_rate * gradient
            parameter += velocity
    return weights, hidden_bias
