"""Weighted regressions under all weightings at once. Weights are rows × weightings.

Every result has a row for each column or coefficient, and a column for each weighting.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

Array = np.ndarray
SMALLEST_TOLERANCE = 1e-10  # 1 − R² on the other predictors, of one that does not repeat them
SMALLEST_BETA = 1e-4  # of a predictor that has a part in such a repetition
MOST_NEWTON_STEPS = 15
TOLERANCE = 1e-5  # of Newton's last step; the error that it leaves is below its square
REPLICATE_TOLERANCE = 1e-2
PRODUCTS_AT_ONCE = 48  # of two columns each, so that a wide table needs little memory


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
        """The moments of these columns alone, in this order."""
        chosen = list(columns)
        return type(self)(self.mean[chosen], self.sd[chosen], self.r[:, chosen][:, :, chosen])

    def repeats(self) -> dict[int, list[int]]:
        """Each predictor that is a combination of earlier ones, with those. A constant has none.

        The last column is the outcome, and only the first weighting counts.
        """
        r = self.r[0]
        kept: list[int] = []
        repeats: dict[int, list[int]] = {}
        for column in range(len(r) - 1):
            if not np.isfinite(r[column, column]):
                repeats[column] = []
                continue
            betas = np.linalg.solve(r[np.ix_(kept, kept)], r[kept, column])
            if 1 - betas @ r[kept, column] > SMALLEST_TOLERANCE:
                kept.append(column)
            else:
                repeats[column] = [kept[i] for i in np.flatnonzero(abs(betas) > SMALLEST_BETA)]
        return repeats

    def regression(self) -> tuple[Array, Array, Array]:
        """Of the last column on the others: the intercept and slopes, the betas, and R².

        The betas solve R β = r, where R holds the correlations among the predictors and r those
        with the outcome. A slope is β × SD(y)/SD(x), and R² is Σ β r.
        """
        among_predictors = self.r[:, :-1, :-1]
        with_outcome = self.r[:, :-1, -1:]
        beta = np.linalg.solve(among_predictors, with_outcome)[:, :, 0].T
        slopes = beta * self.sd[-1] / self.sd[:-1]
        intercept = self.mean[-1] - np.sum(slopes * self.mean[:-1], axis=0)
        r2 = np.sum(beta * with_outcome[:, :, 0].T, axis=0)
        return np.vstack([intercept, slopes]), beta, r2

    def vif(self) -> Array:
        """For all but the last column: 1/(1 − R²) of its regression on the rest of those."""
        inverse = np.linalg.inv(self.r[:, :-1, :-1])
        return inverse.diagonal(axis1=1, axis2=2).T


def moments(columns: Array, weights: Array) -> Moments:
    """The `Moments` of complete rows. An SD has the sum of the weights as its divisor."""
    centre = np.median(columns, axis=0)  # large values would lose their digits in the squares
    centred = columns - centre
    shares = weights / weights.sum(axis=0)
    mean = shares.T @ centred
    covariance = _cross_products(centred, shares) - mean[:, :, None] * mean[:, None]
    sd = np.sqrt(covariance.diagonal(axis1=1, axis2=2))
    with np.errstate(invalid="ignore"):  # a constant has no correlation
        r = covariance / (sd[:, :, None] * sd[:, None])
    return Moments((mean + centre).T, sd.T, r)


def with_intercept(X: Array) -> Array:
    """The columns of ``X``, after a column of ones."""
    return np.column_stack([np.ones(len(X)), X])


def logistic(X: Array, event: Array, weights: Array) -> Array:
    """The intercept and slopes in log odds, or NaN where a few of Newton's steps do not find them.

    The replicates start from the first weighting's solution. They move so little from there that
    single precision serves, on orthonormal columns.

    >>> x, event = np.array([[0], [0], [1], [1], [1]]), np.array([0, 1, 0, 1, 1])
    >>> np.exp(logistic(x, event, np.ones((5, 1)))).ravel().round(4)
    array([1., 2.])
    """
    orthonormal, triangle = np.linalg.qr(with_intercept(X))
    scale = len(X) ** 0.5  # gives each column a mean square of 1, which the tolerances assume
    Z = orthonormal * scale
    start = np.zeros((1, Z.shape[1]))
    final = _newton(Z, event, weights[:, :1], start, TOLERANCE)
    replicates = _newton(
        Z.astype(np.float32),
        event,
        weights[:, 1:].astype(np.float32),
        final.astype(np.float32),
        REPLICATE_TOLERANCE,
    )
    return np.linalg.inv(triangle / scale) @ np.vstack([final, replicates]).T


def textbook_errors(X: Array, precision: Array) -> Array:
    """The standard errors of the intercept and slopes, if rows are independent with this precision.

    That is 1/σ² in linear regression, and p(1 − p) in logistic.

    >>> textbook_errors(np.array([[-1], [-1], [1], [1]]), np.ones(4))
    array([0.5, 0.5])
    """
    weighted = with_intercept(X) * np.sqrt(precision)[:, None]
    triangle = np.linalg.qr(weighted, "r")
    return np.linalg.norm(np.linalg.inv(triangle), axis=1)


def sandwich_errors(X: Array, precision: Array, residuals: Array, groups: Array) -> Array:
    """The cluster-robust standard errors (CR1) of the intercept and slopes.

    The variance is A⁻¹ (Σ s sᵀ) A⁻¹ × G/(G − 1) × (n − 1)/(n − k), where A is Xᵀ diag(precision) X
    and s is a group's sum of x × residual. ``precision`` and ``residuals`` both carry the weights.

    >>> x, residuals = np.array([[-1], [-1], [1], [1]]), np.array([1, -1, 1, -1])
    >>> sandwich_errors(x, np.ones(4), residuals, np.arange(4)).round(3)
    array([0.707, 0.707])
    """
    design = with_intercept(X)
    n, k = design.shape
    n_groups = len(np.unique(groups))
    if n_groups < 2:
        return np.full(k, np.nan)
    inverse = np.linalg.inv(np.linalg.qr(design * np.sqrt(precision)[:, None], "r"))
    row_influences = (design * residuals[:, None]) @ inverse @ inverse.T
    influences = np.array([np.bincount(groups, column) for column in row_influences.T])
    correction = n_groups / (n_groups - 1) * (n - 1) / (n - k)
    return np.sqrt(correction * np.sum(influences**2, axis=1))


def _newton(Z: Array, event: Array, weights: Array, start: Array, tolerance: float) -> Array:
    """Logistic coefficients as weightings × columns, and NaN where the steps did not die down."""
    if not np.isfinite(start).all():
        return np.full((weights.shape[1], Z.shape[1]), np.nan)
    observed = weights.T @ (Z * event[:, None])
    coefficients = start
    step = np.full((weights.shape[1], 1), np.inf)
    for _ in range(MOST_NEWTON_STEPS):
        probability = _probabilities(Z, coefficients)
        expected = weights * probability
        score = observed - expected.T @ Z
        # w p (1 − p), written over two large arrays that are not needed again.
        complement = np.subtract(1, probability, out=probability)
        precision = np.multiply(expected, complement, out=expected)
        information = _cross_products(Z, precision)
        try:
            step = np.linalg.solve(information, score[:, :, None])[:, :, 0]
        except np.linalg.LinAlgError:
            break
        coefficients = coefficients + step.astype(coefficients.dtype)
        if (np.abs(step) < tolerance).all():
            break
    has_converged = (np.abs(step) < tolerance).all(axis=1, keepdims=True)
    return np.where(has_converged, coefficients, np.nan)


def _probabilities(Z: Array, coefficients: Array) -> Array:
    """1/(1 + exp(−Zb)). In place, this is several times as fast as SciPy's ``expit``."""
    values = Z @ -coefficients.T
    with np.errstate(over="ignore"):
        np.exp(values, out=values)
        values += 1
        return np.reciprocal(values, out=values)


def _cross_products(Z: Array, weights: Array) -> Array:
    """ZᵀWZ for each weighting: one triangle, a few products of columns at a time."""
    n_weightings = weights.shape[1]
    if n_weightings == 1:
        return (Z.T @ (Z * weights))[None]
    columns = np.ascontiguousarray(Z.T)
    products = np.empty((n_weightings, len(columns), len(columns)))
    pairs = np.array(np.triu_indices(len(columns)))
    n_batches = 1 + pairs.shape[1] // PRODUCTS_AT_ONCE
    for first, second in np.array_split(pairs, n_batches, axis=1):
        sums = ((columns[first] * columns[second]) @ weights).T
        products[:, first, second] = sums
        products[:, second, first] = sums
    return products
