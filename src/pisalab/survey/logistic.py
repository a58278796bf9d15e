"""One logistic model under all plausible values and weightings, with one estimator for them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from pisalab.stats import regression
from pisalab.stats.separation import careful_logistic, is_separated, separating_predictors
from pisalab.stats.survey import Weightings, pool, sampling_variance

Array = np.ndarray
#: A row with less than this share of its final weight is one that a replicate leaves out.
LEFT_OUT = 1e-6
SMALLEST_PRECISION = 1e-300  # so that a row that is certain of its event divides by no zero


@dataclass
class LogisticFit:
    """The ``coefficients``, as plausible values × terms × weightings. The intercept comes first.

    If any predictors are ``separating``, all the coefficients have Firth's penalty.
    """

    coefficients: Array
    matrices: Sequence[Array]  # rows × terms, for each plausible value
    weight: Array
    predictors: Sequence[str]  # to which each term belongs
    separating: Sequence[str] = ()
    circumstance: str = ""  # the end of a sentence, if the separation is not in every fit

    def estimates(self) -> Array:
        """The coefficients under the final weight, averaged over the plausible values."""
        return self.coefficients[:, :, 0].mean(axis=0)

    def probabilities(self, draw: int) -> Array:
        """Each row's probability of the event, by the fit to this plausible value."""
        return expit(regression.with_intercept(self.matrices[draw]) @ self.coefficients[draw, :, 0])

    def is_affected(self) -> Array:
        """Which coefficients separation can drive to infinity: the intercept, and its predictors'."""
        return np.array([True, *(name in self.separating for name in self.predictors)])

    def replicate_errors(self, weightings: Weightings) -> Array:
        """The standard errors from the replicate weights, pooled by Rubin's rules."""
        variances = sampling_variance(self.coefficients, weightings.factor)
        return self._pooled(variances[: weightings.n_variances])

    def textbook_errors(self) -> Array:
        """The standard errors if the rows were independent, with weights of mean 1."""
        variances = []
        for draw, X in enumerate(self.matrices):
            probability = self.probabilities(draw)
            precision = self.weight / self.weight.mean() * probability * (1 - probability)
            errors = regression.textbook_errors(X, np.maximum(precision, SMALLEST_PRECISION))
            variances.append(errors**2)
        return self._pooled(np.array(variances))

    def _pooled(self, variances: Array) -> Array:
        by_term = zip(self.coefficients[:, :, 0].T, variances.T)
        return np.array([pool(estimates, of_term)[1] for estimates, of_term in by_term])


def fit_logistic(
    matrices: Sequence[Array], occurred: Array, weights: Array, predictors: Sequence[str]
) -> LogisticFit:
    """Maximum likelihood, or Firth's estimates if any plausible value or replicate is separated."""
    fits = [regression.logistic(X, event, weights) for X, event in zip(matrices, occurred)]
    unfinished = [draw for draw, fit in enumerate(fits) if np.isnan(fit).any()]
    separating: list[str] = []
    n_separated = 0  # plausible values, under the final weight
    for draw in unfinished:
        X = matrices[draw]
        rows = _separated_rows(
            X, occurred[draw], weights[:, np.isnan(fits[draw][0])], weights[:, 0]
        )
        if rows is None:
            continue
        if rows.all():
            n_separated += 1
        blocks = {name: X[rows][:, np.equal(predictors, name)] for name in predictors}
        separating += separating_predictors(blocks, occurred[draw, rows])

    is_penalized = bool(separating)
    for draw in range(len(fits)):
        if is_penalized or draw in unfinished:
            fits[draw] = careful_logistic(matrices[draw], occurred[draw], weights, is_penalized)
    return LogisticFit(
        np.array(fits),
        matrices,
        weights[:, 0],
        predictors,
        list(dict.fromkeys(separating)),
        _circumstance(n_separated, len(fits)),
    )


def _separated_rows(X: Array, event: Array, weights: Array, final: Array) -> Array | None:
    """The rows of the first of these weightings in which the event is separated, if there is one."""
    if is_separated(X, event):
        return np.ones(len(X), bool)
    for weight in weights.T:
        rows = weight > LEFT_OUT * final
        if not rows.all() and is_separated(X[rows], event[rows]):
            return rows
    return None


def _circumstance(n_separated: int, n_plausible_values: int) -> str:
    if n_separated == n_plausible_values:
        return ""
    if n_separated == 0:
        return " under one of the replicate weights"
    return f" in {n_separated} of the {n_plausible_values} plausible values"
