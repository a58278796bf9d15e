"""What held-out predictions of classes are worth: accuracy, confusion and ROC curves."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pisalab.datasets.sample import FEWEST_SHOWN
from pisalab.evaluate.heldout import Draw, HeldOut, against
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

        def scores(draw: Draw, name: Any, W: Array) -> dict[str, Array]:
            matrix, each = _confusion(draw, name, W), _by_class(draw, name, W, self.positives)
            found = metrics.agreement(matrix) | {"majority": matrix.sum(axis=0).max(axis=0)}
            found |= {key: np.mean([c[key] for c in each], axis=0) for key in each[0]}
            return found | {"brier": draw.mse(name, W)} | dict(zip(cells, np.concatenate(matrix)))

        def statistic(draw: Draw, W: Array) -> dict:
            found = {name: scores(draw, name, W) for name in draw.predicted}
            base = against(found, baseline)["accuracy"]
            return {n: own | {"accuracy_gain": own["accuracy"] - base} for n, own in found.items()}

        table = self.table(statistic, se=["accuracy_gain"])
        for cell, few in zip(cells, self._few().reshape(len(table), -1).T):
            table.loc[few, table.filter(like=cell).columns] = np.nan
        return table

    def by_class(self) -> pd.DataFrame:
        """Sensitivity, specificity, F1 and the ROC area of each class against all the others."""

        def statistic(draw: Draw, W: Array) -> dict:
            return {
                (name, k): {"share": average(draw.y == k, W)} | scores
                for name in draw.predicted
                for k, scores in enumerate(_by_class(draw, name, W, range(self.count)))
            }

        return self.table(statistic, ["model", "actual"])

    def confusion(self) -> pd.DataFrame:
        """The share of each predicted and actual class. That of one to four rows is withheld."""

        def statistic(draw: Draw, W: Array) -> dict:
            matrices = {name: _confusion(draw, name, W) for name in draw.predicted}
            cells = product(matrices, range(self.count), range(self.count))
            return {(name, i, j): {"share": matrices[name][i, j]} for name, i, j in cells}

        table = self.table(statistic, ["model", "predicted", "actual"])
        table.loc[self._few().ravel(), table.filter(like="share").columns] = np.nan
        return table

    def roc_curves(self) -> pd.DataFrame:
        """Each class's true positive rate at each false one, on the first assignment."""
        rates = np.linspace(0, 1, 41)

        def heights(false: Array, true: Array) -> Array:
            return np.transpose([np.interp(rates, f, t) for f, t in zip(false.T, true.T)])

        def statistic(draw: Draw, W: Array) -> dict:
            first = draw._replace(dealt=draw.dealt[:1])
            return {
                (name, k, rate): {"true_rate": height}
                for name, k in product(draw.predicted, self.positives)
                for rate, height in zip(rates, _roc(first, name, k, W, heights))
            }

        return self.table(statistic, ["model", "actual", "false_rate"])

    def _few(self) -> Array:
        """For each model, the cells of its confusion matrix that hold too few rows to be shown."""
        ones = np.ones(self.y.shape[1])
        shares = [[_confusion(d, name, ones) for name in self.predicted] for d in self._draws()]
        rows = (len(ones) * np.mean(shares, axis=0)).round(6)
        return (rows > 0) & (rows < FEWEST_SHOWN)


def _confusion(draw: Draw, name: Any, W: Array) -> Array:
    return np.mean([metrics.confusion(draw.y, run, W) for run in draw.predicted[name]], axis=0)


def _roc(draw: Draw, name: Any, k: int, W: Array, read: Callable[..., Any] = metrics.area) -> Any:
    """A reading of class k's ROC curve in each fold, averaged by the pairs that it ranks.

    Pooling the folds would rank the chances of different models against each other, which gives a
    constant less than a half.
    """
    total = pairs = 0
    for run, dealt in zip(draw.predicted[name], draw.dealt):
        for rows in dealt == np.unique(dealt)[:, None]:
            inside, w = draw.y[rows] == k, W[rows]
            count = (inside @ w) * (~inside @ w)
            total += count * np.nan_to_num(read(*metrics.roc(inside, run[rows, k], w)))
            pairs += count
    return total / pairs


def _by_class(draw: Draw, name: Any, W: Array, codes: Sequence[int]) -> list[dict[str, Array]]:
    rates = metrics.class_rates(_confusion(draw, name, W))
    return [{key: rates[key][k] for key in rates} | {"auc": _roc(draw, name, k, W)} for k in codes]
