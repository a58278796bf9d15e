"""A feed-forward network as a function of one flat weight vector.

Arrays hold a unit in each row and a case in each column, so that every elementwise step runs
along contiguous memory. A layer's input ends in a row of ones, which its bias multiplies.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

Array = np.ndarray


class Transfer(NamedTuple):
    """A transfer function: ``apply(net, out)``, and ``pull(a, d)`` for the chain rule."""

    apply: Callable[[Array, Array], object]
    pull: Callable[[Array, Array], Array]
    limits: tuple[float, float]
    reach: float | None  # half the width of the region in which it is not flat


def _tanh(net: Array, out: Array) -> None:
    """tanh as 1 − 2/(e²ˣ + 1), which takes half the time of NumPy's own on most processors."""
    np.multiply(net, 2, out=out)
    with np.errstate(over="ignore"):
        np.exp(out, out=out)
    out += 1
    np.divide(-2, out, out=out)
    out += 1


TRANSFERS = {
    "tansig": Transfer(_tanh, lambda a, d: d * (1 - a * a), (-1, 1), 2),
    "logsig": Transfer(expit, lambda a, d: d * (a * (1 - a)), (0, 1), 4),
    "purelin": Transfer(np.positive, lambda a, d: d, (-np.inf, np.inf), None),
    "softmax": Transfer(
        lambda net, out: np.copyto(out, softmax(net, axis=0)),
        lambda a, d: a * (d - (a * d).sum(axis=0)),
        (0, 1),
        None,
    ),
}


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
        """The inputs and the activations of every layer, each ending in its row of ones."""
        activations = [inputs]
        for weights, transfer in zip(self.unpack(w), self.transfers):
            layer = np.empty((len(weights) + 1, inputs.shape[1]))
            layer[-1] = 1
            net = np.matmul(weights, activations[-1], out=layer[:-1])
            TRANSFERS[transfer].apply(net, net)
            activations.append(layer)
        return activations

    def gradient(self, w: Array, activations: list[Array], delta: Array) -> Array:
        """A loss's gradient, given its derivative ``delta`` by the output layer's net input."""
        gradient = np.empty_like(w)
        for i, d in self._backward(w, activations, delta[:, None]):
            gradient[self.spans[i]] = (d[:, 0] @ activations[i].T).ravel()
        return gradient

    def jacobian(self, w: Array, activations: list[Array], scale: Array, out: Array) -> None:
        """Fill ``out`` (weights × outputs × cases) with the derivatives of ``scale`` × output."""
        seed = np.eye(len(scale))[:, :, None] * scale
        delta = TRANSFERS[self.transfers[-1]].pull(activations[-1][:-1, None], seed)
        for i, d in self._backward(w, activations, delta):
            rows = out[self.spans[i]].reshape(*self.shapes[i], *scale.shape)
            np.multiply(d[:, None], activations[i][:, None], out=rows)

    def _backward(
        self, w: Array, activations: list[Array], d: Array
    ) -> Iterator[tuple[int, Array]]:
        """Carry ``d`` (units × any × cases) back through the layers, yielding it at each."""
        matrices = self.unpack(w)
        for i in range(len(matrices) - 1, 0, -1):
            yield i, d
            back = np.dot(matrices[i][:, :-1].T, d.reshape(len(d), -1)).reshape(-1, *d.shape[1:])
            d = TRANSFERS[self.transfers[i - 1]].pull(activations[i][:-1, None], back)
        yield 0, d
