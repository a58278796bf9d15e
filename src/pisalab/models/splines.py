"""Additive regression: every predictor's line may bend, and the lines are added up."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import orth

from pisalab.models.common_values import CommonValues, useful_common_values
from pisalab.models.marginals import centre_and_scale, is_quantity
from pisalab.models.parts import Rows
from pisalab.models.ridge import PENALTIES, best_ridge, ridge_predictions
from pisalab.models.tuning import SelfTuning, SelfTuningClassifier, SelfTuningRegressor
from pisalab.network.layers import Array

MOST_FINE_TERMS = 800  # in all, since the cost grows with their cube
MOST_COMMON_VALUES = 600  # for the same reason
COMMON_VALUE_HEIGHT = 2  # as tall as the coarse curves
LARGEST_PENALTY = 1000
N_PERCENTILES = 101  # from 0 to 100
FEW_VALUES = 30  # a column with no more has about as many terms as values, or more
FEW_CURVES = 30  # with more, every term that can be left out saves much time
NEGLIGIBLE_DIRECTION = 1e-9  # beside the longest


@dataclass(eq=False, repr=False)
class BaseSplines(SelfTuning):
    """Additive regression on a matrix of targets. See `SplineRegressor` for the parameters."""

    knots: int = 5
    fine_knots: int = 30
    _: KW_ONLY
    common_values: bool = True

    def _learn(self, rows: Rows, rng: np.random.RandomState) -> None:
        self.centre_, self.scale_ = centre_and_scale(rows.X, rows.weight)
        self.bent_ = np.flatnonzero(is_quantity(rows.X))
        self.percentiles_ = np.percentile(rows.X, np.arange(N_PERCENTILES), axis=0).T

        most_for_rows = int(len(rows.X) ** 0.5 / 2)
        most_for_cost = MOST_FINE_TERMS // max(1, len(self.bent_))
        self.fine_knots_ = max(2, min(self.fine_knots, most_for_rows, most_for_cost))

        self.common_values_ = CommonValues.none()
        if self.common_values:
            line = best_ridge((rows.X - self.centre_) / self.scale_, rows)
            useful = useful_common_values(rows, rows.Y - line.held_out)
            self.common_values_ = useful.most_common(MOST_COMMON_VALUES)

        self.directions_ = self._directions(rows.X)
        penalties = PENALTIES[PENALTIES <= LARGEST_PENALTY]
        ridge = best_ridge(self._basis(rows.X), rows, penalties)
        self.penalty_ = ridge.penalty
        self.coefficients_ = ridge.coefficients

    def _terms(self, column: int, x: Array) -> Array:
        """A column's line and curves at the values x, as values × terms.

        Splines of ranks put their knots where the data are, and stay flat beyond their range.
        The coarse curves are twice as tall, so that the penalty falls mostly on the fine ones.
        """
        line = (x - self.centre_[column]) / self.scale_[column]
        if column not in self.bent_:
            return line[:, None]
        ranks = _ranks(x, self.percentiles_[column])
        terms = [line, 2 * _b_splines(self.knots, degree=3)(ranks)]
        if column not in self.common_values_.column:
            terms.append(_b_splines(self.fine_knots_, degree=1)(ranks))
        return np.column_stack(terms)

    def _directions(self, X: Array) -> dict[int, Array]:
        """For some columns, the combinations of their terms in which their values differ.

        An item with four answers needs three, however many terms it has, and the two curves of any
        column have their straight line in common. A ridge penalty sets all other combinations to
        zero, so the best fit is the same without them, and is found much faster.
        """
        is_wide = len(self.bent_) > FEW_CURVES
        directions = {}
        for column in self.bent_.tolist():
            values = np.unique(X[:, column])
            if is_wide or len(values) <= FEW_VALUES:  # otherwise they save too little
                terms = self._terms(column, values)
                centred = terms - terms.mean(axis=0)
                directions[column] = orth(centred.T, NEGLIGIBLE_DIRECTION)
        return directions

    def _basis(self, X: Array) -> Array:
        """The regression's terms: each column's line and curves, and then the common values."""
        blocks = []
        for column, x in enumerate(X.T):
            if column in self.directions_:
                values, value_of_row = np.unique(x, return_inverse=True)
                terms = self._terms(column, values) @ self.directions_[column]
                blocks.append(terms[value_of_row])
            else:
                blocks.append(self._terms(column, x))
        blocks.append(COMMON_VALUE_HEIGHT * self.common_values_.indicators(X))
        return np.hstack(blocks)

    def _outputs(self, X: Array) -> Array:
        return ridge_predictions(self.coefficients_, self._basis(X))


class SplineRegressor(SelfTuningRegressor, BaseSplines):
    """Regression with a curve for each predictor, and no interactions.

        prediction = constant + f₁(x₁) + f₂(x₂) + ...

    Each f is a straight line. For a predictor with more than two values, it adds a smooth curve (a
    cubic spline) and a broken line, both of the predictor's ranks. Where its common values help (see
    `CommonValues`), a step for each takes the place of the broken line. A ridge penalty restrains
    them all, and is chosen on held-out fifths of the ``groups`` given to `fit`.

    Parameters
    ----------
    knots : the points at which the pieces of the smooth curve meet, counting both ends. 5 puts them
        at the minimum, the quartiles and the maximum. More let the curve bend more often.
    fine_knots : the most knots of the broken line, which adds the detail that a network's ramps can
        follow. A table of n rows gets at most √n / 2, and all predictors together at most 800.
    common_values : whether an exact value that many rows share may get a 0/1 term of its own.
        The fifths decide, column by column, whether such values predict better than a curve.
    random_state : the seed of the fifths.

    Attributes
    ----------
    penalty_ : the ridge penalty that was chosen.
    bent_ : the positions of the predictors that got a curve.
    fine_knots_ : the knots that each broken line got.
    common_values_ : the `CommonValues` that got a term.

    >>> x = np.linspace(-3, 3, 200)[:, None]
    >>> SplineRegressor().fit(x, x[:, 0] ** 2).predict([[-2], [2]]).round(1)
    array([4., 4.])
    """


class SplineClassifier(SelfTuningClassifier, BaseSplines):
    """`SplineRegressor` as logistic regression, for two or more classes.

    It takes the same parameters, which ``help(SplineRegressor)`` explains.
    """


def _ranks(column: Array, percentiles: Array) -> Array:
    """Each value's place among the percentiles, from 0 to 1. Ties share the middle of their ranks."""
    values, tie = np.unique(percentiles, return_inverse=True)
    percentile_ranks = np.linspace(0, 1, N_PERCENTILES)
    middle_ranks = np.bincount(tie, percentile_ranks) / np.bincount(tie)
    return np.interp(column, values, middle_ranks)


def _b_splines(knots: int, degree: int) -> BSpline:
    """The B-splines on evenly spaced knots from 0 to 1, as a function that gives a column for each."""
    n_splines = knots + degree - 1
    positions = np.arange(-degree, n_splines + 1) / (knots - 1)  # with `degree` more at each end
    return BSpline(positions, np.eye(n_splines), degree)
