"""Linear and logistic ridge regression, with the penalty that predicts held-out groups best."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax

from pisalab.models.tuning import Rows, link
from pisalab.network.layers import Array

PENALTIES = 10 ** np.arange(4.5, -3, -0.5)  # in rows' worth of evidence
LOGISTIC_STEPS = 20


class Ridge(NamedTuple):
    penalty: float
    coefficients: Array  # outputs × (features, then the intercept): the mean of the parts' fits
    held_out: Array  # each row's prediction by the fit that was made without it
    loss: float  # of those predictions


def best_ridge(features: Array, rows: Rows, penalties: Array = PENALTIES) -> Ridge:
    """A fit for each part, made without it. The penalty falls until that has twice done harm."""
    fits: list[Ridge] = []
    for fit in ridge_path(features, rows, penalties):
        fits.append(fit)
        best = min(fits, key=lambda fit: fit.loss)
        if len(fits) > 2 and min(fit.loss for fit in fits[-2:]) > 1.001 * best.loss:
            break
    return best


def averaged_ridge(features: Array, rows: Rows) -> Ridge:
    """The fits of many penalties, each weighted by the likelihood of its held-out predictions.

    On a small table the best penalty is mostly luck, and a large one can fall far behind plain
    regression. So the prior is uniform up to 3 for each feature, which presumes an R² of a quarter,
    and each weight goes to half its penalty: that keeps most of the gain, with far less risk.
    """
    fits, support = [], []
    for fit in ridge_path(features, rows, 3 * features.shape[1] / 2.0 ** np.arange(24)):
        misfit = fit.loss if rows.classes else np.log(fit.loss + 1e-12) / 2
        fits.append(fit)
        support.append(np.log(fit.penalty) - len(features) * misfit)
        if support[-1] < max(support) - 3:
            break
    return Ridge._make(np.average(part, 0, softmax(support[:-1])) for part in zip(*fits[1:]))


def ridge_path(features: Array, rows: Rows, penalties: Array) -> Iterator[Ridge]:
    """Newton's method with a fixed bound on the curvature (Böhning 1992), exact for a line."""
    Z = np.column_stack([features, np.ones(len(features))])
    weight, penalized = rows.fitted * rows.weight, np.arange(Z.shape[1]) < features.shape[1]
    parts = (Z[held] * np.sqrt(rows.weight[held, None]) for held in rows.held)
    grams = np.array([part.T @ part for part in parts])
    curvature = (grams.sum(axis=0) - grams * (len(grams) > 1)) / (2 if rows.classes else 1)
    b = np.zeros((len(rows.Y), len(weight), Z.shape[1]))
    for penalty in penalties:
        factors = [_factor(matrix, penalty * penalized) for matrix in curvature]
        ahead = b
        for step in range(LOGISTIC_STEPS if rows.classes else 1):
            error = link(_net(ahead, Z), rows.classes) - rows.Y[:, None]
            slope = _net(error * weight, Z.T) + penalty * penalized * ahead
            moves = [
                cho_solve(f, slope[:, i].T, check_finite=False).T for i, f in enumerate(factors)
            ]
            b, before = ahead - np.stack(moves, axis=1), b
            ahead = b + step / (step + 3) * (b - before)  # Nesterov's momentum
            if np.abs((b - before) * slope).sum() < 1e-5 * weight.sum():
                break
        held_out = link(rows.own(_net(b, Z)), rows.classes)
        yield Ridge(penalty, b.mean(axis=1), held_out, rows.loss(held_out))


def linear(coefficients: Array, features: Array) -> Array:
    """The net input, with the rows along the last axis."""
    return _net(coefficients[:, :-1], features) + coefficients[:, -1:]


def _factor(matrix: Array, diagonal: Array) -> tuple[Array, bool]:
    matrix = matrix.copy()
    matrix[np.diag_indices_from(matrix)] += diagonal
    return cho_factor(matrix.T, overwrite_a=True, check_finite=False)


def _net(b: Array, Z: Array) -> Array:
    return np.tensordot(b, Z, (-1, 1))
