"""How far the rows with a common value of a predictor lie from a model's smooth curve."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pisalab.evaluate.explain import dependence
from pisalab.evaluate.predictions import PlausibleValue
from pisalab.models.common_values import CommonValues
from pisalab.stats.metrics import average

if TYPE_CHECKING:
    from pisalab.evaluate.heldout import HeldOut

Array = np.ndarray
FEWEST_ROWS = 30  # for a mean that the OECD would report
SMALLEST_SHARE = 0.01  # of the rows, for a value to be drawn


def offsets(held: "HeldOut", model: str) -> tuple[pd.DataFrame, pd.DataFrame, int]:
    """The common values of the predictor whose values stray most from this model's curve.

    Gives their table, the curve, and how many values of all predictors were looked at. A value's
    ``offset`` is the mean held-out residual of its rows, and ``height`` is the curve plus that.
    """
    sample = held.sample
    arrays = sample.arrays()
    residuals = np.mean([_residuals(value, model) for value in held.plausible_values()], axis=0)
    by_predictor = {}
    for name, x, is_category in zip(sample.predictors, arrays.X.T, arrays.categorical):
        if not is_category:
            by_predictor[name] = _rows_of_values(x)
    n_values = sum(map(len, by_predictor.values()))
    if not n_values:
        return pd.DataFrame(), pd.DataFrame(), 0
    misfits = {name: _misfit(residuals, rows) for name, rows in by_predictor.items() if rows}
    variable = max(misfits, key=misfits.__getitem__)

    def statistic(value: PlausibleValue, W: Array) -> dict:
        residuals = _residuals(value, model)
        table = {}
        for common_value, rows in by_predictor[variable].items():
            table[variable, common_value] = {
                "share": W[rows].sum(axis=0) / W.sum(axis=0),
                "offset": average(residuals[rows], W[rows]),
            }
        return table

    table = held.only(model).estimate(statistic, ["variable", "value"])
    curve = dependence(held, [model], [variable])
    on_curve = np.interp(table.value, curve.value, curve.predicted)
    for end in ("", "_low", "_high"):
        table[f"height{end}"] = on_curve + table[f"offset{end}"]
    return table, curve, n_values


def _rows_of_values(x: Array) -> dict[float, Array]:
    """The rows of each value that is common enough to report, within the central 95% of x."""
    answered = np.flatnonzero(~np.isnan(x))
    if len(answered) < FEWEST_ROWS:
        return {}
    column = x[answered, None]
    common = CommonValues.find(column)
    low, high = np.quantile(column, [0.025, 0.975])  # as far as the curve is drawn
    rows = {}
    for value, has_value in zip(common.values, common.indicators(column).T):
        is_frequent = has_value.sum() >= max(FEWEST_ROWS, SMALLEST_SHARE * len(x))
        if is_frequent and round(low, 4) <= round(value, 4) <= round(high, 4):
            rows[round(float(value), 4)] = answered[has_value > 0]
    return rows


def _residuals(value: PlausibleValue, model: str) -> Array:
    """The outcome minus its held-out prediction. For classes, that of the chance of the last."""
    predicted = value.predicted[model].mean(axis=0)
    if value.is_numeric:
        return value.y - predicted
    return (value.y == predicted.shape[1] - 1) - predicted[:, -1]


def _misfit(residuals: Array, rows_of_values: dict[float, Array]) -> float:
    """The squared error that a mean for each value would remove, less what chance would."""
    removed = [len(rows) * residuals[rows].mean() ** 2 for rows in rows_of_values.values()]
    return sum(removed) - len(removed) * residuals.var()
