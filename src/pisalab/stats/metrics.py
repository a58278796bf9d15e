"""How well predictions fit. Weights are a vector, or a matrix with a column for each weighting."""

from typing import Any

import numpy as np
from scipy.sparse import csc_array

Array = np.ndarray
#: The cells of a confusion matrix of two classes, row by row.
PASS_OR_FAIL = ["true_fail", "false_fail", "false_pass", "true_pass"]
_SHARES = ["accuracy", "majority", "sensitivity", "specificity", "f1", "auc", "true_rate"]
#: The values that each statistic can take, where its interval ends.
RANGES: dict[str, tuple[float, float]] = {
    **dict.fromkeys(["r", "direction"], (-1, 1)),
    **dict.fromkeys(["mean_abs", "strength"], (0, np.inf)),
    **dict.fromkeys(["r2", "r2_between", "r2_within", "kappa"], (-np.inf, 1)),
    **dict.fromkeys(["mse", "rmse", "mae", "brier", "epochs", "cost"], (0, np.inf)),
    **dict.fromkeys([*_SHARES, "share", "share_between", *PASS_OR_FAIL], (0, 1)),
}


def average(x: Array, weights: Array) -> Any:
    """The weighted mean, Σwx / Σw."""
    total_weight = np.ones(len(weights)) @ weights  # a product is faster than a sum
    return x @ weights / total_weight


def variance(x: Array, weights: Array) -> Any:
    """The weighted variance, with the sum of the weights as its divisor."""
    centred = x - x.mean()
    return average(centred**2, weights) - average(centred, weights) ** 2


def regression_scores(y: Array, predicted: Array, weights: Array) -> dict[str, float]:
    """Pearson's ``r``, ``r2`` = 1 − SSE/SST, ``mse``, and the line of the prediction on the outcome."""
    share = weights / weights.sum()
    y_mean = y @ share
    predicted_mean = predicted @ share
    y_variance = (y - y_mean) ** 2 @ share
    predicted_variance = (predicted - predicted_mean) ** 2 @ share
    covariance = ((y - y_mean) * (predicted - predicted_mean)) @ share
    mse = (y - predicted) ** 2 @ share
    with np.errstate(divide="ignore", invalid="ignore"):
        r = covariance / np.sqrt(y_variance * predicted_variance)
        slope = covariance / y_variance
    if np.ptp(predicted) == 0:  # a constant prediction tells nothing: r is 0, and not undefined
        r = 0.0
    r2 = 1 - mse / y_variance if y_variance else np.nan
    intercept = predicted_mean - slope * y_mean
    return {"r": r, "r2": r2, "mse": mse, "slope": slope, "intercept": intercept}


def confusion(actual: Array, chances: Array, weights: Array) -> Array:
    """The shares of rows, as predicted class × actual class. The likeliest class is predicted.

    ``chances`` is rows × classes, or several of those, over which the shares are averaged.
    """
    count = chances.shape[-1]
    cell_of_row = chances.argmax(axis=-1) * count + actual
    in_cell = cell_of_row == np.arange(count**2)[:, None, None]
    shares = average(in_cell.mean(axis=1), weights)
    return shares.reshape(count, count, *weights.shape[1:])


def agreement(matrix: Array) -> dict[str, Any]:
    """Accuracy and Cohen's kappa = (accuracy − chance) / (1 − chance) of a `confusion` matrix."""
    accuracy = matrix.trace()
    # The first class's share is taken as the rest, which gives a single class a chance of exactly 1.
    actual = matrix.sum(axis=0)[1:]
    predicted = matrix.sum(axis=1)[1:]
    of_first_class = (1 - actual.sum(axis=0)) * (1 - predicted.sum(axis=0))
    chance = (actual * predicted).sum(axis=0) + of_first_class
    with np.errstate(divide="ignore", invalid="ignore"):
        return {"accuracy": accuracy, "kappa": (accuracy - chance) / (1 - chance)}


def class_rates(matrix: Array) -> dict[str, Array]:
    """Sensitivity, specificity and F1 of each class of a `confusion` matrix, against all the others."""
    correct = matrix.diagonal().T
    actual = matrix.sum(axis=0)
    predicted = matrix.sum(axis=1)
    return {
        "sensitivity": correct / actual,
        "specificity": 1 - (predicted - correct) / (1 - actual),
        "f1": 2 * correct / (actual + predicted),
    }


def brier(actual: Array, chances: Array) -> Array:
    """Each row's squared error, summed over the classes. Two classes count as one."""
    count = chances.shape[-1]
    truth = np.eye(count)[actual.astype(int)]
    squared_errors = ((chances - truth) ** 2).sum(axis=-1)
    return squared_errors / 2 if count == 2 else squared_errors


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
    column_starts = np.concatenate([[0], np.cumsum(2 * ~passed)])
    entries = np.ones(column_starts[-1]), np.ravel(places, "F"), column_starts
    fails_by_place = csc_array(entries, (len(passes) + 1, len(passed)))
    fails_below = np.cumsum(fails_by_place @ weights, axis=0)
    rightly_ranked = np.einsum("i...,i...", weights[passes], fails_below[:-1])
    all_pairs = fails_below[-1] * (passed @ weights)
    with np.errstate(invalid="ignore"):
        return rightly_ranked / all_pairs


def roc(passed: Array, chance: Array, weights: Array, rates: Array) -> Array:
    """The true positive rate at each of these false ones, as rates × weightings."""
    order = np.argsort(-chance)
    ends_of_ties = np.flatnonzero(np.append(np.diff(chance[order]) != 0, True))

    def cumulative_share(is_counted: Array) -> Array:
        """For each weighting, the share of these rows down to each distinct chance, from 0."""
        counted = order[is_counted[order]]
        sums = np.zeros((weights.shape[1], len(counted) + 1))
        np.cumsum(weights[counted].T, axis=1, out=sums[:, 1:])
        counts = np.append(0, np.cumsum(is_counted[order])[ends_of_ties])
        return (sums / sums[:, -1:]).take(counts, axis=1)

    curves = zip(cumulative_share(~passed), cumulative_share(passed))
    return np.transpose([np.interp(rates, false, true) for false, true in curves])
