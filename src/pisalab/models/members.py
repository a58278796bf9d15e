"""Several networks of one ReLU layer, trained side by side by Adam as one float32 batch."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import saxpy, sscal

from pisalab.models.tuning import Rows, link
from pisalab.network.layers import Array


class Members(NamedTuple):
    """The weights. Inputs end in a 1, which the last column of ``hidden`` multiplies."""

    hidden: Array  # members × units × inputs
    output: Array  # members × outputs × units
    bias: Array  # members × outputs × 1

    def forward(self, inputs: Array) -> tuple[Array, Array]:
        """The hidden activations, and the net output as outputs × members × rows."""
        active = self.hidden.reshape(-1, inputs.shape[1]) @ inputs.T
        active = active.clip(0, np.inf, out=active).reshape(len(self.hidden), -1, len(inputs))
        return active, (self.output @ active + self.bias).swapaxes(0, 1)

    def gradient(self, inputs: Array, active: Array, error: Array) -> "Members":
        """A loss's gradient, given its derivative by the net output."""
        error = error.swapaxes(0, 1)
        back = np.einsum("mou,mor->mur", self.output, error)
        back *= active > 0
        hidden = (back.reshape(-1, len(inputs)) @ inputs).reshape(self.hidden.shape)
        return Members(hidden, error @ active.swapaxes(1, 2), error.sum(axis=2, keepdims=True))


class Schedule(NamedTuple):
    batches: int  # in an epoch
    rate: float
    decay: float
    patience: int
    max_epochs: int


class Training(NamedTuple):
    members: Members
    held_out: Array  # each row's prediction by the member that was not trained on it
    losses: list[float]  # of those predictions, after each epoch
    training_losses: list[float]  # the same during the epoch, by a member that trains on the row


class Adam:
    """Kingma and Ba (2015) on one array, with weight decay and a running average of the weights.

    Every step works in place, and the moments are kept as sums: their factors go into the rate.
    """

    def __init__(self, w: Array, schedule: Schedule) -> None:
        self.w, self.schedule, self.steps = w.ravel(), schedule, 0
        self.first, self.second = np.zeros((2, w.size), w.dtype)
        self.average = w.copy()

    def step(self, gradient: Array) -> None:
        """Move the weights, and use up the gradient. Their average looks back over an epoch."""
        self.steps += 1
        g = saxpy(self.w, gradient.ravel(), a=self.schedule.decay)
        g += 1e-12  # keeps a dead unit's numbers from becoming subnormal, which is slow
        saxpy(g, sscal(0.9, self.first))
        saxpy(np.square(g, out=g), sscal(0.999, self.second))
        np.divide(self.first, np.add(np.sqrt(self.second, out=g), 3e-7, out=g), out=g)
        debiased = 0.1 / (1 - 0.9**self.steps) / (0.001 / (1 - 0.999**self.steps)) ** 0.5
        saxpy(g, self.w, a=-self.schedule.rate * debiased)
        newest = 1 / self.schedule.batches
        saxpy(self.w, sscal(1 - newest, self.average.ravel()), a=newest)


def epochs(
    members: Members, inputs: Array, rows: Rows, schedule: Schedule, rng: np.random.RandomState
) -> Iterator[tuple[Members, Array]]:
    """The averaged weights after each epoch, and what each member predicted during it.

    The rows are dealt into batches once, which come in a new order each time. All members see the
    same batch, in which each gives the rows of its own part no weight.
    """
    weight = rows.fitted * rows.weight
    weight = (schedule.batches * weight / weight.sum(axis=1, keepdims=True)).astype(np.float32)
    Y, optimizers = rows.Y[:, None].astype(np.float32), [Adam(w, schedule) for w in members]
    dealt = np.array_split(rng.permutation(len(inputs)), schedule.batches)
    batches = [(at, inputs[at], Y[..., at], weight[:, at]) for at in dealt]
    seen = np.empty((len(Y), *weight.shape))
    while True:
        for i in rng.permutation(len(batches)):
            at, x, y, w = batches[i]
            active, net = members.forward(x)
            seen[..., at] = predicted = link(net, rows.classes)
            for adam, gradient in zip(optimizers, members.gradient(x, active, (predicted - y) * w)):
                adam.step(gradient)
        yield Members(*(adam.average.copy() for adam in optimizers)), seen


def trained(
    inputs: Array, rows: Rows, units: int, schedule: Schedule, rng: np.random.RandomState
) -> Training:
    """A member for each part, all stopped where their errors on their own parts sum to the least."""
    parts = [inputs[held] for held in rows.held]
    start = _start(len(parts), units, inputs.shape[1], len(rows.Y), rng)
    losses: list[float] = []
    training_losses = []
    for members, seen in islice(epochs(start, inputs, rows, schedule, rng), schedule.max_epochs):
        losses.append(rows.loss(predicted := _held_out(members, parts, rows)))
        training_losses.append(rows.loss(rows.own(np.roll(seen, 1, axis=1))))
        if len(losses) == 1 or losses[-1] < min(losses[:-1]):
            best = Training(members, predicted, losses, training_losses)
        if len(losses) - 1 - np.argmin(losses) >= schedule.patience:
            break
    return best


def _start(
    count: int, units: int, inputs: int, outputs: int, rng: np.random.RandomState
) -> Members:
    """Random hidden weights under output weights of zero."""
    hidden = rng.uniform(-1, 1, (count, units, inputs)) / np.sqrt(inputs)
    zeros = np.zeros((count, outputs, units)), np.zeros((count, outputs, 1))
    return Members(*(w.astype(np.float32) for w in (hidden, *zeros)))


def _held_out(members: Members, parts: list[Array], rows: Rows) -> Array:
    """Each part's predictions by the member that left it out."""
    net = np.empty(rows.Y.shape)
    for i, inputs in enumerate(parts):
        net[:, rows.held[i]] = Members(*(w[i : i + 1] for w in members)).forward(inputs)[1][:, 0]
    return link(net, rows.classes)
