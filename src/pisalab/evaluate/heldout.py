"""What held-out predictions are worth, by the survey's rules and with honest intervals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import stats

from pisalab.datasets.sample import Sample
from pisalab.evaluate.prepare import Fitted
from pisalab.stats import metrics
from pisalab.stats.intervals import held_out_estimates
from pisalab.stats.metrics import PASS_OR_FAIL, average, variance
from pisalab.stats.paired import holm
from pisalab.stats.survey import Weightings, cells, widen

Array = np.ndarray
FEWEST_SHOWN = 5  # rows in any cell of a table
SHARES = ["accuracy", "majority", "sensitivity", "specificity", "f1", "auc", "true_rate"]
SHARES += ["share", "share_between", *PASS_OR_FAIL]
#: An interval ends where the possible values do.
RANGES = (
    dict.fromkeys(["r2", "r2_between", "r2_within", "kappa"], (-np.inf, 1.0))
    | dict.fromkeys(["mse", "rmse", "mae", "brier"], (0.0, np.inf))
    | dict.fromkeys(SHARES, (0.0, 1.0))
)


class Draw(NamedTuple):
    """One plausible value, with each model's predictions and the folds (assignments × rows)."""

    y: Array
    predicted: dict[Any, Array]
    dealt: Array

    def mse(self, name: Any, W: Array) -> Array:
        """The mean squared error, which for classes is the Brier score."""
        runs = self.predicted[name]
        errors = (runs - self.y) ** 2 if runs.ndim == 2 else metrics.brier(self.y, runs)
        return average(errors.mean(axis=0), W)

    def spread(self, W: Array) -> Array:
        """The `mse` of the best constant."""
        if self.y.dtype.kind == "f":
            return variance(self.y, W)
        shares = average(self.y == np.unique(self.y)[:, None], W)
        return (1 - (shares**2).sum(axis=0)) / (2 if len(shares) == 2 else 1)

    def confusion(self, name: Any, W: Array) -> Array:
        return np.mean([metrics.confusion(self.y, run, W) for run in self.predicted[name]], axis=0)

    def roc(self, name: Any, k: int, W: Array, read: Callable[..., Any] = metrics.area) -> Any:
        """A reading of class k's ROC curve in each fold, averaged by the pairs that it ranks.

        Pooling the folds would rank the chances of different models against each other, which
        gives a constant less than a half.
        """
        total = pairs = 0
        for run, dealt in zip(self.predicted[name], self.dealt):
            for rows in dealt == np.unique(dealt)[:, None]:
                inside, w = self.y[rows] == k, W[rows]
                count = (inside @ w) * (~inside @ w)
                total += count * np.nan_to_num(read(*metrics.roc(inside, run[rows, k], w)))
                pairs += count
        return total / pairs


@dataclass(frozen=True, repr=False)
class HeldOut:
    """The result of `cross_predict`. Every table has 95% intervals, as ``_low`` and ``_high``."""

    sample: Sample
    y: Array  # draws × rows
    dealt: Array  # each row's fold, as assignments × rows
    predicted: dict[Any, Array]  # by model: draws × assignments × rows (× classes)
    unlimited: dict[Any, Array]  # the same before they were limited
    shaken: dict[Any, Array]  # by model: training folds × rows; see `held_out_estimates`
    weightings: Weightings
    groups: Array  # what the weightings keep whole
    each_draw: bool
    fitted: dict[str, list[Fitted]]  # if kept: by draw, then assignment, then fold
    again: "partial[HeldOut]"  # `cross_predict` with the same arguments, but those named

    @property
    def folds(self) -> int:
        return int(self.dealt.max() + 1)

    def only(self, *names: str) -> Self:
        """The same result without the other models."""
        predicted = {name: self.predicted[name] for name in names}
        return replace(
            self, predicted=predicted, shaken={name: self.shaken[name] for name in names}
        )

    def table(
        self,
        statistic: Callable[[Draw, Array], Mapping[Any, Mapping[str, Array]]],
        keys: Sequence[str] = ("model",),
        se: Sequence[str] = (),
    ) -> pd.DataFrame:
        """Any ``statistic(draw, weights)`` that returns ``{row: {column: values}}``, as a table."""
        moves = range(self.folds - 1 if self.shaken else 0)
        shaken = [Draw(self.y[0], _at(self.shaken, [k]), self.dealt[:1]) for k in moves]
        with np.errstate(divide="ignore", invalid="ignore"):  # a replicate may miss a rare class
            found = held_out_estimates(
                lambda draw, W: cells(statistic(draw, W)),
                self._draws(),
                shaken,
                self.weightings,
                self.groups,
            )
        table = widen(found, keys, se)
        for name in RANGES.keys() & set(table):
            ends = [f"{name}_low", f"{name}_high"]
            table[ends] = table[ends].clip(*RANGES[name])
        return table

    def scores(self, baseline: str = "regression") -> pd.DataFrame:
        """The `gains`, which for classes follow the `classification`."""
        if self.y.dtype.kind == "f":
            return self.gains(baseline)
        return self.classification(baseline).merge(self.gains(baseline))

    def gains(self, baseline: str = "regression") -> pd.DataFrame:
        """A row for each model: R² over the pooled folds, and its ``gain`` over the baseline's.

        The R² of classes is that of their chances: Brier's skill score. ``gain_p`` is adjusted over
        the models by Holm's method. Without a model of the baseline's name, the first serves.
        """
        baseline = self._named(baseline)

        def statistic(draw: Draw, W: Array) -> dict:
            mse, spread = {name: draw.mse(name, W) for name in draw.predicted}, draw.spread(W)
            found = {
                n: {"r2": 1 - mse[n] / spread, "gain": (mse[baseline] - mse[n]) / spread}
                for n in mse
            }
            for name, runs in draw.predicted.items():
                if runs.ndim == 2:
                    mae = average(np.abs(runs - draw.y).mean(axis=0), W)
                    found[name] |= {"mse": mse[name], "rmse": np.sqrt(mse[name]), "mae": mae}
                if "splines" in mse:
                    found[name]["over_splines"] = (mse["splines"] - mse[name]) / spread
            return found

        table = self.table(statistic, se=["gain"])
        rivals = table[~table.model.isin([baseline, "constant"])]
        p = 2 * stats.t.sf((rivals.gain / rivals.gain_se).abs(), rivals.gain_df)
        return table.assign(gain_p=holm(pd.Series(p, rivals.index)))

    def between_and_within(self, baseline: str = "regression") -> pd.DataFrame:
        """R² of the groups' means, and of the differences from them.

        The two average to the whole R², with ``share_between`` as the weight of the first.
        """
        baseline, groups, weight = (
            self._named(baseline),
            self.sample.groups(),
            self.sample.weights(),
        )

        def parts(x: Array, W: Array) -> Array:
            """The mean squares of the rows of ``x``: between groups, and within them."""
            means = np.array([np.bincount(groups, weight * row) for row in x]) / np.bincount(
                groups, weight
            )
            return average(np.mean([means[:, groups] ** 2, (x - means[:, groups]) ** 2], axis=1), W)

        def statistic(draw: Draw, W: Array) -> dict:
            within, total = parts(draw.y[None], W)[1], variance(draw.y, W)
            spread = np.array([total - within, within])
            r2 = {
                name: 1 - parts(runs - draw.y, W) / spread for name, runs in draw.predicted.items()
            }
            columns = ["share_between", "r2_between", "r2_within", "gain_between", "gain_within"]
            return {
                name: dict(
                    zip(columns, [1 - within / total, *r2[name], *(r2[name] - r2[baseline])])
                )
                for name in r2
            }

        return self.table(statistic)

    def classification(self, baseline: str = "regression") -> pd.DataFrame:
        """Accuracy beside the ``majority``'s share, kappa, the scores of `by_class`, and Brier's.

        Of two classes, the scores are those of the second. Of more, they are the classes' mean.
        """
        baseline, count = self._named(baseline), int(self.y.max()) + 1

        def statistic(draw: Draw, W: Array) -> dict:
            found = {}
            for name in draw.predicted:
                matrix = draw.confusion(name, W)
                each = _by_class(draw, name, W, [1] if count == 2 else range(count))
                found[name] = metrics.agreement(matrix) | {
                    "majority": matrix.sum(axis=0).max(axis=0)
                }
                found[name] |= {key: np.mean([c[key] for c in each], axis=0) for key in each[0]}
                found[name]["brier"] = draw.mse(name, W)
                found[name] |= dict(
                    zip(PASS_OR_FAIL, [*matrix[0], *matrix[1]] if count == 2 else [])
                )
            return {
                name: scores | {"accuracy_gain": scores["accuracy"] - found[baseline]["accuracy"]}
                for name, scores in found.items()
            }

        table = self.table(statistic, se=["accuracy_gain"])
        for cell, few in zip(
            PASS_OR_FAIL if count == 2 else [], self._few().reshape(-1, count**2).T
        ):
            table.loc[few, table.filter(like=cell).columns] = np.nan
        return table

    def by_class(self) -> pd.DataFrame:
        """Sensitivity, specificity, F1 and the ROC area of each class against all the others."""
        codes = range(int(self.y.max()) + 1)

        def statistic(draw: Draw, W: Array) -> dict:
            return {
                (name, k): {"share": average(draw.y == k, W)} | scores
                for name in draw.predicted
                for k, scores in enumerate(_by_class(draw, name, W, codes))
            }

        return self.table(statistic, ["model", "actual"])

    def confusion(self) -> pd.DataFrame:
        """The share of each predicted and actual class. That of one to four rows is withheld."""

        def statistic(draw: Draw, W: Array) -> dict:
            matrices = {name: draw.confusion(name, W) for name in draw.predicted}
            return {
                (n, *at): {"share": m[at]}
                for n, m in matrices.items()
                for at in np.ndindex(m.shape[:2])
            }

        table = self.table(statistic, ["model", "predicted", "actual"])
        table.loc[self._few().ravel(), table.filter(like="share").columns] = np.nan
        return table

    def roc_curves(self) -> pd.DataFrame:
        """Each class's true positive rate at each false one, on the first assignment."""
        rates, count = np.linspace(0, 1, 41), int(self.y.max()) + 1

        def heights(false: Array, true: Array) -> Array:
            return np.transpose([np.interp(rates, f, t) for f, t in zip(false.T, true.T)])

        def statistic(draw: Draw, W: Array) -> dict:
            first = draw._replace(dealt=draw.dealt[:1])
            return {
                (name, k, rate): {"true_rate": height}
                for name, k in product(draw.predicted, [1] if count == 2 else range(count))
                for rate, height in zip(rates, first.roc(name, k, W, heights))
            }

        return self.table(statistic, ["model", "actual", "false_rate"])

    def worst_rows(self) -> pd.DataFrame:
        """How much of each model's squared error its worst 1% of rows hold, and at least five.

        ``share`` is of the scored predictions, ``unlimited`` of those before the limits, and
        ``usual`` what normal errors give. The rows ``dominate`` if either share is a quarter more.
        """
        n, weight = self.y.shape[1], self.sample.weights()
        rows = max(FEWEST_SHOWN, n // 100)

        def share(predicted: Array) -> float:
            errors = weight * ((predicted - self.y[:, None]) ** 2).mean(axis=(0, 1))
            return np.sort(errors)[-rows:].sum() / errors.sum()

        table = pd.DataFrame(
            [
                (name, rows, share(p), share(self.unlimited[name]))
                for name, p in self.predicted.items()
            ],
            columns=["model", "rows", "share", "unlimited"],
        ).assign(usual=stats.chi2.sf(stats.chi2.isf(rows / n, 1), 3))
        return table.assign(dominate=table[["share", "unlimited"]].max(axis=1) > table.usual + 0.25)

    def _named(self, baseline: str) -> str:
        return baseline if baseline in self.predicted else next(iter(self.predicted))

    def _few(self) -> Array:
        """For each model, the cells of its confusion matrix that hold too few rows to be shown."""
        ones = np.ones(self.y.shape[1])
        shares = [[draw.confusion(name, ones) for name in self.predicted] for draw in self._draws()]
        rows = (len(ones) * np.mean(shares, axis=0)).round(6)
        return (rows > 0) & (rows < FEWEST_SHOWN)

    def _draws(self) -> list[Draw]:
        return [Draw(y, _at(self.predicted, d), self.dealt) for d, y in enumerate(self.y)]


def _at(arrays: dict[Any, Array], index: Any) -> dict[Any, Array]:
    return {name: values[index] for name, values in arrays.items()}


def _by_class(draw: Draw, name: Any, W: Array, codes: Sequence[int]) -> list[dict[str, Array]]:
    rates = metrics.class_rates(draw.confusion(name, W))
    return [{key: rates[key][k] for key in rates} | {"auc": draw.roc(name, k, W)} for k in codes]
