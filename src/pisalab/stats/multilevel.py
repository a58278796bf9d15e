"""The two-level model: a random intercept for each group, by weighted maximum likelihood.

The model is y = Xb + u + e. The group's u has the variance *between*, and the row's e the variance
*within*. The intraclass correlation (ICC) is between/(between + within).
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array

from pisalab.stats.regression import with_intercept

Array = np.ndarray
ICC_TOLERANCE = 1e-8
SMALLEST_RESIDUAL = 1e-6  # in SDs of the outcome; any less is rounding error


class _Solution(NamedTuple):
    """The generalized least squares for one value of the ICC."""

    coefficients: Array
    within: float
    cross_products: Array  # of the predictors


class RandomIntercepts:
    """Rows in groups, ready to be fitted to one outcome after another.

    A group's weight is the mean of its rows' weights, or ``by_total`` their sum, as the OECD has it.
    Those are then scaled to sum to the number of its rows. If all rows weigh the same, so do all
    groups: that is the ordinary mixed model.

    >>> groups, y = np.arange(6).repeat(2), np.array([1, 3, 2, 4, 5, 7, 4, 6, 8, 10, 4, 6])
    >>> estimates, _ = RandomIntercepts(np.ones(12), groups).fit(np.empty((12, 0)), y)
    >>> estimates.round(3)  # the intercept, the variances between and within, and the ICC
    array([5.   , 4.   , 2.   , 0.667])
    """

    def __init__(self, weight: Array, groups: Array, by_total: bool = False) -> None:
        _, self.groups, self.sizes = np.unique(groups, return_inverse=True, return_counts=True)
        totals = np.bincount(self.groups, weight)
        self.share_of_group = weight / totals[self.groups]
        self.group_weights = totals if by_total and np.ptp(weight) else totals / self.sizes
        # Its product with any columns gives their weighted means in each group.
        self.averaging = csr_array((self.share_of_group, (self.groups, np.arange(len(weight)))))

    def leaves_variance(self, X: Array, y: Array) -> bool:
        """Whether the groups and the predictors leave any of the outcome's variance unexplained."""
        if not np.ptp(y):
            return False
        X_within = X - (self.averaging @ X)[self.groups]
        y_within = y - (self.averaging @ y)[self.groups]
        slopes = np.linalg.lstsq(X_within, y_within)[0]
        residuals = y_within - X_within @ slopes
        return bool(residuals.std() > SMALLEST_RESIDUAL * y.std())

    def fit(self, X: Array, y: Array) -> tuple[Array, Array]:
        """The intercept, slopes, variances between and within groups, and intraclass correlation.

        With them come their sampling variances, from the sandwich over groups.
        """
        columns = np.column_stack([with_intercept(X), y])
        means = self.averaging @ columns
        deviations = columns - means[self.groups]
        row_weights = self.share_of_group * (self.group_weights * self.sizes)[self.groups]
        within_products = deviations.T @ (deviations * row_weights[:, None])

        # Given the ICC, all else has a formula. So the search is over that one number.
        def deviance(icc: float) -> float:
            within = self._solve(icc, means, within_products).within
            by_group = self.sizes * np.log(within) + np.log1p(self.sizes * icc / (1 - icc))
            return self.group_weights @ by_group

        icc = minimize_scalar(deviance, bounds=(0, 1), options={"xatol": ICC_TOLERANCE}).x
        solution = self._solve(icc, means, within_products)
        between = solution.within * icc / (1 - icc)
        estimates = np.append(solution.coefficients, [between, solution.within, icc])

        influences = self._influences(solution, between, means, deviations)
        n_groups = len(self.sizes)
        variances = np.sum(influences**2, axis=1) * n_groups / (n_groups - 1)
        return estimates, variances

    def _solve(self, icc: float, means: Array, within_products: Array) -> _Solution:
        """A group's mean counts as n/(1 + n × between/within) rows. The outcome is the last column."""
        n = self.sizes
        mean_weights = self.group_weights * n / (1 + n * icc / (1 - icc))
        products = within_products + (means.T * mean_weights) @ means
        among_predictors = products[:-1, :-1]
        with_outcome = products[:-1, -1]
        coefficients = np.linalg.solve(among_predictors, with_outcome)
        residual_squares = products[-1, -1] - coefficients @ with_outcome
        within = residual_squares / (self.group_weights @ n)
        return _Solution(coefficients, within, among_predictors)

    def _influences(
        self, solution: _Solution, between: float, means: Array, deviations: Array
    ) -> Array:
        """How far each group moves each estimate: its score over the information."""
        n = self.sizes
        within = solution.within
        tau = within + n * between  # n times the variance of a group's mean
        to_residual = np.append(-solution.coefficients, 1)
        row_residuals = deviations @ to_residual
        group_residuals = means @ to_residual

        from_rows = self.averaging @ (deviations[:, :-1] * row_residuals[:, None])
        from_means = means[:, :-1] * (group_residuals * within / tau)[:, None]
        coefficient_scores = (from_rows + from_means).T * self.group_weights * n
        on_coefficients = np.linalg.solve(solution.cross_products, coefficient_scores)

        tau_score = (n * group_residuals**2 / tau - 1) / tau
        row_squares = n * (self.averaging @ row_residuals**2)
        between_score = n * tau_score
        within_score = tau_score + (row_squares / within - n + 1) / within
        variance_scores = self.group_weights * [between_score, within_score]
        by_group = np.array([[n**2, n], [n, 1 + (n - 1) * (tau / within) ** 2]]) / tau**2
        information = by_group @ self.group_weights
        on_variances = np.linalg.solve(information, variance_scores)

        on_icc = np.array([within, -between]) @ on_variances / (within + between) ** 2
        return np.vstack([on_coefficients, on_variances, on_icc])
