"""Means over repeats, and comparisons of learners that were given the same samples and seeds."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pisalab.stats.equivalence import MARGIN, Difference, verdict
from pisalab.stats.intervals import bounded, confidence_interval, holm

FEWEST_REPEATS = 30  # for a verdict on a sweep
NOT_TESTED = "not tested"
_COMPARISON_COLUMNS = [
    "first",
    "second",
    "repeats",
    "difference",
    "difference_low",
    "difference_high",
    "p",
    "equivalence_p",
]


def t_interval(values: Any, level: float = 0.95) -> tuple[float, float]:
    """The ends of mean ± t × SD / √n, without missing values. seaborn takes it as ``errorbar``.

    >>> np.round(t_interval([1, 2, 3]), 2).tolist()
    [-0.48, 4.48]
    """
    values = np.asarray(values, float)
    observed = values[~np.isnan(values)]
    n = len(observed)
    if n < 2:
        return np.nan, np.nan
    se = observed.std(ddof=1) / np.sqrt(n)
    return confidence_interval(observed.mean(), se, df=n - 1, level=level)


def mean_interval(frame: pd.DataFrame, by: list[str], values: list[str]) -> pd.DataFrame:
    """The mean of each value within each group, with its 95% t interval as ``_low`` and ``_high``.

    >>> runs = pd.DataFrame({"method": "zscore", "r2": [0.1, 0.2, 0.3]})
    >>> mean_interval(runs, ["method"], ["r2"]).round(2)
       method   r2  r2_low  r2_high
    0  zscore  0.2   -0.05     0.45
    """
    groups = frame.groupby(by, sort=False)[values]
    means = groups.mean()
    low, high = confidence_interval(means, groups.sem(), df=groups.count() - 1)
    columns = {}
    for name in values:
        columns[name] = means[name]
        columns[f"{name}_low"] = low[name]
        columns[f"{name}_high"] = high[name]
    return bounded(pd.DataFrame(columns)).reset_index()


def median_range(frame: pd.DataFrame, by: list[str], value: str) -> pd.DataFrame:
    """The median of a value within each group, with the central 95% as ``_low`` and ``_high``.

    That is the range of single runs. Unlike a confidence interval, more repeats do not narrow it.
    """
    groups = frame.groupby(by, sort=False)[value]
    columns = {
        value: groups.quantile(0.5),
        f"{value}_low": groups.quantile(0.025),
        f"{value}_high": groups.quantile(0.975),
    }
    return pd.DataFrame(columns).reset_index()


def place(printed: pd.DataFrame, runs: pd.DataFrame, by: list[str], value: str) -> pd.DataFrame:
    """Each row's ``printed`` value beside the `median_range` of its runs.

    The column ``covered`` says whether it lies in that range.
    """
    table = printed.merge(median_range(runs, by, value), on=by)
    covered = table.printed.between(table[f"{value}_low"], table[f"{value}_high"])
    return table.assign(covered=covered)


def compare(scores: pd.DataFrame, pairs: Iterable[tuple], margin: float = MARGIN) -> pd.DataFrame:
    """Compare pairs of columns of ``scores``, which has a row for each repeat; higher is better.

    The verdicts are those of `pisalab.stats.equivalence`, from p-values that Holm's method adjusts
    over the pairs. The intervals are not adjusted.
    """
    rows = []
    for first, second in pairs:
        by_repeat = (scores[first] - scores[second]).dropna()
        repeats = len(by_repeat)
        difference = Difference(by_repeat.mean(), by_repeat.sem(), df=repeats - 1)
        low, high = difference.interval()
        p = difference.p()
        equivalence_p = difference.equivalence_p(margin)
        rows.append((first, second, repeats, difference.estimate, low, high, p, equivalence_p))
    table = pd.DataFrame(rows, columns=_COMPARISON_COLUMNS)
    table["p"] = holm(table.p)
    table["equivalence_p"] = holm(table.equivalence_p)
    table["verdict"] = list(map(verdict, table.difference, table.p, table.equivalence_p))
    return table


def against(fits: pd.DataFrame, reference: str, value: str, by: list[str]) -> pd.DataFrame:
    """`compare` each ``method`` with the reference, within each group of fits.

    A group with fewer than `FEWEST_REPEATS` repeats gets no verdicts.
    """
    tables = {}
    for key, rows in fits.groupby(by):
        scores = rows.pivot(index="repeat", columns="method", values=value)
        pairs = [(method, reference) for method in rows.method.unique() if method != reference]
        table = compare(scores, pairs)
        if len(scores) < FEWEST_REPEATS:
            table["verdict"] = NOT_TESTED
        tables[key] = table
    return pd.concat(tables, names=by).reset_index(by).reset_index(drop=True)
