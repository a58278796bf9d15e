"""A feed-forward network as a function of one flat weight vector, ``w``.

Arrays hold a unit in each row and a case in each column, so that every elementwise step runs
along contiguous memory. A layer's input ends in a row of ones, which its bias multiplies. Its *net
input* is weights × input, and its *activations* are the transfer function of that. A *delta* is a
derivative by a net input.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit

Array = np.ndarray
FEW_NUMBERS = 600  # below this, one call of NumPy's tanh is faster than four cheaper calls
_UNIT_DELTA = np.ones((1, 1))


class Transfer(NamedTuple):
    """A transfer function.

    ``forward(weights, inputs, out)`` gives a layer's activations, in ``out`` unless that is None.
    ``backward(activations, derivative)`` is the chain rule: it turns a derivative by the activations
    into a delta. ``limits`` bound the activations. ``active_half_width`` is half the width of the
    region of net inputs in which an S-shaped function is not flat.
    """

    forward: Callable[[Array, Array, Array | None], Array]
    backward: Callable[[Array, Array], Array]
    limits: tuple[float, float]
    active_half_width: float | None = None


def _tanh(weights: Array, inputs: Array, out: Array | None) -> Array:
    """tanh as 1 − 2/(e²ˣ + 1), which takes half the time of NumPy's own on most processors."""
    if len(weights) * inputs.shape[1] < FEW_NUMBERS:
        return np.tanh(weights.dot(inputs, out), out)
    values = (weights + weights).dot(inputs, out)
    np.exp(values, out=values)  # an overflow gives the right answer, so callers ignore it
    values += 1.0
    np.divide(-2.0, values, out=values)
    values += 1.0
    return values


def _tanh_backward(activations: Array, derivative: Array) -> Array:
    """The slope of tanh is 1 − a²."""
    slope = np.square(activations)
    np.subtract(1.0, slope, out=slope)
    return np.multiply(derivative, slope, out=slope)


def _logistic(weights: Array, inputs: Array, out: Array | None) -> Array:
    return expit(weights.dot(inputs, out), out)


def _logistic_backward(activations: Array, derivative: Array) -> Array:
    """The slope of the logistic function is a(1 − a)."""
    return derivative * (activations * (1.0 - activations))


def _identity(weights: Array, inputs: Array, out: Array | None) -> Array:
    return weights.dot(inputs, out)


def _identity_backward(activations: Array, derivative: Array) -> Array:
    return derivative


def _softmax(weights: Array, inputs: Array, out: Array | None) -> Array:
    """eˣ / Σeˣ over the units. Each case's largest x is taken off first, against overflow."""
    values = weights.dot(inputs, out)
    np.exp(values - np.maximum.reduce(values), out=values)
    return np.divide(values, np.add.reduce(values), out=values)


def _softmax_backward(activations: Array, derivative: Array) -> Array:
    """a(d − Σad), since every output depends on every net input."""
    return activations * (derivative - np.add.reduce(activations * derivative))


TRANSFERS = {
    "tansig": Transfer(_tanh, _tanh_backward, limits=(-1, 1), active_half_width=2),
    "logsig": Transfer(_logistic, _logistic_backward, limits=(0, 1), active_half_width=4),
    "purelin": Transfer(_identity, _identity_backward, limits=(-np.inf, np.inf)),
    "softmax": Transfer(_softmax, _softmax_backward, limits=(0, 1)),
}
HIDDEN = ("tansig", "logsig", "purelin")  # all that suit a hidden layer, or a quantity


class Layers:
    """The shape of a network: ``sizes`` from the inputs to the outputs, and a transfer a layer.

    Each layer has a weight matrix. ``shapes`` are their shapes, and ``spans`` their slices of ``w``.
    """

    def __init__(self, sizes: Sequence[int], transfers: Sequence[str]) -> None:
        self.transfers = tuple(transfers)
        self.shapes = [(units, inputs + 1) for inputs, units in pairwise(sizes)]
        self.spans: list[slice] = []
        self.n_weights = 0
        for units, inputs in self.shapes:
            start = self.n_weights
            self.n_weights += units * inputs
            self.spans.append(slice(start, self.n_weights))

    def unpack(self, w: Array) -> list[Array]:
        """Views of ``w``, a matrix for each layer, with the biases in the last column."""
        return [w[span].reshape(shape) for span, shape in zip(self.spans, self.shapes)]

    def forward(self, w: Array, inputs: Array) -> list[Array]:
        """The inputs and each hidden layer's activations, above their ones, and then the outputs."""
        *hidden_weights, output_weights = self.unpack(w)
        activations = [inputs]
        for weights, transfer in zip(hidden_weights, self.transfers):
            layer = np.empty((len(weights) + 1, inputs.shape[1]))
            layer[-1] = 1.0
            TRANSFERS[transfer].forward(weights, activations[-1], layer[:-1])
            activations.append(layer)
        outputs = TRANSFERS[self.transfers[-1]].forward(output_weights, activations[-1], None)
        activations.append(outputs)
        return activations

    def gradient(self, w: Array, activations: list[Array], output_delta: Array) -> Array:
        """A loss's gradient, given its derivative by the output layer's net input.

        For each layer it is that layer's delta × its inputs, summed over the cases.
        """
        deltas = self._backpropagate(w, activations, output_delta)
        by_layer = [delta.dot(inputs.T).ravel() for delta, inputs in zip(deltas, activations)]
        return np.concatenate(by_layer)

    def jacobian(self, w: Array, activations: list[Array], scale: Array, out: Array) -> None:
        """Fill ``out`` (weights × outputs × cases) with the derivatives of ``scale`` × output."""
        n_outputs = len(scale)
        if n_outputs == 1:
            self._jacobian_of_one_output(w, activations, scale, out[:, 0])
            return
        backward = TRANSFERS[self.transfers[-1]].backward
        for output, selector in enumerate(np.eye(n_outputs)):
            output_delta = backward(activations[-1], scale * selector[:, None])
            deltas = self._backpropagate(w, activations, output_delta)
            for span, delta, inputs in zip(self.spans, deltas, activations):
                by_unit = out[span, output].reshape(len(delta), *inputs.shape)
                np.multiply(delta[:, None], inputs, out=by_unit)

    def _jacobian_of_one_output(
        self, w: Array, activations: list[Array], scale: Array, out: Array
    ) -> None:
        """The output's delta is one factor a case. It goes to the inputs, which are the fewer rows."""
        factor = TRANSFERS[self.transfers[-1]].backward(activations[-1], scale)
        deltas = self._backpropagate(w, activations, _UNIT_DELTA)
        for span, delta, inputs in zip(self.spans[:-1], deltas, activations):
            by_unit = out[span].reshape(len(delta), *inputs.shape)
            np.multiply(delta[:, None], inputs * factor, out=by_unit)
        np.multiply(activations[-2], factor, out=out[self.spans[-1]])

    def _backpropagate(
        self, w: Array, activations: list[Array], output_delta: Array
    ) -> list[Array]:
        """Each layer's delta, from the first to the last."""
        deltas = [output_delta]
        for layer in range(len(self.shapes) - 1, 0, -1):
            weights = w[self.spans[layer]].reshape(self.shapes[layer])
            derivative = weights.T[:-1].dot(deltas[0])  # the biases pass nothing back
            transfer = TRANSFERS[self.transfers[layer - 1]]
            deltas.insert(0, transfer.backward(activations[layer][:-1], derivative))
        return deltas
