"""The scaling between the user's units and the network's, which the user never sees.

A *range* here is an array of two rows: each column's lowest value above its highest.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from pisalab.errors import InputError
from pisalab.network.layers import Array

CHUNK = 65_536  # rows scaled at a time, since a scaler makes several copies of what it is given
LINEARITY_PROBES = 7  # the values at which two normalizers are compared
LINEARITY_TOLERANCE = 1e-11


class Line(NamedTuple):
    """y = slope × x + offset, for each column."""

    slope: Array
    offset: Array


def chunks(n: int, size: int = CHUNK) -> Iterator[slice]:
    """Slices that cover n rows, at most ``size`` at a time."""
    for start in range(0, n, size):
        yield slice(start, min(start + size, n))


def range_among(values: Array, rows: Array) -> Array:
    """The lowest and the highest value of each column among the rows."""
    extremes = []
    for chunk in chunks(len(rows)):
        columns = np.ascontiguousarray(values.take(rows[chunk], axis=0).T)
        extremes.append(columns.min(axis=1))
        extremes.append(columns.max(axis=1))
    return _range(np.array(extremes))


@dataclass(frozen=True)
class Scaling:
    """The fitted normalizers of the ``inputs`` and the ``targets``, and the ranges that they saw."""

    inputs: Any
    targets: Any
    input_range: Array
    target_range: Array

    @classmethod
    def learn(cls, inputs: Any, targets: Any, X: Array, Y: Array, rows: Array, names: Any) -> Self:
        """Fit the two normalizers to these rows. The ``names`` of X's columns are for messages."""
        return cls(
            inputs=_fit_normalizer(inputs, X, rows, names),
            targets=_fit_normalizer(targets, Y, rows, None),
            input_range=range_among(X, rows),
            target_range=range_among(Y, rows),
        )

    def scaled_inputs(self, X: Array, rows: Array) -> Array:
        """The rows as `Layers.forward` takes them. An input that was constant is set to 0."""
        inputs = np.ones((X.shape[1] + 1, len(rows)))
        for chunk in chunks(len(rows)):
            inputs[:-1, chunk] = self.inputs.transform(X.take(rows[chunk], axis=0)).T
        was_constant = self.input_range[0] == self.input_range[1]
        inputs[:-1][was_constant] = 0
        return inputs

    def scaled_input_range(self) -> Array:
        """The lowest and the highest value of each scaled input."""
        return np.sort(self.inputs.transform(self.input_range), axis=0)

    @property
    def target_unit(self) -> Array:
        """How much of each target, in its own units, one scaled unit is."""
        ends = _distinct_ends(self.target_range)
        unscaling = _line_through(self.targets.transform(ends), ends)
        return np.abs(unscaling.slope)

    def after(self, old: Self, linear_output: bool) -> Self:
        """This scaling, with the old normalizers wherever no weights could absorb the change.

        Weights can absorb a change that is a straight line. For the targets, the output layer must
        be linear too.
        """
        inputs = old.inputs
        if _differ_linearly(old.inputs, self.inputs, self.input_range):
            inputs = self.inputs
        targets = old.targets
        if linear_output and _differ_linearly(old.targets, self.targets, self.target_range):
            targets = self.targets
        joint_range = _range(np.vstack([old.input_range, self.input_range]))
        return replace(self, inputs=inputs, targets=targets, input_range=joint_range)

    def change_from(self, old: Self) -> tuple[Line, Line]:
        """The lines from new inputs to old ones, and from old outputs to new ones."""
        x = _distinct_ends(self.input_range)
        y = _distinct_ends(self.target_range)
        to_old_inputs = _line_through(self.inputs.transform(x), old.inputs.transform(x))
        to_new_outputs = _line_through(old.targets.transform(y), self.targets.transform(y))
        return to_old_inputs, to_new_outputs


def _fit_normalizer(normalizer: Any, values: Array, rows: Array, names: Array | None) -> Any:
    values = np.asfortranarray(values.take(rows, axis=0))  # by column, or it would be copied again
    try:
        return normalizer.fit(values)
    except InputError:  # fail again with the column's name: frames are too slow to use always
        return normalizer.fit(pd.DataFrame(values, columns=names))


def _range(values: Array) -> Array:
    return np.array([values.min(axis=0), values.max(axis=0)])


def _distinct_ends(value_range: Array) -> Array:
    """The range, made 1 wide for a constant column so that a line can be drawn through its ends."""
    low, high = value_range
    return np.array([low, np.where(low == high, high + 1, high)])


def _line_through(x: Array, y: Array) -> Line:
    """The line through the first and the last of the points."""
    slope = (y[-1] - y[0]) / (x[-1] - x[0])
    return Line(slope, offset=y[0] - slope * x[0])


def _differ_linearly(old: Any, new: Any, value_range: Array) -> bool:
    """Whether, over this range, the new normalizer's values are a straight line of the old one's."""
    low, high = _distinct_ends(value_range)
    probes = np.linspace(low, high, LINEARITY_PROBES)
    x = old.transform(probes)
    y = new.transform(probes)
    slope, offset = _line_through(x, y)
    return np.allclose(slope * x + offset, y, rtol=LINEARITY_TOLERANCE, atol=LINEARITY_TOLERANCE)
