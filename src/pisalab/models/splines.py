"""Additive regression: every predictor's line may bend, and the lines are added up."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
from scipy.interpolate import BSpline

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
        percentiles = np.percentile(rows.X, np.arange(N_PERCENTILES), axis=0)
        self.percentiles_ = percentiles.T[self.bent_]

        most_for_rows = int(len(rows.X) ** 0.5 / 2)
        most_for_cost = MOST_FINE_TERMS // max(1, len(self.bent_))
        self.fine_knots_ = max(2, min(self.fine_knots, most_for_rows, most_for_cost))

        self.common_values_ = CommonValues.none()
        if self.common_values:
            line = best_ridge((rows.X - self.centre_) / self.scale_, rows)
            useful = useful_common_values(rows, rows.Y - line.held_out)
            self.common_values_ = useful.most_common(MOST_COMMON_VALUES)

        penalties = PENALTIES[PENALTIES <= LARGEST_PENALTY]
        ridge = best_ridge(self._basis(rows.X), rows, penalties)
        self.penalty_ = ridge.penalty
        self.coefficients_ = ridge.coefficients

    def _basis(self, X: Array) -> Array:
        """The regression's terms: the standardized columns, their curves and their common values.

        Splines of ranks put their knots where the data are, and stay flat beyond their range.
        The coarse curves are twice as tall, so that the penalty falls mostly on the fine ones.
        """
        coarse = _b_splines(self.knots, degree=3)
        fine = _b_splines(self.fine_knots_, degree=1)
        terms = [(X - self.centre_) / self.scale_]
        for column, percentiles in zip(self.bent_, self.percentiles_):
            ranks = _ranks(X[:, column], percentiles)
            terms.append(2 * coarse(ranks))
            if column not in self.common_values_.column:
                terms.append(fine(ranks))
        terms.append(COMMON_VALUE_HEIGHT * self.common_values_.indicators(X))
        return np.hstack(terms)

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
