"""What held-out predictions are worth, by the survey's rules and with honest intervals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import stats

from pisalab.datasets.sample import FEWEST_SHOWN, Sample
from pisalab.models.prepare import Fitted
from pisalab.stats import metrics
from pisalab.stats.cross_validation import held_out_estimates
from pisalab.stats.intervals import holm, interval_table
from pisalab.stats.metrics import average, variance
from pisalab.stats.survey import Weightings, by_cell

Array = np.ndarray


class PlausibleValue(NamedTuple):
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

    def gains(self, W: Array, baseline: str = "regression") -> dict[Any, dict[str, Array]]:
        """Each model's ``r2``, and its ``gain`` over the baseline or else over the first model."""
        mse, spread = {name: self.mse(name, W) for name in self.predicted}, self.spread(W)
        base = against(mse, baseline)
        return {n: {"r2": 1 - mse[n] / spread, "gain": (base - mse[n]) / spread} for n in mse}


@dataclass(frozen=True, repr=False)
class HeldOut:
    """The result of `cross_predict`. Every table has 95% intervals, as ``_low`` and ``_high``."""

    sample: Sample
    y: Array  # draws × rows
    dealt: Array  # each row's fold, as assignments × rows
    predicted: dict[Any, Array]  # by model: draws × assignments × rows (× classes)
    unlimited: dict[Any, Array]  # the same before they were limited
    jackknife_predictions: dict[
        Any, Array
    ]  # by model: training folds × rows; see `held_out_estimates`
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
        predicted, jackknife_predictions = (
            {n: part[n] for n in names} for part in (self.predicted, self.jackknife_predictions)
        )
        return replace(self, predicted=predicted, jackknife_predictions=jackknife_predictions)

    def estimate(
        self,
        statistic: Callable[[PlausibleValue, Array], Mapping[Any, Mapping[str, Array]]],
        keys: Sequence[str] = ("model",),
        se: Sequence[str] = (),
    ) -> pd.DataFrame:
        """Any ``statistic(draw, weights)`` that returns ``{row: {column: values}}``, as a table."""
        moves = range(self.folds - 1 if self.jackknife_predictions else 0)
        jackknife_predictions = [
            PlausibleValue(self.y[0], _at(self.jackknife_predictions, [k]), self.dealt[:1])
            for k in moves
        ]
        with np.errstate(divide="ignore", invalid="ignore"):  # a replicate may miss a rare class
            found = held_out_estimates(
                by_cell(statistic),
                self._draws(),
                jackknife_predictions,
                self.weightings,
                self.groups,
            )
        return interval_table(found, keys, se)

    def gains(self, baseline: str = "regression") -> pd.DataFrame:
        """A row for each model: R² over the pooled folds, and its ``gain`` over the baseline's.

        The R² of classes is that of their chances: Brier's skill score. ``gain_p`` is adjusted over
        the models by Holm's method. Without a model of the baseline's name, the first serves.
        """

        def statistic(draw: PlausibleValue, W: Array) -> dict:
            found, spread = draw.gains(W, baseline), draw.spread(W)
            for name, runs in draw.predicted.items():
                if runs.ndim == 2:
                    mse = (1 - found[name]["r2"]) * spread
                    mae = average(np.abs(runs - draw.y).mean(axis=0), W)
                    found[name] |= {"mse": mse, "rmse": np.sqrt(mse), "mae": mae}
                if "splines" in found:
                    found[name]["over_splines"] = found[name]["r2"] - found["splines"]["r2"]
            return found

        table = self.estimate(statistic, se=["gain"])
        first = baseline if baseline in self.predicted else table.model[0]
        rivals = table[~table.model.isin([first, "constant"])]
        p = 2 * stats.t.sf((rivals.gain / rivals.gain_se).abs(), rivals.gain_df)
        return table.assign(gain_p=holm(pd.Series(p, rivals.index)))

    def scores(self, baseline: str = "regression") -> pd.DataFrame:
        """The ``comparison`` table. Of a quantity, that is the `gains`."""
        return self.gains(baseline)

    def between_and_within(self, baseline: str = "regression") -> pd.DataFrame:
        """R² of the groups' means, and of the differences from them.

        The two average to the whole R², with ``share_between`` as the weight of the first.
        """
        groups, weight = self.sample.groups(), self.sample.weights()
        totals = np.bincount(groups, weight)

        def parts(x: Array, W: Array) -> Array:
            """The mean squares of the rows of ``x``: between groups, and within them."""
            means = np.array([np.bincount(groups, weight * row) / totals for row in x])
            return average(np.mean([means[:, groups] ** 2, (x - means[:, groups]) ** 2], axis=1), W)

        def statistic(draw: PlausibleValue, W: Array) -> dict:
            within, total = parts(draw.y[None], W)[1], variance(draw.y, W)
            spread = np.array([total - within, within])
            r2 = {n: 1 - parts(runs - draw.y, W) / spread for n, runs in draw.predicted.items()}
            columns = ["share_between", "r2_between", "r2_within", "gain_between", "gain_within"]
            share, base = 1 - within / total, against(r2, baseline)
            return {n: dict(zip(columns, [share, *r2[n], *(r2[n] - base)])) for n in r2}

        return self.estimate(statistic)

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

        found = [(m, rows, share(p), share(self.unlimited[m])) for m, p in self.predicted.items()]
        table = pd.DataFrame(found, columns=["model", "rows", "share", "unlimited"])
        table["usual"] = stats.chi2.sf(stats.chi2.isf(rows / n, 1), 3)
        return table.assign(dominate=table[["share", "unlimited"]].max(axis=1) > table.usual + 0.25)

    def _draws(self) -> list[PlausibleValue]:
        return [PlausibleValue(y, _at(self.predicted, d), self.dealt) for d, y in enumerate(self.y)]


def against(found: Mapping[Any, Any], baseline: str) -> Any:
    """The baseline's entry, or the first model's if none has that name."""
    return found.get(baseline, next(iter(found.values())))


def _at(arrays: dict[Any, Array], index: Any) -> dict[Any, Array]:
    return {name: values[index] for name, values in arrays.items()}
