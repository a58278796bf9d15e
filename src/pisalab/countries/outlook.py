"""Forecasts of the next cycle with their intervals, and how such intervals fared in the past."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pisalab.countries.contest import CARRY_FORWARD, model_in_words
from pisalab.countries.resampling import resample_systems
from pisalab.display import interval
from pisalab.presentation import Layout, Result
from pisalab.stats.metrics import average
from pisalab.stats.trends import NEXT, error_bound

ALL_CYCLES = "All"
COLUMNS = ["country", "name", "subject", "model", "last_year", "last"]
FORECAST = ["forecast", "forecast_low", "forecast_high"]


def with_forecast_intervals(table: pd.DataFrame, model: str) -> pd.DataFrame:
    """The model's ``forecast``, or the last mean where it has none, with a 95% interval.

    Each of these two kinds has the `error_bound` of its own earlier errors, in all subjects. A row
    that has too few of those is left out.
    """
    table = table.assign(
        forecast=table[model].fillna(table["last"]),
        model=np.where(table[model].notna(), model, CARRY_FORWARD),
    )
    half_width = pd.Series(np.nan, table.index)
    for _, rows in table.groupby("model"):
        half_width[rows.index] = error_bound(rows.forecast - rows.actual, rows.year)
    table["forecast_low"] = table.forecast - half_width
    table["forecast_high"] = table.forecast + half_width
    return table[half_width.notna()]


@dataclass(repr=False)
class Outlook:
    """One model's forecasts of the past cycles and the next, from `with_forecast_intervals`."""

    table: pd.DataFrame
    since: int = 0  # the first year in which the intervals are checked
    seed: int = 0  # of the resamples

    def next_cycle(self) -> pd.DataFrame:
        """The forecast of each system in each subject."""
        rows = self.table[self.table.year == NEXT]
        return rows[[*COLUMNS, *FORECAST]].astype({"last_year": int})

    def of(self, country: str) -> "CountryForecast":
        """The next cycle of the system with this code."""
        everyone = self.next_cycle()
        if everyone.empty:
            reason = "There are too few past errors to give the next cycle an interval."
            return CountryForecast(everyone, reason=reason, any_forecast=False)
        names = dict(zip(everyone.country, everyone["name"]))
        rows = everyone[everyone.country == country].drop(columns="name")
        return CountryForecast(rows, names.get(country, country), checked=not self._past().empty)

    def coverage(self) -> "Coverage":
        """The share of past means that fell inside their interval, for each kind of forecast."""
        tables = {}
        for model, rows in self._past().groupby("model"):
            tables[model] = resample_systems(_shares_inside, rows, "year", self.seed)
        if not tables:
            return Coverage(pd.DataFrame())
        table = pd.concat(tables, names=["model"]).reset_index("model")
        return Coverage(table.reset_index(drop=True))

    def _past(self) -> pd.DataFrame:
        return self.table[self.table.actual.notna() & (self.table.year >= self.since)]


def _shares_inside(rows: pd.DataFrame, weights: np.ndarray) -> dict:
    inside = rows.actual.between(rows.forecast_low, rows.forecast_high).to_numpy(float)
    shares = {}
    for year in np.unique(rows.year):
        in_cycle = (rows.year == year).to_numpy()
        shares[str(year)] = {"share": average(inside[in_cycle], weights[in_cycle])}
    shares[ALL_CYCLES] = {"share": average(inside, weights)}
    return shares


@dataclass(repr=False)
class CountryForecast(Result):
    """One system's ``forecast`` for the next cycle in each subject, beside its ``last`` mean."""

    table: pd.DataFrame
    name: str = ""
    checked: bool = True  # whether a past cycle had intervals too
    any_forecast: bool = True  # whether any system has one
    reason: str = "There are too few past errors to give this system's next cycle an interval."

    def layout(self) -> Layout:
        """The caption names the system."""
        return Layout(
            f"The next cycle in {self.name}",
            "The saved table forecasts_next has every system.",
            hide=["country"],
            headings={"last": "Last mean", "forecast": "Forecast [95% interval]"},
            formats={"last_year": "plain", "last": 0, "forecast": 0},
        )

    def sentence(self, subject: str) -> str:
        """The forecast in one subject."""
        rows = self.table[self.table.subject == subject]
        if rows.empty:
            return ""
        forecast = interval(rows.iloc[0], "forecast", 0)
        return f"For {self.name}'s next {subject} mean we expect {forecast}."

    def cautions(self) -> list[str]:
        """What the intervals do not allow for."""
        if not self.any_forecast:
            return []
        shocks = (
            "What moves many systems at once, such as a pandemic or a new kind of test, can put "
            "many of them outside their intervals together."
        )
        if self.checked:
            return [shocks]
        return [f"These intervals could not be checked on a past cycle. {shocks}"]


@dataclass(repr=False)
class Coverage(Result):
    """The ``share`` of means inside their interval, by ``model`` and ``year``, and in all years."""

    table: pd.DataFrame
    reason: str = "No past cycle has intervals to check."

    def layout(self) -> Layout:
        """The note says when the last mean serves as the forecast."""
        return Layout(
            "The share of past means that fell inside their forecast's 95% interval",
            "Over all subjects. The last mean is carried forward only for a system that is new, or "
            "missed one of the two cycles before. Intervals resample systems.",
        )

    def sentence(self) -> str:
        """The share over all cycles and in the worst one, for each kind of forecast."""
        if not self:
            return ""
        sentences = []
        for model, rows in self.table.groupby("model"):
            shares = rows.set_index("year").share
            sentences.append(
                f"In past cycles the intervals around {_kind_in_words(model)} held "
                f"{shares[ALL_CYCLES]:.0%} of the means, and {shares.min():.0%} in their worst "
                f"cycle, {shares.idxmin()}."
            )
        return " ".join(sentences)


def _kind_in_words(model: str) -> str:
    if model == CARRY_FORWARD:
        return "a repeated mean"
    return f"the forecasts of {model_in_words(model)}"
