"""Separation in logistic regression: finding it, and Firth's estimates, which stay finite under it.

Predictors *separate* an event if some combination of them is never higher without the event than
with it. The likelihood then has no maximum (Albert and Anderson 1984).
"""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import linprog
from scipy.special import expit, log_expit

from pisalab.stats.regression import TOLERANCE, with_intercept

Array = np.ndarray
SMALLEST_MARGIN = 1e-5  # in SDs of the predictors; any less is rounding error
SMALLEST_RISE = 1e-12  # of the log likelihood in one step; any less is rounding error
MOST_STEPS = 200
MOST_HALVINGS = 30


def is_separated(X: Array, event: Array) -> bool:
    """Whether some b has xb ≥ 0 in every row with the event and xb ≤ 0 in the others, not all 0.

    >>> x = np.arange(4.0)[:, None]
    >>> is_separated(x, np.array([0, 0, 1, 1])), is_separated(x, np.array([0, 1, 0, 1]))
    (True, False)
    """
    varying = X[:, np.ptp(X, axis=0) > 0]
    z_scores = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    signs = np.where(event, 1, -1)
    signed = np.unique(with_intercept(z_scores) * signs[:, None], axis=0)
    widest = linprog(-signed.sum(axis=0), A_ub=-signed, b_ub=np.zeros(len(signed)), bounds=(-1, 1))
    return bool(widest.success and (signed @ widest.x).max() > SMALLEST_MARGIN)


def separating_predictors(predictors: Mapping[str, Array], event: Array) -> list[str]:
    """Of predictors that separate the event: each that does so alone, or else a set that needs all.

    Each predictor is given as rows × its columns.
    """
    alone = [name for name, columns in predictors.items() if is_separated(columns, event)]
    if alone:
        return alone
    needed = list(predictors)
    for name in predictors:
        others = [predictors[other] for other in needed if other != name]
        if others and is_separated(np.hstack(others), event):
            needed.remove(name)
    return needed


def careful_logistic(X: Array, event: Array, weights: Array, penalized: bool) -> Array:
    """As `pisalab.stats.regression.logistic`, by slower steps that never lower the likelihood.

    If ``penalized``, half the log determinant of the information is added to the log likelihood
    (Firth 1993), with the weights scaled to a mean of 1. In a 2 × 2 table that adds ½ to each cell.

    >>> x, event = np.array([[0], [0], [1], [1]]), np.array([0, 1, 1, 1])
    >>> np.exp(careful_logistic(x, event, np.ones((4, 1)), penalized=True)).ravel().round(3)
    array([1., 5.])
    """
    orthonormal, triangle = np.linalg.qr(with_intercept(X))
    scale = len(X) ** 0.5
    Z = orthonormal * scale
    scaled = weights / weights.mean(axis=0)
    final = _maximize(Z, event, scaled[:, 0], np.zeros(Z.shape[1]), penalized)
    replicates = [_maximize(Z, event, weight, final, penalized) for weight in scaled.T[1:]]
    return np.linalg.solve(triangle / scale, np.transpose([final, *replicates]))


def _maximize(Z: Array, event: Array, weight: Array, start: Array, penalized: bool) -> Array:
    """Fisher scoring, in which a step that overshoots is halved. NaN if it does not converge."""
    signs = np.where(event, 1, -1)

    def information(coefficients: Array) -> tuple[Array, Array]:
        log_odds = Z @ coefficients
        precision = weight * expit(log_odds) * expit(-log_odds)
        return Z.T @ (Z * precision[:, None]), precision

    def log_likelihood(coefficients: Array) -> float:
        plain = weight @ log_expit(signs * (Z @ coefficients))
        if not penalized:
            return plain
        return plain + np.linalg.slogdet(information(coefficients)[0]).logabsdet / 2

    if not np.isfinite(start).all():
        return start
    coefficients = start
    height = log_likelihood(coefficients)
    for _ in range(MOST_STEPS):
        matrix, precision = information(coefficients)
        inverse = np.linalg.pinv(matrix, hermitian=True)
        probability = expit(Z @ coefficients)
        residuals = weight * (event - probability)
        if penalized:
            leverage = precision * np.sum((Z @ inverse) * Z, axis=1)
            residuals += leverage * (0.5 - probability)
            # Firth's penalty acts as extra weight on each row, which the step must allow for.
            extra = leverage * probability * (1 - probability)
            inverse = np.linalg.pinv(matrix + Z.T @ (Z * extra[:, None]), hermitian=True)
        step = inverse @ (Z.T @ residuals)
        if np.abs(step).max() < TOLERANCE:
            return coefficients + step
        for _ in range(MOST_HALVINGS):
            new_height = log_likelihood(coefficients + step)
            if new_height >= height:
                break
            step /= 2
        coefficients = coefficients + step
        if new_height - height < SMALLEST_RISE:
            return coefficients
        height = new_height
    return np.full(len(start), np.nan)
