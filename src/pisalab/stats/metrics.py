"""How well predictions fit. Weights are a vector, or a matrix with a column for each weighting."""

from typing import Any

import numpy as np

Array = np.ndarray


def average(x: Array, weights: Array) -> Any:
    return x @ weights / weights.sum(axis=0)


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


def confusion(passed: Array, chance: Array, weights: Array) -> dict[str, Any]:
    """The shares of the four outcomes, where a chance above one half predicts a pass."""
    called = chance > 0.5
    return {
        "true_fail": average(~passed & ~called, weights),
        "false_fail": average(passed & ~called, weights),
        "false_pass": average(~passed & called, weights),
        "true_pass": average(passed & called, weights),
    }


def agreement(passed: Array, chance: Array, weights: Array) -> dict[str, Any]:
    """Accuracy, Cohen's kappa and the confusion matrix."""
    cells = confusion(passed, chance, weights)
    accuracy = cells["true_fail"] + cells["true_pass"]
    actual, called = (
        cells["true_pass"] + cells["false_fail"],
        cells["true_pass"] + cells["false_pass"],
    )
    by_luck = actual * called + (1 - actual) * (1 - called)
    with np.errstate(divide="ignore", invalid="ignore"):
        kappa = (accuracy - by_luck) / (1 - by_luck)
    return {"accuracy": accuracy, "kappa": kappa} | cells


def classification_scores(passed: Array, chance: Array, weights: Array) -> dict[str, Any]:
    """The `agreement`, and the area under the ROC curve."""
    false, true = roc(passed, chance, weights)
    first = dict.fromkeys(["accuracy", "kappa"]) | {"auc": np.trapezoid(true, false, axis=0)}
    return first | agreement(passed, chance, weights)


def roc(passed: Array, chance: Array, weights: Array) -> tuple[Array, Array]:
    """The false and the true positive rate at every threshold; NaN where a class is absent."""
    order = np.argsort(-chance)
    last_of_ties = np.flatnonzero(np.append(np.diff(chance[order]) != 0, True))
    ordered = weights[order]
    true = np.cumsum((ordered.T * passed[order]).T, axis=0)[last_of_ties]
    false = np.cumsum((ordered.T * ~passed[order]).T, axis=0)[last_of_ties]
    with np.errstate(invalid="ignore"):
        return np.insert(false / false[-1], 0, 0, axis=0), np.insert(true / true[-1], 0, 0, axis=0)
