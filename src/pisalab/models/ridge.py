"""Linear and logistic ridge regression, with the penalty that predicts held-out groups best.

A fit minimises Σ weight × loss + penalty × ‖b‖² / 2, where the loss is half the squared error or the
cross-entropy, and b holds the coefficients other than the intercept.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax

from pisalab.models.parts import TINY, Rows, inverse_link
from pisalab.network.layers import Array

PENALTIES = 10 ** np.arange(4.5, -3, -0.5)  # in rows' worth of evidence
HARMFUL_RATIO = 1.003  # of a held-out loss to the best one

# Averaging over penalties.
LARGEST_PENALTY_PER_FEATURE = 3
N_AVERAGED_PENALTIES = 24  # at most, each half of the one before
NEGLIGIBLE_LOG_POSTERIOR = 3  # below the highest, which is a twentieth of its weight

# Newton's method.
LOGISTIC_STEPS = 20
CONVERGED_GAIN = 1e-4  # of one step, in the mean loss

Factor = tuple[Array, bool]  # as scipy's `cho_factor` gives it


class Ridge(NamedTuple):
    """The fits of one penalty, one without each part."""

    penalty: float
    coefficients: Array  # outputs × (features, then the intercept): the mean of the parts' fits
    held_out: Array  # each row's prediction by the fit that was made without it
    loss: float  # of those predictions


def best_ridge(features: Array, rows: Rows, penalties: Array = PENALTIES) -> Ridge:
    """The fit with the lowest held-out loss. The penalty falls until that clearly does harm."""
    fits: list[Ridge] = []
    for fit in ridge_path(features, rows, penalties):
        fits.append(fit)
        best = min(fits, key=lambda candidate: candidate.loss)
        if fit.loss > HARMFUL_RATIO * best.loss:
            break
    return best


def averaged_ridge(features: Array, rows: Rows) -> Ridge:
    """The fits of many penalties, each weighted by the likelihood of its held-out predictions.

    On a small table the best penalty is mostly luck, and a large one can fall far behind plain
    regression. So the prior is uniform up to 3 for each feature, which presumes an R² of a quarter,
    and each weight goes to half its penalty: that keeps most of the gain, with far less risk.
    """
    n_rows, n_features = features.shape
    penalties = LARGEST_PENALTY_PER_FEATURE * n_features / 2.0 ** np.arange(N_AVERAGED_PENALTIES)
    fits = []
    log_posteriors = []
    for fit in ridge_path(features, rows, penalties):
        # Minus the log-likelihood of a row, up to a constant.
        misfit = fit.loss if rows.is_classification else np.log(fit.loss + TINY) / 2
        log_prior = np.log(fit.penalty)  # a penalty stands for a stretch as wide as itself
        fits.append(fit)
        log_posteriors.append(log_prior - n_rows * misfit)
        if log_posteriors[-1] < max(log_posteriors) - NEGLIGIBLE_LOG_POSTERIOR:
            break
    weights = softmax(log_posteriors[:-1])
    fits_at_half = fits[1:]
    averages = [np.average(field, axis=0, weights=weights) for field in zip(*fits_at_half)]
    return Ridge._make(averages)


def ridge_path(features: Array, rows: Rows, penalties: Array) -> Iterator[Ridge]:
    """The fit of each penalty in turn, each starting from the one before."""
    design = np.column_stack([features, np.ones(len(features))])
    is_penalized = np.arange(design.shape[1]) < features.shape[1]
    weight = rows.training * rows.weight
    curvatures = _curvatures(design, rows)
    if rows.is_classification:  # whose many steps end long before single precision would matter
        design = design.astype(np.float32)
    else:
        moments = _product(rows.Y[:, None] * weight, design.T)  # XᵀWy
    coefficients = np.zeros((len(rows.Y), len(weight), design.shape[1]))  # outputs × parts × terms
    workspace = np.empty_like(curvatures)  # for their factors, since new memory is slow to get
    for penalty in penalties:
        penalty_of_term = penalty * is_penalized
        np.copyto(workspace, curvatures)
        factors = [_cholesky(matrix, penalty_of_term) for matrix in workspace]
        if rows.is_classification:
            coefficients = _newton(coefficients, design, rows, weight, factors, penalty_of_term)
        else:
            coefficients = _solved(factors, moments)
        held_out = inverse_link(rows.held_out(_product(coefficients, design)).astype(float))
        yield Ridge(penalty, coefficients.mean(axis=1), held_out, rows.loss(held_out))


def ridge_predictions(coefficients: Array, features: Array) -> Array:
    """What a fit predicts for these rows, as outputs × rows."""
    slopes = coefficients[:, :-1]
    intercepts = coefficients[:, -1:]
    return inverse_link(_product(slopes, features) + intercepts)


def _curvatures(design: Array, rows: Rows) -> Array:
    """For each part's fit, XᵀWX on its training rows: the second derivative of the squared error.

    Half of it bounds that of the cross-entropy, whatever the coefficients (Böhning 1992).
    """
    n_terms = design.shape[1]
    grams = np.empty((len(rows.validation), n_terms, n_terms))
    for gram, in_part in zip(grams, rows.validation):
        part = design[in_part]
        part *= np.sqrt(rows.weight[in_part, None])
        np.matmul(part.T, part, out=gram)
    if len(grams) > 1:
        np.subtract(grams.sum(axis=0), grams, out=grams)
    if rows.is_classification:
        grams /= 2
    return grams


def _newton(
    start: Array, design: Array, rows: Rows, weight: Array, factors: list[Factor], penalty: Array
) -> Array:
    """Every part's logistic regression, by Newton's method with a fixed curvature, given as factors.

    Nesterov's momentum makes up for the steps that the bound on the curvature shortens. ``weight``
    is parts × rows, and ``penalty`` is for each term.
    """
    coefficients = look_ahead = start
    for step in range(LOGISTIC_STEPS):
        errors = inverse_link(_product(look_ahead, design)) - rows.Y[:, None]
        gradient = _product(errors * weight, design.T) + penalty * look_ahead
        previous = coefficients
        coefficients = look_ahead - _solved(factors, gradient)
        change = coefficients - previous
        look_ahead = coefficients + step / (step + 3) * change
        if np.abs(change * gradient).sum() < CONVERGED_GAIN * weight.sum():
            break
    return coefficients


def _solved(factors: list[Factor], right_sides: Array) -> Array:
    """Each part's linear system, solved. The right sides are outputs × parts × terms."""
    solutions = [
        cho_solve(factor, right_sides[:, part].T, check_finite=False).T
        for part, factor in enumerate(factors)
    ]
    return np.stack(solutions, axis=1)


def _cholesky(matrix: Array, diagonal: Array) -> Factor:
    """The Cholesky factor of the matrix with this added to its diagonal. It overwrites the matrix."""
    matrix[np.diag_indices_from(matrix)] += diagonal
    return cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)


def _product(values: Array, matrix: Array) -> Array:
    """values @ matrix.T, as one matrix product however many axes ``values`` has.

    It has the precision of the matrix, which is large and would be slow to convert.
    """
    return np.tensordot(values.astype(matrix.dtype, copy=False), matrix, axes=(-1, 1))
