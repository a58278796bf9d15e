"""The error of a network on some rows, with its derivatives: all that a trainer sees.

A *residual* is r = scale × (output − target). The scale holds a case's share of the sample weights,
so that the mean squared error is E = Σr². J is the Jacobian of the residuals by the weights w, and
the gradient of E is 2Jᵀr.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dsyrk

from pisalab.network.layers import TRANSFERS, Array, Layers

TINY = 1e-300  # keeps a logarithm or a quotient finite
CONSTANT_TARGET = 1e-9  # a target whose variance is below this share of its mean square


class Block(NamedTuple):
    """Some cases, a column each. ``scale`` turns their errors into residuals."""

    inputs: Array
    targets: Array
    scale: Array


class Wide(NamedTuple):
    """Jᵀ (weights × residuals) and r, of a problem with fewer residuals than weights."""

    jacobian: Array
    residuals: Array


class Linearized(NamedTuple):
    """The Gauss–Newton model of a squared error, in whichever form is smaller.

    ``slope`` is Jᵀr and ``gram`` is JᵀJ. With fewer residuals than weights, ``gram`` is JJᵀ instead,
    and ``wide`` is set. Only the lower triangle of ``gram`` is sure to be filled.
    """

    gram: Array
    slope: Array
    wide: Wide | None = None


class Objective:
    """Mean squared error or cross-entropy, summed over blocks so that memory stays bounded.

    ``size`` is the number of residuals. ``operations`` counts the multiplications so far, to leading
    order, and a trainer adds those of its own steps.
    """

    def __init__(self, layers: Layers, blocks: list[Block], loss: str = "mse") -> None:
        self.layers = layers
        self.blocks = blocks
        self.loss = loss
        self.size = sum(block.targets.size for block in blocks)
        self.n_rows = sum(block.targets.shape[1] for block in blocks)
        self.operations = 0.0
        self._latest_w: Array | None = None
        self._latest_activations: list[Array] = []
        self._buffer = np.empty(0)

    def error(self, w: Array) -> float:
        """The loss at these weights."""
        total = 0.0
        for block in self.blocks:
            outputs = self._forward(w, block)[-1]
            total += self._loss(block, outputs)
        return total

    def gradient(self, w: Array) -> Array:
        """The loss's derivative by each weight, by backpropagation."""
        self.operations += 2 * self.n_rows * len(w)
        gradients = []
        for block in self.blocks:
            activations = self._forward(w, block)
            delta = self._output_delta(block, activations[-1])
            gradients.append(self.layers.gradient(w, activations, delta))
        return reduce(np.add, gradients)

    def linearize(self, w: Array) -> Linearized:
        """The Gauss–Newton model of the squared error around these weights."""
        gram_size = min(self.size, len(w))
        self.operations += self.size * len(w) * (2 + gram_size / 2)
        if self.size < len(w):
            return self._linearize_wide(w)
        # With r as a last row, one symmetric product gives both JᵀJ and Jᵀr.
        stacks = (self._jacobian_and_residuals(w, block) for block in self.blocks)
        products = (dsyrk(1.0, stack.T, trans=1, lower=1) for stack in stacks)
        total = reduce(np.add, products)
        return Linearized(gram=total[:-1, :-1], slope=total[-1, :-1])

    def _linearize_wide(self, w: Array) -> Linearized:
        stack = np.hstack([self._jacobian_and_residuals(w, block).copy() for block in self.blocks])
        jacobian = stack[:-1]
        residuals = stack[-1]
        return Linearized(jacobian.T @ jacobian, jacobian @ residuals, Wide(jacobian, residuals))

    def shortfall(self, w: Array) -> float:
        """The adjusted R² of linear regression on these rows, minus the network's R².

        It is 0 where the line passes through every row, or the target is constant.
        """
        products = np.zeros(1)
        network_sse = 0.0
        for block in self.blocks:
            inputs, targets, scale = block
            variables = np.vstack([inputs * scale[0], targets * scale])
            products = products + variables @ variables.T
            residuals = (self._forward(w, block)[-1] - targets) * scale
            network_sse += np.sum(residuals**2)

        n_terms = len(self.blocks[0].inputs)  # of which the last is the constant
        xx = products[:n_terms, :n_terms]
        xy = products[:n_terms, n_terms:]
        yy = np.trace(products[n_terms:, n_terms:])
        coefficients = np.linalg.lstsq(xx, xy)[0]
        line_sse = yy - np.vdot(xy, coefficients)
        sst = yy - xy[-1] @ xy[-1] / xx[-1, -1]
        df = self.n_rows - n_terms
        if df < 1 or sst <= CONSTANT_TARGET * yy:
            return 0.0
        return float((network_sse - line_sse * self.n_rows / df) / sst)

    def rows(self) -> list["Objective"]:
        """An objective for each case, scaled so that their mean is this one."""
        factor = np.sqrt(self.n_rows)
        objectives = []
        for inputs, targets, scale in self.blocks:
            for i in range(inputs.shape[1]):
                case = Block(inputs[:, [i]], targets[:, [i]], scale[:, [i]] * factor)
                objectives.append(Objective(self.layers, [case], self.loss))
        return objectives

    def _forward(self, w: Array, block: Block) -> list[Array]:
        """A block's activations, which a lone block keeps for the next call at ``w``."""
        if w is not self._latest_w or len(self.blocks) > 1:
            self._latest_activations = self.layers.forward(w, block.inputs)
            self._latest_w = w
            self.operations += block.inputs.shape[1] * len(w)
        return self._latest_activations

    def _jacobian_and_residuals(self, w: Array, block: Block) -> Array:
        """Jᵀ above r, in a buffer that the next call overwrites."""
        activations = self._forward(w, block)
        if self._buffer.shape[1:] != block.scale.shape:
            self._buffer = np.empty((len(w) + 1, *block.scale.shape))
        self.layers.jacobian(w, activations, block.scale, out=self._buffer[:-1])
        np.multiply(activations[-1] - block.targets, block.scale, out=self._buffer[-1])
        return self._buffer.reshape(len(w) + 1, -1)

    def _loss(self, block: Block, outputs: Array) -> float:
        """Σr², or the cross-entropy −Σ scale² × target × log(output)."""
        if self.loss == "mse":
            residuals = ((outputs - block.targets) * block.scale).ravel()
            return float(residuals.dot(residuals))
        log_likelihood = block.targets * np.log(outputs + TINY)
        if self.layers.transfers[-1] == "logsig":  # each output is then a yes or a no of its own
            log_likelihood += (1 - block.targets) * np.log(1 - outputs + TINY)
        return -float(np.vdot(log_likelihood, block.scale**2))

    def _output_delta(self, block: Block, outputs: Array) -> Array:
        """The loss's derivative by the output layer's net input."""
        errors = (outputs - block.targets) * block.scale**2
        if self.loss == "mse":
            return TRANSFERS[self.layers.transfers[-1]].backward(outputs, errors + errors)
        return errors  # the cross-entropy's logarithm cancels the slope of softmax or logsig
