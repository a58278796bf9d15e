"""The scaling between the user's units and the network's, which the user never sees."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pisalab.errors import InputError
from pisalab.network.layers import Array

Line = tuple[Array, Array]
CHUNK = 65_536  # rows scaled at a time, since a scaler makes several copies of what it is given


def chunks(n: int, size: int = CHUNK) -> Iterator[slice]:
    return (slice(start, min(start + size, n)) for start in range(0, n, size))


def limits(values: Array, rows: Array) -> Array:
    """The lowest and the highest value of each column among the rows."""
    pieces = (np.ascontiguousarray(values.take(rows[at], 0).T) for at in chunks(len(rows)))
    return _range(np.vstack([(piece.min(axis=1), piece.max(axis=1)) for piece in pieces]))


def _learn(normalizer: Any, values: Array, rows: Array, names: Array | None) -> Any:
    values = np.asfortranarray(values.take(rows, 0))  # by column, or it would be copied again
    try:
        return normalizer.fit(values)
    except InputError:  # fail again with the column's name: frames are too slow to use always
        return normalizer.fit(pd.DataFrame(values, columns=names))


@dataclass(frozen=True)
class Scaling:
    """Fitted normalizers, with the lowest and highest values that each column had."""

    inputs: Any
    targets: Any
    input_range: Array
    target_range: Array

    @classmethod
    def learn(cls, inputs: Any, targets: Any, X: Array, Y: Array, rows: Array, names: Any) -> Self:
        fitted = _learn(inputs, X, rows, names), _learn(targets, Y, rows, None)
        return cls(*fitted, limits(X, rows), limits(Y, rows))

    def scaled_inputs(self, X: Array, rows: Array) -> Array:
        """The rows as `Layers.forward` takes them. An input that was constant is silenced."""
        inputs = np.ones((X.shape[1] + 1, len(rows)))
        for at in chunks(len(rows)):
            inputs[:-1, at] = self.inputs.transform(X.take(rows[at], 0)).T
        inputs[:-1][self.input_range[0] == self.input_range[1]] = 0
        return inputs

    def input_limits(self) -> Array:
        """The lowest and highest value of each scaled input."""
        return np.sort(self.inputs.transform(self.input_range), axis=0)

    @property
    def target_unit(self) -> Array:
        """How much of each target, in its own units, one scaled unit is."""
        ends = _spread(self.target_range)
        return np.abs(_line(self.targets.transform(ends), ends)[0])

    def after(self, old: Self, linear_output: bool) -> Self:
        """This scaling, with the old normalizers wherever no weights could absorb the change."""
        inputs = _is_linear(old.inputs, self.inputs, self.input_range)
        targets = linear_output and _is_linear(old.targets, self.targets, self.target_range)
        both = np.vstack([old.input_range, self.input_range])
        return replace(
            self,
            inputs=self.inputs if inputs else old.inputs,
            targets=self.targets if targets else old.targets,
            input_range=_range(both),
        )

    def change_from(self, old: Self) -> tuple[Line, Line]:
        """The lines from new inputs to old ones, and from old outputs to new ones."""
        x, y = _spread(self.input_range), _spread(self.target_range)
        return (
            _line(self.inputs.transform(x), old.inputs.transform(x)),
            _line(old.targets.transform(y), self.targets.transform(y)),
        )


def _range(values: Array) -> Array:
    return np.array([values.min(axis=0), values.max(axis=0)])


def _spread(limits: Array) -> Array:
    """Two different values for each column, even for a constant one."""
    return np.array([limits[0], limits[1] + (limits[0] == limits[1])])


def _line(x: Array, y: Array) -> Line:
    slope = (y[-1] - y[0]) / (x[-1] - x[0])
    return slope, y[0] - slope * x[0]


def _is_linear(old: Any, new: Any, limits: Array) -> bool:
    low, high = _spread(limits)
    probes = np.linspace(low, high, 7)
    x, y = old.transform(probes), new.transform(probes)
    slope, offset = _line(x, y)
    return np.allclose(slope * x + offset, y, rtol=1e-11, atol=1e-11)
