"""What held-out predictions of classes are worth: accuracy, confusion and ROC curves."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pisalab.datasets.sample import FEWEST_SHOWN
from pisalab.evaluate.heldout import HeldOut, PlausibleValue, against
from pisalab.stats import metrics
from pisalab.stats.metrics import PASS_OR_FAIL, average

Array = np.ndarray


class HeldOutClasses(HeldOut):
    """The result of `cross_predict` for a sample of classes."""

    @property
    def count(self) -> int:
        return int(self.y.max()) + 1

    @property
    def positives(self) -> Sequence[int]:
        """The classes that a score speaks of: the second of two, or else all."""
        return [1] if self.count == 2 else range(self.count)

    def scores(self, baseline: str = "regression") -> pd.DataFrame:
        """The `classification`, followed by the `gains`."""
        return self.classification(baseline).merge(self.gains(baseline))

    def classification(self, baseline: str = "regression") -> pd.DataFrame:
        """Accuracy beside the ``majority``'s share, kappa, the scores of `by_class`, and Brier's.

        Of two classes, the scores are those of the second. Of more, they are the classes' mean.
        """
        cells = PASS_OR_FAIL if self.count == 2 else []

        def statistic(draw: PlausibleValue, W: Array) -> dict:
            found, classes = {}, _by_class(draw, self.positives, W)
            for name in draw.predicted:
                matrix, each = _confusion(draw, name, W), [classes[name, k] for k in self.positives]
                own = metrics.agreement(matrix) | {"majority": matrix.sum(axis=0).max(axis=0)}
                own |= {key: np.mean([c[key] for c in each], axis=0) for key in each[0]}
                own |= {"brier": draw.mse(name, W)}
                found[name] = own | dict(zip(cells, np.concatenate(matrix)))
            base = against(found, baseline)["accuracy"]
            return {n: own | {"accuracy_gain": own["accuracy"] - base} for n, own in found.items()}

        table = self.estimate(statistic, se=["accuracy_gain"])
        for cell, few in zip(cells, self._few().reshape(len(table), -1).T):
            table.loc[few, table.filter(like=cell).columns] = np.nan
        return table

    def by_class(self) -> pd.DataFrame:
        """Sensitivity, specificity, F1 and the ROC area of each class against all the others."""

        def statistic(draw: PlausibleValue, W: Array) -> dict:
            found = _by_class(draw, range(self.count), W)
            return {key: {"share": average(draw.y == key[1], W)} | found[key] for key in found}

        return self.estimate(statistic, ["model", "actual"])

    def confusion(self) -> pd.DataFrame:
        """The share of each predicted and actual class. That of one to four rows is withheld."""

        def statistic(draw: PlausibleValue, W: Array) -> dict:
            matrices = {name: _confusion(draw, name, W) for name in draw.predicted}
            cells = product(matrices, range(self.count), range(self.count))
            return {(name, i, j): {"share": matrices[name][i, j]} for name, i, j in cells}

        table = self.estimate(statistic, ["model", "predicted", "actual"])
        table.loc[self._few().ravel(), table.filter(like="share").columns] = np.nan
        return table

    def roc_curves(self) -> pd.DataFrame:
        """Each class's true positive rate at each false one, on the first assignment."""
        rates = np.linspace(0, 1, 41)
        heights = partial(metrics.roc, rates=rates)

        def statistic(draw: PlausibleValue, W: Array) -> dict:
            curves = _roc(draw._replace(dealt=draw.dealt[:1]), self.positives, W, heights)
            points = ((*key, *point) for key in curves for point in zip(rates, curves[key]))
            return {point[:-1]: {"true_rate": point[-1]} for point in points}

        return self.estimate(statistic, ["model", "actual", "false_rate"])

    def _few(self) -> Array:
        """For each model, the cells of its confusion matrix that hold too few rows to be shown."""
        ones = np.ones(self.y.shape[1])
        shares = [[_confusion(d, name, ones) for name in self.predicted] for d in self._draws()]
        rows = (len(ones) * np.mean(shares, axis=0)).round(6)
        return (rows > 0) & (rows < FEWEST_SHOWN)


def _confusion(draw: PlausibleValue, name: Any, W: Array) -> Array:
    return metrics.confusion(draw.y, draw.predicted[name], W)


def _roc(
    draw: PlausibleValue, codes: Sequence[int], W: Array, read: Callable[..., Any]
) -> dict[tuple, Array]:
    """A reading of each model's ROC curve for each class in each fold, averaged by the pairs ranked.

    Pooling the folds would rank the chances of different models against each other, which gives a
    constant less than a half.
    """
    totals, pairs = defaultdict[tuple, Any](float), defaultdict[int, Any](float)
    for assignment, dealt in enumerate(draw.dealt):
        for rows in dealt == np.unique(dealt)[:, None]:
            y, w = draw.y[rows], W[rows]
            for k in codes:
                pairs[k] += (count := np.prod([y == k, y != k] @ w, axis=0))
                for name, runs in draw.predicted.items():
                    found = read(y == k, runs[assignment, rows, k], w)
                    totals[name, k] += count * np.nan_to_num(found)
    return {(name, k): totals[name, k] / pairs[k] for name in draw.predicted for k in codes}


def _by_class(
    draw: PlausibleValue, codes: Sequence[int], W: Array
) -> dict[tuple, dict[str, Array]]:
    rates = {name: metrics.class_rates(_confusion(draw, name, W)) for name in draw.predicted}
    return {
        (name, k): {key: values[k] for key, values in rates[name].items()} | {"auc": area}
        for (name, k), area in _roc(draw, codes, W, metrics.area).items()
    }
