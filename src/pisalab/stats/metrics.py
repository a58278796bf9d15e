"""How well predictions fit. Weights are a vector, or a matrix with a column for each weighting."""

from typing import Any

import numpy as np
from scipy.sparse import csc_array

Array = np.ndarray
PASS_OR_FAIL = ["true_fail", "false_fail", "false_pass", "true_pass"]
_SHARES = ["accuracy", "majority", "sensitivity", "specificity", "f1", "auc", "true_rate"]
#: The values that each statistic can take, where its interval ends.
RANGES: dict[str, tuple[float, float]] = {"r": (-1, 1)}
RANGES |= dict.fromkeys(["r2", "r2_between", "r2_within", "kappa"], (-np.inf, 1))
RANGES |= dict.fromkeys(["mse", "rmse", "mae", "brier", "epochs", "cost"], (0, np.inf))
RANGES |= dict.fromkeys([*_SHARES, "share", "share_between", *PASS_OR_FAIL], (0, 1))


def average(x: Array, weights: Array) -> Any:
    return x @ weights / (np.ones(len(weights)) @ weights)  # a product is the faster sum


def variance(x: Array, weights: Array) -> Any:
    centred = x - x.mean()
    return average(centred**2, weights) - average(centred, weights) ** 2


def regression_scores(y: Array, predicted: Array, weights: Array) -> dict[str, float]:
    """Pearson's ``r``, ``r2`` = 1 − SSE/SST, ``mse``, and the line of output on target."""
    share = weights / weights.sum()
    target, output = y - y @ share, predicted - predicted @ share
    mse, spread, joint = (y - predicted) ** 2 @ share, target**2 @ share, (target * output) @ share
    with np.errstate(divide="ignore", invalid="ignore"):
        flat = np.ptp(predicted) == 0  # a constant prediction tells nothing: r is 0, not undefined
        r = 0.0 if flat else joint / np.sqrt(spread * (output**2 @ share))
        slope, r2 = joint / spread, 1 - mse / spread if spread else np.nan
    intercept = predicted @ share - slope * (y @ share)
    return {"r": r, "r2": r2, "mse": mse, "slope": slope, "intercept": intercept}


def confusion(actual: Array, chances: Array, weights: Array) -> Array:
    """The shares of rows, as predicted class × actual class. The likeliest class is predicted.

    ``chances`` is rows × classes, or several of those, over which the shares are averaged.
    """
    count = chances.shape[-1]
    cells = chances.argmax(axis=-1) * count + actual == np.arange(count**2)[:, None, None]
    return average(cells.mean(axis=1), weights).reshape(count, count, *weights.shape[1:])


def agreement(matrix: Array) -> dict[str, Any]:
    """Accuracy and Cohen's kappa of a `confusion` matrix."""
    accuracy, actual, called = matrix.trace(), matrix.sum(axis=0)[1:], matrix.sum(axis=1)[1:]
    by_luck = (actual * called).sum(axis=0) + (1 - actual.sum(axis=0)) * (1 - called.sum(axis=0))
    with np.errstate(divide="ignore", invalid="ignore"):
        return {"accuracy": accuracy, "kappa": (accuracy - by_luck) / (1 - by_luck)}


def class_rates(matrix: Array) -> dict[str, Array]:
    """For each class of a `confusion` matrix, against all the others."""
    found, actual, called = matrix.diagonal().T, matrix.sum(axis=0), matrix.sum(axis=1)
    return {
        "sensitivity": found / actual,
        "specificity": 1 - (called - found) / (1 - actual),
        "f1": 2 * found / (actual + called),
    }


def brier(actual: Array, chances: Array) -> Array:
    """Each row's squared error, summed over the classes. Two classes count as one."""
    count = chances.shape[-1]
    return ((chances - np.eye(count)[1 * actual]) ** 2).sum(axis=-1) / (2 if count == 2 else 1)


def classification_scores(passed: Array, chance: Array, weights: Array) -> dict[str, Any]:
    """For a pass or a fail: the `agreement`, the ROC area and the four shares."""
    matrix = confusion(passed, np.column_stack([1 - chance, chance]), weights)
    shares = dict(zip(PASS_OR_FAIL, [*matrix[0], *matrix[1]]))
    return agreement(matrix) | {"auc": area(passed, chance, weights)} | shares


def area(passed: Array, chance: Array, weights: Array) -> Any:
    """The ROC area: how often a pass is ranked above a fail, ties counting half. It needs both.

    >>> float(area(np.array([False, False, True]), np.array([0.2, 0.6, 0.6]), np.array([3, 1, 1])))
    0.875
    """
    passes = np.flatnonzero(passed)[np.argsort(chance[passed])]
    # A fail counts twice: where it would be sorted in before the passes that it ties with, and after.
    places = [chance[passes].searchsorted(chance[~passed], side) for side in ("left", "right")]
    starts = np.concatenate([[0], np.cumsum(2 * ~passed)])
    entries = np.ones(starts[-1]), np.ravel(places, "F"), starts
    below = np.cumsum(csc_array(entries, (len(passes) + 1, len(passed))) @ weights, axis=0)
    with np.errstate(invalid="ignore"):
        return np.einsum("i...,i...", weights[passes], below[:-1]) / (
            below[-1] * (passed @ weights)
        )


def roc(passed: Array, chance: Array, weights: Array, rates: Array) -> Array:
    """The true positive rate at each of these false ones, as rates × weightings."""
    order = np.argsort(-chance)
    ends = np.flatnonzero(np.concatenate([[True], np.diff(chance[order]) != 0, [True]]))  # of ties
    sums, ordered = np.zeros((2, weights.shape[1], len(order) + 1)), weights[order].T
    for total, rows in zip(sums, (~passed[order], passed[order])):
        np.cumsum(ordered * rows, axis=1, out=total[:, 1:])
    curves = zip(*sums[..., ends] / sums[..., -1:])
    return np.transpose([np.interp(rates, false, true) for false, true in curves])
