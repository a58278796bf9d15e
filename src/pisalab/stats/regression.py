"""Weighted regressions under all weightings at once. Weights are rows × weightings.

Every result has a row for each column or coefficient, and a column for each weighting.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

Array = np.ndarray
SMALLEST_EIGENVALUE = 1e-10  # of a correlation matrix whose columns do not repeat each other


class Moments(NamedTuple):
    """Means, SDs and correlations, which are all that linear regression needs.

    >>> x = np.arange(5.0)
    >>> b, beta, r2 = moments(np.column_stack([x, 3 + 2 * x]), np.ones((5, 1))).regression()
    >>> np.vstack([b, beta, r2]).ravel().round(6)
    array([3., 2., 1., 1.])
    """

    mean: Array
    sd: Array
    r: Array  # weightings × columns × columns

    def of(self, columns: Sequence[int]) -> Self:
        return type(self)(
            self.mean[[*columns]], self.sd[[*columns]], self.r[:, columns][:, :, columns]
        )

    def is_solvable(self) -> bool:
        """Whether no column but the last is constant, or a combination of the others."""
        r = self.r[:, :-1, :-1]
        return bool(np.isfinite(r).all() and (np.linalg.eigvalsh(r[0]) > SMALLEST_EIGENVALUE).all())

    def regression(self) -> tuple[Array, Array, Array]:
        """Of the last column on the others: the intercept and slopes, the betas, and R²."""
        beta = np.linalg.solve(self.r[:, :-1, :-1], self.r[:, :-1, -1:])[:, :, 0].T
        slopes = beta * self.sd[-1] / self.sd[:-1]
        intercept = self.mean[-1] - np.sum(slopes * self.mean[:-1], axis=0)
        return np.vstack([intercept, slopes]), beta, np.sum(beta * self.r[:, :-1, -1].T, axis=0)

    def vif(self) -> Array:
        """For all but the last column: 1/(1 − R²) of its regression on the rest of those."""
        return np.linalg.inv(self.r[:, :-1, :-1]).diagonal(axis1=1, axis2=2).T


def moments(columns: Array, weights: Array) -> Moments:
    """The `Moments` of complete rows. An SD has the sum of the weights as its divisor."""
    centre, shares = np.median(columns, axis=0), weights / weights.sum(axis=0)
    mean = shares.T @ (centred := columns - centre)
    covariance = _gram(centred, shares) - mean[:, :, None] * mean[:, None]
    sd = np.sqrt(covariance.diagonal(axis1=1, axis2=2))
    with np.errstate(invalid="ignore"):  # a constant has no correlation
        return Moments((mean + centre).T, sd.T, covariance / (sd[:, :, None] * sd[:, None]))


def logistic(X: Array, event: Array, weights: Array) -> Array:
    """The intercept and slopes in log odds, or NaN where no finite ones exist.

    The replicates start from the first weighting's solution. They move so little from there that
    single precision serves, on orthonormal columns.

    >>> x, event = np.array([[0], [0], [1], [1], [1]]), np.array([0, 1, 0, 1, 1])
    >>> np.exp(logistic(x, event, np.ones((5, 1)))).ravel().round(4)
    array([1., 2.])
    """
    Z, T = np.linalg.qr(np.column_stack([np.ones(len(X)), X]))
    Z, T = Z * len(X) ** 0.5, T / len(X) ** 0.5
    first = _newton(Z, event, weights[:, :1], np.zeros((1, Z.shape[1])), 1e-5)
    rest = _newton(Z.astype("f4"), event, weights[:, 1:].astype("f4"), first.astype("f4"), 1e-2)
    return np.linalg.inv(T) @ np.vstack([first, rest]).T


def textbook_errors(X: Array, precision: Array) -> Array:
    """The standard errors of the intercept and slopes, if rows are independent with this precision.

    That is 1/σ² in linear regression, and p(1 − p) in logistic.

    >>> textbook_errors(np.array([[-1], [-1], [1], [1]]), np.ones(4))
    array([0.5, 0.5])
    """
    T = np.linalg.qr(np.column_stack([np.ones(len(X)), X]) * np.sqrt(precision)[:, None], "r")
    return np.linalg.norm(np.linalg.inv(T), axis=1)


def _newton(Z: Array, event: Array, weights: Array, b: Array, settled: float) -> Array:
    """It ends once a step is smaller than ``settled``, which leaves an error below its square."""
    observed, step = weights.T @ (Z * event[:, None]), np.full((weights.shape[1], 1), np.inf)
    for _ in range(15 if np.isfinite(b).all() else 0):
        chance = Z @ -b.T
        with np.errstate(over="ignore"):  # in place, this is several times as fast as SciPy's expit
            np.reciprocal(np.add(np.exp(chance, out=chance), 1, out=chance), out=chance)
        score = observed - (expected := weights * chance).T @ Z
        expected *= np.subtract(1, chance, out=chance)
        try:
            step = np.linalg.solve(_gram(Z, expected), score[:, :, None])[:, :, 0]
        except np.linalg.LinAlgError:
            break
        b = b + step.astype(b.dtype)
        if (np.abs(step) < settled).all():
            break
    return np.where((np.abs(step) < settled).all(axis=1, keepdims=True), b, np.nan)


def _gram(Z: Array, weights: Array) -> Array:
    """ZᵀWZ for each weighting: one triangle, a few products of columns at a time."""
    if weights.shape[1] == 1:
        return (Z.T @ (Z * weights))[None]
    columns, gram = np.ascontiguousarray(Z.T), np.empty((weights.shape[1], *Z.shape[1:] * 2))
    pairs = np.array(np.triu_indices(len(columns)))
    for i, j in np.array_split(pairs, 1 + pairs.shape[1] // 48, axis=1):
        gram[:, i, j] = gram[:, j, i] = ((columns[i] * columns[j]) @ weights).T
    return gram
