"""Changes between cycles, and what a forecast of a cycle may know."""

import numpy as np
import pandas as pd

from pisalab.stats.intervals import with_interval

SERIES = ["country", "subject"]
NEXT = 9999  # the year of the cycle that is yet to come


def changes(table: pd.DataFrame, column: str, link_errors: pd.DataFrame | None) -> pd.DataFrame:
    """The change in a column between every two cycles of each country and subject.

    Its variance is that of both ends and of the link, so an unknown link error leaves it unknown.
    Give no ``link_errors`` for a gap between groups, in which they cancel.

    >>> rows = {"country": "A", "subject": "reading", "year": [2018, 2022], "gap": [9, 2]}
    >>> changes(pd.DataFrame(rows).assign(se=[3, 4]), "gap", None)[["change", "se"]]
       change   se
    0      -7  5.0
    """
    ends = table[[*SERIES, "year", column, "se"]].set_axis([*SERIES, "year", "at", "se"], axis=1)
    pairs = ends.merge(ends, on=SERIES, suffixes=("_from", "_to")).query("year_from < year_to")
    pairs = pairs.rename(columns={"year_from": "from_year", "year_to": "to_year"})
    keys = ["subject", "from_year", "to_year"]
    if link_errors is not None:
        pairs = pairs.merge(link_errors, "left", keys)
    variance = pairs.se_from**2 + pairs.se_to**2 + pairs.get("link_error", 0) ** 2
    found = pairs[["country", *keys]].assign(estimate=pairs.at_to - pairs.at_from, se=variance**0.5)
    return with_interval(found, "change").sort_values(["country", *keys], ignore_index=True)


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
    parts = []
    for subject, rows in means.groupby("subject"):
        wide = rows.pivot(index="year", columns="country", values="mean")
        wide = wide.reindex([*wide.index, NEXT])
        years = wide.notna().mul(wide.index, axis=0).where(wide.notna())
        known = {"last": wide.ffill(), "last_year": years.ffill(), "step": wide.diff()}
        columns = {"actual": wide} | {name: table.shift() for name, table in known.items()}
        part = pd.DataFrame({name: table.T.stack() for name, table in columns.items()})
        parts.append(part.reset_index().assign(subject=subject))
    found = pd.concat(parts)[[*SERIES, "year", *columns]].dropna(subset="last")
    return found[found.actual.notna() | (found.year == NEXT)].reset_index(drop=True)


def reach(errors: pd.Series, years: pd.Series, percent: int = 95) -> pd.Series:
    """For each forecast, the size of error that this share of the earlier cycles' stayed within.

    Of n errors it takes the one at ⌈share × (n + 1)⌉, as conformal prediction does, and so is
    unknown while they are too few.

    >>> reach(pd.Series([1, -3, 2, 50]), pd.Series([2018, 2018, 2018, 2022]), 75).tolist()
    [nan, nan, nan, 3.0]
    """

    def before(year: int) -> float:
        sizes = np.sort(errors[years < year].dropna().abs())
        rank = -(-percent * (len(sizes) + 1) // 100)
        return float(sizes[rank - 1]) if rank <= len(sizes) else np.nan

    return years.map({year: before(year) for year in years.unique()})
