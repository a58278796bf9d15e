"""A feed-forward network as a function of one flat weight vector.

Arrays hold a unit in each row and a case in each column, so that every elementwise step runs
along contiguous memory. A layer's input ends in a row of ones, which its bias multiplies.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit

Array = np.ndarray
_ONE = np.ones((1, 1))


class Transfer(NamedTuple):
    """A transfer function: ``apply(weights, inputs, out)``, and ``pull(a, d)`` for the chain rule."""

    apply: Callable[[Array, Array, Array | None], Array]
    pull: Callable[[Array, Array], Array]
    limits: tuple[float, float]
    reach: float | None  # half the width of the region in which it is not flat


def _tanh(weights: Array, inputs: Array, out: Array | None) -> Array:
    """tanh as 1 − 2/(e²ˣ + 1), which takes half the time of NumPy's own on most processors."""
    if len(weights) * inputs.shape[1] < 600:  # four calls cost more than so few numbers
        return np.tanh(weights.dot(inputs, out), out)
    net = (weights + weights).dot(inputs, out)
    np.exp(net, out=net)  # an overflow gives the right answer, so callers ignore it
    net += 1.0
    np.divide(-2.0, net, out=net)
    return np.add(net, 1.0, out=net)


def _logistic(weights: Array, inputs: Array, out: Array | None) -> Array:
    return expit(weights.dot(inputs, out), out)


def _through_tanh(a: Array, d: Array) -> Array:
    slope = np.square(a)
    return np.multiply(d, np.subtract(1.0, slope, out=slope), out=slope)


def _softmax(weights: Array, inputs: Array, out: Array | None) -> Array:
    net = weights.dot(inputs, out)
    np.exp(net - np.maximum.reduce(net), out=net)
    return np.divide(net, np.add.reduce(net), out=net)


TRANSFERS = {
    "tansig": Transfer(_tanh, _through_tanh, (-1, 1), 2),
    "logsig": Transfer(_logistic, lambda a, d: d * (a * (1.0 - a)), (0, 1), 4),
    "purelin": Transfer(lambda w, x, out: w.dot(x, out), lambda a, d: d, (-np.inf, np.inf), None),
    "softmax": Transfer(_softmax, lambda a, d: a * (d - np.add.reduce(a * d)), (0, 1), None),
}
HIDDEN = ("tansig", "logsig", "purelin")  # all that suit a hidden layer, or a quantity


class Layers:
    """The shape of a network: ``sizes`` from the inputs to the outputs, and a transfer a layer."""

    def __init__(self, sizes: Sequence[int], transfers: Sequence[str]) -> None:
        self.transfers = tuple(transfers)
        self.shapes = [(units, inputs + 1) for inputs, units in pairwise(sizes)]
        ends = np.cumsum([0] + [units * inputs for units, inputs in self.shapes]).tolist()
        self.spans = [slice(*span) for span in pairwise(ends)]
        self.n_weights = ends[-1]

    def unpack(self, w: Array) -> list[Array]:
        """Views of ``w``, a matrix for each layer, with the biases in the last column."""
        return [w[span].reshape(shape) for span, shape in zip(self.spans, self.shapes)]

    def forward(self, w: Array, inputs: Array) -> list[Array]:
        """The inputs and each hidden layer's activations, above their ones, and then the outputs."""
        activations, (*hidden, last) = [inputs], self.unpack(w)
        for weights, transfer in zip(hidden, self.transfers):
            layer = np.empty((len(weights) + 1, inputs.shape[1]))
            layer[-1] = 1.0
            TRANSFERS[transfer].apply(weights, activations[-1], layer[:-1])
            activations.append(layer)
        return [*activations, TRANSFERS[self.transfers[-1]].apply(last, activations[-1], None)]

    def gradient(self, w: Array, activations: list[Array], delta: Array) -> Array:
        """A loss's gradient, given its derivative ``delta`` by the output layer's net input."""
        deltas = self._backward(w, activations, delta)
        return np.concatenate([d.dot(a.T).ravel() for d, a in zip(deltas, activations)])

    def jacobian(self, w: Array, activations: list[Array], scale: Array, out: Array) -> None:
        """Fill ``out`` (weights × outputs × cases) with the derivatives of ``scale`` × output."""
        pull = TRANSFERS[self.transfers[-1]].pull
        if len(scale) == 1:  # a case's factor can then go to the inputs, which are the fewer rows
            factor, deltas = pull(activations[-1], scale), self._backward(w, activations, _ONE)
            for span, d, a in zip(self.spans[:-1], deltas, activations):
                np.multiply(d[:, None], a * factor, out=out[span, 0].reshape(len(d), *a.shape))
            np.multiply(activations[-2], factor, out=out[self.spans[-1], 0])
            return
        for k, own in enumerate(np.eye(len(scale))[:, :, None]):
            deltas = self._backward(w, activations, pull(activations[-1], scale * own))
            for span, d, a in zip(self.spans, deltas, activations):
                np.multiply(d[:, None], a, out=out[span, k].reshape(len(d), *a.shape))

    def _backward(self, w: Array, activations: list[Array], delta: Array) -> list[Array]:
        """The derivative by each layer's net input, from that by the last layer's."""
        deltas = [delta]
        for i in range(len(self.shapes) - 1, 0, -1):
            back = w[self.spans[i]].reshape(self.shapes[i]).T[:-1].dot(deltas[0])
            deltas.insert(0, TRANSFERS[self.transfers[i - 1]].pull(activations[i][:-1], back))
        return deltas
