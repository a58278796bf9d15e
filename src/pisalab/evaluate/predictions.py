"""Held-out predictions as arrays, and any statistic of them with its interval."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pisalab.stats import metrics
from pisalab.stats.cross_validation import held_out_estimates
from pisalab.stats.intervals import interval_table
from pisalab.stats.metrics import average, variance
from pisalab.stats.survey import TableStatistic, Weightings, by_cell

Array = np.ndarray


class PlausibleValue(NamedTuple):
    """One plausible value of the outcome, with each model's held-out predictions of it.

    Its methods take a matrix ``W`` of weights, and return a value for each of its columns.
    """

    y: Array
    predicted: dict[Any, Array]  # by model: assignments × rows (× classes)
    fold_of_row: Array  # assignments × rows

    @property
    def is_numeric(self) -> bool:
        """Whether the outcome is a number, and not a class."""
        return self.y.dtype.kind == "f"

    def mse(self, model: Any, W: Array) -> Array:
        """The mean squared error, which for classes is the Brier score."""
        if self.is_numeric:
            squared_errors = (self.predicted[model] - self.y) ** 2
        else:
            squared_errors = metrics.brier(self.y, self.predicted[model])
        return average(squared_errors.mean(axis=0), W)

    def mae(self, model: Any, W: Array) -> Array:
        """The mean absolute error."""
        return average(np.abs(self.predicted[model] - self.y).mean(axis=0), W)

    def variance(self, W: Array) -> Array:
        """The `mse` of the best constant, which is the denominator of R²."""
        if self.is_numeric:
            return variance(self.y, W)
        shares = average(self.y == np.unique(self.y)[:, None], W)
        brier = 1 - (shares**2).sum(axis=0)
        return brier / 2 if len(shares) == 2 else brier

    def gains(self, W: Array, baseline: str = "regression") -> dict[Any, dict[str, Array]]:
        """Each model's ``r2`` = 1 − MSE/variance, and its ``gain`` over the baseline's."""
        mse = {model: self.mse(model, W) for model in self.predicted}
        baseline_mse = mse[baseline_among(mse, baseline)]
        total = self.variance(W)
        return {
            model: {"r2": 1 - mse[model] / total, "gain": (baseline_mse - mse[model]) / total}
            for model in mse
        }

    def rows(self, which: slice) -> "PlausibleValue":
        """The same for some of the rows."""
        predicted = {model: values[:, which] for model, values in self.predicted.items()}
        return PlausibleValue(self.y[which], predicted, self.fold_of_row[:, which])


@dataclass(frozen=True, repr=False)
class Predictions:
    """Each model's prediction of each row, made without the row's fold."""

    y: Array  # plausible values × rows
    fold_of_row: Array  # assignments × rows
    predicted: dict[Any, Array]  # by model: plausible values × assignments × rows (× classes)
    jackknife_predictions: dict[Any, Array]  # by model: training folds × rows (× classes)
    weightings: Weightings
    groups: Array  # what the weightings keep whole

    @property
    def folds(self) -> int:
        """The number of folds."""
        return int(self.fold_of_row.max() + 1)

    @property
    def assignments(self) -> int:
        """How often the groups were assigned to folds."""
        return len(self.fold_of_row)

    def plausible_values(self) -> list[PlausibleValue]:
        """The predictions, apart for each plausible value of the outcome."""
        return [
            PlausibleValue(y, _pick(self.predicted, number), self.fold_of_row)
            for number, y in enumerate(self.y)
        ]

    def estimate(
        self, statistic: TableStatistic, keys: Sequence[str] = ("model",), se: Sequence[str] = ()
    ) -> pd.DataFrame:
        """A table of any statistic, with 95% intervals that allow for the survey and the training.

        ``statistic(plausible_value, W)`` returns ``{row: {column: values}}``. ``keys`` name the
        parts of a row, and the columns in ``se`` get their standard error too.
        """
        jackknife = []
        if self.jackknife_predictions:
            for fold in range(self.folds - 1):
                moved = _pick(self.jackknife_predictions, [fold])
                jackknife.append(PlausibleValue(self.y[0], moved, self.fold_of_row[:1]))
        with np.errstate(divide="ignore", invalid="ignore"):  # a replicate may miss a rare class
            estimates = held_out_estimates(
                by_cell(statistic), self.plausible_values(), jackknife, self.weightings, self.groups
            )
        return interval_table(estimates, keys, se)


def baseline_among(models: Mapping[Any, Any], baseline: str) -> Any:
    """The baseline's name, or the first model's if none has that name."""
    return baseline if baseline in models else next(iter(models))


def _pick(arrays: dict[Any, Array], index: Any) -> dict[Any, Array]:
    return {name: values[index] for name, values in arrays.items()}
