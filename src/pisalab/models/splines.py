"""Additive regression: every predictor's line may bend, and the lines are added up."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import BSpline

from pisalab.models.ridge import PENALTIES, best_ridge, linear
from pisalab.models.tuning import (
    Classifying,
    Regressing,
    Rows,
    SelfTuning,
    link,
    quantities,
    spread,
)
from pisalab.network.layers import Array

MOST_FINE_TERMS = 800  # in all, since the cost grows with their cube


@dataclass(eq=False, repr=False)
class BaseSplines(SelfTuning):
    knots: int = 5
    fine_knots: int = 30

    def _learn(self, rows: Rows, rng: np.random.RandomState) -> None:
        self.centre_, self.scale_ = spread(rows.X, rows.weight)
        self.bent_ = np.flatnonzero(quantities(rows.X))
        self.percentiles_ = np.percentile(rows.X, np.arange(101), axis=0).T[self.bent_]
        most = min(len(rows.X) ** 0.5 / 2, MOST_FINE_TERMS / max(1, len(self.bent_)))
        self.fine_knots_ = max(2, min(self.fine_knots, int(most)))
        ridge = best_ridge(self._basis(rows.X), rows, PENALTIES[PENALTIES <= 1000])
        self.penalty_, self.coefficients_ = ridge.penalty, ridge.coefficients

    def _basis(self, X: Array) -> Array:
        """The coarse curves are twice as tall, so that the penalty falls mostly on the fine ones.

        Splines of ranks put their knots where the data are, and stay flat beyond their range.
        """
        coarse, fine = _splines(self.knots, 3), _splines(self.fine_knots_, 1)
        ranks = [_ranks(x, q) for x, q in zip(X.T[self.bent_], self.percentiles_)]
        curves = [curve for x in ranks for curve in (2 * coarse(x), fine(x))]
        return np.hstack([(X - self.centre_) / self.scale_, *curves])

    def _outputs(self, X: Array) -> Array:
        return link(linear(self.coefficients_, self._basis(X)), len(self.coefficients_) > 1)


class SplineRegressor(Regressing, BaseSplines):
    """Linear terms plus cubic splines of each quantity's ranks, with a ridge penalty.

    Broken lines on up to ``fine_knots`` knots add the detail that a network's ramps can follow.
    The penalty is chosen on held-out fifths of the ``groups`` given to `fit`.

    >>> x = np.linspace(-3, 3, 200)[:, None]
    >>> SplineRegressor().fit(x, x[:, 0] ** 2).predict([[-2], [2]]).round(1)
    array([4., 4.])
    """


class SplineClassifier(Classifying, BaseSplines):
    """`SplineRegressor` as logistic regression, for two or more classes."""


def _ranks(x: Array, percentiles: Array) -> Array:
    """From 0 to 1. Tied values share the middle of their ranks."""
    values, which = np.unique(percentiles, return_inverse=True)
    return np.interp(x, values, np.bincount(which, np.linspace(0, 1, 101)) / np.bincount(which))


def _splines(knots: int, degree: int) -> BSpline:
    """The B-splines on evenly spaced knots from 0 to 1."""
    count = knots + degree - 1
    return BSpline(np.arange(-degree, count + 1) / (knots - 1), np.eye(count), degree)
