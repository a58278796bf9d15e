"""The scores of held-out predictions of classes: accuracy, confusion matrices and ROC curves."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pisalab.datasets.sample import FEWEST_SHOWN
from pisalab.evaluate.predictions import PlausibleValue, Predictions, baseline_among
from pisalab.stats import metrics
from pisalab.stats.metrics import PASS_OR_FAIL, average

Array = np.ndarray
FALSE_RATES = np.linspace(0, 1, 41)  # at which a ROC curve is read


def classification(held: Predictions, baseline: str = "regression") -> pd.DataFrame:
    """Accuracy beside the ``majority``'s share, kappa, the scores of `by_class`, and Brier's.

    Of two classes, the scores are those of the second. Of more, they are the classes' mean.
    """
    positives = _positives(held)
    cell_names = PASS_OR_FAIL if len(_classes(held)) == 2 else []

    def statistic(value: PlausibleValue, W: Array) -> dict:
        of_class = _by_class(value, positives, W)
        rows = {}
        for model in value.predicted:
            matrix = _confusion(value, model, W)
            row = metrics.agreement(matrix)
            row["majority"] = matrix.sum(axis=0).max(axis=0)
            for score in ("sensitivity", "specificity", "f1", "auc"):
                row[score] = np.mean([of_class[model, k][score] for k in positives], axis=0)
            row["brier"] = value.mse(model, W)
            rows[model] = row | dict(zip(cell_names, np.concatenate(matrix)))
        baseline_accuracy = rows[baseline_among(rows, baseline)]["accuracy"]
        for row in rows.values():
            row["accuracy_gain"] = row["accuracy"] - baseline_accuracy
        return rows

    table = held.estimate(statistic, se=["accuracy_gain"])
    is_withheld = _withheld_cells(held).reshape(len(table), -1)
    for cell, models in zip(cell_names, is_withheld.T):
        table.loc[models, table.filter(like=cell).columns] = np.nan
    return table


def by_class(held: Predictions) -> pd.DataFrame:
    """Sensitivity, specificity, F1 and the ROC area of each class against all the others."""

    def statistic(value: PlausibleValue, W: Array) -> dict:
        rows = {}
        for (model, k), scores in _by_class(value, _classes(held), W).items():
            rows[model, k] = {"share": average(value.y == k, W)} | scores
        return rows

    return held.estimate(statistic, ["model", "actual"])


def confusion(held: Predictions) -> pd.DataFrame:
    """The share of each predicted and actual class. That of a few rows is withheld."""
    classes = _classes(held)

    def statistic(value: PlausibleValue, W: Array) -> dict:
        rows = {}
        for model in value.predicted:
            matrix = _confusion(value, model, W)
            for predicted, actual in product(classes, classes):
                rows[model, predicted, actual] = {"share": matrix[predicted, actual]}
        return rows

    table = held.estimate(statistic, ["model", "predicted", "actual"])
    table.loc[_withheld_cells(held).ravel(), table.filter(like="share").columns] = np.nan
    return table


def roc_curves(held: Predictions) -> pd.DataFrame:
    """Each class's true positive rate at each false one, on the first assignment."""
    heights = partial(metrics.roc, rates=FALSE_RATES)

    def statistic(value: PlausibleValue, W: Array) -> dict:
        first_assignment = value._replace(fold_of_row=value.fold_of_row[:1])
        rows = {}
        for (model, k), curve in _roc(first_assignment, _positives(held), W, heights).items():
            for false_rate, true_rate in zip(FALSE_RATES, curve):
                rows[model, k, false_rate] = {"true_rate": true_rate}
        return rows

    return held.estimate(statistic, ["model", "actual", "false_rate"])


def sensitivities(held: Predictions) -> dict[Any, Array]:
    """For each model, the share of each class that it finds."""
    matrices = _mean_confusion(held, held.weightings.weights[:, 0])
    return {
        model: matrix.diagonal() / matrix.sum(axis=0)
        for model, matrix in zip(held.predicted, matrices)
    }


def _classes(held: Predictions) -> range:
    return range(int(held.y.max()) + 1)


def _positives(held: Predictions) -> Sequence[int]:
    """The classes that a score speaks of: the second of two, or else all."""
    classes = _classes(held)
    return [1] if len(classes) == 2 else classes


def _withheld_cells(held: Predictions) -> Array:
    """For each model, the cells of its confusion matrix that are not shown.

    Those are the cells of one to four rows. If one alone is withheld among the rows of an actual
    class, the next smallest is too, or the class's total would give it away. With plausible values
    a cell is a mean over random draws, and tells of nobody's own score.
    """
    counts = (held.y.shape[1] * _mean_confusion(held, np.ones(held.y.shape[1]))).round(6)
    if len(held.y) > 1:
        return np.zeros(counts.shape, bool)
    withheld = (counts > 0) & (counts < FEWEST_SHOWN)
    others = np.where(withheld | (counts == 0), np.inf, counts)
    for model, actual in np.argwhere(withheld.sum(axis=1) == 1):
        withheld[model, others[model, :, actual].argmin(), actual] = True
    return withheld


def _mean_confusion(held: Predictions, weight: Array) -> Array:
    """The shares of the rows as models × predicted × actual, averaged over the plausible values."""
    matrices = [
        [_confusion(value, model, weight) for model in held.predicted]
        for value in held.plausible_values()
    ]
    return np.mean(matrices, axis=0)


def _confusion(value: PlausibleValue, model: Any, W: Array) -> Array:
    return metrics.confusion(value.y, value.predicted[model], W)


def _by_class(
    value: PlausibleValue, classes: Sequence[int], W: Array
) -> dict[tuple, dict[str, Array]]:
    areas = _roc(value, classes, W, metrics.area)
    rows = {}
    for model in value.predicted:
        rates = metrics.class_rates(_confusion(value, model, W))
        for k in classes:
            rows[model, k] = {score: values[k] for score, values in rates.items()}
            rows[model, k]["auc"] = areas[model, k]
    return rows


def _roc(
    value: PlausibleValue, classes: Sequence[int], W: Array, measure: Callable[..., Any]
) -> dict[tuple, Array]:
    """A measure of each model's ROC curve for each class in each fold, averaged by the pairs ranked.

    Pooling the folds would rank the chances of different models against each other, which gives a
    constant less than a half.
    """
    totals: dict[tuple, Any] = defaultdict(float)
    all_pairs: dict[int, Any] = defaultdict(float)
    for assignment, fold_of_row in enumerate(value.fold_of_row):
        for fold in np.unique(fold_of_row):
            rows = fold_of_row == fold
            weights = W[rows]
            for k in classes:
                in_class = value.y[rows] == k
                pairs = np.prod([in_class, ~in_class] @ weights, axis=0)
                all_pairs[k] += pairs
                for model, chances in value.predicted.items():
                    in_fold = measure(in_class, chances[assignment, rows, k], weights)
                    totals[model, k] += pairs * np.nan_to_num(in_fold)
    return {
        (model, k): totals[model, k] / all_pairs[k] for model in value.predicted for k in classes
    }
