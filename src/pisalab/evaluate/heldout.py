"""What held-out predictions are worth, by the survey's rules and with honest intervals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from pisalab.datasets.sample import Sample
from pisalab.evaluate.prepare import Fitted
from pisalab.stats.intervals import held_out_estimates
from pisalab.stats.metrics import agreement, average, roc, variance
from pisalab.stats.paired import holm
from pisalab.stats.survey import Weightings, cells, widen

Array = np.ndarray
FEWEST_SHOWN = 5  # rows in any cell of a table
SHARES = ["accuracy", "auc", "true_rate", "share_between"]
SHARES += ["true_fail", "false_fail", "false_pass", "true_pass"]
#: An interval ends where the possible values do.
RANGES = (
    dict.fromkeys(["r2", "r2_between", "r2_within", "kappa"], (-np.inf, 1.0))
    | dict.fromkeys(["mse", "rmse", "mae"], (0.0, np.inf))
    | dict.fromkeys(SHARES, (0.0, 1.0))
)


class Draw(NamedTuple):
    """One plausible value, with each model's predictions and the folds (assignments × rows)."""

    y: Array
    predicted: dict[Any, Array]
    dealt: Array

    def mse(self, name: Any, W: Array) -> Array:
        return average(((self.predicted[name] - self.y) ** 2).mean(axis=0), W)


@dataclass(frozen=True, repr=False)
class HeldOut:
    """The result of `cross_predict`. Every table has 95% intervals, as ``_low`` and ``_high``."""

    sample: Sample
    y: Array  # draws × rows
    dealt: Array  # each row's fold, as assignments × rows
    predicted: dict[Any, Array]  # by model: draws × assignments × rows
    unlimited: dict[Any, Array]  # the same before they were limited
    shaken: dict[Any, Array]  # by model: training folds × rows; see `held_out_estimates`
    weightings: Weightings
    groups: Array  # what the weightings keep whole
    each_draw: bool
    fitted: dict[str, list[Fitted]]  # if kept: by draw, then assignment, then fold
    again: Callable[..., "HeldOut"]  # `cross_predict` with the same arguments, but those named

    @property
    def folds(self) -> int:
        return int(self.dealt.max() + 1)

    def table(
        self,
        statistic: Callable[[Draw, Array], Mapping[Any, Mapping[str, Array]]],
        keys: Sequence[str] = ("model",),
        se: Sequence[str] = (),
    ) -> pd.DataFrame:
        """Any ``statistic(draw, weights)`` that returns ``{row: {column: values}}``, as a table."""
        draws = [Draw(y, _at(self.predicted, d), self.dealt) for d, y in enumerate(self.y)]
        moves = range(self.folds - 1 if self.shaken else 0)
        shaken = [Draw(self.y[0], _at(self.shaken, [k]), self.dealt[:1]) for k in moves]
        with np.errstate(divide="ignore", invalid="ignore"):  # a replicate may miss a rare class
            found = held_out_estimates(
                lambda draw, W: cells(statistic(draw, W)),
                draws,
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
        """A row for each model: R² over the pooled folds, and its ``gain`` over the baseline's.

        ``gain_p`` is adjusted over the models by Holm's method. Without a model of the baseline's
        name, the first is the baseline. Classes get their `classification` instead.
        """
        if self.y.dtype == bool:
            return self.classification(baseline)
        baseline = self._named(baseline)

        def statistic(draw: Draw, W: Array) -> dict:
            mse, spread = {name: draw.mse(name, W) for name in draw.predicted}, variance(draw.y, W)
            return {
                name: {
                    "r2": 1 - mse[name] / spread,
                    "gain": (mse[baseline] - mse[name]) / spread,
                    "mse": mse[name],
                    "rmse": np.sqrt(mse[name]),
                    "mae": average(np.abs(runs - draw.y).mean(axis=0), W),
                }
                | (
                    {"over_splines": (mse["splines"] - mse[name]) / spread}
                    if "splines" in mse
                    else {}
                )
                for name, runs in draw.predicted.items()
            }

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
        """Accuracy, kappa, the ROC area and the confusion matrix, for a sample of classes."""
        baseline = self._named(baseline)

        def statistic(draw: Draw, W: Array) -> dict:
            found = {}
            for name, runs in draw.predicted.items():
                each = [
                    agreement(draw.y, chance, W)
                    | {"auc": _within_folds(_area, draw.y, chance, dealt, W)}
                    for chance, dealt in zip(runs, draw.dealt)
                ]
                found[name] = {key: np.mean([run[key] for run in each], axis=0) for key in each[0]}
            return {
                name: scores | {"accuracy_gain": scores["accuracy"] - found[baseline]["accuracy"]}
                for name, scores in found.items()
            }

        return self.table(statistic)

    def roc_curves(self, models: Sequence[str]) -> pd.DataFrame:
        """The true positive rate at each false one, on the first assignment."""
        rates = np.linspace(0, 1, 41)

        def heights(false: Array, true: Array) -> Array:
            return np.transpose([np.interp(rates, f, t) for f, t in zip(false.T, true.T)])

        def statistic(draw: Draw, W: Array) -> dict:
            return {
                (name, rate): {"true_rate": height}
                for name in models
                for rate, height in zip(
                    rates, _within_folds(heights, draw.y, draw.predicted[name][0], draw.dealt[0], W)
                )
            }

        return self.table(statistic, ["model", "false_rate"])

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


def _at(arrays: dict[Any, Array], index: Any) -> dict[Any, Array]:
    return {name: values[index] for name, values in arrays.items()}


def _area(false: Array, true: Array) -> Any:
    return np.trapezoid(true, false, axis=0)


def _within_folds(
    read: Callable[[Array, Array], Array], passed: Array, chance: Array, dealt: Array, W: Array
) -> Any:
    """A reading of each fold's ROC curve, averaged by the fold's pairs of a pass and a fail.

    Pooling the folds would rank the chances of different models against each other, which gives a
    constant less than a half.
    """
    folds = [dealt == k for k in np.unique(dealt)]
    pairs = [(passed[rows] @ W[rows]) * (~passed[rows] @ W[rows]) for rows in folds]
    readings = [np.nan_to_num(read(*roc(passed[rows], chance[rows], W[rows]))) for rows in folds]
    return sum(reading * count for reading, count in zip(readings, pairs)) / sum(pairs)
