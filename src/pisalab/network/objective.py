"""The error of a network on some rows, with its derivatives: all that a trainer sees."""

from functools import reduce
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg.blas import dsyrk

from pisalab.network.layers import TRANSFERS, Array, Layers

TINY = 1e-300


class Block(NamedTuple):
    """Some cases. ``scale`` turns their errors into residuals whose squares sum to the MSE."""

    inputs: Array
    targets: Array
    scale: Array


class Linearized(NamedTuple):
    """The Gauss–Newton model of a squared error, in whichever form is smaller.

    With residuals r and their Jacobian J, ``slope`` is Jᵀr and ``gram`` is JᵀJ. With fewer
    residuals than weights, ``gram`` is JJᵀ instead, and ``wide`` holds Jᵀ and r. Only the lower
    triangle of ``gram`` is sure to be filled.
    """

    gram: Array
    slope: Array
    wide: tuple[Array, Array] | None = None


class Objective:
    """Mean squared error or cross-entropy, summed over blocks so that memory stays bounded."""

    def __init__(self, layers: Layers, blocks: list[Block], loss: str = "mse") -> None:
        self.layers, self.blocks, self.loss = layers, blocks, loss
        self.size = sum(block.targets.size for block in blocks)
        self.n_rows = sum(block.targets.shape[1] for block in blocks)
        self.operations = 0.0  # multiplications, to leading order
        self._latest: tuple[Array | None, list[Array]] = (None, [])
        self._buffer = np.empty(0)

    def error(self, w: Array) -> float:
        total = 0.0
        for block in self.blocks:
            total += self._loss(block, self._forward(w, block)[-1])
        return total

    def gradient(self, w: Array) -> Array:
        self.operations += 2 * self.n_rows * len(w)
        parts = []
        for block in self.blocks:
            activations = self._forward(w, block)
            parts.append(self.layers.gradient(w, activations, self._delta(block, activations[-1])))
        return reduce(np.add, parts)

    def linearize(self, w: Array) -> Linearized:
        side = min(self.size, len(w))
        self.operations += self.size * len(w) * (2 + side / 2)
        if self.size < len(w):
            stack = np.hstack([self._jacobian(w, block).copy() for block in self.blocks])
            jacobian, residuals = stack[:-1], stack[-1]
            return Linearized(jacobian.T @ jacobian, jacobian @ residuals, (jacobian, residuals))
        # With r as a last row, one symmetric product gives both JᵀJ and Jᵀr.
        products = (
            dsyrk(1.0, self._jacobian(w, block).T, trans=1, lower=1) for block in self.blocks
        )
        product = reduce(np.add, products)
        return Linearized(product[:-1, :-1], product[-1, :-1])

    def behind_a_line(self, w: Array) -> float:
        """The R² of least squares on these rows, adjusted for its terms, minus the network's."""
        free, products, ours = self.n_rows - len(self.blocks[0].inputs), np.zeros(1), 0.0
        for block in self.blocks:
            inputs, targets, scale = block
            rows = np.vstack([inputs * scale[0], targets * scale])
            products = products + rows @ rows.T
            ours += np.sum(((self._forward(w, block)[-1] - targets) * scale) ** 2)
        k = len(inputs)  # of which the last is the constant
        gram, joint, squares = products[:k, :k], products[:k, k:], np.trace(products[k:, k:])
        line = squares - np.vdot(joint, np.linalg.lstsq(gram, joint)[0])
        spread = squares - joint[-1] @ joint[-1] / gram[-1, -1]
        if free < 1 or spread <= 1e-9 * squares:  # a line through every row, or a constant target
            return 0.0
        return float((ours - line * self.n_rows / free) / spread)

    def rows(self) -> list[Self]:
        """An objective for each case, scaled so that their mean is this one."""
        factor = np.sqrt(self.n_rows)
        return [
            type(self)(self.layers, [Block(x[:, [i]], t[:, [i]], s[:, [i]] * factor)], self.loss)
            for x, t, s in self.blocks
            for i in range(x.shape[1])
        ]

    def _forward(self, w: Array, block: Block) -> list[Array]:
        """A block's activations, which a lone block keeps for the next call at ``w``."""
        if w is not self._latest[0] or len(self.blocks) > 1:
            self._latest = (w, self.layers.forward(w, block.inputs))
            self.operations += block.inputs.shape[1] * len(w)
        return self._latest[1]

    def _jacobian(self, w: Array, block: Block) -> Array:
        """Jᵀ above r, in a buffer that the next call overwrites."""
        activations = self._forward(w, block)
        if self._buffer.shape[1:] != block.scale.shape:
            self._buffer = np.empty((len(w) + 1, *block.scale.shape))
        self.layers.jacobian(w, activations, block.scale, self._buffer[:-1])
        np.multiply(activations[-1] - block.targets, block.scale, out=self._buffer[-1])
        return self._buffer.reshape(len(w) + 1, -1)

    def _loss(self, block: Block, output: Array) -> float:
        if self.loss == "mse":
            residuals = ((output - block.targets) * block.scale).ravel()
            return float(residuals.dot(residuals))
        likelihood = block.targets * np.log(output + TINY)
        if self.layers.transfers[-1] == "logsig":
            likelihood += (1 - block.targets) * np.log(1 - output + TINY)
        return -float(np.vdot(likelihood, block.scale**2))

    def _delta(self, block: Block, output: Array) -> Array:
        delta = (output - block.targets) * block.scale**2
        if self.loss == "mse":
            return TRANSFERS[self.layers.transfers[-1]].pull(output, delta + delta)
        return delta
