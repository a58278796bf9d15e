"""Changes between cycles, and what a forecast of a cycle may know."""

import math

import numpy as np
import pandas as pd

from pisalab.stats.intervals import with_interval

SERIES = ["country", "subject"]
NEXT = 9999  # the year of the cycle that is yet to come


def changes(table: pd.DataFrame, column: str, link_errors: pd.DataFrame | None) -> pd.DataFrame:
    """The change in a column between every two cycles of each country and subject.

    Its standard error is √(se₁² + se₂² + link²), so an unknown link error leaves it unknown.
    Give no ``link_errors`` for a gap between groups, in which they cancel.

    >>> rows = {"country": "A", "subject": "reading", "year": [2018, 2022], "gap": [9, 2]}
    >>> changes(pd.DataFrame(rows).assign(se=[3, 4]), "gap", None)[["change", "se"]]
       change   se
    0      -7  5.0
    """
    cycles = table[[*SERIES, "year", column, "se"]]
    first = cycles.set_axis([*SERIES, "from_year", "from_value", "from_se"], axis=1)
    second = cycles.set_axis([*SERIES, "to_year", "to_value", "to_se"], axis=1)
    pairs = first.merge(second, on=SERIES).query("from_year < to_year")
    if link_errors is None:
        pairs = pairs.assign(link_error=0)
    else:
        pairs = pairs.merge(link_errors, how="left", on=["subject", "from_year", "to_year"])

    keys = [*SERIES, "from_year", "to_year"]
    variance = pairs.from_se**2 + pairs.to_se**2 + pairs.link_error**2
    estimates = pairs[keys].assign(estimate=pairs.to_value - pairs.from_value, se=variance**0.5)
    return with_interval(estimates, "change").sort_values(keys, ignore_index=True)


def histories(means: pd.DataFrame) -> pd.DataFrame:
    """Each ``actual`` mean, and the `NEXT` one, beside what was known before it.

    That is the ``last`` mean, its ``last_year``, and the ``step`` that led to it. The step is
    known only if the country has a mean in both of the two cycles before.

    >>> rows = {"country": "A", "subject": "reading", "year": [2015, 2018], "mean": [400, 410]}
    >>> histories(pd.DataFrame(rows)).iloc[:, 2:]
       year  actual   last  last_year  step
    0  2018   410.0  400.0     2015.0   NaN
    1  9999     NaN  410.0     2018.0  10.0
    """
    parts = [_history(rows).assign(subject=subject) for subject, rows in means.groupby("subject")]
    table = pd.concat(parts)[[*SERIES, "year", "actual", "last", "last_year", "step"]]
    is_wanted = table.actual.notna() | (table.year == NEXT)
    return table[is_wanted].dropna(subset="last").reset_index(drop=True)


def _history(rows: pd.DataFrame) -> pd.DataFrame:
    """The `histories` of one subject, with a row for every country in every cycle."""
    means = rows.pivot(index="year", columns="country", values="mean")
    means = means.reindex([*means.index, NEXT])
    has_mean = means.notna()
    years = has_mean.mul(means.index, axis=0).where(has_mean)
    columns = {
        "actual": means,
        "last": means.ffill().shift(),
        "last_year": years.ffill().shift(),
        "step": means.diff().shift(),
    }
    return pd.DataFrame({name: wide.T.stack() for name, wide in columns.items()}).reset_index()


def error_bound(errors: pd.Series, years: pd.Series, percent: int = 95) -> pd.Series:
    """For each forecast, the size that this percentage of the earlier cycles' errors stayed within.

    Of n absolute errors it takes the one at rank ⌈percent / 100 × (n + 1)⌉, as conformal
    prediction does, and so is unknown while they are too few.

    >>> error_bound(pd.Series([1, -3, 2, 50]), pd.Series([2018, 2018, 2018, 2022]), 75).tolist()
    [nan, nan, nan, 3.0]
    """

    def bound_before(year: int) -> float:
        sizes = np.sort(errors[years < year].dropna().abs())
        rank = math.ceil(percent * (len(sizes) + 1) / 100)
        if rank > len(sizes):
            return np.nan
        return float(sizes[rank - 1])

    return years.map({year: bound_before(year) for year in years.unique()})
