"""Weights made without training: the Nguyen–Widrow start, and re-expression for a new scaling."""

import numpy as np

from pisalab.network.layers import TRANSFERS, Array, Layers
from pisalab.network.scaling import Line

OVERLAP = 0.7  # Nguyen and Widrow's factor, which lets neighbouring neurons' steep regions overlap


def nguyen_widrow(layers: Layers, low: Array, high: Array, rng: np.random.RandomState) -> Array:
    """Starting weights that distribute the neurons' steep regions over inputs from low to high.

    The method is that of Nguyen and Widrow (1990), and draws come in the order of MATLAB's toolbox.
    A constant input gets no draws and zero weights.
    """
    w = np.zeros(layers.n_weights)
    for matrix, name in zip(layers.unpack(w), layers.transfers):
        transfer = TRANSFERS[name]
        units = len(matrix)
        varying = np.flatnonzero(high > low)
        if len(varying):
            weights, biases = _layer_start(
                units, low[varying], high[varying], transfer.active_half_width, rng
            )
            matrix[:, varying] = weights
            matrix[:, -1] = biases
        # The next layer's inputs are this one's activations, taken as −1 to 1 if they are unbounded.
        low = np.full(units, max(transfer.limits[0], -1))
        high = np.ones(units)
    return w


def _layer_start(
    units: int, low: Array, high: Array, half_width: float | None, rng: np.random.RandomState
) -> tuple[Array, Array]:
    """One layer's weights and biases. Without an S-shaped transfer they are uniform on (−1, 1).

    With one, each neuron's weights get the length 0.7 × half_width × units^(1/inputs), and the
    biases are evenly spaced from minus to plus that length.
    """
    n_inputs = len(low)
    weights = 2 * rng.random_sample((n_inputs, units)).T - 1
    if half_width is None:
        return weights, 2 * rng.random_sample(units) - 1
    length = OVERLAP * half_width * units ** (1 / n_inputs)
    weights *= length / np.linalg.norm(weights, axis=1, keepdims=True)
    positions = np.linspace(-1, 1, units) if units > 1 else np.zeros(1)
    biases = length * positions * np.sign(weights[:, 0])
    # Those suit inputs from −1 to 1, and are moved to inputs from low to high.
    width = high - low
    return 2 * weights / width, biases - weights @ ((high + low) / width)


def reexpress(layers: Layers, w: Array, to_old_inputs: Line, to_new_outputs: Line) -> Array:
    """The weights that compute the same function after the scaling has changed.

    The first layer absorbs the line from new inputs to old ones. The last absorbs that from old
    outputs to new ones, for which it must be linear.
    """
    w = w.copy()
    matrices = layers.unpack(w)
    first = matrices[0]
    first[:, -1] += first[:, :-1] @ to_old_inputs.offset
    first[:, :-1] *= to_old_inputs.slope
    last = matrices[-1]
    last *= to_new_outputs.slope[:, None]
    last[:, -1] += to_new_outputs.offset
    return w
