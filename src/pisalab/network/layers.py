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


class Transfer(NamedTuple):
    """A transfer function: ``apply(net)`` in place, and ``pull(a, d)`` for the chain rule."""

    apply: Callable[[Array], object]
    pull: Callable[[Array, Array], Array]
    limits: tuple[float, float]
    reach: float | None  # half the width of the region in which it is not flat


def _tanh(net: Array) -> None:
    """tanh as 1 − 2/(e²ˣ + 1), which takes half the time of NumPy's own on most processors."""
    if net.size < 600:  # five calls cost more than so few numbers
        np.tanh(net, out=net)
        return
    net += net
    np.exp(net, out=net)  # an overflow gives the right answer, so callers ignore it
    net += 1.0
    np.divide(-2.0, net, out=net)
    net += 1.0


def _through_tanh(a: Array, d: Array) -> Array:
    slope = np.square(a)
    return np.multiply(d, np.subtract(1.0, slope, out=slope), out=slope)


def _softmax(net: Array) -> None:
    net -= np.maximum.reduce(net)
    np.exp(net, out=net)
    net /= np.add.reduce(net)


TRANSFERS = {
    "tansig": Transfer(_tanh, _through_tanh, (-1, 1), 2),
    "logsig": Transfer(
        lambda net: expit(net, out=net), lambda a, d: d * (a * (1.0 - a)), (0, 1), 4
    ),
    "purelin": Transfer(lambda net: None, lambda a, d: d, (-np.inf, np.inf), None),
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
            TRANSFERS[transfer].apply(weights.dot(activations[-1], out=layer[:-1]))
            activations.append(layer)
        TRANSFERS[self.transfers[-1]].apply(outputs := last.dot(activations[-1]))
        return [*activations, outputs]

    def gradient(self, w: Array, activations: list[Array], delta: Array) -> Array:
        """A loss's gradient, given its derivative ``delta`` by the output layer's net input."""
        deltas = self._backward(w, activations, delta)
        return np.concatenate([d.dot(a.T).ravel() for d, a in zip(deltas, activations)])

    def jacobian(self, w: Array, activations: list[Array], scale: Array, out: Array) -> None:
        """Fill ``out`` (weights × outputs × cases) with the derivatives of ``scale`` × output."""
        for k in range(len(scale)):
            seed = scale if len(scale) == 1 else scale * (np.arange(len(scale)) == k)[:, None]
            delta = TRANSFERS[self.transfers[-1]].pull(activations[-1], seed)
            for span, d, a in zip(self.spans, self._backward(w, activations, delta), activations):
                np.multiply(d[:, None], a, out=out[span, k].reshape(len(d), *a.shape))

    def _backward(self, w: Array, activations: list[Array], delta: Array) -> list[Array]:
        """The derivative by each layer's net input, from that by the last layer's."""
        deltas = [delta]
        for i in range(len(self.shapes) - 1, 0, -1):
            back = w[self.spans[i]].reshape(self.shapes[i]).T[:-1].dot(deltas[0])
            deltas.insert(0, TRANSFERS[self.transfers[i - 1]].pull(activations[i][:-1], back))
        return deltas
