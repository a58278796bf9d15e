"""Means over repeats, and comparisons of learners that were given the same samples and seeds."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from pisalab.stats.equivalence import MARGIN, Difference, verdict
from pisalab.stats.intervals import bounded, holm

FEWEST_REPEATS = 30  # for a verdict on a sweep


def t_interval(values: Any, level: float = 0.95) -> tuple[float, float]:
    """The t interval of a mean over repeats. seaborn takes this as its ``errorbar``."""
    x = np.asarray(values, float)
    if len(x := x[~np.isnan(x)]) < 2:
        return np.nan, np.nan
    half = stdtrit(len(x) - 1, (1 + level) / 2) * x.std(ddof=1) / np.sqrt(len(x))
    return x.mean() - half, x.mean() + half


def spread(frame: pd.DataFrame, by: list[str], value: str) -> pd.DataFrame:
    """The median of a value over the repeats, with their central 95% as ``_low`` and ``_high``."""
    groups = frame.groupby(by, sort=False)[value]
    shares = {value: 0.5, f"{value}_low": 0.025, f"{value}_high": 0.975}
    return pd.DataFrame({name: groups.quantile(s) for name, s in shares.items()}).reset_index()


def place(printed: pd.DataFrame, runs: pd.DataFrame, by: list[str], value: str) -> pd.DataFrame:
    """Each row's ``printed`` value beside the spread of its runs, and whether that has ``covered`` it."""
    table = printed.merge(spread(runs, by, value), on=by)
    return table.assign(
        covered=table.printed.between(table[f"{value}_low"], table[f"{value}_high"])
    )


def mean_interval(frame: pd.DataFrame, by: list[str], values: list[str]) -> pd.DataFrame:
    """The mean of each value within each group, with its 95% t interval as ``_low`` and ``_high``."""
    groups = frame.groupby(by, sort=False)[values]
    mean, half = groups.mean(), groups.sem() * stdtrit(groups.count() - 1, 0.975)
    ends = {"": mean, "_low": mean - half, "_high": mean + half}
    columns = {name + end: table[name] for name in values for end, table in ends.items()}
    return bounded(pd.DataFrame(columns)).reset_index()


def compare(scores: pd.DataFrame, pairs: Iterable[tuple], margin: float = MARGIN) -> pd.DataFrame:
    """Compare pairs of columns of ``scores``, which has a row for each repeat; higher is better.

    A pair is ``equivalent`` when its 90% interval lies inside ±margin, else ``better`` or
    ``worse`` when its 95% interval excludes 0, else ``undecided``. Both decisions are made by
    p-values that Holm's method adjusts over the pairs; the intervals shown are unadjusted.
    """
    differences = {(a, b): (scores[a] - scores[b]).dropna() for a, b in pairs}
    rows = [(*pair, len(d), *_t_tests(d, margin)) for pair, d in differences.items()]
    columns = ["first", "second", "repeats", "difference", "difference_low", "difference_high"]
    table = pd.DataFrame(rows, columns=[*columns, "p", "equivalence_p"])
    table["p"], table["equivalence_p"] = holm(table.p), holm(table.equivalence_p)
    return table.assign(verdict=list(map(verdict, table.difference, table.p, table.equivalence_p)))


def against(fits: pd.DataFrame, reference: str, value: str, by: list[str]) -> pd.DataFrame:
    """`compare` each ``method`` with the reference, within each group of fits."""
    parts = {}
    for key, rows in fits.groupby(by):
        scores = rows.pivot(index="repeat", columns="method", values=value)
        table = compare(
            scores, [(name, reference) for name in rows.method.unique() if name != reference]
        )
        parts[key] = table if len(scores) >= FEWEST_REPEATS else table.assign(verdict="not tested")
    return pd.concat(parts, names=by).reset_index(by).reset_index(drop=True)


def _t_tests(d: pd.Series, margin: float) -> tuple[float, ...]:
    """The mean and its interval, and the p-values of a difference and of equivalence."""
    difference = Difference(d.mean(), d.sem(), df=len(d) - 1)
    return d.mean(), *difference.interval(), difference.p(), difference.equivalence_p(margin)
