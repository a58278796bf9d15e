"""Common values: exact values of a quantity that many rows share, and that a curve cannot follow.

A questionnaire index is a function of a few answers, so each of its common values marks one pattern
of answers, such as the same box ticked all the way down. Students with that pattern can score far
from their neighbours on the scale. A model follows them with a 0/1 input for each such value.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from pisalab.models.marginals import FEWEST_ROWS, is_quantity, quantile_cuts
from pisalab.models.parts import TINY, Rows
from pisalab.network.layers import Array

SMALLEST_SHARE = 0.001  # of the rows, that a common value has
FEW_VALUES = 12  # a curve can pass through so many
NO_MATCH = -1

# Values are matched at four decimals, which is what an export to CSV commonly keeps.
STEPS_PER_UNIT = 10_000
HALF_STEP = 0.5 + 1e-5  # a little more, since a value that lies halfway may be rounded either way

# The trial of a column on held-out parts.
CURVE_PIECES = 10
SHRINKAGE_ROWS = 50  # a value with so many rows is credited with half of their mean residual
SMALLEST_GAIN = 1  # in standard errors


class CommonValues(NamedTuple):
    """The common values of a matrix, in order of column and size. Each array has an entry for each.

    A number matches a value if it is the same at four decimals: if it lies from ``low`` to ``high``.

    >>> x = np.append(np.arange(20.0), [1 / 3] * 5)[:, None]
    >>> common = CommonValues.find(x)
    >>> common.values.round(4).tolist(), common.n_rows.tolist()
    ([0.3333], [5])
    >>> common.indicators(np.array([[1 / 3], [0.3333], [0.3334]])).ravel().tolist()
    [1.0, 1.0, 0.0]
    """

    column: Array
    low: Array
    high: Array
    n_rows: Array  # that had the value

    @classmethod
    def none(cls) -> Self:
        """No common values."""
        return cls(np.empty(0, int), np.empty(0), np.empty(0), np.empty(0, int))

    @classmethod
    def find(cls, X: Array) -> Self:
        """Every value that five rows and 0.1% of the rows share, in columns of over 12 values.

        The mean that fills missing values is left out, if an indicator marks exactly its rows.
        """
        fewest_rows = max(FEWEST_ROWS, SMALLEST_SHARE * len(X))
        quantities = is_quantity(X)
        indicators: dict[int, list[Array]] = {}
        for x in X.T[~quantities]:
            marked_rows = np.flatnonzero(x == x.max())
            indicators.setdefault(len(marked_rows), []).append(marked_rows)
        by_column = [cls.none()]
        for column in np.flatnonzero(quantities):
            x = X[:, column].copy()  # which is faster to read several times
            if len(np.unique(x)) <= FEW_VALUES:
                continue
            values, counts = _observed_values(x, indicators)
            low, high, n_rows = _at_four_decimals(values, counts)
            if len(n_rows) > FEW_VALUES:
                every_value = cls(np.full(len(n_rows), column), low, high, n_rows)
                by_column.append(every_value._subset(n_rows >= fewest_rows))
        return cls._make(np.concatenate(field) for field in zip(*by_column))

    @property
    def values(self) -> Array:
        """The values themselves, at four decimals."""
        return (self.low + self.high) / 2

    def of_columns(self, columns: list[int]) -> Self:
        """The common values of these columns alone."""
        return self._subset(np.isin(self.column, columns))

    def most_common(self, limit: int) -> Self:
        """At most so many of the values: those that the most rows had."""
        most_first = np.argsort(-self.n_rows, kind="stable")
        return self._subset(np.sort(most_first[:limit]))

    def matches(self, X: Array, column: int) -> Array:
        """For each row, the place in these arrays of its value in one column, or else −1."""
        places = np.flatnonzero(self.column == column)
        if not len(places):
            return np.full(len(X), NO_MATCH)
        x = X[:, column]
        next_below = places[np.searchsorted(self.low[places], x, side="right") - 1]
        is_match = (self.low[next_below] <= x) & (x <= self.high[next_below])
        return np.where(is_match, next_below, NO_MATCH)

    def indicators(self, X: Array) -> Array:
        """Rows × values, with 1 where the row has that value."""
        return self.sparse_indicators(X).toarray()

    def sparse_indicators(self, X: Array) -> csr_array:
        """`indicators` as a sparse matrix."""
        columns = np.unique(self.column)
        places = np.empty((len(X), len(columns)), int)
        for position, column in enumerate(columns):
            places[:, position] = self.matches(X, column)
        is_match = places != NO_MATCH
        row_starts = np.append(0, is_match.sum(axis=1).cumsum())
        ones = np.ones(is_match.sum(), np.float32)
        return csr_array((ones, places[is_match], row_starts), (len(X), len(self.column)))

    def _subset(self, index: Array) -> Self:
        return type(self)(*(field[index] for field in self))


def useful_common_values(rows: Rows, residuals: Array) -> CommonValues:
    """The common values of each column in which they predict held-out parts better than a curve.

    ``residuals`` are what a linear model leaves of ``rows.Y``.
    """
    candidates = CommonValues.find(rows.X)
    if len(rows.validation) == 1:  # nothing can be held out
        return CommonValues.none()
    useful_columns = []
    for column in np.unique(candidates.column):
        places = candidates.matches(rows.X, column)
        if _held_out_gain(rows.X[:, column], places, residuals, rows) > SMALLEST_GAIN:
            useful_columns.append(column)
    return candidates.of_columns(useful_columns)


def _observed_values(x: Array, indicators: dict[int, list[Array]]) -> tuple[Array, Array]:
    """A column's distinct values and their counts, without any whose rows an indicator marks.

    ``indicators`` holds the rows that each one marks, under their number.
    """
    values, counts = np.unique(x, return_counts=True)
    is_observed = np.ones(len(values), bool)
    for place in np.flatnonzero(np.isin(counts, list(indicators))):
        for marked_rows in indicators[counts[place]]:
            if (x[marked_rows] == values[place]).all():
                is_observed[place] = False
    return values[is_observed], counts[is_observed]


def _at_four_decimals(values: Array, counts: Array) -> tuple[Array, Array, Array]:
    """Join the sorted values that an export could make equal. Gives each one's ends and count."""
    lowest_rounding = np.ceil(values * STEPS_PER_UNIT - HALF_STEP)
    highest_rounding = np.floor(values * STEPS_PER_UNIT + HALF_STEP)  # the same, unless halfway
    highest_before = np.append(-np.inf, highest_rounding)[:-1]
    starts = np.flatnonzero(lowest_rounding > highest_before)
    low = (lowest_rounding[starts] - HALF_STEP) / STEPS_PER_UNIT
    high = (np.maximum.reduceat(highest_rounding, starts) + HALF_STEP) / STEPS_PER_UNIT
    return low, high, np.add.reduceat(counts, starts)


def _held_out_gain(x: Array, places: Array, residuals: Array, rows: Rows) -> float:
    """How far a column's common values lower the held-out squared error, in standard errors.

    Without each part, a broken line of x is fitted to the residuals. Each common value then gets
    the shrunken mean of what that leaves, and so do all other values together.
    """
    [cuts] = quantile_cuts(x[:, None], CURVE_PIECES)
    cut_numbers = np.arange(len(cuts))
    place_among_cuts = np.interp(x, cuts, cut_numbers)
    basis = np.maximum(0, 1 - np.abs(place_among_cuts - cut_numbers[:, None]))
    penalty = np.eye(len(cuts))  # one row's worth, for a piece that a part leaves empty
    value_of_row = places - NO_MATCH  # counts from 0
    gains = np.zeros(len(x))
    for in_part in rows.validation:
        weight = rows.weight * ~in_part
        weighted_basis = basis * weight
        heights = np.linalg.solve(weighted_basis @ basis.T + penalty, weighted_basis @ residuals.T)
        off_curve = residuals - heights.T @ basis

        sums = np.array([np.bincount(value_of_row, weight * output) for output in off_curve])
        means = sums / (np.bincount(value_of_row, weight) + SHRINKAGE_ROWS)
        before = off_curve[:, in_part]
        after = before - means[:, value_of_row[in_part]]
        gains[in_part] = (before**2 - after**2).sum(axis=0) * rows.weight[in_part]
    standard_error = np.linalg.norm(gains)
    return float(gains.sum() / (standard_error + TINY))
