"""The two-level model: a random intercept for each group, by weighted maximum likelihood."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array

Array = np.ndarray


class RandomIntercepts:
    """Rows in groups, ready to be fitted to one outcome after another.

    A group's weight is the sum of its rows' weights, and those are then scaled to sum to the number
    of its rows. If all rows weigh the same, so do all groups: that is the ordinary mixed model.

    >>> groups, y = np.arange(6).repeat(2), np.array([1, 3, 2, 4, 5, 7, 4, 6, 8, 10, 4, 6])
    >>> estimates, _ = RandomIntercepts(np.ones(12), groups).fit(np.empty((12, 0)), y)
    >>> estimates.round(3)  # the intercept, the variances between and within, and the ICC
    array([5.   , 4.   , 2.   , 0.667])
    """

    def __init__(self, weight: Array, groups: Array) -> None:
        _, self.groups, self.n = np.unique(groups, return_inverse=True, return_counts=True)
        total = np.bincount(self.groups, weight)
        self.share = weight / total[self.groups]
        self.total = total if np.ptp(weight) else np.ones(len(total))
        self.mean = csr_array((self.share, (self.groups, np.arange(len(weight)))))

    def leaves_variance(self, X: Array, y: Array) -> bool:
        """Whether the groups and the predictors leave any of the outcome's variance unexplained."""
        X, inside = (a - (self.mean @ a)[self.groups] for a in (X, y))
        return bool(
            np.ptp(y) and np.std(inside - X @ np.linalg.lstsq(X, inside)[0]) > 1e-6 * y.std()
        )

    def fit(self, X: Array, y: Array) -> tuple[Array, Array]:
        """The intercept, slopes, variances between and within groups, and intraclass correlation.

        With them come their sampling variances, from the sandwich over groups.
        """
        columns = np.column_stack([np.ones(len(y)), X, y])
        means, n, total = self.mean @ columns, self.n, self.total
        inside = columns - means[self.groups]
        inner = inside.T @ (inside * (self.share * (total * n)[self.groups])[:, None])

        def solved(icc: float) -> tuple[Array, float, Array]:
            C = inner + (means.T * (total * n / (1 + n * icc / (1 - icc)))) @ means
            b = np.linalg.solve(C[:-1, :-1], C[:-1, -1])
            return b, (C[-1, -1] - b @ C[:-1, -1]) / (total @ n), C[:-1, :-1]

        def deviance(icc: float) -> float:
            return total @ (n * np.log(solved(icc)[1]) + np.log1p(n * icc / (1 - icc)))

        icc = minimize_scalar(deviance, bounds=(0, 1), options={"xatol": 1e-8}).x
        b, within, C = solved(icc)
        between = within * icc / (1 - icc)
        # Each group's pull on the estimates is its score over the information.
        e, u, tau = inside @ np.append(-b, 1), means @ np.append(-b, 1), within + n * between
        pull = (
            self.mean @ (inside[:, :-1] * e[:, None]) + means[:, :-1] * (u * within / tau)[:, None]
        )
        on_b = np.linalg.solve(C, pull.T * total * n)
        outer = (n * u**2 / tau - 1) / tau
        scores = [n * outer, outer + (n * (self.mean @ e**2) / within - n + 1) / within]
        information = np.array([[n**2, n], [n, 1 + (n - 1) * (tau / within) ** 2]]) / tau**2 @ total
        on_variances = np.linalg.solve(information, total * scores)
        on_icc = np.array([within, -between]) @ on_variances / (within + between) ** 2
        variances = np.sum(np.vstack([on_b, on_variances, on_icc]) ** 2, axis=1)
        return np.append(b, [between, within, icc]), variances * len(n) / (len(n) - 1)
