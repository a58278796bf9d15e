"""Forecasts of each cycle's means by models that were fitted to the earlier cycles only."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pisalab.compute.workers import run
from pisalab.countries.contest import CARRY_FORWARD, error_scores, fit_quietly, stalls
from pisalab.countries.forecast_errors import CycleErrors, PooledErrors
from pisalab.countries.outlook import Outlook, with_forecast_intervals
from pisalab.countries.resampling import resample_systems
from pisalab.countries.trends import Trends
from pisalab.errors import InputError
from pisalab.stats.metrics import average, variance
from pisalab.stats.trends import histories

PREDICTORS = ["last", "step"]
FEWEST_TRAINING_ROWS = 10


@dataclass(repr=False)
class Forecasts:
    """What `forecast_means` gives: the ``table`` of `histories`, with a column for each model."""

    table: pd.DataFrame
    models: list[str]
    since: int = 0  # the first year whose forecasts are scored
    seed: int = 0  # of the resamples
    stalled: Sequence[bool] = ()  # for each network that was stopped early

    def scored(self) -> pd.DataFrame:
        """The rows that every model forecast, and whose actual mean is known."""
        complete = self.table.dropna(subset=["actual", *self.models])
        return complete[complete.year >= self.since]

    def errors_by_cycle(self) -> CycleErrors:
        """Each model's error in each subject and cycle."""
        return CycleErrors(self._errors(["subject", "year"]), self.stalled)

    def pooled_errors(self) -> PooledErrors:
        """Each model's error in each subject, over all cycles together."""
        by_subject = self.scored().groupby("subject").year
        cycles = {subject: sorted(set(years)) for subject, years in by_subject}
        return PooledErrors(self._errors(["subject"]), cycles, self.stalled)

    def outlook(self, model: str) -> Outlook:
        """This model's forecasts with their intervals, for the next cycle and the past ones."""
        if model not in self.models:
            raise InputError(f"There is no model {model!r}. There are {', '.join(self.models)}.")
        return Outlook(with_forecast_intervals(self.table, model), self.since, self.seed)

    def _errors(self, keys: list[str]) -> pd.DataFrame:
        tables = {}
        for key, rows in self.scored().groupby(keys):
            errors = resample_systems(self._scores, rows, "model", self.seed)
            tables[key] = errors.assign(systems=rows.country.nunique())
        if not tables:
            return pd.DataFrame()
        return pd.concat(tables, names=keys).reset_index(keys).reset_index(drop=True)

    def _scores(self, rows: pd.DataFrame, weights: np.ndarray) -> dict:
        actual = rows.actual.to_numpy()
        mse = {}
        for model in [CARRY_FORWARD, *self.models]:
            mse[model] = average((rows[model].to_numpy() - actual) ** 2, weights)
        return error_scores(mse, variance(actual, weights), [CARRY_FORWARD])


def forecast_means(
    models: Mapping[str, Any],
    trends: Trends,
    since: int = 0,
    seed: int = 0,
    *,
    jobs: int = -1,
    scheduler: str = "",
) -> Forecasts:
    """Forecast every cycle of every subject, and the next, by each scikit-learn regressor.

    A model learns the change since the last mean from that mean and from the step that led to it,
    in the earlier cycles of the subject. So it forecasts the systems that have a mean in both of the
    two cycles before. The errors count from the year ``since``.
    """
    table = trends.with_names(histories(trends.totals))
    tasks = list(product(models, _training_and_forecast_rows(table)))
    arguments = [(models[name], *rows) for name, rows in tasks]
    outcomes = run(_forecast, arguments, "forecasts", jobs, scheduler)

    table[CARRY_FORWARD] = table["last"]
    for name in models:
        table[name] = np.nan
    stalled = []
    for (name, _), (forecast, stalls_of_fit) in zip(tasks, outcomes):
        table.loc[forecast.index, name] = forecast
        stalled += stalls_of_fit
    return Forecasts(table, list(models), since, seed, stalled)


def _training_and_forecast_rows(table: pd.DataFrame) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    """For each subject and cycle with enough history, the earlier cycles' rows and its own."""
    usable = table.dropna(subset="step")
    pairs = []
    for (subject, year), rows in usable.groupby(["subject", "year"]):
        earlier = usable[(usable.subject == subject) & (usable.year < year)]
        if len(earlier) >= FEWEST_TRAINING_ROWS:
            pairs.append((earlier, rows))
    return pairs


def _forecast(model: Any, earlier: pd.DataFrame, rows: pd.DataFrame) -> tuple[pd.Series, list]:
    change = earlier.actual - earlier["last"]
    fitted = fit_quietly(model, earlier[PREDICTORS], change)
    return rows["last"] + fitted.predict(rows[PREDICTORS]), stalls(fitted)
