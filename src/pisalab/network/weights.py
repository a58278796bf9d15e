"""Weights made without training: the Nguyen–Widrow start, and re-expression for a new scaling."""

import numpy as np

from pisalab.network.layers import TRANSFERS, Array, Layers


def nguyen_widrow(layers: Layers, low: Array, high: Array, rng: np.random.RandomState) -> Array:
    """Starting weights that spread the neurons' steep regions over inputs from low to high.

    Draws come in the order of MATLAB's toolbox. A constant input gets no draws and zero weights.
    """
    w = np.zeros(layers.n_weights)
    for matrix, name in zip(layers.unpack(w), layers.transfers):
        transfer, varying = TRANSFERS[name], np.flatnonzero(high > low)
        if len(varying):
            matrix[:, varying], matrix[:, -1] = _layer(
                len(matrix), low[varying], high[varying], transfer.reach, rng
            )
        low, high = np.full(len(matrix), max(transfer.limits[0], -1)), np.ones(len(matrix))
    return w


def _layer(
    units: int, low: Array, high: Array, reach: float | None, rng: np.random.RandomState
) -> tuple[Array, Array]:
    weights = 2 * rng.random_sample((len(low), units)).T - 1
    if reach is None:
        return weights, 2 * rng.random_sample(units) - 1
    length = 0.7 * reach * units ** (1 / len(low))
    weights *= length / np.linalg.norm(weights, axis=1, keepdims=True)
    biases = length * np.linspace(-1, 1, units) * np.sign(weights[:, 0]) * (units > 1)
    return 2 * weights / (high - low), biases - weights @ ((high + low) / (high - low))


def reexpress(
    layers: Layers, w: Array, inputs: tuple[Array, Array], outputs: tuple[Array, Array]
) -> Array:
    """The weights that compute the same function after the scaling has changed.

    Each pair is a slope and an offset: old input = slope × new input + offset, and
    new output = slope × old output + offset. The latter needs a linear output layer.
    """
    w = w.copy()
    matrices = layers.unpack(w)
    first, last = matrices[0], matrices[-1]
    first[:, -1] += first[:, :-1] @ inputs[1]
    first[:, :-1] *= inputs[0]
    last *= outputs[0][:, None]
    last[:, -1] += outputs[1]
    return w
