"""Several networks of one ReLU layer, trained side by side by Adam as one float32 batch."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import saxpy, sscal
from scipy.sparse import csc_array, csr_array

from pisalab.models.parts import Rows, inverse_link
from pisalab.network.layers import Array

# Adam's running means keep this share of the past, and take the rest from the newest gradient.
FIRST_KEPT, FIRST_NEW = 0.9, 0.1
SECOND_KEPT, SECOND_NEW = 0.999, 0.001
EPSILON = 3e-7  # Adam's 1e-8, on the scale of a second moment that is kept as a sum
GRADIENT_OFFSET = 1e-12  # keeps a dead unit's numbers from becoming subnormal, which is slow
SMALLEST_PROGRESS = 0.0005  # as a share of the held-out loss


@dataclass
class Inputs:
    """What the members see of some rows. A row has few of the common values, so those are sparse."""

    ramps: Array  # rows × (ramps, and then a 1)
    common: csr_array  # rows × common values

    def of_rows(self, positions: Array) -> "Inputs":
        """The inputs of these rows alone."""
        return Inputs(self.ramps[positions], self.common[positions])

    @cached_property
    def common_transposed(self) -> csc_array:
        """Every epoch needs it, and transposing takes as long as multiplying by it."""
        return self.common.T


class Members(NamedTuple):
    """The weights. The ramps end in a 1, which the last column of ``hidden`` multiplies.

    Each member computes output × max(0, hidden × ramps + common × common values) + bias.
    """

    hidden: Array  # members × units × ramps
    common: Array  # common values × members × units
    output: Array  # members × outputs × units
    bias: Array  # members × outputs × 1

    def forward(self, inputs: Inputs) -> tuple[Array, Array]:
        """The activations as rows × members × units, and the net output as outputs × members × rows."""
        n_rows, n_ramps = inputs.ramps.shape
        activations = inputs.ramps @ self.hidden.reshape(-1, n_ramps).T
        if self.common.size:
            activations += inputs.common @ self.common.reshape(len(self.common), -1)
        activations.clip(0, np.inf, out=activations)
        activations = activations.reshape(n_rows, len(self.hidden), -1)
        net = self.output @ activations.transpose(1, 2, 0) + self.bias
        return activations, np.ascontiguousarray(net.swapaxes(0, 1))

    def gradient(self, inputs: Inputs, activations: Array, output_delta: Array) -> "Members":
        """A loss's gradient, given its derivative by the net output."""
        n_rows = len(activations)
        hidden_delta = output_delta.reshape(-1, n_rows).T @ self._joint_output()
        hidden_delta *= activations.reshape(n_rows, -1) > 0
        hidden = hidden_delta.T @ inputs.ramps
        common = inputs.common_transposed @ hidden_delta if self.common.size else self.common
        delta_by_member = output_delta.swapaxes(0, 1)
        output = delta_by_member @ activations.swapaxes(0, 1)
        bias = delta_by_member.sum(axis=2, keepdims=True)
        return Members(
            hidden.reshape(self.hidden.shape), common.reshape(self.common.shape), output, bias
        )

    def _joint_output(self) -> Array:
        """The weights from all units to all members' outputs, with zeros between two members."""
        n_members, n_outputs, n_units = self.output.shape
        joint = np.zeros((n_outputs, n_members, n_members, n_units), self.output.dtype)
        members = np.arange(n_members)
        joint[:, members, members] = self.output.swapaxes(0, 1)
        return joint.reshape(n_outputs * n_members, -1)

    def flat(self) -> Array:
        """All the weights in one vector."""
        return np.concatenate([weights.ravel() for weights in self])

    def with_weights(self, flat: Array) -> "Members":
        """Members of the same shape, whose weights are views of such a vector."""
        ends = np.cumsum([weights.size for weights in self])
        pieces = np.split(flat, ends[:-1])
        return Members(*(piece.reshape(weights.shape) for piece, weights in zip(pieces, self)))

    def alone(self, member: int) -> "Members":
        """One of the members, as an ensemble of one."""
        only = slice(member, member + 1)
        return Members(self.hidden[only], self.common[:, only], self.output[only], self.bias[only])


class Schedule(NamedTuple):
    """How the members are trained."""

    batches: int  # in an epoch
    learning_rate: float
    weight_decay: float
    patience: int  # epochs without progress, after which training stops
    max_epochs: int


class TrainedMembers(NamedTuple):
    """The members at their best epoch, and the losses of every epoch."""

    members: Members
    held_out: Array  # each row's prediction by the member that was not trained on it
    validation_losses: list[float]  # of such predictions, after each epoch
    training_losses: list[float]  # the same during the epoch, by a member that trains on the row


class Adam:
    """Kingma and Ba (2015) on a vector, with weight decay and a running average of the weights.

    With g the gradient plus weight_decay × w, a step is −learning_rate × m/√v, where m and v are
    running means of g and g², corrected for their start at zero. Both are kept as sums, and their
    factors go into the rate.

    Every step works in place through BLAS: ``sscal(a, x)`` is x ← ax, and ``saxpy(x, y, a=a)`` is
    y ← y + ax.
    """

    def __init__(self, w: Array, schedule: Schedule) -> None:
        self.w = w
        self.schedule = schedule
        self.steps = 0
        self.first_moment, self.second_moment = np.zeros((2, w.size), w.dtype)
        self.average = w.copy()

    def step(self, gradient: Array) -> None:
        """Move the weights, and overwrite the gradient. Their average looks back over an epoch."""
        self.steps += 1
        gradient = saxpy(self.w, gradient, a=self.schedule.weight_decay)
        gradient += GRADIENT_OFFSET

        sscal(FIRST_KEPT, self.first_moment)
        saxpy(gradient, self.first_moment)
        squares = np.square(gradient, out=gradient)
        sscal(SECOND_KEPT, self.second_moment)
        saxpy(squares, self.second_moment)

        divisor = np.sqrt(self.second_moment, out=squares)
        divisor += EPSILON
        direction = np.divide(self.first_moment, divisor, out=divisor)
        first_factor = FIRST_NEW / (1 - FIRST_KEPT**self.steps)
        second_factor = SECOND_NEW / (1 - SECOND_KEPT**self.steps)
        correction = first_factor / second_factor**0.5
        saxpy(direction, self.w, a=-self.schedule.learning_rate * correction)

        # At first it looks back less far, or the starting weights would linger in it for epochs.
        newest_share = max(1 / self.schedule.batches, 2 / (self.steps + 1))
        sscal(1 - newest_share, self.average)
        saxpy(self.w, self.average, a=newest_share)


def train_members(
    inputs: Inputs, rows: Rows, units: int, schedule: Schedule, rng: np.random.RandomState
) -> TrainedMembers:
    """A member for each part, all stopped where their errors on their own parts sum to the least."""
    inputs_by_part = [inputs.of_rows(np.flatnonzero(in_part)) for in_part in rows.validation]
    start = _starting_members(len(inputs_by_part), units, inputs, len(rows.Y), rng)
    epochs = _epochs(start, inputs, rows, schedule, rng)
    validation_losses: list[float] = []
    training_losses = []
    loss_to_beat = np.inf
    last_progress = 0
    for members, batch_predictions in islice(epochs, schedule.max_epochs):
        held_out = _held_out_predictions(members, inputs_by_part, rows)
        loss = rows.loss(held_out)
        if not validation_losses or loss < min(validation_losses):
            best_members = members
            best_held_out = held_out
        validation_losses.append(loss)

        # Moving the members on by one gives each row to a member that trains on it.
        in_training = rows.held_out(np.roll(batch_predictions, 1, axis=1))
        training_losses.append(rows.loss(in_training))

        if loss < loss_to_beat:
            loss_to_beat = (1 - SMALLEST_PROGRESS) * loss
            last_progress = len(validation_losses)
        if len(validation_losses) - last_progress >= schedule.patience:
            break
    return TrainedMembers(best_members, best_held_out, validation_losses, training_losses)


def _starting_members(
    n_members: int, units: int, inputs: Inputs, n_outputs: int, rng: np.random.RandomState
) -> Members:
    """Hidden weights that are uniform within ±1/√ramps, and output weights within ±√(3/units).

    All other weights start at zero.
    """
    n_ramps = inputs.ramps.shape[1]
    hidden = rng.uniform(-1, 1, (n_members, units, n_ramps)) / np.sqrt(n_ramps)
    output = rng.uniform(-1, 1, (n_members, n_outputs, units)) * np.sqrt(3 / units)
    return Members(
        hidden=hidden.astype(np.float32),
        common=np.zeros((inputs.common.shape[1], n_members, units), np.float32),
        output=output.astype(np.float32),
        bias=np.zeros((n_members, n_outputs, 1), np.float32),
    )


def _epochs(
    members: Members, inputs: Inputs, rows: Rows, schedule: Schedule, rng: np.random.RandomState
) -> Iterator[tuple[Members, Array]]:
    """The averaged weights after each epoch, and what each member predicted during it.

    The rows are divided into batches once, which come in a new order each time. All members see the
    same batch, in which each gives the rows of its own part no weight.
    """
    weight = rows.training * rows.weight
    weight = schedule.batches * weight / weight.sum(axis=1, keepdims=True)  # about 1 in a batch
    weight = weight.astype(np.float32)
    targets = rows.Y[:, None].astype(np.float32)
    batches = [
        (positions, inputs.of_rows(positions), targets[..., positions], weight[:, positions])
        for positions in np.array_split(rng.permutation(len(rows.X)), schedule.batches)
    ]
    optimizer = Adam(members.flat(), schedule)
    members = members.with_weights(optimizer.w)
    predictions = np.empty((len(targets), *weight.shape))
    while True:
        for batch in rng.permutation(len(batches)):
            positions, batch_inputs, batch_targets, batch_weight = batches[batch]
            activations, net = members.forward(batch_inputs)
            predicted = inverse_link(net)
            predictions[..., positions] = predicted
            output_delta = (predicted - batch_targets) * batch_weight
            gradient = members.gradient(batch_inputs, activations, output_delta)
            optimizer.step(gradient.flat())
        yield members.with_weights(optimizer.average.copy()), predictions


def _held_out_predictions(members: Members, inputs_by_part: list[Inputs], rows: Rows) -> Array:
    """Each part's predictions by the member that left it out."""
    net = np.empty(rows.Y.shape)
    for part, inputs in enumerate(inputs_by_part):
        _, part_net = members.alone(part).forward(inputs)
        net[:, rows.validation[part]] = part_net[:, 0]
    return inverse_link(net)
